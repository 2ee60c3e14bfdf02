"""Which variable each name in a function means, for the analyses that must be sure of it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.nodes import parameters
from mapfold.core.javascript.scopes import LOCALS, declared_names
from mapfold.core.javascript.syntax import FUNCTIONS, NAMES, child, descendants, parts, text_of

_UNFOLLOWED = ("class", "generator", "method_definition", "with_statement", "async")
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
        inner = _within(owners, node, declared_names(node))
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
    own = declared_names(function, ["parameter"])
    owners = _within(
        owners, function, own + ([] if function.type == "arrow_function" else ["this"])
    )
    for parameter in parameters(function):  # Their defaults cannot see the body's variables.
        _resolve(parameter, owners, names)
    body = child(function, "body")
    _resolve(body, _within(owners, function, declared_names(function, LOCALS)), names)


def _is_function_body(node: Node | None) -> bool:
    return bool(node and node.parent and node.parent.type in FUNCTIONS)


def _within(owners: _Owners, owner: Node, declared: list[str]) -> _Owners:
    return owners.new_child(dict.fromkeys(declared, owner)) if declared else owners
