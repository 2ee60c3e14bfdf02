"""Hidden collections that the server's user may not create, kept in a temporary workspace."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

# A pipeline is not among them: its output would land here, and not on the server.
_SPOOLED_COMMANDS = frozenset(
    {
        *("insert", "update", "delete", "find", "getMore", "killCursors", "count", "collStats"),
        *("createIndexes", "listIndexes", "drop"),
    }
)


class _Refused(Struct, frozen=True):
    create: Document
    error: Error


class SpooledCollections:
    """The collections, by database and name. Their workspace is made for the first of them."""

    def __init__(self) -> None:
        self._refused: dict[tuple[str, str], _Refused] = {}
        self._workspace: Database | None = None
        self._resources = ExitStack()
        self._opening = threading.Lock()

    def add(self, create: Document, refusal: Error, watch: Watch) -> Document:
        """Stand in for the collection of a `create` that the server has refused."""
        plain = {"create": create["create"], "$db": create["$db"]}
        reply = self._opened().command(plain, watch)
        self._refused[_subject(create)] = _Refused(create, refusal)
        return reply

    def creation(self, database: str, name: str) -> Document | None:
        """The refused `create` of a collection that is kept here."""
        refused = self._refused.get((database, name))
        return refused.create if refused else None

    def answer(self, command: Document, watch: Watch) -> Document | None:
        """The reply to a command on one of these collections, and None for any other."""
        if not (refused := self._refused.get(_subject(command))):
            return None
        if next(iter(command)) not in _SPOOLED_COMMANDS:
            raise Error(refused.error.code, refused.error.message)
        return self._opened().command(command, watch)

    def close(self) -> None:
        self._resources.close()

    def _opened(self) -> Database:
        from mapfold.core.commands.local import LocalDatabase  # Slow to import, and seldom needed.

        with self._opening:
            if not self._workspace:
                folder = Path(self._resources.enter_context(TemporaryDirectory(prefix="mapfold-")))
                self._workspace = self._resources.enter_context(LocalDatabase(folder / "spool"))
            return self._workspace


def _subject(command: Mapping[str, Any]) -> tuple[str, str]:
    name = next(iter(command))
    collection = command.get("collection" if name == "getMore" else name)
    return command["$db"], collection if type(collection) is str else ""
