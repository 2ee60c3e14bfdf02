"""Where a script gives its names their values, as far as the text tells."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.names import names_in
from mapfold.core.javascript.nodes import function_around, member_name, members, root_of
from mapfold.core.javascript.scopes import declaring_scope
from mapfold.core.javascript.syntax import (
    FUNCTIONS,
    NAMES,
    ancestors,
    child,
    descendants,
    text_of,
    unwrapped,
)

_MOST_ALIASES = 20


class Assignment(NamedTuple):
    """An assignment, or a declaration with a value. `name` may be a path, such as `jobs.daily`."""

    name: str
    value: Node
    node: Node


class Assignments:
    """All the assignments in a syntax tree, by name."""

    def __init__(self, root: Node) -> None:
        self.all = list(filter(None, map(assignment_at, descendants(root))))
        self._named: dict[str, list[Assignment]] = defaultdict(list)
        for each in self.all:
            self._named[each.name].append(each)

    def find(self, use: Node) -> Assignment | None:
        """The last assignment to a name before its use, or else the first after it."""
        if not (named := self._named.get(text_of(use))):
            return None
        scope = declaring_scope(name := text_of(root_of(use)), use)
        for function in (*(node for node in ancestors(use) if node.type in FUNCTIONS), None):
            own = [each for each in named if function_around(each.node) == function]
            if own := [each for each in own if declaring_scope(name, each.node) == scope]:
                before = [each for each in own if each.node.end_byte <= use.start_byte]
                return before[-1] if before else own[0]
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


def names_used(functions: Iterable[Node], scripts: Sequence[Assignments]) -> list[str]:
    """The scripts' names that these functions use, and those that their functions use in turn."""
    pending = list(functions)
    found: dict[str, None] = {}
    for function in pending:
        for use in _free_names(function):
            for assignments in scripts:
                if text_of(use) not in found and assignments.find(use):
                    found[text_of(use)] = None
                    inner = descendants(assignments.resolve(use))
                    pending += [node for node in inner if node.type in FUNCTIONS]
    return list(found)


def assignment_at(node: Node) -> Assignment | None:
    fields = {"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")}
    if node.type == "function_declaration":
        return Assignment(text_of(child(node, "name")), node, node)
    if node.type not in fields:
        return None
    name, value = map(node.child_by_field_name, fields[node.type])
    return Assignment(text_of(name), value, node) if name and value else None


def _free_names(function: Node) -> Iterator[Node]:
    """The names that a function reads and neither declares nor assigns."""
    inside = list(descendants(function))
    own = {each.name for each in map(assignment_at, inside) if each}
    own |= {text_of(node.child_by_field_name("left")) for node in inside if "for_in" in node.type}
    variables = names_in(function) or {}
    for node in inside:
        is_declared = node in variables and variables[node].owner is not None
        if node.type in NAMES and not is_declared and text_of(node) not in own:
            yield node
