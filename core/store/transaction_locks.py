"""The locks of readers and of the one writer, which SQLite's own cannot be trusted to be.

A process loses those as soon as it closes any handle on the log's index, as a copy of the folder
does. Its threads still heed each other, but other processes no longer see them.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mapfold.core.store.byte_locks import ByteLocks

# Bytes of the log's index. SQLite needs the last of its read marks alone to start the log over.
_READERS = 127
_WRITER = 2**41
_POLL_SECONDS = 0.002


class TransactionLocks:
    """A process's locks on a log's `index`. Without one, as on Windows, SQLite's have to do."""

    def __init__(self) -> None:
        self.index: ByteLocks | None = None
        self._readers = 0
        self._counting = threading.Lock()
        self._writer = threading.Lock()

    def begin_read(self) -> None:
        """Call it before the snapshot is taken."""
        with self._counting:
            if self.index and not self._readers:
                self.index.hold(_READERS)
            self._readers += 1

    def end_read(self) -> None:
        with self._counting:
            self._readers -= 1
            if self.index and not self._readers:
                self.index.release(_READERS)

    def is_read_elsewhere(self) -> bool:
        """Then a checkpoint might overwrite a snapshot. Ask as the writer.

        A reader who comes later sees every write, so no checkpoint of that writer's can harm it.
        """
        return self.index is not None and self.index.is_taken(_READERS) is not False

    @contextmanager
    def writer(self, patience_seconds: float) -> Iterator[bool]:
        """Whether the caller has become the writer in time. Checkpoints need that too."""
        deadline = time.monotonic() + patience_seconds
        if not self._writer.acquire(timeout=patience_seconds):
            yield False
            return
        try:
            # SQLite refuses to write with an index that is read-only.
            while self.index and self.index.is_writable and not self.index.hold_alone(_WRITER):
                if time.monotonic() >= deadline:
                    yield False
                    return
                time.sleep(_POLL_SECONDS)
            yield True
        finally:
            if self.index:
                self.index.release(_WRITER)
            self._writer.release()
