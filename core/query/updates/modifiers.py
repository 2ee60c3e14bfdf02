"""An update made of operators: from its document to a tree of edits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.operators import bad
from mapfold.core.query.position import matched_position
from mapfold.core.query.updates.arrays import ARRAY_OPERATORS
from mapfold.core.query.updates.edit import Location, UpdateTarget, described
from mapfold.core.query.updates.fields import FIELD_OPERATORS, moved_from
from mapfold.core.query.updates.tree import FieldEdits, LeafEdit, Node, add_edit, is_array_filter
from mapfold.core.store.batches import Fields
from mapfold.core.values.depth import TOO_DEEP
from mapfold.core.values.paths import Path, split
from mapfold.core.values.stored import encode
from mapfold.core.values.types import MAX_DEPTH, Document

OPERATORS = FIELD_OPERATORS | ARRAY_OPERATORS

_COPIERS = ("$set", "$setOnInsert", "$min", "$max", "$push", "$addToSet")
_LOOK_ELSEWHERE = {"$rename", "$currentDate"}
_MOST_CHARACTERS_A_BYTE = 8


class Modifiers:
    def __init__(self, spec: Document, filters: Mapping[str, Filter], context: Context) -> None:
        self._root = FieldEdits()
        self._operators = spec.keys()
        self._positional: set[Path] = set()
        unused = set(filters)
        for path, leaf in _leaves(spec, context):
            unused -= {part[2:-1] for part in path if is_array_filter(part)}
            add_edit(self._root, path, leaf, filters)
            if "$" in path:
                self._positional.add(path[: path.index("$")])
        if unused:
            message = f"arrayFilters has a filter for {min(unused)}, which the update does not use"
            raise Error(ErrorCode.FailedToParse, message)

    @property
    def fields(self) -> Fields:
        """All that it reads or changes. `$` depends on what the query reads too."""
        return None if self._positional else frozenset(self._root.children)

    def independent_edits(self) -> dict[str, Node] | None:
        """The edit of each top-level field, if each depends only on that field's old value."""
        if self._positional or "_id" in self._root.children or self._operators & _LOOK_ELSEWHERE:
            return None
        return dict(self._root.in_order)

    def apply(self, target: UpdateTarget) -> Document:
        """Change the document in place."""
        document, query = target.document, target.query
        for path in self._positional:
            target.positions[path] = matched_position(query, document, path) if query else None
        self._root.apply(document, Location(target))
        return document


def _leaves(spec: Document, context: Context) -> Iterator[tuple[Path, LeafEdit]]:
    for name, operands in spec.items():
        if name not in OPERATORS:
            hint = "" if name.startswith("$") else "; to change that field, put it in $set"
            raise Error(ErrorCode.FailedToParse, f"unknown update operator: {name}{hint}")
        if type(operands) is not dict:
            message = f"{name} needs a document of fields, not {described(operands)}"
            raise Error(ErrorCode.FailedToParse, message)
        for text, operand in operands.items():
            path = _path(text)
            size = len(encode(operand)) // _MOST_CHARACTERS_A_BYTE if name in _COPIERS else 0
            yield path, LeafEdit(OPERATORS[name](operand, context), size)
            if name == "$rename":
                yield _new_name(path, operand), LeafEdit(moved_from(path))


def _path(text: str) -> Path:
    path = split(text)
    if "" in path:
        raise Error(ErrorCode.EmptyFieldName, f"the path {text!r} has an empty part")
    if len(path) > MAX_DEPTH:
        raise Error(ErrorCode.Overflow, TOO_DEEP)
    if path.count("$") > 1:
        raise bad(f"the path {text} can have only one $; for nested arrays, use arrayFilters")
    if _is_positional(path[0]):
        raise bad(f"the path {text} must start with a field's name")
    return path


def _new_name(source: Path, text: Any) -> Path:
    if type(text) is not str or "\0" in text:
        raise bad(f"$rename needs a field's name, not {described(text)}")
    target = _path(text)
    if source[: len(target)] == target[: len(source)]:
        raise bad(f"$rename cannot move {'.'.join(source)} to {text}, which is on the same path")
    if any(map(_is_positional, source + target)):
        raise bad("$rename cannot move into or out of an array")
    return target


def _is_positional(part: str) -> bool:
    return part == "$" or is_array_filter(part)
