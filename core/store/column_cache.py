"""Columns kept from earlier reads. Parsing every document again is most of a scan's cost."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress

from zlib_ng.zlib_ng import crc32

from mapfold.core.store.collection import Collection
from mapfold.core.store.faults import ignoring_damage
from mapfold.core.store.space import has_room

_SPARE_BYTES = 64 * 2**20  # A cache never takes the last of a disk.
_LEAST_PATIENCE, _MOST_PATIENCE = 0.005, 0.05  # Seconds.


def serves(collection: Collection, block: int) -> bool:
    """Whether a block may be cached. The last one is still growing."""
    return block < collection.blocks[-1] and collection.has_checksums


def load(collection: Collection, block: int, fields: Sequence[str]) -> dict[str, str]:
    """A damaged column is left out, so it is extracted from the documents and offered again."""
    marks = ", ".join("?" * len(fields))
    where = f"collection = ? AND block = ? AND field IN ({marks})"
    sql = (
        f"SELECT CAST(field AS BLOB), checksum, CAST(text AS BLOB) FROM column_cache WHERE {where}"
    )
    rows = []
    with ignoring_damage():
        rows = collection.file.execute(sql, (collection.id, block, *fields)).fetchall()
    return {
        field.decode(): text.decode()
        for field, checksum, text in rows
        if text and checksum == _checksum(collection, block, field, text)
    }


def offer(collection: Collection, block: int, columns: Mapping[str, str]) -> None:
    """Keep these, unless the collection has changed since it was looked up or the file is busy."""
    sql = "INSERT OR REPLACE INTO column_cache (collection, block, field, checksum, text)"
    rows = [
        (collection.id, block, name, _checksum(collection, block, name.encode(), x.encode()), x)
        for name, x in columns.items()
    ]
    keep_if_current(
        collection, lambda link: link.executemany(f"{sql} VALUES (?, ?, ?, ?, ?)", rows)
    )


def keep_if_current(
    collection: Collection, write: Callable[[sqlite3.Connection], object], patience: float = 0.0
) -> None:
    """Write to a cache, if the collection is unchanged and its lock comes within `patience`."""
    file, patience = collection.file, min(max(patience, _LEAST_PATIENCE), _MOST_PATIENCE)
    if file.is_read_only or file.is_writing or not has_room(file.path, _SPARE_BYTES):
        return
    with suppress(sqlite3.DatabaseError), file.locks.writer(patience) as is_writer:
        if is_writer:
            # A connection of its own, because the reader's is held to its snapshot.
            connection = sqlite3.connect(file.uri, uri=True, timeout=patience)
            with closing(connection), connection:
                connection.executescript(
                    "PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON;"
                    "PRAGMA wal_autocheckpoint = 0; BEGIN IMMEDIATE"
                )
                sql = "SELECT 1 FROM collection WHERE id = ? AND version = ?"
                if connection.execute(sql, (collection.id, collection.version)).fetchall():
                    write(connection)


def forget(collection: Collection, block: int) -> None:
    sql = "DELETE FROM column_cache WHERE collection = ? AND block = ?"
    collection.file.execute(sql, (collection.id, block))


def _checksum(collection: Collection, block: int, field: bytes, text: bytes) -> int:
    """It covers the column's place too, so that none passes for another."""
    return crc32(text, crc32(b"%d %d %b" % (collection.id, block, field)))
