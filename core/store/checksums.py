"""Checksums of documents and index entries, which SQLite verifies as it reads them."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterable

from zlib_ng.zlib_ng import crc32

# SQL over a row of documents.
CHECKSUM = "crc32(CAST(body AS BLOB))"
IS_INTACT = f"typeof(body) = 'text' AND {CHECKSUM} = checksum"
# SQL over a row of an index's entries.
HAS_ENTRY_TYPES = "typeof(key) = 'blob' AND typeof(number) = 'integer'"
ENTRY_CHECKSUM = "crc32(key, number)"
IS_INTACT_ENTRY = f"{HAS_ENTRY_TYPES} AND {ENTRY_CHECKSUM} = checksum"

_met = threading.local()


def checksums(bodies: Iterable[str]) -> list[int]:
    return list(map(crc32, map(str.encode, bodies)))


def verified(condition: str) -> str:
    """SQL that is `condition` for an intact document, and fails its statement for another."""
    return f"CASE WHEN {IS_INTACT} THEN {condition} ELSE damaged(number) END"


def verified_entry(table: str, *, of_ids: bool) -> str:
    """SQL that fails its statement unless `table AS entry` is at an intact entry of its index.

    SQLite keeps the index on `_id` itself, without checksums, but the table has each key again.
    """
    in_table = f"entry.key = (SELECT key FROM {table} WHERE number = entry.number)"
    return f"CASE WHEN {in_table if of_ids else IS_INTACT_ENTRY} THEN 1 ELSE damaged('{table}') END"


def take_damaged() -> int | str | None:
    """What has just failed this thread's statement: a document's number, or an index's table."""
    place: int | str | None = vars(_met).pop("place", None)
    return place


def add_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("crc32", -1, crc32, deterministic=True)
    connection.create_function("damaged", 1, _fail)


def _fail(place: int | str) -> None:
    _met.place = place  # SQLite passes on nothing about the exception.
    raise ValueError(place)
