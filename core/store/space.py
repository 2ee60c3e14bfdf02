"""A workspace's room on its disk: never taking the last of it, and giving back what is unused."""

from __future__ import annotations

import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from mapfold.core.store.checkpoints import checkpoint
from mapfold.core.store.pragmas import CACHE_BYTES, busy_timeout
from mapfold.core.store.transaction_locks import TransactionLocks

# It takes effect with the next VACUUM. Without it, only a VACUUM can shrink the file.
ALLOW_SHRINKING = "PRAGMA auto_vacuum = INCREMENTAL"

_PAGES_A_STEP = 1000  # They fit in SQLite's cache, and so never reach the log.
_PAGES_A_ROW = 2
_PATIENCE_MS = 200


class FileGrowth:
    """What a write transaction adds to the file."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection = connection
        self._path = path
        self._pages = _pragma(connection, "page_count")
        self._changes = connection.total_changes

    def fits(self) -> bool:
        """Whether the disk has room for it twice: in the log, and then in the file.

        A log that cannot be moved into the file fills the disk for good, as deleting needs it too.
        """
        pages = _pragma(self._connection, "page_count")
        if pages <= self._pages:
            return True
        page_size = _pragma(self._connection, "page_size")
        rows = self._connection.total_changes - self._changes
        touched = min(pages - self._pages + rows * _PAGES_A_ROW, pages)
        for_log = min(touched * page_size, CACHE_BYTES)  # Any more is there already.
        return has_room(self._path, for_log + pages * page_size - self._path.stat().st_size)


def has_room(path: Path, size: int) -> bool:
    """True too if the file system does not say."""
    with suppress(OSError):
        usage = shutil.disk_usage(path)
        return not usage.total or usage.free >= size
    return True


def free_pages(connection: sqlite3.Connection) -> int:
    return _pragma(connection, "freelist_count")


def give_back(connection: sqlite3.Connection, locks: TransactionLocks, pages: int = 0) -> None:
    """Return the log's space and so many free pages to the disk, unless others are in the way."""
    with suppress(sqlite3.OperationalError), busy_timeout(connection, _PATIENCE_MS):
        for left in range(pages, 0, -_PAGES_A_STEP):
            connection.executescript(f"PRAGMA incremental_vacuum({min(left, _PAGES_A_STEP)})")
            checkpoint(connection, locks, empties=False)
    with suppress(sqlite3.OperationalError):
        checkpoint(connection, locks, empties=True, patience_ms=_PATIENCE_MS)


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    [(value,)] = connection.execute(f"PRAGMA {name}")
    return int(value)
