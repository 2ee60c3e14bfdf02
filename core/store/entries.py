"""An index's entries: keys, each with the number of its document."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import orjson

from mapfold.core.store import journal
from mapfold.core.store.collection import Collection, StoredIndex
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.models import IndexRow
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document

Span = tuple[bytes, bytes]  # The keys from the first up to, but not including, the second.

_PAGE = 512


def create_index(collection: Collection, spec: Document) -> StoredIndex:
    file = collection.file
    identifier = file.run(IndexRow.insert(collection=collection.id, spec=encode(spec)))
    index = StoredIndex(identifier, spec, multikey=False)
    primary = "key" if spec.get("unique") else "key, number"
    columns = f"key BLOB, number INTEGER, PRIMARY KEY ({primary})"
    file.execute(f"CREATE TABLE {index.table} ({columns}) WITHOUT ROWID")
    if not collection.hidden:
        journal.record(collection, "index", encode(spec), False)
    return index


def drop_index(collection: Collection, index: StoredIndex) -> None:
    file = collection.file
    if not collection.hidden:
        journal.record(collection, "index", encode(index.spec), True)
    file.execute(f"DROP TABLE {index.table}")
    file.delete(IndexRow, IndexRow.id == index.id)


def mark_multikey(file: WorkspaceFile, index: StoredIndex) -> None:
    file.run(IndexRow.update(multikey=True).where(IndexRow.id == index.id))


def bodies_with_key(collection: Collection, index: StoredIndex, key: bytes, most: int) -> list[str]:
    both = f"{index.table} AS entry CROSS JOIN {collection.table} USING (number)"
    wanted = f"entry.key = ? AND {collection.verified()}"
    sql = f"SELECT body FROM {both} WHERE {wanted} ORDER BY entry.number LIMIT ?"
    with collection.selecting(sql, (key, most)) as rows:
        return [body for (body,) in rows]


@dataclass(frozen=True)
class IndexEntries:
    """The table of an index's entries. For `_id`, that is the collection's own table."""

    file: WorkspaceFile
    table: str

    def add(self, rows: Iterable[tuple[bytes, int]]) -> tuple[bytes, int] | None:
        """Return the first row whose key is taken, in a unique index. Earlier rows stay."""
        latest = None
        try:
            # The binding takes one row at a time, so the latest one is the one at fault.
            sql = f"INSERT INTO {self.table} VALUES (?, ?)"
            self.file.execute_many(sql, (latest := row for row in rows))
        except sqlite3.IntegrityError:
            return latest
        return None

    def remove(self, rows: Iterable[tuple[bytes, int]]) -> None:
        self.file.execute_many(f"DELETE FROM {self.table} WHERE key = ? AND number = ?", rows)

    def size(self) -> int:
        sql = f"SELECT total(length(key) + 8) FROM {self.table}"
        return int(self.file.execute(sql).fetchone()[0])

    def count(self, spans: Sequence[Span], at_most: int) -> int:
        sql = f"SELECT count(*) FROM (SELECT 1 {self._within} LIMIT ?)"
        left = at_most
        for span in spans:
            left -= self.file.execute(sql, (*span, left)).fetchone()[0]
        return at_most - left

    def numbers(self, spans: Sequence[Span]) -> list[int]:
        sql = f"SELECT json_group_array(number) {self._within}"
        texts = (self.file.execute(sql, span).fetchone()[0] for span in spans)
        return [number for text in texts for number in orjson.loads(text)]

    def walk(self, spans: Sequence[Span], *, backwards: bool) -> Iterator[int]:
        """Numbers in the order of their keys. Those with equal keys come in natural order."""
        for span in reversed(spans) if backwards else spans:
            yield from self._downwards(*span) if backwards else self._upwards(*span)

    @property
    def _within(self) -> str:
        return f"FROM {self.table} WHERE key >= ? AND key < ?"

    def _upwards(self, start: bytes, end: bytes) -> Iterator[int]:
        after = f"FROM {self.table} WHERE (key, number) > (?, ?) AND key < ?"
        sql = f"SELECT key, number {after} ORDER BY key, number LIMIT {_PAGE}"
        last = (start, 0)
        while page := self.file.execute(sql, (*last, end)).fetchall():
            yield from map(itemgetter(1), page)
            last = page[-1]

    def _downwards(self, start: bytes, end: bytes) -> Iterator[int]:
        sql = f"SELECT key, number {self._within} ORDER BY key DESC LIMIT {_PAGE}"
        while page := self.file.execute(sql, (start, end)).fetchall():
            end = page[-1][0]  # This key may go on beyond the page.
            for _, rows in groupby((row for row in page if row[0] != end), itemgetter(0)):
                yield from sorted(number for _, number in rows)
            yield from self._upwards(end, end + b"\x00")
