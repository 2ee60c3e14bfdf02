"""Stop, for SQLite statements that run for long."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mapfold.core.errors import Error
from mapfold.core.watch import Watch

_POLL_SECONDS = 0.02


@contextmanager
def interruptible(connection: sqlite3.Connection, watch: Watch) -> Iterator[None]:
    """A thread does the watching: SQLite calls no progress handler while it checks its pages."""
    finished = threading.Event()

    def guard() -> None:
        while not finished.wait(_POLL_SECONDS):
            try:
                watch.check()
            except Error:
                connection.interrupt()

    watch.check()
    thread = threading.Thread(target=guard, name="mapfold interruption", daemon=True)
    thread.start()
    try:
        yield
    except sqlite3.DatabaseError:
        watch.check()
        raise
    finally:
        finished.set()
        thread.join()
