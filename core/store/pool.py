"""SQLite connections, each lent to one thread for one transaction."""

from __future__ import annotations

import os
import sqlite3
import threading
from pathlib import Path
from typing import Any, NamedTuple

import peewee

from mapfold.core.errors import Error, ErrorCode

READER_PATIENCE_MS = 30_000

_PRAGMAS = {
    "busy_timeout": READER_PATIENCE_MS,
    "synchronous": "FULL",
    "cache_size": -16_000,  # KiB
    "journal_size_limit": 64 * 2**20,
}


class Link(NamedTuple):
    peewee: Any
    sqlite: sqlite3.Connection
    unlocked_at: int | None  # The file's time of change, if it is read without locks.


class Pool:
    """peewee's own pool would cost a third of a lookup by `_id`."""

    def __init__(self, path: Path, *, only_reads: bool = False) -> None:
        self._only_reads = only_reads
        self._name = path.name
        self._path = Path(os.path.realpath(path))
        self.is_read_only = self._path.is_file() and not all(
            os.access(each, os.W_OK) for each in (self._path, self._path.parent)
        )
        self._idle: list[Link] = []
        self._lent: dict[int, Link] = {}
        self._is_closed = False
        self._lock = threading.Condition()

    @property
    def uri(self) -> str:
        # Creating a file where an open workspace has been moved from would discard its log.
        mode = "mode=ro&immutable=1" if self._lacks_locks() else "mode=rw"
        return f"{self._path.as_uri()}?{mode}"

    @property
    def mine(self) -> Link:
        """The connection that the calling thread has borrowed."""
        return self._lent[threading.get_ident()]

    def borrow(self) -> sqlite3.Connection:
        with self._lock:
            if self._is_closed:
                raise Error(ErrorCode.FileNotOpen, f"{self._name} is closed")
            assert threading.get_ident() not in self._lent, "transactions do not nest"
            link = self._idle.pop() if self._idle else self._connect()
            self._lent[threading.get_ident()] = link
        return link.sqlite

    def give_back(self) -> None:
        """Whatever has not been committed is rolled back."""
        link = self.mine
        try:
            link.sqlite.rollback()
        finally:
            with self._lock:
                del self._lent[threading.get_ident()]
                if link.unlocked_at is None:
                    self._idle.append(link)
                else:
                    link.sqlite.close()  # It would never notice a later change.
                if self._is_closed:
                    self._lock.notify_all()
        if link.unlocked_at is not None and link.unlocked_at != self._changed_at():
            message = f"{self._name} was changed by another user while it was being read; try again"
            raise Error(ErrorCode.QueryPlanKilled, message)

    def close(self) -> None:
        """Wait for the transactions under way, and allow no more."""
        with self._lock:
            self._is_closed = True
            self._lock.wait_for(lambda: not self._lent)
            while self._idle:
                self._idle.pop().sqlite.close()

    def _lacks_locks(self) -> bool:
        """SQLite locks through files beside the workspace, which only a writer can make."""
        return self.is_read_only and not Path(f"{self._path}-wal").exists()

    def _changed_at(self) -> int:
        try:
            return self._path.stat().st_mtime_ns
        except OSError:
            return -1

    def _connect(self) -> Link:
        changed_at, uri = self._changed_at(), self.uri
        if self._only_reads:
            # A program loses its locks by closing any other handle on the file. A connection that
            # could write would then take itself for the last, and delete the log as it closed.
            uri = uri.replace("?mode=rw", "?mode=ro")
        database: Any = peewee.SqliteDatabase(
            uri, uri=True, thread_safe=False, check_same_thread=False, pragmas=_PRAGMAS
        )
        return Link(
            database, database.connection(), changed_at if uri.endswith("immutable=1") else None
        )
