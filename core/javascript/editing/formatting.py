"""Laying out code with jsbeautifier. Only white space changes, and never the syntax tree."""

from __future__ import annotations

import re
from collections import Counter

from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.editing.differences import differ_only_in_space, differences
from mapfold.core.javascript.input_text import without_directives
from mapfold.core.javascript.rewrite import Edit, Splice, rewrite, spliced
from mapfold.core.javascript.syntax import descendants, line_of, parse, parts, text_of

INDENT = "  "

_MOST_CHARACTERS = 500_000
_LONGEST_INLINE_BLOCK = 60
_OPENED_BLOCK = re.compile(r"^([ \t]*+).*[{(\[] *+\n\1(\t| {2,8}+)\S", re.MULTILINE)
_DIRECTIVE = "//\ue000"  # A comment that holds the place of a line such as `use shop`.


def indent_of(text: str) -> str:
    """The step by which a text indents its blocks."""
    steps = Counter(step for _, step in _OPENED_BLOCK.findall(text[:20_000]))
    return steps.most_common(1)[0][0] if steps else INDENT


def formatted(text: str, selection: tuple[int, int] | None = None) -> str:
    """`text` with the lines of the selection, or else all of them, laid out afresh."""
    root = parse(without_directives(text))
    if root.has_error:
        raise _refusal(f"line {_faulty_line(root)} has a syntax error")
    first, last = 0, text.count("\n")
    if selection:
        first, last = (text.count("\n", 0, end) for end in (selection[0], selection[1] - 1))
    result = _with_lines_formatted(text, root, first, last)
    if _meaning(parse(without_directives(result))) != _meaning(root):
        raise _refusal("a new layout would change what it means")
    return result


def _with_lines_formatted(text: str, root: Node, first: int, last: int) -> str:
    """Whole statements are laid out, and the changes within the lines are kept."""
    top, bottom = first, last
    for node in reversed(root.children):
        top = min(top, node.start_point[0]) if node.end_point[0] >= top else top
    for node in root.children:
        bottom = max(bottom, node.end_point[0]) if node.start_point[0] <= bottom else bottom
    lines = text.split("\n")
    code = "\n".join(lines[top : bottom + 1])
    if len(code) > _MOST_CHARACTERS:
        raise _refusal(f"it has over {_MOST_CHARACTERS:,} characters; select a part")
    start = sum(len(line) + 1 for line in lines[:top])
    low = sum(len(line) + 1 for line in lines[top:first])
    high = low + len("\n".join(lines[first : last + 1]))
    kept = [
        Splice(start + change.start, start + change.end, change.text)
        for change in differences(code, _beautified(code, indent_of(text)))
        if low <= change.end and change.start <= high
    ]
    return spliced(text, kept)


def _beautified(code: str, indent: str) -> str:
    import jsbeautifier  # It compiles large patterns, which would slow the window's start.

    body = code.strip()
    lines = list(zip(body.split("\n"), without_directives(body).split("\n"), strict=True))
    directives = (line.strip() for line, blanked in lines if line != blanked)
    options = {
        "indent_size": len(indent),
        "indent_char": indent[0],
        "brace_style": "collapse,preserve-inline",
        "space_after_anon_function": True,
        "templating": "none",
        "eol": "\n",
    }
    hidden = "\n".join(line if line == blanked else _DIRECTIVE for line, blanked in lines)
    result = jsbeautifier.beautify(_with_long_blocks_opened(hidden), options)
    if result.count("\n") != hidden.count("\n"):  # A block that gained a line is finished now.
        result = jsbeautifier.beautify(result, options)
    result = re.sub(_DIRECTIVE, lambda _: next(directives, ""), result)
    if not differ_only_in_space(body, result):
        raise _refusal("a new layout would change more than its white space")
    blank_lines = code[: len(code) - len(code.lstrip())].count("\n")
    return "\n" * blank_lines + result + "\n" * code[len(code.rstrip()) :].count("\n") * bool(body)


def _with_long_blocks_opened(code: str) -> str:
    """jsbeautifier leaves any block on one line if it finds it so."""
    breaks = [
        Edit(node.start_byte + 1, node.start_byte + 1, "\n")
        for node in descendants(parse(code))
        if node.type == "statement_block"
        and node.start_point[0] == node.end_point[0]
        and (len(parts(node)) > 1 or len(text_of(node)) > _LONGEST_INLINE_BLOCK)
    ]
    return rewrite(code, breaks).code


def _meaning(root: Node) -> list[tuple[str, int, str]]:
    """The tree's shape and tokens. Which node holds a comment depends on the layout."""
    return [
        (node.type, len(code), "" if node.child_count else text_of(node))
        for node in descendants(root)
        if node.type != "comment" and node != root
        for code in [[part for part in node.children if part.type != "comment"]]
    ]


def _faulty_line(node: Node) -> int:
    while faulty := [part for part in node.children if part.has_error]:
        node = faulty[0]
    return line_of(node)


def _refusal(reason: str) -> Error:
    return Error(ErrorCode.BadValue, f"The code stays as it is: {reason}.")
