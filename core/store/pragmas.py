"""The settings of a workspace's SQLite connections."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

PAGE_BYTES = 8192  # Of new files. Larger pages speed up bulk writes, and slow down single ones.
CACHE_BYTES = 16_000 * 1024
LOG_BYTES = 4 * 2**20  # A larger log is moved into the file before the next write, if not sooner.
_READER_PATIENCE_MS = 30_000

PRAGMAS = {
    "busy_timeout": _READER_PATIENCE_MS,
    "synchronous": "FULL",
    # On macOS, a plain fsync leaves the data in the drive's cache. This covers checkpoints too.
    "fullfsync": "ON",
    "cache_size": -CACHE_BYTES // 1024,
    "journal_size_limit": LOG_BYTES,
    "wal_autocheckpoint": 0,  # SQLite's would overlook a reader that has lost its lock.
    "secure_delete": "ON",  # Builds differ. A password taken out of the history must be gone.
}


@contextmanager
def busy_timeout(connection: sqlite3.Connection, milliseconds: int) -> Iterator[None]:
    """Meanwhile, wait only so long for another's lock."""
    connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout = {_READER_PATIENCE_MS}")
