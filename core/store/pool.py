"""SQLite connections, each lent to one thread for one transaction."""

from __future__ import annotations

import os
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import peewee

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store.checkpoints import Checkpointer, checkpoint
from mapfold.core.store.checksums import add_functions
from mapfold.core.store.drives import claimant
from mapfold.core.store.faults import DATABASE_ERRORS, raise_as_error
from mapfold.core.store.permissions import is_writable
from mapfold.core.store.pragmas import LOG_BYTES, PRAGMAS
from mapfold.core.store.presence import FileLocks
from mapfold.core.store.transaction_locks import TransactionLocks

_CLOSING_PATIENCE_MS = 500
_LONG_PATH_PREFIX = re.compile(r"^\\\\\?\\(?=\w:)")  # Windows' \\?\C:, which no URI can hold.


class PooledConnection(NamedTuple):
    peewee: Any
    sqlite: sqlite3.Connection
    unlocked_at: int | None  # The file's time of change, if it is read without locks.

    def create_tables(self, *models: Any) -> None:
        for model in models:
            peewee.SchemaManager(model, self.peewee).create_all()


class ConnectionPool:
    """A workspace's connections. peewee's own pool would cost a third of a lookup by `_id`."""

    def __init__(self, path: Path, *, only_reads: bool = False) -> None:
        self._only_reads = only_reads
        self._given_path, self._name = path, path.name
        self._path = Path(_LONG_PATH_PREFIX.sub("", os.path.realpath(path)))
        self._claimant = claimant(self._path)
        self.is_read_only = self._path.is_file() and not (
            is_writable(self._path) and is_writable(self._path.parent)
        )
        self._idle: list[PooledConnection] = []
        self._lent: dict[int, PooledConnection] = {}
        self._is_closed = False
        self._lock = threading.Condition()
        self._process = os.getpid()
        self._checkpointer = Checkpointer(self._checkpoint)
        self._checkpointing = threading.RLock()  # An exit waits for it, or would leave the log.
        self._locks: FileLocks | None = None
        self.transactions = TransactionLocks()
        self.owner = ""

    def enter(self) -> None:
        """Create the file if there is none, and show others that it is open."""
        if not self._only_reads:
            with suppress(sqlite3.Error):  # Reading it reports any fault.
                sqlite3.connect(self._path).close()
        if self._path.is_file():
            with self._locking():
                self._locks, self.owner = FileLocks.enter(
                    self._path, writes=self._writes, computer=self._claimant
                )
                self.transactions = self._locks.transactions

    def guard_log(self) -> None:
        with self.lent() as link, self._locking():
            link.sqlite.execute("PRAGMA user_version").fetchall()  # The first read opens the log.
            if self._locks:
                self._locks.guard_log()

    @contextmanager
    def _locking(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self.is_read_only:
                reason = f"cannot be locked ({error.strerror}), so writing could damage it"
                message = f"{self._given_path} {reason}; move it to a local disk"
                raise Error(ErrorCode.FileNotOpen, message) from None

    @property
    def _writes(self) -> bool:
        return not (self.is_read_only or self._only_reads)

    def has_ended(self, owner: str) -> bool:
        """Whether the opening of this name is gone."""
        return self._locks is not None and self._locks.has_ended(owner)

    def check_place(self, *, of_log: bool = False) -> None:
        """Refuse to go on with a file that others would no longer find together with its log."""
        if (locks := self._locks) and locks.has_moved():
            fate = "was moved, renamed or deleted"
        elif locks and of_log and locks.has_lost_log():
            fate = "lost its -wal or -shm file"
        else:
            return
        message = f"{self._name} {fate} while it was open; close it, and open it where it is now"
        raise Error(ErrorCode.FileNotOpen, message)

    def note_write(self) -> None:
        """Call it once the write lock is free again. The caller need not wait for a checkpoint."""
        self._checkpointer.note_write(is_urgent=self._has_long_log())

    def limit_log(self) -> None:
        """Call it as the writer, before the transaction: the checkpointer may get no turn."""
        if self._has_long_log():
            with suppress(OSError, sqlite3.DatabaseError):  # The writes are safe in the log.
                checkpoint(self.mine.sqlite, self.transactions, empties=False)

    def _has_long_log(self) -> bool:
        with suppress(OSError):
            return os.stat(f"{self._path}-wal").st_size > LOG_BYTES  # noqa: PTH116
        return False

    @property
    def uri(self) -> str:
        # Creating a file where an open workspace has been moved from would discard its log.
        mode = "mode=ro&immutable=1" if self._lacks_locks() else "mode=rw"
        return f"{self._path.as_uri()}?{mode}"

    @property
    def mine(self) -> PooledConnection:
        """The connection that the calling thread has borrowed."""
        return self._lent[threading.get_ident()]

    @contextmanager
    def lent(self, *, in_transaction: bool = False) -> Iterator[PooledConnection]:
        """A connection for the calling thread. SQLite's failures meanwhile become `Error`s."""
        try:
            link, is_reader = self._borrow(), False
            try:
                if in_transaction:
                    self.transactions.begin_read()
                    is_reader = True
                    link.sqlite.execute("BEGIN")
                yield link
            finally:
                if is_reader:
                    self.transactions.end_read()
                self._give_back()
        except DATABASE_ERRORS as error:
            raise_as_error(error, self._given_path)

    def _borrow(self) -> PooledConnection:
        with self._lock:
            if self._is_closed:
                raise Error(ErrorCode.FileNotOpen, f"{self._name} is closed")
            assert threading.get_ident() not in self._lent, "transactions do not nest"
            link = self._idle.pop() if self._idle else self._connect()
            self._lent[threading.get_ident()] = link
        return link

    def _give_back(self) -> None:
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
                self._lock.notify_all()
        if link.unlocked_at is not None and link.unlocked_at != self._changed_at():
            message = f"{self._name} was changed by another user while it was being read; try again"
            raise Error(ErrorCode.QueryPlanKilled, message)

    def close(self) -> None:
        """Wait for the transactions under way, and allow no more."""
        with self._lock:
            self._is_closed = True
            self._lock.wait_for(lambda: not self._lent)
            self._disconnect()

    def release(self) -> None:
        """For a workspace that nobody closed. Code that runs later at exit may still use it."""
        if os.getpid() == self._process:
            with self._checkpointing, self._lock:
                self._lock.wait_for(lambda: not self._lent, _CLOSING_PATIENCE_MS / 1000)
                self._disconnect()

    def _disconnect(self) -> None:
        if locks := self._locks:
            is_log_empty = False
            if self._idle and self._writes:
                # As it closes, SQLite saves the log only if the file is in its place.
                has_moved = locks.has_moved()
                patience_ms = _CLOSING_PATIENCE_MS if has_moved else 0
                with suppress(sqlite3.Error), self.transactions.writer(patience_ms / 1000) as may:
                    is_log_empty = may and checkpoint(
                        self._idle[-1].sqlite,
                        self.transactions,
                        empties=has_moved,
                        patience_ms=patience_ms,
                    )
            locks.leave(self.owner, is_log_empty=is_log_empty)
            self._locks = None
        self.close_idle()

    def close_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().sqlite.close()

    def _checkpoint(self, has_paused: bool) -> bool:
        with self._checkpointing:
            try:
                with self._lock:
                    if not self._locks:
                        return True
                    connection = self._borrow().sqlite
                try:
                    with self.transactions.writer(0) as may:
                        is_saved = may and checkpoint(
                            connection, self.transactions, empties=has_paused
                        )
                    return is_saved and has_paused
                finally:
                    self._give_back()
            except (Error, *DATABASE_ERRORS):  # Such as a full disk, which the user may yet clear.
                return self._is_closed

    def _lacks_locks(self) -> bool:
        """SQLite locks through files beside the workspace, which only a writer can make."""
        return self.is_read_only and not any(
            Path(f"{self._path}{ending}").exists() for ending in ("-wal", "-journal")
        )

    def _changed_at(self) -> int:
        try:
            return self._path.stat().st_mtime_ns
        except OSError:
            return -1

    def _connect(self) -> PooledConnection:
        self.check_place()
        changed_at, uri = self._changed_at(), self.uri
        if self._only_reads:
            # A connection that can write might delete the log as it closes.
            uri = uri.replace("?mode=rw", "?mode=ro")
        database: Any = peewee.SqliteDatabase(
            uri, uri=True, thread_safe=False, check_same_thread=False, pragmas=PRAGMAS
        )
        add_functions(database.connection())
        return PooledConnection(
            database, database.connection(), changed_at if uri.endswith("immutable=1") else None
        )
