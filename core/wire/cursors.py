"""Clients' cursors. Any connection may continue one, because drivers pool their sockets."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from bson import Int64
from bson.raw_bson import RawBSONDocument

from mapfold.core.command_options import ROUTINE_FIELDS, Options
from mapfold.core.commands.cursor_table import CursorTable
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document
from mapfold.core.watch import Watch
from mapfold.core.wire.messages import encoded

IDLE_SECONDS = 600.0
_BATCH_BYTES = MAX_DOCUMENT_BYTES - 1024  # Less the reply's other fields.
_BYTES_AROUND_A_ROW = 10  # Its type and its index in the batch.

Runner = Callable[[Document, Watch], Document]


@dataclass
class _Cursor:
    source: int  # The database's own cursor, or 0 once that has ended.
    namespace: str
    rows: deque[Document]  # Read from the source and not yet sent.
    idle_seconds: float
    session: object
    run: Runner  # Of its `getMore`s, which wait for a place if they run JavaScript.
    expiry: float = math.inf
    id: int = 0


class ClientCursors(CursorTable[_Cursor]):
    """Clients' cursors, under numbers of their own, so that none can reach the window's."""

    absence_hint = "; an idle one lasts ten minutes"

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database

    def open(self, command: Document, opened: Document, run: Runner) -> Document:
        """The first batch to send, given the `cursor` of the database's reply to `command`."""
        seconds = math.inf if command.get("noCursorTimeout") else IDLE_SECONDS
        rows, session = deque(opened["firstBatch"]), command.get("lsid")
        cursor = _Cursor(opened["id"], opened["ns"], rows, seconds, session, run)
        return self._batch(cursor, "firstBatch", len(rows), keep=not command.get("singleBatch"))

    def more(self, command: Document, watch: Watch) -> Document:
        options = Options(
            "getMore", command, {*ROUTINE_FIELDS, "getMore", "collection", "batchSize"}
        )
        identifier, size = options.count("getMore"), options.count("batchSize", 0)
        cursor = self.take(identifier)
        if not cursor.rows:
            try:
                reply = cursor.run(command | {"getMore": cursor.source}, watch)
            except Error:
                self._release(cursor)
                raise
            cursor.source, cursor.rows = reply["cursor"]["id"], deque(reply["cursor"]["nextBatch"])
        return {"cursor": self._batch(cursor, "nextBatch", size or len(cursor.rows), keep=True)}

    def end_sessions(self, command: Document) -> Document:
        ended = Options("endSessions", command, command).array("endSessions")
        self.close_all(lambda cursor: cursor.session is not None and cursor.session in ended)
        return {}

    def expire(self, now: float) -> None:
        self.close_all(lambda cursor: cursor.expiry <= now)

    def _release(self, cursor: _Cursor, watch: Watch | None = None) -> None:
        self._database.close_cursor(cursor.namespace, cursor.source)

    def _batch(self, cursor: _Cursor, label: str, size: int, *, keep: bool) -> Document:
        batch: list[RawBSONDocument] = []
        room = _BATCH_BYTES
        while cursor.rows and len(batch) < size:
            try:
                data = _sendable(cursor.rows[0])
            except Error:
                self._release(cursor)
                raise
            room -= len(data) + _BYTES_AROUND_A_ROW
            if batch and room < 0:
                break
            batch.append(RawBSONDocument(data))
            cursor.rows.popleft()
        cursor.expiry = time.monotonic() + cursor.idle_seconds
        is_open = keep and (cursor.rows or cursor.source)
        cursor.id = self.add(cursor, cursor.id) if is_open else Int64(0)
        return {label: batch, "id": cursor.id, "ns": cursor.namespace}


def _sendable(row: Document) -> bytes:
    if len(data := encoded(row)) > MAX_DOCUMENT_BYTES:
        message = f"a row may take 16 MB as BSON, and this one takes {len(data) / 2**20:.1f} MB"
        raise Error(ErrorCode.BSONObjectTooLarge, message)
    return data
