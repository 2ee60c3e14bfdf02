"""Moving writes from the log into the file itself, soon after they are made."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Callable

from mapfold.core.store.pragmas import busy_timeout
from mapfold.core.store.transaction_locks import TransactionLocks

DELAY_SECONDS = 0.25
_HEAD_START_SECONDS = 0.001


def checkpoint(
    connection: sqlite3.Connection, locks: TransactionLocks, *, empties: bool, patience_ms: int = 0
) -> bool:
    """Return whether the file now holds every write. The caller must be the writer of `locks`."""
    sql = f"PRAGMA wal_checkpoint({'TRUNCATE' if empties else 'PASSIVE'})"
    deadline = time.monotonic() + patience_ms / 1000
    with busy_timeout(connection, 0):  # SQLite would wait for only some of what is in its way.
        while True:
            if not locks.is_read_elsewhere():
                [(is_held, logged, moved)] = connection.execute(sql)
                if not is_held:
                    return bool(logged == moved)
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.005)


class Checkpointer:
    """A thread that runs from a write until `attempt` has emptied the log."""

    def __init__(self, attempt: Callable[[bool], bool]) -> None:
        """`attempt` is told whether writing has paused, and says whether it has no more to do."""
        self._attempt = attempt
        self._writes = 0
        self._is_running = False
        self._is_due = threading.Event()
        self._has_tried = threading.Event()
        self._lock = threading.Lock()

    def note_write(self, *, is_urgent: bool) -> None:
        with self._lock:
            if is_urgent:
                self._has_tried.clear()
                self._is_due.set()
            self._writes += 1
            if not self._is_running:
                threading.Thread(target=self._run, name="mapfold checkpoints", daemon=True).start()
                self._is_running = True
        if is_urgent:
            # Beside busy Python code, the thread would wait 5 ms for the GIL at each of its steps
            # towards SQLite, and get there only when the next write has to wait for it.
            self._has_tried.wait(_HEAD_START_SECONDS)

    def _run(self) -> None:
        while True:
            writes = self._writes
            if is_urgent := self._is_due.wait(DELAY_SECONDS):
                self._is_due.clear()
            is_done = self._attempt(not is_urgent and writes == self._writes)
            self._has_tried.set()
            with self._lock:
                if is_done and writes == self._writes:
                    self._is_running = False
                    return
