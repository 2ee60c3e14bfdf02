"""The open cursors of a workspace, a connection to a server, or the wire server."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from typing import Generic, TypeVar

from bson import Int64

from mapfold.core.command_options import Options
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import Document, whole
from mapfold.core.watch import Watch

Cursor = TypeVar("Cursor")

_RELEASE_MILLISECONDS = 300  # After that, a server's cursor is killed in the background.


class CursorTable(Generic[Cursor]):
    """Idle cursors by number. One leaves the table while it is read, so one thread has it."""

    absence_hint = ""

    def __init__(self) -> None:
        self._idle: dict[int, Cursor] = {}

    def add(self, cursor: Cursor, number: int = 0) -> Int64:
        """Keep it under the `number` that it had, or a new one."""
        number = number or secrets.randbits(52) + 1
        self._idle[number] = cursor
        return Int64(number)

    def take(self, number: int) -> Cursor:
        if cursor := self._idle.pop(number, None):
            return cursor
        raise Error(ErrorCode.CursorNotFound, f"the cursor {number} is not open{self.absence_hint}")

    def kill(self, command: Document) -> Document:
        """Answer `killCursors`."""
        reply: Document = {"cursorsKilled": [], "cursorsNotFound": []}
        for number in Options("killCursors", command, command).array("cursors"):
            if cursor := self._idle.pop(whole(number) or 0, None):
                self._release(cursor, Watch().within(_RELEASE_MILLISECONDS))
            reply["cursorsKilled" if cursor else "cursorsNotFound"].append(number)
        return reply | {"cursorsAlive": [], "cursorsUnknown": []}

    def close_all(self, is_due: Callable[[Cursor], bool] = lambda cursor: True) -> None:
        watch = Watch().within(_RELEASE_MILLISECONDS)
        for number, cursor in self._idle.copy().items():
            if is_due(cursor) and self._idle.pop(number, None):
                self._release(cursor, watch)

    def _release(self, cursor: Cursor, watch: Watch) -> None:
        """Free what a closed cursor holds besides memory."""
