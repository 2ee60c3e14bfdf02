"""The cap on clients' commands that run JavaScript, each of which takes processes of its own."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mapfold.core.command_effects import MAP_REDUCE
from mapfold.core.command_options import Options
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

MAX_RUNNING = 4
_POLL_SECONDS = 0.05
_COMMANDS = MAP_REDUCE | {"group"}
_OPERATORS = frozenset({"$where", "$function", "$accumulator"})


class JobQueue:
    """Lets a few commands run at once, and the others after them in the order of arrival."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tickets: list[object] = []  # The first few are running.

    @contextmanager
    def turn(self, command: Document, watch: Watch, is_queued: bool) -> Iterator[Watch]:
        """Wait for a place. The watch to run `command` with counts that wait in its `maxTimeMS`."""
        if not is_queued:
            yield watch
            return
        if limit := Options(next(iter(command)), command, command).count("maxTimeMS", 0):
            watch = watch.within(limit)
        ticket = object()
        try:
            with self._changed:
                self._tickets.append(ticket)
                while ticket not in self._tickets[:MAX_RUNNING]:
                    watch.check()
                    self._changed.wait(_POLL_SECONDS)
            yield watch
        finally:
            with self._changed:
                self._tickets.remove(ticket)
                self._changed.notify_all()


def runs_javascript(command: Document) -> bool:
    name = next(iter(command), "")
    if name == "explain" and type(explained := command[name]) is dict:
        name = next(iter(explained), "")
    if name in _COMMANDS:
        return True
    pending: list[Any] = [] if name == "insert" else [command]
    while pending:
        if type(value := pending.pop()) is list:
            pending += value
        elif type(value) is dict:
            if not _OPERATORS.isdisjoint(value):
                return True
            pending += value.values()
    return False
