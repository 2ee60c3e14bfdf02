"""Output on its way from the shell's thread to the screen."""

from __future__ import annotations

import threading
from collections import deque

from mapfold.core.wording import counted

KEPT_LINES = 5000
_KEPT_CHARACTERS = 1_000_000
_LONGEST_LINE = 10_000
# As much as the screen can take without the window missing a frame.
_PORTION_LINES = 200
_PORTION_CHARACTERS = 20_000


class OutputBuffer:
    """A bounded queue of printed lines. When it overflows, a line says how many were dropped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lines: deque[str] = deque()
        self._characters = self._skipped = 0
        self._is_clearing = False

    def add(self, text: str) -> None:
        lines = text.split("\n")
        with self._lock:
            for line in map(_shortened, lines):
                self._lines.append(line)
                self._characters += len(line)
                self._keep(KEPT_LINES, _KEPT_CHARACTERS)

    def clear(self) -> None:
        """Drop what waits. Later lines are held back until `take_clearing` has told of this."""
        with self._lock:
            self._lines.clear()
            self._characters = self._skipped = 0
            self._is_clearing = True

    def take_clearing(self) -> bool:
        """Whether the screen is to be cleared."""
        with self._lock:
            is_due, self._is_clearing = self._is_clearing, False
        return is_due

    def skip_to_end(self) -> None:
        with self._lock:
            self._keep(_PORTION_LINES, _PORTION_CHARACTERS)

    def take(self) -> list[str]:
        """The next portion, which is empty only if no line is due."""
        with self._lock:
            if self._is_clearing:
                return []
            portion = [f"… {counted(self._skipped, 'line')} not shown"] if self._skipped else []
            self._skipped, least = 0, self._characters - _PORTION_CHARACTERS
            while self._lines and len(portion) < _PORTION_LINES and self._characters > least:
                portion.append(self._lines.popleft())
                self._characters -= len(portion[-1])
        return portion

    def _keep(self, lines: int, characters: int) -> None:
        while len(self._lines) > lines or self._characters > characters:
            self._characters -= len(self._lines.popleft())
            self._skipped += 1


def _shortened(line: str) -> str:
    if (excess := len(line) - _LONGEST_LINE) <= 0:
        return line
    return f"{line[:_LONGEST_LINE]}… {counted(excess, 'character')} not shown"
