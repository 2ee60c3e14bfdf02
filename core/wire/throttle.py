"""The delay after wrong passwords, which all connections share."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mapfold.core.watch import Watch
from mapfold.core.wire.ticket_queue import POLL_SECONDS, TicketQueue

FIRST_DELAY_SECONDS = 0.1
LONGEST_DELAY_SECONDS = 2.0
FORGOTTEN_AFTER_SECONDS = 60.0


class LoginThrottle:
    """A gate for one login at a time, where each failure doubles the pause before the next.

    The pause comes before the verdict, for right passwords too. Otherwise a guesser would take a
    slow answer for a no, and hang up. No login is refused because of another's failure.
    """

    def __init__(self) -> None:
        self._queue = TicketQueue(1)
        self._delay = 0.0
        self._resumes_at = -math.inf

    @contextmanager
    def turn(self, watch: Watch) -> Iterator[None]:
        """Wait until a login may be judged. An exception from the block is its failure."""
        with self._queue.turn(watch):
            while (pause := self._resumes_at - time.monotonic()) > 0:
                watch.check()
                time.sleep(min(pause, POLL_SECONDS))
            try:
                yield
            except Exception:
                self._note_failure()
                raise

    def _note_failure(self) -> None:
        now = time.monotonic()
        if now - self._resumes_at > FORGOTTEN_AFTER_SECONDS:
            self._delay = 0.0
        self._delay = min(2 * self._delay or FIRST_DELAY_SECONDS, LONGEST_DELAY_SECONDS)
        self._resumes_at = now + self._delay
