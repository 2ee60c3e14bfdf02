"""Where a script gives its names their values, as far as the text tells."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.names import (
    FUNCTIONS,
    NAMES,
    bound_names,
    key_name,
    member_name,
    names_in,
    parameters,
)
from mapfold.core.javascript.syntax import ancestors, child, descendants, parts, text_of, unwrapped

_MOST_ALIASES = 20


class Binding(NamedTuple):
    """A declaration or an assignment. `name` may be a path, such as `jobs.daily`."""

    name: str
    value: Node
    node: Node


class Bindings:
    """All the definitions in a syntax tree, by name."""

    def __init__(self, root: Node) -> None:
        self.all = list(filter(None, map(binding_at, descendants(root))))
        self._named: dict[str, list[Binding]] = defaultdict(list)
        for each in self.all:
            self._named[each.name].append(each)

    def find(self, use: Node) -> Binding | None:
        """The last definition of a name before its use, or else the first after it."""
        name = text_of(use)
        for owner in (*(node for node in ancestors(use) if node.type in FUNCTIONS), None):
            own = [
                each for each in self._named.get(name, ()) if function_around(each.node) == owner
            ]
            if own:
                before = [each for each in own if each.node.end_byte <= use.start_byte]
                return before[-1] if before else own[0]
            if owner and any(name in bound_names(each) for each in parameters(owner)):
                break
        return None

    def resolve(self, node: Node, depth: int = _MOST_ALIASES) -> Node:
        """The expression that a name or a member stands for, or `node` if that is not known."""
        node = unwrapped(node)
        if not depth or node.type not in (*NAMES, "member_expression"):
            return node
        if found := self.find(node):
            return self.resolve(found.value, depth - 1)
        if node.type == "member_expression":
            owner = self.resolve(child(node, "object"), depth - 1)
            if owner.type == "object" and (value := members(owner).get(member_name(node))):
                return self.resolve(value, depth - 1)
        return node


def names_used(functions: Iterable[Node], scripts: Sequence[Bindings]) -> list[str]:
    """The scripts' names that these functions use, and those that their functions use in turn."""
    pending = list(functions)
    found: dict[str, None] = {}
    for function in pending:
        for use in _free_names(function):
            for bindings in scripts:
                if text_of(use) not in found and bindings.find(use):
                    found[text_of(use)] = None
                    inner = descendants(bindings.resolve(use))
                    pending += [node for node in inner if node.type in FUNCTIONS]
    return list(found)


def binding_at(node: Node) -> Binding | None:
    fields = {"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")}
    if node.type == "function_declaration":
        return Binding(text_of(child(node, "name")), node, node)
    if node.type not in fields:
        return None
    name, value = map(node.child_by_field_name, fields[node.type])
    return Binding(text_of(name), value, node) if name and value else None


def members(literal: Node) -> dict[str | None, Node]:
    """An object literal's values. A spread or a computed name stands under None."""
    found: dict[str | None, Node] = {}
    for pair in parts(literal):
        if pair.type == "pair":
            found[key_name(child(pair, "key"))] = child(pair, "value")
        elif pair.type == "method_definition":
            found[key_name(child(pair, "name"))] = pair
        else:
            found[text_of(pair) if pair.type in NAMES else None] = pair
    return found


def function_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in FUNCTIONS), None)


def _free_names(function: Node) -> Iterator[Node]:
    """The names that a function reads and neither declares nor assigns."""
    inside = list(descendants(function))
    own = {each.name for each in map(binding_at, inside) if each}
    own |= {text_of(node.child_by_field_name("left")) for node in inside if "for_in" in node.type}
    variables = names_in(function) or {}
    for node in inside:
        is_declared = node in variables and variables[node].owner is not None
        if node.type in NAMES and not is_declared and text_of(node) not in own:
            yield node
