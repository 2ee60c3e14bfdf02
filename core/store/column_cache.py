"""Columns kept from earlier reads. Parsing every document again is most of a scan's cost."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress

from mapfold.core.store.collection import Collection


def serves(collection: Collection, block: int) -> bool:
    """The last block is still growing."""
    return block < collection.blocks[-1]


def load(collection: Collection, block: int, fields: Sequence[str]) -> dict[str, str]:
    marks = ", ".join("?" * len(fields))
    where = f"collection = ? AND block = ? AND field IN ({marks})"
    sql = f"SELECT field, text FROM column_cache WHERE {where}"
    return dict(collection.file.execute(sql, (collection.id, block, *fields)))


def offer(collection: Collection, block: int, columns: Mapping[str, str]) -> None:
    """Keep these, unless the collection has changed since it was looked up or the file is busy."""
    sql = (
        "INSERT OR IGNORE INTO column_cache (collection, block, field, text)"
        " SELECT id, ?, ?, ? FROM collection WHERE id = ? AND version = ?"
    )
    rows = [(block, *column, collection.id, collection.version) for column in columns.items()]
    # A connection of its own, because the reader's is held to its snapshot.
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(collection.file.uri, uri=True, timeout=0.005)) as connection,
        connection,
    ):
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.executemany(sql, rows)


def forget(collection: Collection, block: int) -> None:
    sql = "DELETE FROM column_cache WHERE collection = ? AND block = ?"
    collection.file.execute(sql, (collection.id, block))
