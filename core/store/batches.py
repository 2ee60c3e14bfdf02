"""Reading documents in batches: whole, or as columns that are cut out of them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import orjson
from msgspec import Struct

from mapfold.core.batching import in_batches
from mapfold.core.store import column_cache
from mapfold.core.store.collection import BLOCK_SIZE, Collection, StoredDocument
from mapfold.core.store.extraction import (
    columns_of_rows,
    columns_of_text,
    joined_columns,
    next_rows,
)
from mapfold.core.values.stored import (
    MISSING_TEXT,
    decode,
    stored_name,
    tagged_column,
    tagged_columns,
)
from mapfold.core.values.types import MISSING, Document

# The top-level fields to read; None is the whole document.
Fields = frozenset[str] | None

_BATCH_CHARACTERS = 8 * 2**20
_RUN_CHARACTERS = 2**16  # Documents decode faster together, but a cursor may want only a few.
_MOST_COLUMNS = 24
_ADDRESSABLE = re.compile(r'[^"\\\x00-\x1f]+')
_NUMBERS = ""  # The cache keeps the documents' numbers under the one name that no column has.


@dataclass(frozen=True)
class Batch:
    """Documents, as `bodies` or as `columns` (each a JSON array) parallel to `numbers`.

    Only the positions in `chosen` count, so a filter need not take the columns apart.
    """

    numbers: Sequence[int]
    chosen: Sequence[int]
    bodies: Sequence[str] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    is_full: bool = False  # It ended at the size limit, so more may follow.
    _decoded: dict[str, list[Any]] = field(default_factory=dict, repr=False)

    def chosen_numbers(self) -> list[int]:
        numbers = self.numbers
        if self.chosen == range(len(numbers)):
            return list(numbers)
        return [numbers[position] for position in self.chosen]

    @property
    def size(self) -> int:
        """Roughly how many characters the chosen documents take."""
        whole = sum(map(len, self.columns.values() if self.bodies is None else self.bodies))
        return whole * len(self.chosen) // max(len(self.numbers), 1)

    def column(self, name: str) -> list[Any]:
        if name not in self._decoded:
            self._decoded[name] = decode(self.columns[name])
        return self._decoded[name]

    def tagged(self, names: frozenset[str]) -> dict[str, list[Any]]:
        """These fields' tagged values, parallel to `numbers`."""
        if self.bodies is None:
            return {name: tagged_column(self.columns[name]) for name in names}
        return tagged_columns(self.bodies, names)

    def chosen_text(self, name: str) -> str:
        """A column's chosen values. Picking them here is quicker than parsing all in JavaScript."""
        if self.chosen == range(len(self.numbers)):
            return self.columns[name]
        values = orjson.loads(self.columns[name])
        return orjson.dumps([values[position] for position in self.chosen]).decode()

    def text(self, fields: Fields = None) -> str:
        """`documents` as one stored array, which is far quicker than decoding and encoding them."""
        if self.bodies is not None:
            return f"[{','.join([self.bodies[position] for position in self.chosen])}]"
        documents: list[Document] = [{} for _ in self.chosen]
        absent = orjson.loads(MISSING_TEXT)
        for name in sorted(self.columns if fields is None else fields):
            values, label = orjson.loads(self.columns[name]), stored_name(name)
            for document, position in zip(documents, self.chosen, strict=True):
                if (value := values[position]) != absent:
                    document[label] = value
        return orjson.dumps(documents).decode()

    def documents(self, fields: Fields = None) -> Iterator[Document]:
        """The chosen documents. Of columns, only `fields` are decoded, if given."""
        if self.bodies is not None:
            runs = in_batches((self.bodies[position] for position in self.chosen), _RUN_CHARACTERS)
            return chain.from_iterable(decode(f"[{','.join(run)}]") for run in runs)
        documents: list[Document] = [{} for _ in self.chosen]
        for name in self.columns if fields is None else fields:
            values = self.column(name)
            for document, position in zip(documents, self.chosen, strict=True):
                if (value := values[position]) is not MISSING:
                    document[name] = value
        return iter(documents)


class SqlCondition(Struct, frozen=True):
    """SQL over `body` that rules out documents before Python sees them."""

    sql: str = "1"
    parameters: tuple[Any, ...] = ()


def union(*fields: Fields) -> Fields:
    return None if None in fields else frozenset(name for each in fields for name in each or ())


def extractable(fields: Fields) -> Fields:
    """`fields`, or None if it is better or only possible to read whole documents."""
    if fields is None or len(fields) > _MOST_COLUMNS or not all(map(is_addressable, fields)):
        return None
    return fields


def is_addressable(name: str) -> bool:
    """Neither SQLite's JSON paths nor `extraction` can spell every name."""
    return bool(_ADDRESSABLE.fullmatch(name))


def json_path(*names: str) -> str:
    return "$" + "".join(f'."{stored_name(name)}"' for name in names)


