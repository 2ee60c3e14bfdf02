"""Which variable each name in a function means."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.syntax import FUNCTION_VALUES, child, descendants, parts, text_of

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
_TARGETS = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "for_in_statement": "left",
    "update_expression": "argument",
}


class UnprovableError(Exception):
    """The code does something that cannot be followed. The message completes "map …"."""


class Variable(NamedTuple):
    """A name, and the function or block that declares it. A global's `owner` is None."""

    owner: Node | None
    name: str


Names = Mapping[Node, Variable]
_Owners = ChainMap[str, Node]


@lru_cache(maxsize=256)
def resolve(function: Node) -> Names:
    """The variable of every name and every `this` in a function."""
    names: dict[Node, Variable] = {}
    _resolve(function, ChainMap(), names)
    return names


def names_in(function: Node) -> Names | None:
    """Like `resolve`, for code that may be wrong or half typed: None if it cannot be followed."""
    try:
        return resolve(function)
    except (UnprovableError, RecursionError):
        return None


def assignment_targets(function: Node) -> list[Node]:
    changes = (node for node in descendants(function) if node.type in _TARGETS)
    return [child(node, _TARGETS[node.type]) for node in changes]


def exits(body: Node, kinds: tuple[str, ...] = ("return_statement",)) -> Iterator[Node]:
    """The statements by which a function's body is left, without those of functions within it."""
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type in kinds:
            yield node
        elif node.type not in FUNCTIONS and node.type != "method_definition":
            pending += reversed(node.named_children)


@lru_cache(maxsize=256)
def assigns_freely(function: Node) -> bool:
    """Whether each assignment in a function surely takes effect.

    One to a constant or a function's own name does not, and in strict code one may throw.
    """
    if (names := names_in(function)) is None or "use strict" in text_of(function):
        return False
    fixed = [
        names.get(name)
        for node in descendants(function)
        if node.type == "function_expression"
        or text_of(node.child_by_field_name("kind")) == "const"
        for top in filter(None, _declared(node))
        for name in descendants(top)
    ]
    changed = (
        names.get(name)
        for target in assignment_targets(function)
        if not (target.child_by_field_name("object") or _declares(target))
        for name in descendants(target)
    )
    return set(filter(None, changed)).isdisjoint(fixed)


def _declared(node: Node) -> list[Node | None]:
    if node.type == "lexical_declaration":
        return [child(each, "name") for each in parts(node)]
    return [node.child_by_field_name("left") or node.child_by_field_name("name")]


def _declares(target: Node) -> bool:
    return bool(target.parent and target.parent.child_by_field_name("kind"))


def parameters(function: Node) -> list[Node]:
    lone = function.child_by_field_name("parameter")
    return [lone] if lone else parts(child(function, "parameters"))


def _resolve(node: Node, owners: _Owners, names: dict[Node, Variable]) -> None:
    if node.type.startswith(_UNFOLLOWED):
        raise UnprovableError(f"uses {node.type.removesuffix('_statement').replace('_', ' ')}")
    if node.type.endswith("identifier") and "\\" in text_of(node):
        raise UnprovableError("spells a name with an escape")
    if node.type in NAMES or node.type == "this":
        names[node] = Variable(owners.get(text_of(node)), text_of(node))
    elif node.type in FUNCTIONS:
        _resolve_function(node, owners, names)
    else:
        inner = _within(owners, node, block_names(node))
        for part in node.children:
            _resolve(part, inner, names)


def _resolve_function(function: Node, owners: _Owners, names: dict[Node, Variable]) -> None:
    if function.children[0].type == "async":
        raise UnprovableError("uses async")
    if name := function.child_by_field_name("name"):
        if function.type == "function_expression":
            owners = _within(owners, name, [text_of(name)])
        elif not _is_function_body(function.parent):
            raise UnprovableError("declares a function inside a block")  # Its reach varies.
        _resolve(name, owners, names)
    own = [name for parameter in parameters(function) for name in bound_names(parameter)]
    owners = _within(
        owners, function, own + ([] if function.type == "arrow_function" else ["this"])
    )
    for parameter in parameters(function):  # Their defaults cannot see the body's variables.
        _resolve(parameter, owners, names)
    body = child(function, "body")
    _resolve(body, _within(owners, function, list(hoisted_names(body))), names)


def _is_function_body(node: Node | None) -> bool:
    return bool(node and node.parent and node.parent.type in FUNCTIONS)


def _within(owners: _Owners, owner: Node, declared: list[str]) -> _Owners:
    return owners.new_child(dict.fromkeys(declared, owner)) if declared else owners


def block_names(node: Node) -> list[str]:
    """The names that last only as long as a block, a loop or a `catch`."""
    if node.type == "catch_clause":
        return list(bound_names(node.child_by_field_name("parameter")))
    if node.type not in _BLOCKS:
        return []
    if text_of(node.child_by_field_name("kind")) in ("let", "const"):
        return list(bound_names(child(node, "left")))
    statements = parts(node)
    if node.type == "switch_body":
        statements = [statement for case in statements for statement in parts(case)]
    return [name for s in statements if s.type == "lexical_declaration" for name in bound_names(s)]


def hoisted_names(node: Node) -> Iterator[str]:
    if node.type == "function_declaration":
        yield text_of(child(node, "name"))
    elif node.type == "variable_declaration":
        yield from bound_names(node)
    elif node.type not in FUNCTIONS:
        if node.type == "for_in_statement" and text_of(node.child_by_field_name("kind")) == "var":
            yield from bound_names(child(node, "left"))
        for part in node.named_children:
            yield from hoisted_names(part)


def bound_names(node: Node | None) -> Iterator[str]:
    """The names that a declaration or a pattern introduces."""
    if node is None:
        return
    if node.type in NAMES:
        yield text_of(node)
    elif node.type in _BOUND_PART:
        yield from bound_names(child(node, _BOUND_PART[node.type]))
    else:
        for part in parts(node):
            yield from bound_names(part)


def member_name(node: Node) -> str | None:
    """The name in `a.name` or `a["name"]`, unless it is computed."""
    return key_name(node.child_by_field_name("property") or child(node, "index"))


def key_name(key: Node) -> str | None:
    if key.type in ("property_identifier", "shorthand_property_identifier_pattern"):
        return text_of(key)
    return text_of(key)[1:-1] if key.type == "string" and "\\" not in text_of(key) else None
