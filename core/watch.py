"""How a caller follows a long command, and stops it."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mapfold.core.errors import Error, ErrorCode


class Watch:
    """A cancel flag, with callbacks that run on the thread that runs the command.

    `progress(stage, done, total)` has a total of 0 while that is unknown. `log(text)` receives
    what JavaScript prints, one or more lines at a time, without the last line break.
    """

    def __init__(
        self,
        progress: Callable[[str, int, int], object] | None = None,
        log: Callable[[str], object] | None = None,
    ) -> None:
        self.progress = progress or (lambda stage, done, total: None)
        self.log = log or (lambda text: None)
        self._cancelled = threading.Event()
        self._parent: Watch | None = None
        self._deadline = math.inf

    def cancel(self) -> None:
        """Ask the command to stop. Any thread may call this."""
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set() or bool(self._parent and self._parent.cancelled)

    def within(self, milliseconds: float) -> Watch:
        """This watch, with a time limit that starts now."""
        limited = self._copy()
        limited._deadline = min(self._deadline, time.monotonic() + milliseconds / 1000)
        return limited

    def branch(self) -> Watch:
        """A watch that ends with this one, and can also be cancelled alone."""
        branch = self._copy()
        branch._cancelled, branch._parent = threading.Event(), self
        return branch

    def check(self) -> None:
        """Raise if the command should end."""
        if self.cancelled:
            raise Error(ErrorCode.Interrupted, "stopped")
        if time.monotonic() > self._deadline:
            raise Error(ErrorCode.MaxTimeMSExpired, "stopped at the time limit (maxTimeMS)")

    def _copy(self) -> Watch:
        # `copy.copy` imports a module, which fails when a cursor is closed as Python exits.
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


class RunningCommands:
    """The watches of a database's commands under way, so that closing it can stop them."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._watches: list[Watch] = []
        self._changed = threading.Condition()
        self._is_closed = False

    @contextmanager
    def track(self, watch: Watch) -> Iterator[Watch]:
        with self._changed:
            if self._is_closed:
                raise Error(ErrorCode.FileNotOpen, f"{self._name} is closed")
            self._watches.append(watch)
        try:
            yield watch
        finally:
            with self._changed:
                self._watches.remove(watch)
                self._changed.notify_all()

    def close(self, seconds: float | None = None) -> bool:
        """Cancel them, wait so long for their end, and allow no more. False if closed before."""
        with self._changed:
            was_open, self._is_closed = not self._is_closed, True
            for watch in self._watches:
                watch.cancel()
            self._changed.wait_for(lambda: not self._watches, seconds)
        return was_open
