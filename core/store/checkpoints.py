"""Moving writes from the log into the file itself, soon after they are made."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Callable

from mapfold.core.store.pragmas import busy_timeout

DELAY_SECONDS = 0.25


def checkpoint(connection: sqlite3.Connection, *, empties: bool, patience_ms: int = 0) -> bool:
    """Return whether the file now holds every write. Only emptying the log holds up writers."""
    sql = f"PRAGMA wal_checkpoint({'TRUNCATE' if empties else 'PASSIVE'})"
    deadline = time.monotonic() + patience_ms / 1000
    with busy_timeout(
        connection, 0
    ):  # SQLite would wait for readers, but not for another checkpoint.
        while True:
            [(is_held, logged, moved)] = connection.execute(sql)
            if not is_held or time.monotonic() >= deadline:
                return not is_held and logged == moved
            time.sleep(0.005)


class Checkpointer:
    """A thread that runs from a write until `attempt` has emptied the log."""

    def __init__(self, attempt: Callable[[bool], bool]) -> None:
        """`attempt` is told whether writing has paused, and says whether it has no more to do."""
        self._attempt = attempt
        self._writes = 0
        self._is_running = False
        self._lock = threading.Lock()

    def note_write(self) -> None:
        with self._lock:
            self._writes += 1
            if not self._is_running:
                threading.Thread(target=self._run, name="mapfold checkpoints", daemon=True).start()
                self._is_running = True

    def _run(self) -> None:
        while True:
            writes = self._writes
            time.sleep(DELAY_SECONDS)
            is_done = self._attempt(writes == self._writes)
            with self._lock:
                if is_done and writes == self._writes:
                    self._is_running = False
                    return
