"""Documents cut to the fields that an export wants, with a row for each element of an array."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.export_options import ExportOptions
from mapfold.core.transfer.tables.cells import FieldPath
from mapfold.core.values.types import MISSING, Document

LAST = sys.maxsize  # The rank of a field that is not listed.


@dataclass
class _Node:
    """A name in the tree of listed and omitted fields.

    `rank` is its own place in the list, and `first` the lowest rank at or below it.
    """

    is_kept: bool | None = None  # None leaves that to its parent.
    heading: str = ""
    rank: int = LAST
    first: int = LAST
    children: dict[str, _Node] = field(default_factory=dict)

    def child(self, name: str) -> _Node | None:
        """A name with dots in it is chosen in the same way as a path."""
        if "." not in name:
            return self.children.get(name)
        outer, inner = name.split(".", 1)
        return self.children[outer].child(inner) if outer in self.children else None

    def add(self, path: str, rank: int = LAST) -> _Node:
        node = self
        for name in path.split("."):
            node = node.children.setdefault(name, _Node())
            node.first = min(node.first, rank)
        node.rank = rank
        return node

    def element(self, position: str) -> _Node:
        """In an array, what is chosen for every element together with what is for this one."""
        shared = {name: node for name, node in self.children.items() if not name.isdigit()}
        first = min((node.first for node in shared.values()), default=LAST)
        return _Node(first=first, children=shared).overlaid(self.children.get(position, _Node()))

    def overlaid(self, other: _Node) -> _Node:
        both = {
            name: self.children[name].overlaid(node) if name in self.children else node
            for name, node in other.children.items()
        }
        ruling = self if other.is_kept is None else other
        return replace(ruling, first=min(self.first, other.first), children=self.children | both)


class ExportProjection:
    """An export's options, applied to documents. Of two paths that cover a value, the longer rules.

    A document's field takes its heading where it stands. A table's columns get theirs by `column`.
    """

    def __init__(self, options: ExportOptions, *, is_table: bool) -> None:
        self.options = options
        self._is_table = is_table
        self._root = _Node(options.other_fields or not options.fields)
        for rank, (path, heading) in enumerate(options.fields):
            node = self._root.add(path, rank)
            node.is_kept, node.heading = True, heading
        for path in options.omit:
            self._root.add(path).is_kept = False

    @property
    def changes_documents(self) -> bool:
        return bool(self._root.children or self.options.unwind)

    def apply(self, documents: Iterable[Document]) -> Iterator[Document]:
        root, unwind = self._root, self.options.unwind
        for document in documents:
            for row in _unwound(document, unwind) if unwind else [document]:
                yield self._fields(row, root, bool(root.is_kept)) if root.children else row

    def column(self, path: FieldPath) -> tuple[int, str]:
        """The rank and the header of the column for a path, which may have array positions."""
        node, rank, heading = self._root, LAST, ""
        positions: list[str] = []
        rest: list[str] = []
        for at, name in enumerate(path):
            if child := node.child(name):
                inner = path[at + 1] if at and name.isdigit() and path[at + 1 :] else ""
                if inner and not inner.isdigit() and node.child(inner) and not child.child(inner):
                    positions.append(name)  # The next name is listed for every element.
                    continue
                node = child
                if node.rank != LAST:
                    rank, heading, rest = node.rank, node.heading, [*positions, *path[at + 1 :]]
            elif at and name.isdigit():
                positions.append(name)
            else:
                break
        return rank, ".".join([heading, *rest] if heading else path)

    def lists_within(self, path: FieldPath) -> bool:
        """Whether a field inside this one is listed."""
        node = self._root.child(".".join(path))
        return bool(node and any(child.first != LAST for child in node.children.values()))

    def _fields(self, document: Document, node: _Node, is_kept: bool) -> Document:
        found = []
        for name, value in document.items():
            if not (child := node.child(name)):
                if is_kept:
                    found.append((LAST, name, value))
            elif (value := self._value(value, child, is_kept)) is not MISSING:
                found.append(
                    (child.first, name if self._is_table else child.heading or name, value)
                )
        found.sort(key=lambda entry: entry[0])
        fields = {name: value for _, name, value in found}
        if len(fields) < len(found):
            names = [name for _, name, _ in found]
            message = f"two fields would share the name {max(names, key=names.count)}; rename one"
            raise Error(ErrorCode.BadValue, message)
        return fields

    def _value(self, value: Any, node: _Node, is_kept: bool) -> Any:
        is_kept = is_kept if node.is_kept is None else node.is_kept
        if not (node.children and value and type(value) in (dict, list)):
            return value if is_kept else MISSING
        keeps_empty = is_kept and not self._is_table  # In a table, it would add a column.
        if type(value) is dict:
            fields = self._fields(value, node, is_kept)
            return fields if fields or keeps_empty else MISSING
        if any(map(str.isdigit, node.children)):
            named = {str(position): item for position, item in enumerate(value)}
            elements = _Node(children={position: node.element(position) for position in named})
            named = self._fields(named, elements, is_kept)
            is_array = not self._is_table and all(map(str.isdigit, named))
            return (list(named.values()) if is_array else named) or MISSING
        # An object that loses all its fields stays, so that the others keep their positions.
        items = (
            self._fields(item, node, is_kept)
            if type(item) is dict
            else self._value(item, node, is_kept)
            for item in value
        )
        kept = [item for item in items if item is not MISSING]
        return kept if keeps_empty or any(item != {} for item in kept) else MISSING


def _unwound(value: Any, path: str | None) -> Iterator[Any]:
    """Copies with one element in place of each array on the path. An empty array keeps its row."""
    if type(value) is list and value:
        for item in value:
            yield from [item] if path is None else _unwound(item, path)
        return
    if path is not None and type(value) is dict:
        name, dot, rest = (path, "", "") if path in value else path.partition(".")
        if name in value:
            yield from (
                {**value, name: item} for item in _unwound(value[name], rest if dot else None)
            )
            return
    yield value
