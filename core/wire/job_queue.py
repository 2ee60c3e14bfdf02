"""The cap on clients' commands that run JavaScript, each of which takes processes of its own."""

from __future__ import annotations

from typing import Any

from mapfold.core.command_effects import MAP_REDUCE
from mapfold.core.command_options import Options
from mapfold.core.database import Database
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wire.ticket_queue import TicketQueue

MAX_RUNNING = 4
_COMMANDS = MAP_REDUCE | {"group"}
_OPERATORS = frozenset({"$where", "$function", "$accumulator"})


class JobQueue:
    """Lets a few commands run at once, and the others after them in the order of arrival."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._queue = TicketQueue(MAX_RUNNING)

    def command(self, command: Document, watch: Watch) -> Document:
        """Run it in its turn. The wait counts towards its `maxTimeMS`."""
        if limit := Options(next(iter(command)), command, command).count("maxTimeMS", 0):
            watch = watch.within(limit)
        with self._queue.turn(watch):
            return self._database.command(command, watch)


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
