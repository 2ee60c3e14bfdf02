"""Giving the disk back the space that a workspace no longer uses."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from msgspec import Struct

from mapfold.core.store import journal, space
from mapfold.core.store.checkpoints import checkpoint
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.interruption import interruptible
from mapfold.core.store.pragmas import busy_timeout
from mapfold.core.store.sweep import sweep_abandoned
from mapfold.core.watch import Watch

_CHECKPOINT_PATIENCE_MS = 500


class Compaction(Struct, frozen=True):
    """The file's bytes before and after. While `is_pending`, a reader holds it at its old size."""

    before: int
    after: int
    is_pending: bool
    holds_undo: bool


def compact(file: WorkspaceFile, watch: Watch) -> Compaction:
    watch.progress("compacting", 0, 0)
    with journal.recording(None):
        sweep_abandoned(file)
    with file.writing(watch):
        before = _size(file)
        file.execute("DELETE FROM column_cache")
        file.execute("DELETE FROM typed_column")
    is_done = rewrite(file, watch)
    with file.reading():
        return Compaction(before, _size(file), not is_done, bool(journal.owners(file)))


def rewrite(file: WorkspaceFile, watch: Watch) -> bool:
    """Leave nothing of what was deleted, in the file or its log. False if a reader delays that."""
    with file.outside_transactions(watch):
        with busy_timeout(file.connection, 0), suppress(sqlite3.OperationalError):
            file.execute(space.ALLOW_SHRINKING)
        with interruptible(file.connection, watch):
            file.execute_in_turn("VACUUM", watch)
        return checkpoint(
            file.connection, file.locks, empties=True, patience_ms=_CHECKPOINT_PATIENCE_MS
        )


def _size(file: WorkspaceFile) -> int:
    sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(file.execute(sql).fetchall()[0][0])
