"""Which variable each name in a function means."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.values.syntax import FUNCTION_VALUES, child, parts, text_of

FUNCTIONS = FUNCTION_VALUES | {"function_declaration"}
NAMES = frozenset(
    {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)

_BLOCKS = frozenset({"statement_block", "for_statement", "for_in_statement", "switch_body"})
_UNFOLLOWED = ("class", "generator", "method_definition", "with_statement", "async")
_BOUND_PART = {
    "variable_declarator": "name",
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
}


class UnprovableError(Exception):
    """The code does something that cannot be followed. The message completes "map …"."""


class Variable(NamedTuple):
    """`owner` is the function or block that declares it, or None for a global."""

    owner: Node | None
    name: str


Names = dict[Node, Variable]
_Owners = ChainMap[str, Node]


def resolve(function: Node) -> Names:
    """The variable of every name and every `this` in a function."""
    names: Names = {}
    _resolve(function, ChainMap(), names)
    return names


def parameters(function: Node) -> list[Node]:
    lone = function.child_by_field_name("parameter")
    return [lone] if lone else parts(child(function, "parameters"))


def _resolve(node: Node, owners: _Owners, names: Names) -> None:
    if node.type.startswith(_UNFOLLOWED):
        raise UnprovableError(f"uses {node.type.removesuffix('_statement').replace('_', ' ')}")
    if node.type.endswith("identifier") and "\\" in text_of(node):
        raise UnprovableError("spells a name with an escape")
    if node.type in NAMES or node.type == "this":
        names[node] = Variable(owners.get(text_of(node)), text_of(node))
    elif node.type in FUNCTIONS:
        _resolve_function(node, owners, names)
    else:
        inner = _within(owners, node, _block_names(node))
        for part in node.children:
            _resolve(part, inner, names)


def _resolve_function(function: Node, owners: _Owners, names: Names) -> None:
    if function.children[0].type == "async":
        raise UnprovableError("uses async")
    if name := function.child_by_field_name("name"):
        if function.type == "function_expression":
            owners = _within(owners, name, [text_of(name)])
        elif not _is_function_body(function.parent):
            raise UnprovableError("declares a function inside a block")  # Its reach varies.
        _resolve(name, owners, names)
    own = [name for parameter in parameters(function) for name in _bound(parameter)]
    owners = _within(
        owners, function, own + ([] if function.type == "arrow_function" else ["this"])
    )
    for parameter in parameters(function):  # Their defaults cannot see the body's variables.
        _resolve(parameter, owners, names)
    body = child(function, "body")
    _resolve(body, _within(owners, function, list(_hoisted(body))), names)


def _is_function_body(node: Node | None) -> bool:
    return bool(node and node.parent and node.parent.type in FUNCTIONS)


def _within(owners: _Owners, owner: Node, declared: list[str]) -> _Owners:
    return owners.new_child(dict.fromkeys(declared, owner)) if declared else owners


def _block_names(node: Node) -> list[str]:
    if node.type == "catch_clause":
        return list(_bound(node.child_by_field_name("parameter")))
    if node.type not in _BLOCKS:
        return []
    if text_of(node.child_by_field_name("kind")) in ("let", "const"):
        return list(_bound(child(node, "left")))
    statements = parts(node)
    if node.type == "switch_body":
        statements = [statement for case in statements for statement in parts(case)]
    return [name for s in statements if s.type == "lexical_declaration" for name in _bound(s)]


def _hoisted(node: Node) -> Iterator[str]:
    if node.type == "function_declaration":
        yield text_of(child(node, "name"))
    elif node.type == "variable_declaration":
        yield from _bound(node)
    elif node.type not in FUNCTIONS:
        if node.type == "for_in_statement" and text_of(node.child_by_field_name("kind")) == "var":
            yield from _bound(child(node, "left"))
        for part in node.named_children:
            yield from _hoisted(part)


def _bound(node: Node | None) -> Iterator[str]:
    """The names that a declaration or a pattern introduces."""
    if node is None:
        return
    if node.type in NAMES:
        yield text_of(node)
    elif node.type in _BOUND_PART:
        yield from _bound(child(node, _BOUND_PART[node.type]))
    else:
        for part in parts(node):
            yield from _bound(part)


def member_name(node: Node) -> str | None:
    """The name in `a.name` or `a["name"]`, unless it is computed."""
    return key_name(node.child_by_field_name("property") or child(node, "index"))


def key_name(key: Node) -> str | None:
    if key.type in ("property_identifier", "shorthand_property_identifier_pattern"):
        return text_of(key)
    return text_of(key)[1:-1] if key.type == "string" and "\\" not in text_of(key) else None
