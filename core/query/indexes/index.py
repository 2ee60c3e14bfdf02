"""An index's definition, and the keys that it gives a document."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.language import parse_filter
from mapfold.core.query.operators import query_key
from mapfold.core.store.collection import Collection, StoredIndex
from mapfold.core.store.entries import Entry, IndexEntries, mark_multikey
from mapfold.core.values.column_order import sort_keys
from mapfold.core.values.order import all_inverted, sort_key
from mapfold.core.values.paths import Path, array_position, split
from mapfold.core.values.reviving import unescaped
from mapfold.core.values.stored import stored_name, to_tagged
from mapfold.core.values.types import MISSING, Document, Missing, exact
from mapfold.core.watch import Watch

ID_SPEC = {"v": 2, "key": {"_id": 1}, "name": "_id_"}

Columns = Mapping[str, list[Any]]  # Top-level fields, with a value for each document.

_EMPTY_ARRAY = object()  # It has no element to index, and sorts before null.
_Values = Sequence[Sequence[Any]]  # A column for each field of the key.
_Entries = tuple[list[bytes], Sequence[int]]  # Keys, and the number for each.
_Row = dict[int, Any]  # One entry's values, by their place in the key.


class Index(Struct, frozen=True, dict=True):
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

    @cached_property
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

    @cached_property
    def fields(self) -> frozenset[str]:
        tested = self.partial.fields if self._is_partial else None
        return frozenset(path[0] for path, _ in self.paths).union(tested or ())

    def rows(self, numbered: Sequence[tuple[int, Document]]) -> list[Entry]:
        """The entries of these documents."""
        fields = {name: [each.get(name, MISSING) for _, each in numbered] for name in self.fields}
        return list(zip(*self._spread([number for number, _ in numbered], fields), strict=True))

    def entries_of(self, numbers: Sequence[int], tagged: Columns) -> _Entries:
        """Those of values in their tagged form. Meeting an array is recorded in the workspace."""
        if not (self.spec.get("sparse") or self._is_partial):
            values = [_tagged_values(tagged, path) for path, _ in self.paths]
            with_arrays = [at for at, each in enumerate(values) if list in map(type, each)]
            if not with_arrays:
                return self._joined(map(sort_keys, values)), numbers
            place, *others = with_arrays
            way = self.paths[place][0][:-1]
            if not others and not (way and list in map(type, _tagged_values(tagged, way))):
                return self._unwound(numbers, values, place)
        return self._spread(numbers, {name: unescaped(tagged[name]) for name in self.fields})

    def duplicate(self, key: bytes, document: Document) -> Error:
        row = self._distinct_rows(document)[key]
        values = [None if each in (MISSING, _EMPTY_ARRAY) else each for each in row]
        value = dict(zip(self.spec["key"], values, strict=True))
        where = f"index: {self.name}"
        if not self.collection.hidden:
            where = f"collection: {self.collection} {where}"
        message = f"E11000 duplicate key error {where} dup key: {brief(value)}"
        details = {"keyPattern": dict(self.spec["key"]), "keyValue": value}
        return Error(ErrorCode.DuplicateKey, message, details)

    @property
    def _is_partial(self) -> bool:
        return "partialFilterExpression" in self.spec

    def _unwound(self, numbers: Sequence[int], values: list[list[Any]], place: int) -> _Entries:
        """The entries of tagged values, where only the path at `place` ends in arrays."""
        self._note_array()
        empty = [to_tagged(MISSING, 1)]
        items = [(each or empty) if type(each) is list else [each] for each in values[place]]
        sizes, elements = list(map(len, items)), list(chain.from_iterable(items))

        def repeated(column: Iterable[Any]) -> Iterable[Any]:
            return chain.from_iterable(map(repeat, column, sizes))

        keys = self._joined(
            sort_keys(elements) if at == place else repeated(sort_keys(each))
            for at, each in enumerate(values)
        )
        distinct = dict.fromkeys(zip(keys, repeated(numbers), strict=True))
        return [key for key, _ in distinct], [number for _, number in distinct]

    def _note_array(self) -> None:
        if self.stored and not self.is_multikey:
            mark_multikey(self.collection.file, self.stored)

    def _spread(self, numbers: Sequence[int], fields: Columns) -> _Entries:
        """The entries of decoded values, where a document may have any number of them."""
        values = [_plain_values(fields[path[0]], path[1:]) for path, _ in self.paths]
        owners, rows, met_array = [], [], False
        for at, plain in enumerate(zip(*values, strict=True)):
            if (has_array := list in map(type, plain)) or self._is_partial:
                found = {name: fields[name][at] for name in self.fields}
                document = {name: each for name, each in found.items() if each is not MISSING}
                if self._is_partial and not self.partial.matches(document):
                    continue
            met_array |= has_array
            for row in self._distinct_rows(document).values() if has_array else self._kept([plain]):
                owners.append(numbers[at])
                rows.append(row)
        if met_array:
            self._note_array()
        return self._keys(list(zip(*rows, strict=True))), owners

    def _distinct_rows(self, document: Document) -> dict[bytes, Sequence[Any]]:
        found, _ = _rows(document, [(place, path) for place, (path, _) in enumerate(self.paths)])
        rows = self._kept([[row[place] for place in sorted(row)] for row in found])
        return dict(zip(self._keys(list(zip(*rows, strict=True))), rows, strict=True))

    def _kept(self, rows: list[Sequence[Any]]) -> list[Sequence[Any]]:
        if self.spec.get("sparse"):
            return [row for row in rows if any(value is not MISSING for value in row)]
        return rows

    def _keys(self, values: _Values) -> list[bytes]:
        return self._joined(map(_key_part, column) for column in values)

    def _joined(self, columns: Iterable[Iterable[bytes]]) -> list[bytes]:
        """Keys, from a column of sort keys for each path."""
        parts = [
            all_inverted(column) if descends else column
            for column, (_, descends) in zip(columns, self.paths, strict=False)
        ]
        return list(parts[0] if len(parts) == 1 else map(b"".join, zip(*parts, strict=True)))


def _key_part(value: Any) -> bytes:
    return sort_key(MISSING) if value is _EMPTY_ARRAY else query_key(value)


def _plain_values(values: list[Any], path: Path) -> list[Any]:
    """For each, the value at `path`, or the first array on the way there."""
    for name in path:
        values = [
            each.get(name, MISSING)
            if type(each) is dict
            else each
            if type(each) is list
            else MISSING
            for each in values
        ]
    return values


def _tagged_values(tagged: Columns, path: Path) -> list[Any]:
    """`_plain_values` of tagged columns, with null for what is missing."""
    values = _plain_values(tagged[path[0]], tuple(map(stored_name, path[1:])))
    has_gaps = Missing in map(type, values)
    return [None if each is MISSING else each for each in values] if has_gaps else values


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
