"""Bringing a workspace of an earlier format up to date, whole or not at all."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress

from mapfold.core.credentials import without_credentials
from mapfold.core.store import format_1
from mapfold.core.store.checksums import CHECKSUM, ENTRY_CHECKSUM, HAS_ENTRY_TYPES
from mapfold.core.store.faults import UNDECODABLE, attempt
from mapfold.core.store.models import (
    ColumnRow,
    OrderedRow,
    OriginRow,
    OutputRow,
    QueryRow,
    RunRow,
    TypedColumnRow,
    VersionRow,
)
from mapfold.core.store.pool import PooledConnection
from mapfold.core.store.pragmas import busy_timeout


def _checksum_documents(link: PooledConnection) -> None:
    """One that is garbled already gets no checksum, and so counts as damaged."""
    for (identifier,) in link.sqlite.execute("SELECT id FROM collection").fetchall():
        table, is_sound = f"documents_{identifier}", "typeof(body) = 'text' AND json_valid(body)"
        link.sqlite.execute(f"ALTER TABLE {table} ADD COLUMN checksum INTEGER")
        link.sqlite.execute(f"UPDATE {table} SET checksum = {CHECKSUM} WHERE {is_sound}")


def _checksum_entries(link: PooledConnection) -> None:
    for (identifier,) in link.sqlite.execute("SELECT id FROM collection_index").fetchall():
        table = f"entries_{identifier}"
        link.sqlite.execute(f"ALTER TABLE {table} ADD COLUMN checksum INTEGER")
        link.sqlite.execute(
            f"UPDATE {table} SET checksum = {ENTRY_CHECKSUM} WHERE {HAS_ENTRY_TYPES}"
        )


def _purge_passwords(link: PooledConnection) -> None:
    sql = "SELECT id, text FROM console_input WHERE json_valid(text) ORDER BY id"
    inputs = {number: json.loads(text) for number, text in link.sqlite.execute(sql)}
    safe = set(without_credentials(inputs.values()))
    unsafe = [(number,) for number, text in inputs.items() if text not in safe]
    link.sqlite.executemany("DELETE FROM console_input WHERE id = ?", unsafe)


def _renew_column_cache(link: PooledConnection) -> None:
    link.sqlite.execute("DROP TABLE column_cache")
    link.create_tables(ColumnRow, TypedColumnRow)


def _add_tables(link: PooledConnection) -> None:
    """The indexes that exist count as unordered, which is always safe."""
    link.create_tables(QueryRow, OrderedRow)


def _add_options(link: PooledConnection) -> None:
    link.sqlite.execute('ALTER TABLE collection ADD COLUMN "options" TEXT')


def _write_jobs_as_scripts(link: PooledConnection) -> None:
    """A garbled job stays as it is, and so counts as damaged. A garbled run is left out."""
    execute = link.sqlite.execute
    jobs = dict(execute("SELECT name, CAST(job AS BLOB) FROM job").fetchall())
    runs = execute("SELECT CAST(run AS BLOB) FROM run ORDER BY id").fetchall()
    execute("DROP TABLE run")
    link.create_tables(VersionRow, OriginRow, RunRow, OutputRow)
    for name, job in jobs.items():
        with suppress(*UNDECODABLE):
            saved = json.dumps(format_1.saved_job(name, json.loads(job)))
            execute("UPDATE job SET job = ? WHERE name = ?", (saved, name))
    for (text,) in runs:
        with suppress(*UNDECODABLE):
            run = json.loads(text)
            entry = format_1.run_entry(run, is_saved=run["name"] in jobs)
            row = (entry["author"], json.dumps(entry))
            execute("INSERT INTO run (author, run) VALUES (?, ?)", row)
            if run["output"]:
                output = format_1.step_output(run, entry["author"])
                row = (output["target"], json.dumps(output))
                execute("INSERT INTO step_output (target, output) VALUES (?, ?)", row)


# The steps that lead to each format from the one before. A file that cannot be written is read as
# it is, so what reads a step's result must also heed `WorkspaceFile.version`.
_STEPS: dict[int, list[Callable[[PooledConnection], None]]] = {
    2: [
        _renew_column_cache,
        _write_jobs_as_scripts,
        _add_tables,
        _add_options,
        _checksum_documents,
        _checksum_entries,
        _purge_passwords,
    ],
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