def read_block(
    collection: Collection, block: int, fields: Fields, where: SqlCondition, *, caches: bool = True
) -> Iterator[Batch]:
    """A block's documents in natural order. Some that fail `where` may be among them."""
    fields, span = extractable(fields), range(block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE)
    if fields is None or not column_cache.serves(collection, block):
        yield from _read_span(collection, span, fields, where)
        return
    columns = column_cache.load(collection, block, [_NUMBERS, *fields])
    if len(columns) > len(fields):
        numbers = orjson.loads(columns.pop(_NUMBERS))
        yield Batch(numbers, range(len(numbers)), columns=columns)
        return
    if not caches or collection.file.is_writing:  # A writer would spoil what it had just cached.
        yield from _read_span(collection, span, fields, where)
        return
    columns.pop(_NUMBERS, None)
    batches = _read_span(collection, span, fields - columns.keys(), SqlCondition())
    if not (batch := next(batches)).is_full:
        numbers = orjson.dumps(batch.numbers).decode()
        column_cache.offer(collection, block, {**batch.columns, _NUMBERS: numbers})
        yield replace(batch, columns={**columns, **batch.columns})
    elif columns:
        yield from _read_span(collection, span, fields, where)
    else:
        yield from chain([batch], batches)


def read_numbered(collection: Collection, numbers: list[int], fields: Fields) -> Iterator[Batch]:
    """Those of these documents that still exist, in this order."""
    fields = extractable(fields)
    source = f"json_each(?) AS wanted CROSS JOIN {collection.table} ON number = wanted.value"
    source += f" WHERE {collection.verified()}"
    while numbers:
        batch = _read(collection, fields, source, [orjson.dumps(numbers).decode()])
        yield batch
        numbers = numbers[numbers.index(batch.numbers[-1]) + 1 :] if batch.is_full else []


def read_document(collection: Collection, number: int) -> Document:
    """One that is sure to exist."""
    [document] = next(read_numbered(collection, [number], None)).documents()
    return document


def read_stored(collection: Collection, numbers: list[int]) -> Iterator[StoredDocument]:
    for batch in read_numbered(collection, numbers, None):
        yield from map(StoredDocument, batch.numbers, batch.bodies or ())


def read_together(collection: Collection, span: range, fields: Fields) -> Iterator[Batch]:
    """A span of whole blocks in few batches. It uses the cache, and adds nothing to it."""
    if (fields := extractable(fields)) is None:
        return _read_span(collection, span, None, SqlCondition())
    batches = (
        batch
        for start in span[::BLOCK_SIZE]
        for batch in read_block(
            collection, start // BLOCK_SIZE, fields, SqlCondition(), caches=False
        )
        if batch.numbers
    )
    return map(_joined, in_batches(batches, _BATCH_CHARACTERS // 2, lambda each: each.size))


def _joined(batches: list[Batch]) -> Batch:
    numbers = list(chain.from_iterable(each.numbers for each in batches))
    columns = joined_columns([each.columns for each in batches], batches[0].columns)
    return Batch(numbers, range(len(numbers)), columns=columns)


def _read_span(
    collection: Collection, numbers: range, fields: Fields, where: SqlCondition
) -> Iterator[Batch]:
    wanted = collection.verified(where.sql)
    inside = f"{collection.table} WHERE number >= ? AND number < ?"
    source = f"{inside} AND {wanted} ORDER BY number"
    start, end = numbers.start, numbers.stop
    large = f"SELECT 1 FROM {inside} AND length(CAST(body AS BLOB)) > ? LIMIT 1"
    if fields and not collection.select(large, (start, end, _BATCH_CHARACTERS // len(numbers))):
        yield _read_at_once(collection, fields, source, (start, end, *where.parameters))
        return
    while start < end:
        batch = _read(collection, fields, source, (start, end, *where.parameters))
        yield batch
        start = batch.numbers[-1] + 1 if batch.is_full else end


def _read_at_once(
    collection: Collection, fields: frozenset[str], source: str, parameters: Sequence[Any]
) -> Batch:
    """Columns of documents that fit in one text, which comes far quicker than a row for each."""
    sql = f"SELECT json_group_array(number), ifnull(group_concat(body), '') FROM {source}"
    [(listed, bodies)] = collection.select(sql, parameters)
    numbers = orjson.loads(listed)
    return Batch(numbers, range(len(numbers)), columns=columns_of_text(bodies, fields))


def _read(collection: Collection, fields: Fields, source: str, parameters: Sequence[Any]) -> Batch:
    """One batch. No SQLite cursor outlives this, so a scan can go on in a later transaction."""
    sql = f"SELECT number{'' if fields == frozenset() else ', body'} FROM {source}"
    with collection.selecting(sql, parameters) as rows:
        if fields:
            numbers, columns, is_full = columns_of_rows(rows, fields, _BATCH_CHARACTERS)
            return Batch(numbers, range(len(numbers)), columns=columns, is_full=is_full)
        if fields is None:
            numbers, bodies, is_full = next_rows(rows, _BATCH_CHARACTERS)
            return Batch(numbers, range(len(numbers)), bodies=bodies, is_full=is_full)
        numbers = [number for (number,) in rows]
        return Batch(numbers, range(len(numbers)))
