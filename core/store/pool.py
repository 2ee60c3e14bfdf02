"""SQLite connections, each lent to one thread for one transaction."""

from __future__ import annotations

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


class Pool:
    """peewee's own pool would cost a third of a lookup by `_id`."""

    def __init__(self, path: Path) -> None:
        self._name = path.name
        # Creating a file where an open workspace has been moved from would discard its log.
        self.uri = f"{path.as_uri()}?mode=rw"
        self._idle: list[Link] = []
        self._lent: dict[int, Link] = {}
        self._is_closed = False
        self._lock = threading.Condition()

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
        try:
            self.mine.sqlite.rollback()
        finally:
            with self._lock:
                self._idle.append(self._lent.pop(threading.get_ident()))
                if self._is_closed:
                    self._lock.notify_all()

    def close(self) -> None:
        """Wait for the transactions under way, and allow no more."""
        with self._lock:
            self._is_closed = True
            self._lock.wait_for(lambda: not self._lent)
            while self._idle:
                self._idle.pop().sqlite.close()

    def _connect(self) -> Link:
        database: Any = peewee.SqliteDatabase(
            self.uri, uri=True, thread_safe=False, check_same_thread=False, pragmas=_PRAGMAS
        )
        return Link(database, database.connection())
