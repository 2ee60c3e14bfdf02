"""A copy of one moment of a workspace, with only what was saved in it."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store import catalog
from mapfold.core.store.entries import IndexEntries
from mapfold.core.store.faults import is_damage, raise_as_error
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.interruption import interruptible
from mapfold.core.store.replacement import draft_for, flush_to_disk
from mapfold.core.watch import Watch

_PAGES_A_STEP = 1024
_TEMPORARY = "SELECT id FROM collection WHERE owner IS NOT NULL"


def back_up(file: WorkspaceFile, path: Path, watch: Watch, *, overwrite: bool) -> int:
    """Return the size of the copy."""
    target = Path(os.path.realpath(path))
    try:
        _check_target(file, target, overwrite)
        with draft_for(target) as draft:
            draft.touch(file.path.stat().st_mode & 0o666 | 0o600, exist_ok=False)
            with file.reading():
                _verify(file, watch)
                _copy(file, draft, target, watch)
            with draft.open("r+b") as written:
                flush_to_disk(written)
            watch.check()
            _check_target(file, target, overwrite)
        return target.stat().st_size
    except OSError as error:
        raise Error(ErrorCode.FileStreamFailed, f"cannot write {path}: {error.strerror}") from None


def _check_target(file: WorkspaceFile, target: Path, overwrite: bool) -> None:
    exists = target.exists()
    objections = {
        "is the workspace itself": exists and target.samefile(file.path),
        "does not end with .mapfold": target.suffix.lower() != ".mapfold",
        "is not a file": exists and not target.is_file(),
        # SQLite would apply that workspace's log to the copy.
        "is a workspace that is open, or was not closed": any(
            Path(f"{target}{ending}").exists() for ending in ("-wal", "-journal")
        ),
        "is read-only": exists and not os.access(target, os.W_OK),
        "exists, and overwrite: true was not given": exists and not overwrite,
    }
    for objection, holds in objections.items():
        if holds:
            message = f"{target} {objection}; choose another name for the backup"
            raise Error(ErrorCode.IllegalOperation, message)


def _verify(file: WorkspaceFile, watch: Watch) -> None:
    """A damaged document or index must not take the place of its sound copy in an older backup."""
    with interruptible(file.connection, watch):
        for each in catalog.collections(file):
            if not each.owner:
                sql = f"SELECT count(*) FROM {each.table} WHERE {each.verified()}"
                with each.selecting(sql) as rows:
                    rows.fetchall()
                for index in (None, *each.indexes()):
                    IndexEntries(each, index).verify()


def _copy(file: WorkspaceFile, draft: Path, target: Path, watch: Watch) -> None:
    def report(status: int, left: int, pages: int) -> None:
        watch.progress("copying", pages - left, pages)
        watch.check()

    # A first read fixes the snapshot, or each write by another would start the copy again.
    file.execute("SELECT count(*) FROM collection").fetchall()
    try:
        with closing(sqlite3.connect(draft, isolation_level=None)) as copy:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            file.connection.backup(copy, pages=_PAGES_A_STEP, progress=report)
            watch.progress("packing", 0, 0)
            with interruptible(copy, watch):
                _strip(copy)
    except sqlite3.DatabaseError as error:
        raise_as_error(error, file.path if is_damage(error) else target)


def _strip(copy: sqlite3.Connection) -> None:
    """Rebuilding it at the end leaves no trace of deleted documents, and meets any broken page."""
    tables = copy.execute(
        f"SELECT 'documents_' || id FROM ({_TEMPORARY}) UNION ALL"
        f" SELECT 'entries_' || id FROM collection_index WHERE collection IN ({_TEMPORARY})"
    ).fetchall()
    copy.executescript(f"""
        PRAGMA journal_mode = OFF;
        {"".join(f"DROP TABLE {table};" for (table,) in tables)}
        DELETE FROM collection_index WHERE collection IN ({_TEMPORARY});
        DELETE FROM collection WHERE owner IS NOT NULL;
        DELETE FROM column_cache;
        DELETE FROM typed_column;
        DELETE FROM undo_step;
        VACUUM;
    """)
