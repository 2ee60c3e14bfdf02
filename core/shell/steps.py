"""An input, cut into the pieces of JavaScript that the shell evaluates one by one."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.javascript.input_text import as_javascript, inputs
from mapfold.core.javascript.rewrite import Edit, rewrite, wrap
from mapfold.core.javascript.runtime.instrumentation import before_statement
from mapfold.core.javascript.syntax import child, line_of, parse, parts, text_of
from mapfold.core.shell.top_level_await import as_async_call

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")


class ShellStep(Struct, frozen=True):
    line: int
    code: str
    echo: bool


def steps(text: str, is_script: bool) -> Iterator[ShellStep]:
    """A script is one silent step. Otherwise each line's value is printed, as at a prompt."""
    text = text.replace("\r\n", "\n")
    for first, typed in inputs(text):
        code = as_javascript(typed)
        if is_script and typed == text:
            # The files that a script loads must see its `let` and `const`.
            code = with_lasting_names(code) if "load(" in code else code
            yield ShellStep(first, as_async_call(code), echo=False)
        else:
            for line, piece in _pieces(with_lasting_names(code)):
                yield ShellStep(first + line - 1, as_async_call(piece), echo=True)


def script_edits(node: Node) -> list[Edit]:
    """The instrumentation that only the shell needs."""
    if node.type == "throw_statement":
        return before_statement(node, "void $mapfold.throwing();")
    keywords = {part.type: part for part in node.children} if node.type in _FUNCTIONS else {}
    return _tracking(node, keywords["async"]) if "async" in keywords and "*" not in keywords else []


def _tracking(function: Node, keyword: Node) -> list[Edit]:
    """An async function as a plain one, which calls it and hands its promise to the runtime."""
    opening, closing = "$mapfold.asyncCall((", ")(...$arguments))"
    if function.type == "arrow_function":
        return wrap(function, f"(...$arguments) => {opening}", closing)
    assert keyword.next_sibling
    parameters, body = child(function, "parameters"), child(function, "body")
    return [
        Edit(keyword.start_byte, keyword.next_sibling.start_byte, ""),
        *wrap(parameters, f"(...$arguments) {{ return {opening}async ", " =>"),
        *wrap(body, "", f"{closing} }}"),
    ]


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


def with_lasting_names(code: str) -> str:
    """Top-level `let`, `const` and `class` as `var`, which outlives its input and may be redone."""
    root = parse(code)
    if root.has_error:
        return code
    return rewrite(code, (edit for node in parts(root) for edit in _as_var(node))).code


def _as_var(statement: Node) -> Iterator[Edit]:
    start = statement.start_byte
    if statement.type == "lexical_declaration":
        yield Edit(start, statement.children[0].end_byte, "var")
        for declarator in parts(statement):
            if not declarator.child_by_field_name("value"):
                yield from wrap(declarator, "", " = undefined")
    elif statement.type == "class_declaration":
        yield from wrap(statement, f"var {text_of(child(statement, 'name'))} = ", ";")
    elif text_of(statement).startswith(('"use strict"', "'use strict'")):
        yield Edit(start, start, "void ")  # Strict code would keep its variables to itself.
