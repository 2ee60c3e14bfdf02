"""Stepping: moving through a recording, in either direction."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from mapfold.core.insight.debugger.recording import Recording


@dataclass(frozen=True)
class Cursor:
    """A moment of a recording, and the moments at which breakpoints hold.

    A step gives the cursor that it leads to. At either end of the recording it goes no further.
    """

    recording: Recording
    moment: int = 0
    stops: Sequence[int] = ()

    @property
    def last(self) -> int:
        return len(self.recording) - 1

    def to(self, moment: int) -> Self:
        return replace(self, moment=min(max(moment, 0), self.last))

    def into(self) -> Self:
        return self.to(self.moment + 1)

    def over(self) -> Self:
        """To the next moment that is no deeper in the stack, or to a breakpoint before that."""
        return self._forward(self.recording.depths[self.moment])

    def out(self) -> Self:
        return self._forward(self.recording.depths[self.moment] - 1)

    def back_into(self) -> Self:
        return self.to(self.moment - 1)

    def back(self) -> Self:
        """To this function's last moment, or from its first to the statement that called it."""
        previous = self.recording.previous(self.moment)
        return self.back_out() if previous is None else self.to(previous)

    def back_out(self) -> Self:
        callers = self.recording.stack(self.moment)[1:]
        return self.to(callers[0] if callers else 0)

    def resume(self) -> Self:
        """To the next breakpoint, or else the end."""
        return self.to(self.next_stop if self.next_stop is not None else self.last)

    def reverse(self) -> Self:
        """To the breakpoint before, or else the start."""
        return self.to(self.previous_stop or 0)

    @property
    def next_stop(self) -> int | None:
        at = bisect_right(self.stops, self.moment)
        return self.stops[at] if at < len(self.stops) else None

    @property
    def previous_stop(self) -> int | None:
        at = bisect_left(self.stops, self.moment)
        return self.stops[at - 1] if at else None

    def _forward(self, depth: int) -> Self:
        depths, end = self.recording.depths, self.resume().moment
        return self.to(next((at for at in range(self.moment + 1, end) if depths[at] <= depth), end))
