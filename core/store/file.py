"""One workspace file, and its transactions."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import peewee

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store import space
from mapfold.core.store.faults import (
    DATABASE_ERRORS,
    attempt,
    disk_full,
    locked_out,
)
from mapfold.core.store.opening import FileOpener
from mapfold.core.store.pool import ConnectionPool
from mapfold.core.store.pragmas import busy_timeout
from mapfold.core.store.transaction_locks import TransactionLocks
from mapfold.core.watch import Watch

WRITER_PATIENCE_SECONDS = 15.0
_TRY_MS = 20  # Short waits for a lock, so that Stop is noticed.
_ROWS_A_STATEMENT = 64


class WorkspaceFile:
    """An open workspace. Any thread may use it; a transaction belongs to the one that began it."""

    def __init__(self, path: str | os.PathLike[str], *, is_prepared: bool = False) -> None:
        """`is_prepared` is for a worker, whose parent has the file open already."""
        if sqlite3.sqlite_version_info < (3, 38):
            message = f"mapfold needs SQLite 3.38 or later; Python has {sqlite3.sqlite_version}"
            raise Error(ErrorCode.FileNotOpen, message)
        self.path = Path(path).absolute()
        self.idle_tokens: set[str] = set()  # Undo tokens whose commands have changed nothing.
        self._writer: int | None = None
        self._pool = ConnectionPool(self.path, only_reads=is_prepared)
        self._version = 0
        self._pages_to_give_back = 0
        self._release = weakref.finalize(self, self._pool.release)
        opening = FileOpener(self.path, self._pool)
        try:
            self._pool.enter()
            if not is_prepared:
                opening.prepare()
            self._pool.guard_log()
        except Error as error:
            self.close()
            if error.details.get("damaged"):
                message = f"{self.path} is damaged or cut short, and cannot be opened; use a backup"
                raise Error(error.code, message, error.details) from None
            raise
        self.is_new, self._why_outdated = opening.is_new, opening.why_outdated

    @property
    def is_read_only(self) -> bool:
        return self._pool.is_read_only

    @property
    def version(self) -> int:
        """Its format, which is an earlier one only if it is read-only. Ask within a transaction."""
        self._version = self._version or self.execute("PRAGMA user_version").fetchall()[0][0]
        return self._version

    @property
    def owner(self) -> str:
        """This opening's name, on what lasts only as long as it does."""
        return self._pool.owner

    def has_ended(self, owner: str) -> bool:
        return self._pool.has_ended(owner)

    @property
    def uri(self) -> str:
        return self._pool.uri

    @property
    def locks(self) -> TransactionLocks:
        return self._pool.transactions

    @property
    def connection(self) -> sqlite3.Connection:
        """That of the calling thread's transaction."""
        return self._pool.mine.sqlite

    def close(self) -> None:
        self._pool.close()
        self._release.detach()  # It would keep the pool from being collected with this.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def reading(self) -> AbstractContextManager[object]:
        """One snapshot. It neither waits for a writer nor holds one up."""
        self._pool.check_place()
        return self._pool.lent(in_transaction=True)

    @contextmanager
    def writing(self, watch: Watch | None = None) -> Iterator[None]:
        """The file's one write lock. What is done under it is on disk once this ends."""
        with self.outside_transactions(watch := watch or Watch()):
            self.execute_in_turn("BEGIN IMMEDIATE", watch)
            try:
                growth = space.FileGrowth(self.connection, self.path)
                self._writer, self._pages_to_give_back = threading.get_ident(), 0
                try:
                    yield
                finally:
                    self._writer, pages = None, self._pages_to_give_back
                self._pool.check_place(of_log=True)
                fits = growth.fits()
                self.execute("COMMIT" if fits else "ROLLBACK")
            except DATABASE_ERRORS:
                self.connection.rollback()
                space.give_back(self.connection, self.locks)
                raise
            if not fits:
                space.give_back(self.connection, self.locks)
                raise disk_full(self.path)
            if pages:
                space.give_back(self.connection, self.locks, pages)

    @contextmanager
    def discarding(self) -> Iterator[None]:
        """A part of a write, whose freed pages go back to the disk afterwards."""
        before = space.free_pages(self.connection)
        self.execute("PRAGMA secure_delete = FAST")  # Or the log needs room for all those pages.
        try:
            yield
        finally:
            self.execute("PRAGMA secure_delete = ON")
        self._pages_to_give_back += space.free_pages(self.connection) - before

    @property
    def is_writing(self) -> bool:
        """Whether the calling thread holds the write lock."""
        return self._writer == threading.get_ident()

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A part of a write, which an error undoes without ending the whole."""
        self.execute("SAVEPOINT part")
        try:
            yield
        except (Error, sqlite3.IntegrityError):
            self.execute("ROLLBACK TO part")
            self.execute("RELEASE part")
            raise
        self.execute("RELEASE part")

    def run(self, query: Any) -> Any:
        """Execute a query on one of the `models`."""
        return query.execute(self._pool.mine.peewee)

    def delete(self, model: type[peewee.Model], condition: Any) -> None:
        self.run(peewee.ModelDelete(model).where(condition))

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> sqlite3.Cursor:
        return self._pool.mine.sqlite.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._pool.mine.sqlite.executemany(sql, rows)

    def insert_columns(self, table: str, columns: Sequence[Sequence[Any]]) -> int:
        """Insert rows up to the first whose key is taken, and return how many that is.

        Give blobs as `bytearray`s: for `bytes`, the binding first searches for an adapter.
        """
        connection, width, length = self.connection, len(columns), len(columns[0])
        values: list[Any] = [None] * (width * length)
        for place, column in enumerate(columns):
            values[place::width] = column
        row, before = f"({','.join('?' * width)})", connection.total_changes
        step, grouped = width * _ROWS_A_STATEMENT, width * (length - length % _ROWS_A_STATEMENT)
        with suppress(sqlite3.IntegrityError):
            for start, end, size in ((0, grouped, step), (grouped, len(values), width)):
                if start < end:
                    sql = f"INSERT OR FAIL INTO {table} VALUES {','.join([row] * (size // width))}"
                    groups = (values[at : at + size] for at in range(start, end, size))
                    connection.executemany(sql, groups)
        return connection.total_changes - before

    @contextmanager
    def outside_transactions(self, watch: Watch) -> Iterator[None]:
        """A connection to write with, once other writers have finished."""
        if self._why_outdated:
            message = (
                f"{self.path.name} is read-only until it can be upgraded from its older format"
            )
            raise Error(ErrorCode.FileNotOpen, f"{message}: {self._why_outdated}")
        self._pool.check_place()
        with self._pool.lent():
            try:
                for _ in self._tries(watch):
                    with self.locks.writer(_TRY_MS / 1000) as is_writer:
                        if is_writer:
                            self._pool.limit_log()
                            yield
                            return
            finally:
                self._pool.note_write()

    def execute_in_turn(self, sql: str, watch: Watch) -> None:
        """Execute a statement that takes SQLite's write lock, which other programs may hold."""
        self._pool.check_place(of_log=True)
        with busy_timeout(self.connection, _TRY_MS):
            for _ in self._tries(watch):
                if attempt(self.connection, sql):
                    return

    def _tries(self, watch: Watch) -> Iterator[None]:
        deadline = time.monotonic() + WRITER_PATIENCE_SECONDS
        while True:
            yield
            watch.check()
            if time.monotonic() > deadline:
                raise locked_out(self.path)
