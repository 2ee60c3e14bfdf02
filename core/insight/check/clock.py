"""A check's time limit."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.watch import Watch

_GRACE_SECONDS = 1.0  # For the call that is under way when the time is up.


class CheckClock(Watch):
    """A watch that follows the caller's, and ends any call that overruns the time from `start`."""

    def __init__(self, watch: Watch, seconds: float) -> None:
        super().__init__(watch.progress)
        self.seconds = seconds
        self.has_cut = False
        self._watch = watch
        self._start = self._end = math.inf

    def start(self) -> None:
        self._start = time.monotonic()
        self._end = self._start + self.seconds + _GRACE_SECONDS

    def extend(self) -> None:
        """Double the time, so that a fault found at the last moment is not lost."""
        self._end = self._start + 2 * self.seconds + _GRACE_SECONDS

    def milliseconds_until(self, share: float) -> int:
        """Until this share of the time is used."""
        return max(round((self._start + self.seconds * share - time.monotonic()) * 1000), 0)

    def until(self, share: float) -> Watch:
        return self._watch.within(self.milliseconds_until(share))

    def check(self) -> None:
        self._watch.check()
        if time.monotonic() > self._end:
            raise Error(ErrorCode.MaxTimeMSExpired, "the check ran out of time")

    @contextmanager
    def may_run_out(self) -> Iterator[None]:
        """Leave the block quietly if the check's time ends it."""
        try:
            yield
        except Error as error:
            if error.code != ErrorCode.MaxTimeMSExpired:
                raise
            self._watch.check()
            self.has_cut = True
