"""How a caller follows a long command, and stops it."""

from __future__ import annotations

import copy
import math
import threading
import time
from collections.abc import Callable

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
        self._deadline = math.inf

    def cancel(self) -> None:
        """Ask the command to stop. Any thread may call this."""
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def within(self, milliseconds: float) -> Watch:
        """This watch, with a time limit that starts now."""
        limited = copy.copy(self)
        limited._deadline = min(self._deadline, time.monotonic() + milliseconds / 1000)
        return limited

    def check(self) -> None:
        """Raise if the command should end."""
        if self._cancelled.is_set():
            raise Error(ErrorCode.Interrupted, "stopped")
        if time.monotonic() > self._deadline:
            raise Error(ErrorCode.MaxTimeMSExpired, "stopped at the time limit (maxTimeMS)")
