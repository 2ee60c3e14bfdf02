"""Everything that goes to stderr: messages, and on a terminal a line of progress."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

# The exit status when `check` finds a fault, `compare` a difference, or `translate` no pipeline.
ANSWERED_NO = 3

_FIRST_SHOWN_AFTER = 0.5
_REDRAWN_AFTER = 0.1


class Status:
    def __init__(self) -> None:
        self._live = bool(sys.stderr) and sys.stderr.isatty()
        self._due = time.monotonic() + _FIRST_SHOWN_AFTER
        self._width = 0

    def show_progress(self, stage: str, done: int, total: int) -> None:
        if self._live and time.monotonic() >= self._due:
            self._due = time.monotonic() + _REDRAWN_AFTER
            self._draw(f"{stage} {done / total:.0%}" if total else f"{stage} {done:,}")

    def stop_progress(self) -> None:
        """Leave the terminal to the rows that are about to appear on it."""
        self._draw("")
        self._live = False

    def say(self, text: str, notes: Iterable[str] = ()) -> None:
        self._draw("")
        with unless_closed(sys.stderr):  # The work goes on, though nobody reads about it.
            print(text, *(f"  note: {note}" for note in notes), sep="\n", file=sys.stderr)

    def _draw(self, text: str) -> None:
        if text or self._width:
            print(f"\r{text:{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = len(text)


@contextmanager
def unless_closed(stream: TextIO) -> Iterator[None]:
    """Write to `stream`, and carry on if it is a pipe whose reader has left."""
    try:
        yield
    except BrokenPipeError:
        discard(stream)


def discard(stream: TextIO) -> None:
    """Python flushes the stream as it exits, and would report the same failure again."""
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())
