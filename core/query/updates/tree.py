"""An update's edits, arranged by path as the document is, and applied in one walk."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, cmp_to_key
from typing import Any

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.filters import Filter
from mapfold.core.query.updates.edit import Edit, Location, changed_id, described
from mapfold.core.values.paths import Path, array_position
from mapfold.core.values.stored import encode
from mapfold.core.values.types import MISSING

MOST_PADDING = 1_500_000

_NULL_BYTES = 3


class LeafEdit(Struct, frozen=True):
    edit: Edit
    least_bytes: int = 0  # What the new value is sure to take, where the edit changes anything.

    def apply(self, old: Any, place: Location) -> Any:
        new = self.edit(old, place)
        if new is not old and new is not MISSING:
            place.check_reachable()
            place.target.check_name(place.path[0])
            is_id = place.path[0] == "_id" and "_id" in place.target.document
            if is_id and encode(new) != encode(old):
                raise changed_id()
            place.target.grow(self.least_bytes)
        return new


@dataclass
class FieldEdits:
    """Edits by a field's name or an element's position. `$` is the position that matched."""

    path: Path = ()
    children: dict[str, Node] = field(default_factory=dict)

    def apply(self, old: Any, place: Location) -> Any:
        value = {} if old is MISSING else old
        for name, child in self._positioned(place) if "$" in self.children else self.in_order:
            if type(value) is dict:
                new = child.apply(value.get(name, MISSING), place.inside(name))
                if new is MISSING:
                    value.pop(name, None)
                else:
                    value[name] = new
            elif type(value) is list and name.isascii() and name.isdigit() and len(name) < 20:
                _edit_element(value, int(name), child, place.inside(name, is_array=True))
            else:
                obstacle = f"{place} is {described(value)}"
                is_array = type(value) is list
                child.apply(MISSING, place.inside(name, is_array=is_array, obstacle=obstacle))
        return value if old is MISSING and value else old

    @cached_property
    def in_order(self) -> list[tuple[str, Node]]:
        return _sorted(self.children)

    def _positioned(self, place: Location) -> list[tuple[str, Node]]:
        if (position := place.target.positions[self.path]) is None:
            message = f"{place}.$ needs a condition in the query that an element of {place} meets"
            raise place.error(ErrorCode.BadValue, message)
        children = dict(self.children)
        merge_child(children, str(position), children.pop("$"), place.path)
        return _sorted(children)


@dataclass
class ElementEdits:
    """Edits of the elements that pass a filter, by `$[name]`, or of all, by `$[]`."""

    filters: Mapping[str, Filter]
    children: dict[str, Node] = field(default_factory=dict)

    def apply(self, old: Any, place: Location) -> Any:
        if type(old) is not list:
            found = "absent" if old is MISSING else described(old)
            raise place.error(ErrorCode.BadValue, f"$[] needs an array, but {place} is {found}")
        for position, item in enumerate(old):
            due: dict[str, Node] = {}
            for part, child in self.children.items():
                if not (name := part[2:-1]) or self.filters[name].matches({name: item}):
                    merge_child(due, str(position), child, place.path)
            for name, child in due.items():
                _edit_element(old, position, child, place.inside(name, is_array=True))
        return old


Node = LeafEdit | FieldEdits | ElementEdits


def is_array_filter(part: str) -> bool:
    return part.startswith("$[") and part.endswith("]")


def add_edit(root: FieldEdits, path: Path, leaf: LeafEdit, filters: Mapping[str, Filter]) -> None:
    """Add an edit, unless another has the same path, or one inside or around it."""
    node: Node = root
    for depth, name in enumerate(path):
        if isinstance(node, LeafEdit) or isinstance(node, ElementEdits) != is_array_filter(name):
            raise _conflict(path[:depth])
        if is_array_filter(name) and name != "$[]" and name[2:-1] not in filters:
            message = f"{'.'.join(path)} needs a filter for {name[2:-1]} in arrayFilters"
            raise Error(ErrorCode.BadValue, message)
        if depth == len(path) - 1:
            merge_child(node.children, name, leaf, path[:depth])
        else:
            is_array = is_array_filter(path[depth + 1])
            branch = ElementEdits(filters) if is_array else FieldEdits(path[: depth + 1])
            node = node.children.setdefault(name, branch)


def merge_child(children: dict[str, Node], name: str, new: Node, parent: Path) -> None:
    """Put `new` under `name`, joined with a copy of what is there."""
    old = children.get(name)
    if old is None:
        children[name] = new
        return
    if isinstance(old, LeafEdit) or isinstance(new, LeafEdit) or type(old) is not type(new):
        raise _conflict((*parent, name))
    joined = dict(old.children)
    for inner, child in new.children.items():
        merge_child(joined, inner, child, (*parent, name))
    children[name] = replace(new if "$" in new.children else old, children=joined)


def _edit_element(items: list[Any], position: int, node: Node, place: Location) -> None:
    if position < len(items):
        new = node.apply(items[position], place)
        place.target.counts_as_changed |= new is MISSING
        items[position] = None if new is MISSING else new
    elif (new := node.apply(MISSING, place)) is not MISSING:
        if (gap := position - len(items)) > MOST_PADDING:
            message = f"{place} would pad its array with more than {MOST_PADDING:,} nulls"
            raise place.error(34, message)
        place.target.grow(gap * _NULL_BYTES)
        items += [*[None] * gap, new]


def _sorted(children: dict[str, Node]) -> list[tuple[str, Node]]:
    """New fields are added in this order: by name, but two numbers by their size."""

    def order(left: str, right: str) -> int:
        are_numbers = array_position(left) is not None and array_position(right) is not None
        return (are_numbers and len(left) - len(right)) or (left > right) - (left < right)

    return [(name, children[name]) for name in sorted(children, key=cmp_to_key(order))]


def _conflict(path: Path) -> Error:
    message = f"two parts of the update would change {'.'.join(path)}"
    return Error(ErrorCode.ConflictingUpdateOperators, message)
