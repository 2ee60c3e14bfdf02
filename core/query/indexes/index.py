"""An index's definition, and the keys that it gives a document."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.language import parse_filter
from mapfold.core.query.operators import query_key
from mapfold.core.store.batches import Fields, union
from mapfold.core.store.collection import Collection, StoredIndex
from mapfold.core.store.entries import IndexEntries, mark_multikey
from mapfold.core.values.order import inverted, sort_key
from mapfold.core.values.paths import Path, array_position, split
from mapfold.core.values.types import MISSING, Document, exact
from mapfold.core.watch import Watch

ID_SPEC = {"v": 2, "key": {"_id": 1}, "name": "_id_"}

_EMPTY_ARRAY = object()  # It has no element to index, and sorts before null.
_Row = dict[int, Any]  # One entry's values, by their place in the key.


@dataclass(frozen=True)
class Index:
    collection: Collection
    stored: StoredIndex | None  # None for the index on `_id`.

    @classmethod
    def all_of(cls, collection: Collection) -> list[Index]:
        return [cls(collection, stored) for stored in (None, *collection.indexes())]

    @property
    def spec(self) -> Document:
        return self.stored.spec if self.stored else ID_SPEC

    @property
    def name(self) -> str:
        return str(self.spec["name"])

    @property
    def is_multikey(self) -> bool:
        """Whether it has ever met an array."""
        return bool(self.stored and self.stored.multikey)

    @property
    def entries(self) -> IndexEntries:
        return IndexEntries(self.collection, self.stored)

    @cached_property
    def paths(self) -> list[tuple[Path, bool]]:
        """Each path, with whether it descends."""
        return [(split(name), exact(way) < 0) for name, way in self.spec["key"].items()]

    @cached_property
    def partial(self) -> Filter:
        context = Context(self.collection.file, self.collection.database, Watch())
        return parse_filter(self.spec.get("partialFilterExpression", {}), context)

    @property
    def fields(self) -> Fields:
        return union(frozenset(path[0] for path, _ in self.paths), self.partial.fields)

    def rows(self, numbered: Iterable[tuple[int, Document]]) -> list[tuple[bytes, int]]:
        """The entries of these documents. Meeting an array is recorded in the workspace."""
        rows, met_array = [], self.is_multikey
        for number, document in numbered:
            keys, has_array = self._keys(document)
            rows += [(key, number) for key in keys]
            if has_array and not met_array and self.stored:
                mark_multikey(self.collection.file, self.stored)
                met_array = True
        return rows

    def duplicate(self, key: bytes, document: Document) -> Error:
        row = self._keys(document)[0][key]
        values = [None if row[at] in (MISSING, _EMPTY_ARRAY) else row[at] for at in sorted(row)]
        value = dict(zip(self.spec["key"], values, strict=True))
        where = f"index: {self.name}"
        if not self.collection.hidden:
            where = f"collection: {self.collection} {where}"
        message = f"E11000 duplicate key error {where} dup key: {brief(value)}"
        details = {"keyPattern": dict(self.spec["key"]), "keyValue": value}
        return Error(ErrorCode.DuplicateKey, message, details)

    @cached_property
    def _places(self) -> list[tuple[int, Path]]:
        return [(place, path) for place, (path, _) in enumerate(self.paths)]

    def _keys(self, document: Document) -> tuple[dict[bytes, _Row], bool]:
        if "partialFilterExpression" in self.spec and not self.partial.matches(document):
            return {}, False
        flat = {place: _plain_value(document, path) for place, path in self._places}
        is_flat = list not in map(type, flat.values())
        rows, has_array = ([flat], False) if is_flat else _rows(document, self._places)
        if self.spec.get("sparse"):
            rows = [row for row in rows if any(value is not MISSING for value in row.values())]
        return {self._key(row): row for row in rows}, has_array

    def _key(self, row: _Row) -> bytes:
        key = b""
        for place, (_, descends) in enumerate(self.paths):
            part = sort_key(MISSING) if row[place] is _EMPTY_ARRAY else query_key(row[place])
            key += inverted(part) if descends else part
        return key


def _plain_value(value: Any, path: Path) -> Any:
    """The value at `path`, or the first array on the way there."""
    for name in path:
        if type(value) is not dict:
            return value if type(value) is list else MISSING
        value = value.get(name, MISSING)
    return value


def _rows(value: Any, places: Sequence[tuple[int, Path]]) -> tuple[list[_Row], bool]:
    """What these paths reach from `value`. Paths through one array are paired by element."""
    if type(value) is not list:
        return _rows_within(value, places)
    picked = [(at, path) for at, path in places if path and _has_position(value, path[0])]
    spread = [each for each in places if each not in picked]
    rows, _ = _rows_within({path[0]: value[int(path[0])] for _, path in picked}, picked)
    if not value:
        return [{at: MISSING if path else _EMPTY_ARRAY for at, path in spread}], True
    others = [row for item in value for row in _rows_within(item, spread)[0]]
    return [row | other for row in rows for other in others], True


def _rows_within(value: Any, places: Sequence[tuple[int, Path]]) -> tuple[list[_Row], bool]:
    rows: list[_Row] = [{place: value for place, path in places if not path}]
    branches: dict[str, list[tuple[int, Path]]] = {}
    for place, path in places:
        if path:
            branches.setdefault(path[0], []).append((place, path[1:]))
    array_name = None
    for name, inner in branches.items():
        more, has_array = _rows(value.get(name, MISSING) if type(value) is dict else MISSING, inner)
        if has_array and array_name is not None:
            message = f"one index cannot hold the two arrays {array_name} and {name}"
            raise Error(ErrorCode.CannotIndexParallelArrays, message)
        array_name = name if has_array else array_name
        rows = [row | other for row in rows for other in more]
    return rows, array_name is not None


def _has_position(items: list[Any], name: str) -> bool:
    position = array_position(name)
    return position is not None and position < len(items)
