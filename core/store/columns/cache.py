"""The stored columns of a segment, and the record of the documents that changed since.

A write of a few documents only notes their numbers, and readers take those from the documents.
Without a sound record, a segment's columns count as absent.
"""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import google_crc32c
import orjson
from msgspec import Struct

from mapfold.core.store import column_cache
from mapfold.core.store.collection import BLOCK_SIZE, Collection
from mapfold.core.store.faults import ignoring_damage

SEGMENT_SIZE = 16 * BLOCK_SIZE
OUTLINE = ("\0",)  # The path of each document's names, with a placeholder for each type.

_RECORD = ""  # The others' paths are JSON arrays.
_WHERE = "WHERE collection = ? AND segment = ?"
_PUT = "INSERT OR REPLACE INTO typed_column (collection, segment, path, checksum, data)"
_PUT += " VALUES (?, ?, ?, ?, ?)"


class SegmentChanges(Struct, frozen=True):
    """A segment's writes since it was cached: the positions `changed` among at most `rows`."""

    rows: int
    changed: frozenset[int] = frozenset()


def tolerated(rows: int) -> int:
    """How many documents a reader takes beside a column, before a new column is cheaper."""
    return rows // 128 + 8


def load(
    collection: Collection, segment: int, paths: Sequence[str]
) -> tuple[SegmentChanges, dict[str, bytes]]:
    """A damaged column is left out, so it is made from the documents and offered again."""
    if collection.has_checksums:
        with ignoring_damage():
            return _load(collection.file.connection, collection.id, segment, paths)
    return SegmentChanges(0), {}


def holds(collection: Collection, segment: int, paths: Sequence[str]) -> bool:
    """Whether `load` will probably find them all. It reads none."""
    with ignoring_damage():
        sql = f"SELECT path FROM typed_column {_WHERE}"
        rows = collection.file.execute(sql, (collection.id, segment)).fetchall()
        return {path for (path,) in rows}.issuperset(paths)
    return False


def offer(
    collection: Collection, segment: int, rows: int, columns: Mapping[str, bytes], patience: float
) -> None:
    """Keep these, unless the collection has changed since it was looked up or the file is busy."""
    place = (collection.id, segment)

    def keep(connection: sqlite3.Connection) -> None:
        known, _ = _load(connection, *place, ())
        if not known.rows:
            connection.execute(f"DELETE FROM typed_column {_WHERE}", place)
        _put(connection, *place, {**columns, **_record(max(rows, known.rows), known.changed)})

    column_cache.keep_if_current(collection, keep, patience)


def note_changes(collection: Collection, numbers: Iterable[int]) -> None:
    """Within the write that adds, replaces or deletes these documents."""
    by_segment = defaultdict(list)
    for number in numbers:
        by_segment[number // SEGMENT_SIZE].append(number % SEGMENT_SIZE)
    for segment, positions in by_segment.items():
        place, known = (collection.id, segment), load(collection, segment, ())[0]
        changed = known.changed.union(at for at in positions if at < known.rows)
        if not known.rows or len(changed) > tolerated(known.rows):
            collection.file.execute(f"DELETE FROM typed_column {_WHERE}", place)
        elif changed != known.changed:
            _put(collection.file.connection, *place, _record(known.rows, changed))


def _record(rows: int, changed: frozenset[int]) -> dict[str, bytes]:
    return {_RECORD: orjson.dumps([rows, *sorted(changed)])}


def _load(
    connection: sqlite3.Connection, collection: int, segment: int, paths: Sequence[str]
) -> tuple[SegmentChanges, dict[str, bytes]]:
    sql = f"SELECT checksum, CAST(data AS BLOB) FROM typed_column {_WHERE} AND path = ?"
    found = {
        path: data
        for path in (_RECORD, *paths)
        for checksum, data in connection.execute(sql, (collection, segment, path)).fetchall()
        if data and checksum == _checksum(collection, segment, path, data)
    }
    if _RECORD not in found:
        return SegmentChanges(0), {}
    rows, *changed = orjson.loads(found.pop(_RECORD))
    return SegmentChanges(rows, frozenset(changed)), found


def _put(
    connection: sqlite3.Connection, collection: int, segment: int, columns: Mapping[str, bytes]
) -> None:
    for path, data in columns.items():
        checksum = _checksum(collection, segment, path, data)
        connection.execute(_PUT, (collection, segment, path, checksum, data))


def _checksum(collection: int, segment: int, path: str, data: bytes) -> int:
    """It covers the column's place too, so that none passes for another."""
    place = google_crc32c.value(f"{collection} {segment} {path}".encode())
    return int(google_crc32c.extend(place, data))
