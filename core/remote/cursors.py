"""Open cursors: a server's, and those over rows that are here. Their numbers are mapfold's."""

from __future__ import annotations

import secrets
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from bson import Int64

from mapfold.core.command_options import Options
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.transport import SessionLease, Transport
from mapfold.core.values.types import Document, whole
from mapfold.core.watch import Watch

_DEFAULT_BATCH = 2000
_KILL_MILLISECONDS = 300  # After that, the cursor's session is killed in the background.


@dataclass
class ServerCursor:
    transport: Transport
    lease: SessionLease
    id: Int64
    namespace: str

    def batch(self, size: int, options: Document, watch: Watch) -> tuple[Document, bool]:
        """The reply's `cursor`, and whether it is still open."""
        database, collection = self.namespace.split(".", 1)
        more = {"getMore": self.id, "collection": collection, "$db": database, **options}
        sized = more | ({"batchSize": size} if size else {})
        cursor = self.transport.exchange(sized, watch, self.lease)["cursor"]
        if not cursor["id"]:
            self.lease.release()
        return cursor, bool(cursor["id"])

    def close(self, watch: Watch) -> None:
        database, collection = self.namespace.split(".", 1)
        kill = {"killCursors": collection, "cursors": [self.id], "$db": database}
        with suppress(Error):  # The server times it out, if it cannot be reached now.
            self.transport.exchange(kill, watch, self.lease)
            self.lease.release()


@dataclass
class RowCursor:
    namespace: str
    rows: Iterator[Document]
    ahead: list[Document] = field(default_factory=list)  # Read to learn whether more follow.

    def take(self, size: int) -> list[Document]:
        rows = self.ahead + list(islice(self.rows, size + 1 - len(self.ahead)))
        self.ahead = rows[size:]
        return rows[:size]

    def batch(self, size: int, options: Document, watch: Watch) -> tuple[Document, bool]:
        if watch.cancelled:
            self.close(watch)
        watch.check()
        rows = self.take(size or _DEFAULT_BATCH)
        return {"nextBatch": rows, "ns": self.namespace}, bool(self.ahead)

    def close(self, watch: Watch) -> None:
        if isinstance(self.rows, Generator):
            self.rows.close()


class RemoteCursors:
    """The open cursors. One is taken out while it is read, as a session serves one thread."""

    def __init__(self) -> None:
        self._idle: dict[int, ServerCursor | RowCursor] = {}

    def add(self, cursor: ServerCursor | RowCursor) -> Int64:
        number = secrets.randbits(52) + 1
        self._idle[number] = cursor
        return Int64(number)

    def over_rows(self, namespace: str, size: int, rows: Iterator[Document]) -> Document:
        """A reply whose cursor is served from `rows`, without the server."""
        cursor = RowCursor(namespace, rows)
        first = cursor.take(size)
        number = self.add(cursor) if cursor.ahead else Int64(0)
        return {"cursor": {"firstBatch": first, "id": number, "ns": namespace}, "ok": 1.0}

    def more(self, command: Options, watch: Watch) -> Document:
        number, size = whole(command.value("getMore")) or 0, command.count("batchSize", 0)
        if not (cursor := self._idle.pop(number, None)):
            raise Error(ErrorCode.CursorNotFound, f"the cursor {number} is not open")
        options = {n: value for n, value in command.fields.items() if n in ("maxTimeMS", "comment")}
        batch, is_open = cursor.batch(size, options, watch)
        if is_open:
            self._idle[number] = cursor
        return {"cursor": batch | {"id": Int64(number if is_open else 0)}, "ok": 1.0}

    def kill(self, command: Options, watch: Watch) -> Document:
        reply: Document = {"cursorsKilled": [], "cursorsNotFound": []}
        for number in command.array("cursors"):
            if cursor := self._idle.pop(whole(number) or 0, None):
                cursor.close(Watch().within(_KILL_MILLISECONDS))
            reply["cursorsKilled" if cursor else "cursorsNotFound"].append(number)
        return reply | {"cursorsAlive": [], "cursorsUnknown": [], "ok": 1.0}

    def close_all(self) -> None:
        watch = Watch().within(_KILL_MILLISECONDS)
        for number in list(self._idle):
            if cursor := self._idle.pop(number, None):
                cursor.close(watch)
