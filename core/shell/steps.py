"""An input, cut into the pieces of JavaScript that the shell evaluates one by one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mapfold.core.js.lines import with_line_marks
from mapfold.core.shell.typed import as_javascript, inputs
from mapfold.core.values.syntax import child, code_end, line_of, parse, parts, text_of


@dataclass(frozen=True)
class Step:
    line: int
    code: str
    echo: bool


def steps(text: str, is_script: bool) -> Iterator[Step]:
    """A script is one silent step. Otherwise each line's value is printed, as at a prompt."""
    text = text.replace("\r\n", "\n")
    for first, typed in inputs(text):
        code = as_javascript(typed)
        if is_script and typed == text:
            yield Step(first, _marked(code), echo=False)
        else:
            for line, piece in _pieces(_with_lasting_names(code)):
                yield Step(first + line - 1, _marked(piece), echo=True)


def _marked(code: str) -> str:
    """The usual mark has the value 0, which would be printed after every `var`.

    A thrown string has no stack, so the mark before a `throw` notes its place.
    """
    marked = with_line_marks(code).replace("0/*@*/;throw", "void _throwing()/*@*/;throw")
    return marked.replace("0/*@*/;", "void 0/*@*/;")


def _pieces(code: str) -> list[tuple[int, str]]:
    """Statements that share a line stay together. Functions are declared ahead, too."""
    root = parse(code)
    if root.has_error:
        return [(1, code)]
    source = code.encode(errors="replace")
    groups: list[list[Node]] = []
    functions: dict[str, list[Node]] = {}
    for statement in parts(root):
        if statement.type == "function_declaration":
            functions.setdefault(text_of(child(statement, "name")), [statement])
        if groups and groups[-1][-1].end_point[0] == statement.start_point[0]:
            groups[-1].append(statement)
        else:
            groups.append([statement])
    return [
        (line_of(group[0]), source[group[0].start_byte : group[-1].end_byte].decode())
        for group in (*functions.values(), *groups)
    ]


def _with_lasting_names(code: str) -> str:
    """Top-level `let`, `const` and `class` as `var`, which outlives its input and may be redone."""
    root = parse(code)
    if root.has_error:
        return code
    source, pieces, done = code.encode(errors="replace"), [], 0
    for start, end, replacement in (edit for node in parts(root) for edit in _edits(node)):
        pieces += [source[done:start], replacement.encode()]
        done = end
    return b"".join([*pieces, source[done:]]).decode()


def _edits(statement: Node) -> Iterator[tuple[int, int, str]]:
    start = statement.start_byte
    if statement.type == "lexical_declaration":
        yield start, statement.children[0].end_byte, "var"
        for declarator in parts(statement):
            if not declarator.child_by_field_name("value"):
                yield declarator.end_byte, declarator.end_byte, " = undefined"
    elif statement.type == "class_declaration":
        yield start, start, f"var {text_of(child(statement, 'name'))} = "
        yield code_end(statement), code_end(statement), ";"
    elif text_of(statement).startswith(('"use strict"', "'use strict'")):
        yield start, start, "void "  # Strict code would keep its variables to itself.
