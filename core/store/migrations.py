"""Bringing a workspace of an earlier format up to date, whole or not at all."""

from __future__ import annotations

from collections.abc import Callable

import peewee

from mapfold.core.store.checksums import CHECKSUM
from mapfold.core.store.faults import attempt
from mapfold.core.store.models import ColumnRow
from mapfold.core.store.pool import PooledConnection
from mapfold.core.store.pragmas import busy_timeout


def _checksum_documents(link: PooledConnection) -> None:
    """One that is garbled already gets no checksum, and so counts as damaged."""
    for (identifier,) in link.sqlite.execute("SELECT id FROM collection").fetchall():
        table, is_sound = f"documents_{identifier}", "typeof(body) = 'text' AND json_valid(body)"
        link.sqlite.execute(f"ALTER TABLE {table} ADD COLUMN checksum INTEGER")
        link.sqlite.execute(f"UPDATE {table} SET checksum = {CHECKSUM} WHERE {is_sound}")


def _renew_column_cache(link: PooledConnection) -> None:
    link.sqlite.execute("DROP TABLE column_cache")
    peewee.SchemaManager(ColumnRow, link.peewee).create_all()


# The steps that lead to each format from the one before. A file that cannot be written is read as
# it is, so what reads a step's result must also heed `WorkspaceFile.version`.
_STEPS: dict[int, list[Callable[[PooledConnection], None]]] = {
    2: [_renew_column_cache, _checksum_documents],
}
FORMAT_VERSION = max(_STEPS)


def migrate(link: PooledConnection) -> bool:
    """Lock the file until `link` is closed. False, with nothing done, if another has it open.

    An older mapfold would go on writing documents without their checksums.
    """
    connection = link.sqlite
    with busy_timeout(connection, 0):
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        if not attempt(connection, "BEGIN EXCLUSIVE"):
            return False
    connection.execute("COMMIT")
    # Unlike the log, a rollback journal gives its space back if the disk fills up.
    connection.execute("PRAGMA journal_mode = DELETE").fetchall()
    connection.execute("BEGIN EXCLUSIVE")
    [(version,)] = connection.execute("PRAGMA user_version")
    for later in range(version + 1, FORMAT_VERSION + 1):
        for step in _STEPS[later]:
            step(link)
        connection.execute(f"PRAGMA user_version = {later}")
    connection.execute("COMMIT")
    return True
