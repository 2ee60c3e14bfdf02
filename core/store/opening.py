"""Making a file ready for use: creating it, checking that it is a workspace, and upgrading it."""

from __future__ import annotations

import random
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store.faults import attempt, in_use
from mapfold.core.store.migrations import FORMAT_VERSION, migrate
from mapfold.core.store.models import MODELS
from mapfold.core.store.pool import ConnectionPool, PooledConnection
from mapfold.core.store.pragmas import PAGE_BYTES
from mapfold.core.store.space import ALLOW_SHRINKING

APPLICATION_ID = int.from_bytes(b"MFLD")
MIGRATION_PATIENCE_SECONDS = 2.0


class FileOpener:
    """The steps that create or upgrade a file. It writes to none that is not a workspace."""

    def __init__(self, path: Path, pool: ConnectionPool) -> None:
        self._path = path
        self._pool = pool
        self.is_new = False
        self.why_outdated = ""  # What kept it from being upgraded, if anything did.

    def prepare(self) -> None:
        with self._pool.lent() as link:
            link.sqlite.execute("BEGIN")  # Nobody else may fill it between the looks at it.
            is_empty = self._version(link) is None
            link.sqlite.execute("COMMIT")
            if is_empty:
                self._create(link)
        self._upgrade()
        with self._pool.lent() as link:
            # While the mode is not yet WAL, SQLite refuses at once if another process is reading.
            while not (
                self._pool.is_read_only or attempt(link.sqlite, "PRAGMA journal_mode = WAL")
            ):
                time.sleep(0.01)

    def _version(self, link: PooledConnection) -> int | None:
        """None for an empty file."""
        sql = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_count"
        [(application, version, pages)] = link.sqlite.execute(sql).fetchall()
        if pages <= 1 and not application and not self._path.stat().st_size:
            return None
        if application != APPLICATION_ID:
            raise Error(ErrorCode.FileNotOpen, f"{self._path} is not a mapfold workspace")
        if version > FORMAT_VERSION:
            message = f"{self._path} was saved by a newer mapfold; update mapfold to open it"
            raise Error(ErrorCode.FileNotOpen, message)
        return int(version)

    def _create(self, link: PooledConnection) -> None:
        link.sqlite.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        link.sqlite.execute("BEGIN IMMEDIATE")
        if self._version(link) is not None:  # Another process came first.
            return
        link.create_tables(*MODELS)
        link.sqlite.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        link.sqlite.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        link.sqlite.execute("COMMIT")
        _allow_shrinking(link)
        self.is_new = True

    def _upgrade(self) -> None:
        """A file that is too damaged for it, or has no room, can still be read."""
        deadline = time.monotonic() + MIGRATION_PATIENCE_SECONDS
        while not self._pool.is_read_only:
            with self._pool.lent() as link:
                if self._version(link) == FORMAT_VERSION:
                    return
            try:
                is_in_use = not self._migrate()
            except Error as error:
                self.why_outdated, self._pool.is_read_only = error.message, True
                return
            if is_in_use and time.monotonic() > deadline:
                raise in_use(self._path)
            if is_in_use:  # Two openings at once are in each other's way.
                time.sleep(random.uniform(0, 0.05))

    def _migrate(self) -> bool:
        try:
            with self._pool.lent() as link:
                if is_done := migrate(link):
                    _allow_shrinking(link)
                return is_done
        finally:
            self._pool.close_idle()


def _allow_shrinking(link: PooledConnection) -> None:
    with suppress(sqlite3.DatabaseError):  # Compacting makes up for it.
        link.sqlite.execute(ALLOW_SHRINKING)
        link.sqlite.execute("VACUUM")
