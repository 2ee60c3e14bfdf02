"""Waiting in the order of arrival."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mapfold.core.watch import Watch

POLL_SECONDS = 0.05


class TicketQueue:
    """A semaphore that is fair, and whose wait a `Watch` can end."""

    def __init__(self, places: int) -> None:
        self.places = places
        self._changed = threading.Condition()
        self._tickets: list[object] = []  # The first few have a place.

    def __len__(self) -> int:
        return len(self._tickets)

    @contextmanager
    def turn(self, watch: Watch) -> Iterator[None]:
        ticket = object()
        try:
            with self._changed:
                self._tickets.append(ticket)
                while ticket not in self._tickets[: self.places]:
                    watch.check()
                    self._changed.wait(POLL_SECONDS)
            yield
        finally:
            with self._changed:
                self._tickets.remove(ticket)
                self._changed.notify_all()
