"""The delay after wrong passwords, which all connections share."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mapfold.core.watch import Watch

FIRST_DELAY_SECONDS = 0.1
LONGEST_DELAY_SECONDS = 2.0
FORGOTTEN_AFTER_SECONDS = 60.0
_POLL_SECONDS = 0.05


class LoginThrottle:
    """A gate for one login at a time, where each failure doubles the pause before the next.

    The pause comes before the verdict, for right passwords too. Otherwise a guesser would take a
    slow answer for a no, and hang up. No login is refused because of another's failure. After each
    pause the newest login is judged and then the oldest: so a user who arrives behind a crowd of
    guessers need not wait for them all, and nobody waits for ever.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[object] = []
        self._is_turn_of_oldest = False
        self._delay = 0.0
        self._resumes_at = -math.inf

    @contextmanager
    def turn(self, watch: Watch) -> Iterator[None]:
        """Wait until a login may be judged. An exception from the block is its failure."""
        with self._changed:
            self._waiting.append(ticket := object())
            try:
                self._wait(ticket, watch)
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()
            try:
                yield
            except Exception:
                self._note_failure()
                raise

    def _wait(self, ticket: object, watch: Watch) -> None:
        while True:
            watch.check()
            pause = self._resumes_at - time.monotonic()
            if pause <= 0 and ticket is self._waiting[0 if self._is_turn_of_oldest else -1]:
                return
            self._changed.wait(pause if 0 < pause < _POLL_SECONDS else _POLL_SECONDS)

    def _note_failure(self) -> None:
        now = time.monotonic()
        if now - self._resumes_at > FORGOTTEN_AFTER_SECONDS:
            self._delay = 0.0
        self._delay = min(2 * self._delay or FIRST_DELAY_SECONDS, LONGEST_DELAY_SECONDS)
        self._is_turn_of_oldest = bool(self._waiting) and not self._is_turn_of_oldest
        self._resumes_at = now if self._is_turn_of_oldest else now + self._delay
