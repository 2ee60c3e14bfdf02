"""JavaScript's syntax tree, from tree-sitter. QuickJS, not this, judges whether code can run."""

from __future__ import annotations

from collections.abc import Iterator

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

_JAVASCRIPT = Language(tree_sitter_javascript.language())

FUNCTION_VALUES = frozenset({"function_expression", "arrow_function"})
FUNCTIONS = FUNCTION_VALUES | {"function_declaration"}
CALLABLES = FUNCTIONS | {
    "generator_function",
    "generator_function_declaration",
    "method_definition",
}
NAMES = frozenset(
    {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)
MEMBERS = ("member_expression", "subscript_expression")
STRINGS = ("string", "template_string")
LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
DECLARATIONS = ("variable_declaration", "lexical_declaration")

_MOST_LEVELS = 1000


def parse(source: str) -> Node:
    """Source that nests too deeply gets the tree of a syntax error, and is left to QuickJS.

    A node finds its parent by walking down from the root, so a deep tree takes quadratic time.
    """
    root = parse_any_depth(source)
    return parse_any_depth(")") if _is_too_deep(root) else root


def parse_any_depth(source: str) -> Node:
    return Parser(_JAVASCRIPT).parse(source.encode(errors="replace")).root_node


def _is_too_deep(root: Node) -> bool:
    level = [root]
    for room in range(_MOST_LEVELS, 0, -1):
        level = [part for node in level if node.descendant_count > room for part in node.children]
        if not level:
            return False
    return True


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def code_of(node: Node) -> str:
    """A node's text, without the comments after a function that tree-sitter counts as its own."""
    return (node.text or b"")[: code_end(node) - node.start_byte].decode()


def code_end(node: Node) -> int:
    while code := [part for part in node.children if part.type != "comment"]:
        node = code[-1]
    return node.end_byte


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    return line_of(node) + code_of(node).count("\n")


def parts(node: Node) -> list[Node]:
    """A node's named children, without comments and stray semicolons."""
    return [part for part in node.named_children if part.type not in ("comment", "empty_statement")]


def child(node: Node, field: str) -> Node:
    """A child that the grammar guarantees."""
    found = node.child_by_field_name(field)
    assert found is not None, f"{node.type} has no {field}"
    return found


def descendants(node: Node) -> Iterator[Node]:
    """`node` and all below it, in the order of the text."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children))


def ancestors(node: Node) -> Iterator[Node]:
    """The nodes that hold `node`, innermost first."""
    while parent := node.parent:
        yield (node := parent)


def unwrapped(node: Node) -> Node:
    """The expression inside any parentheses, or inside its statement."""
    while node.type in ("parenthesized_expression", "expression_statement") and parts(node):
        node = parts(node)[0]
    return node


def is_function_text(source: str) -> bool:
    """Whether `source` is one function expression, with nothing before or after it."""
    root = parse(f"({source})")
    if root.has_error or len(parts(root)) != 1:
        return False
    node = unwrapped(parts(root)[0])
    return node.type in FUNCTION_VALUES and code_of(node) == str(source)  # Code is never == str.
