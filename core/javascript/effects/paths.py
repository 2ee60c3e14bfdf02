"""The paths that map reads from its document, through variables and loops over arrays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.javascript.builtins import METHODS, OBJECT_MEMBERS
from mapfold.core.javascript.names import Variable, assignment_targets, names_in
from mapfold.core.javascript.nodes import arguments_of, key_name, member_name, parameters
from mapfold.core.javascript.scopes import Path
from mapfold.core.javascript.syntax import FUNCTIONS, child, descendants, parts, text_of, unwrapped
from mapfold.core.values.types import MISSING


class Read(Struct, frozen=True):
    """One place where map reads a path of the document."""

    path: Path
    node: Node


def dotted(path: Path) -> str:
    return ".".join(name for name in path if name is not None)


def values_at(value: Any, path: Path) -> Iterator[Any]:
    """As JavaScript finds them. A path that leads into anything but a document gives none."""
    if not path:
        yield value
    elif path[0] is None:
        for item in value if type(value) is list else ():
            yield from values_at(item, path[1:])
    elif type(value) is dict:
        yield from values_at(value.get(path[0], MISSING), path[1:])


class Reads:
    """The paths that a map function is seen to read. It may read others, by ways not followed.

    With a `parameter`, they are those read from that argument, and begin with `start`.
    """

    def __init__(self, function: Node, parameter: int | None = None, start: Path = ()) -> None:
        self._names = names = names_in(function) or {}
        targets = assignment_targets(function)
        self._changes = Counter(names.get(target) for target in targets)
        given = (
            ["this"] if parameter is None else map(text_of, parameters(function)[parameter:][:1])
        )
        roots = [Variable(function, name) for name in given]
        self._paths: dict[Variable, Path] = {r: start for r in roots if not self._changes[r]}
        self._reached: dict[Node, Path] = {}
        for node in descendants(function):
            self._note(node)
        # A field that map sets, or calls, is not expected in the documents.
        written = [
            path for target in targets if target not in names and (path := self.path_of(target))
        ]
        self.all = [
            Read(path, node)
            for node, path in self._reached.items()
            if path[-1] is not None and not any(path[: len(each)] == each for each in written)
        ]

    def _note(self, node: Node) -> None:
        if node.type == "variable_declarator" and (value := node.child_by_field_name("value")):
            self._bind(child(node, "name"), self.path_of(value))
        elif node.type == "for_in_statement" and text_of(child(node, "operator")) == "of":
            self._bind_element(child(node, "left"), child(node, "right"), changes=1)
        elif node.type == "call_expression":
            self._note_callback(child(node, "function"), arguments_of(node))
        elif node.child_by_field_name("object") and (path := self.path_of(node)):
            self._reached[node] = path

    def _note_callback(self, method: Node, arguments: list[Node]) -> None:
        array = method.child_by_field_name("object")
        if array and arguments and arguments[0].type in FUNCTIONS:
            behaviour = METHODS.get(member_name(method) or "")
            if behaviour and behaviour.visits_elements and (first := parameters(arguments[0])):
                self._bind_element(first[0], array)
            elif member_name(method) == "reduce" and (second := parameters(arguments[0])[1:]):
                self._bind_element(second[0], array)

    def _bind_element(self, target: Node, array: Node, changes: int = 0) -> None:
        path = self.path_of(array)
        self._bind(target, (*path, None) if path else None, changes)

    def _bind(self, target: Node, path: Path | None, changes: int = 0) -> None:
        if variable := self._names.get(target):
            self._paths.pop(variable, None)
            if path is not None and self._changes[variable] <= changes:
                self._paths[variable] = path
        elif target.type == "object_pattern" and path is not None:
            for part in parts(target):
                if name := key_name(part.child_by_field_name("key") or part):
                    self._reached[part] = (*path, name)
                    self._bind(part.child_by_field_name("value") or part, (*path, name))

    def path_of(self, node: Node) -> Path | None:
        node, path = unwrapped(node), list[str | None]()
        if node.type == "binary_expression" and text_of(child(node, "right")) in ("[]", "{}"):
            node = unwrapped(child(node, "left"))
        while owner := node.child_by_field_name("object"):
            is_called = node.parent and node.parent.child_by_field_name("function") == node
            if is_called or member_name(node) in OBJECT_MEMBERS:
                return None
            path.append(member_name(node))
            node = unwrapped(owner)
        start = self._paths.get(self._names[node]) if node in self._names else None
        return None if start is None else (*start, *reversed(path))
