"""Open cursors: a server's, and those over rows that are here. Their numbers are mapfold's."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from bson import Int64

from mapfold.core.command_options import Options
from mapfold.core.commands.cursor_table import CursorTable
from mapfold.core.database import get_more, kill_cursor
from mapfold.core.errors import Error
from mapfold.core.remote.replies import RAW_ROWS
from mapfold.core.remote.transport import SessionLease, Transport
from mapfold.core.values.types import Document, whole
from mapfold.core.watch import Watch

_DEFAULT_BATCH = 2000
_PASSED_ON = ("maxTimeMS", "comment", RAW_ROWS)


@dataclass
class ServerCursor:
    transport: Transport
    lease: SessionLease
    id: Int64
    namespace: str

    def batch(self, size: int, options: Document, watch: Watch) -> tuple[Document, bool]:
        """The reply's `cursor`, and whether it is still open."""
        more = get_more(self.namespace, self.id) | options
        sized = more | ({"batchSize": size} if size else {})
        cursor = self.transport.exchange(sized, watch, self.lease)["cursor"]
        if not cursor["id"]:
            self.lease.release()
        return cursor, bool(cursor["id"])

    def close(self, watch: Watch) -> None:
        with suppress(Error):  # The server times it out, if it cannot be reached now.
            self.transport.exchange(kill_cursor(self.namespace, self.id), watch, self.lease)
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


class RemoteCursors(CursorTable[ServerCursor | RowCursor]):
    def over_rows(self, namespace: str, size: int, rows: Iterator[Document]) -> Document:
        """A reply whose cursor is served from `rows`, without the server."""
        cursor = RowCursor(namespace, rows)
        first = cursor.take(size)
        number = self.add(cursor) if cursor.ahead else Int64(0)
        return {"cursor": {"firstBatch": first, "id": number, "ns": namespace}, "ok": 1.0}

    def more(self, command: Options, watch: Watch) -> Document:
        number, size = whole(command.value("getMore")) or 0, command.count("batchSize", 0)
        cursor = self.take(number)
        options = {n: value for n, value in command.fields.items() if n in _PASSED_ON}
        batch, is_open = cursor.batch(size, options, watch)
        kept = self.add(cursor, number) if is_open else Int64(0)
        return {"cursor": batch | {"id": kept}, "ok": 1.0}

    def _release(self, cursor: ServerCursor | RowCursor, watch: Watch) -> None:
        cursor.close(watch)
