"""Making QuickJS report the right line.

It notes a line only at calls and expression statements, so a failure in `return this.a.b` is put
on some earlier line. An empty expression before each statement cures that, and compiles to nothing.
resources/js/runtime.js takes the marks out again when a function is turned into text.
"""

from __future__ import annotations

from tree_sitter import Node

from mapfold.core.values.syntax import descendants, parse

_MARK, _OPEN, _CLOSE = b"0/*@*/;", b"{/*@*/", b"/*@*/}"
_MARKED = frozenset(
    {
        *("variable_declaration", "lexical_declaration", "return_statement", "throw_statement"),
        *("if_statement", "switch_statement", "for_statement", "for_in_statement"),
        "while_statement",
    }
)
_LISTS = frozenset({"program", "statement_block", "switch_case", "switch_default"})


def with_line_marks(code: str) -> str:
    root = parse(code)
    if root.has_error or "/*@*/" in code:
        return code
    insertions = [each for node in descendants(root) for each in _insertions(node)]
    text, pieces, done = code.encode(errors="replace"), [], 0
    for position, mark in sorted(insertions, key=lambda insertion: insertion[0]):
        pieces += [text[done:position], mark]
        done = position
    return b"".join([*pieces, text[done:]]).decode()


def _insertions(node: Node) -> list[tuple[int, bytes]]:
    if (
        node.type not in _MARKED
        or not (parent := node.parent)
        or parent.type == "labeled_statement"
    ):
        return []
    if parent.type in _LISTS:
        return [(node.start_byte, _MARK)]
    bodies = [parent.child_by_field_name(name) for name in ("body", "consequence")]
    if node in bodies or parent.type == "else_clause":
        return [(node.start_byte, _OPEN + _MARK), (node.end_byte, _CLOSE)]
    return []
