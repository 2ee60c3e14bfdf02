"""Clients' cursors. Any connection may continue one, because drivers pool their sockets."""

from __future__ import annotations

import math
import secrets
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from bson import Int64
from bson.raw_bson import RawBSONDocument

from mapfold.core.command_options import ROUTINE_FIELDS, Options
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document
from mapfold.core.watch import Watch
from mapfold.core.wire.job_queue import JobQueue
from mapfold.core.wire.messages import encoded

IDLE_SECONDS = 600.0
_BATCH_BYTES = MAX_DOCUMENT_BYTES - 1024  # Less the reply's other fields.
_BYTES_AROUND_A_ROW = 10  # Its type and its index in the batch.


@dataclass
class _Cursor:
    id: int
    source: int  # The database's own cursor, or 0 once that has ended.
    namespace: str
    rows: deque[Document]  # Read from the source and not yet sent.
    idle_seconds: float
    session: object
    runs_javascript: bool
    expiry: float = math.inf


class ClientCursors:
    """Clients' cursors, under numbers of their own, so that none can reach the window's."""

    def __init__(self, database: Database, jobs: JobQueue) -> None:
        self._database = database
        self._jobs = jobs
        self._idle: dict[int, _Cursor] = {}

    def open(self, command: Document, opened: Document, runs_javascript: bool) -> Document:
        """The first batch to send, given the `cursor` of the database's reply to `command`."""
        seconds = math.inf if command.get("noCursorTimeout") else IDLE_SECONDS
        rows = deque(opened["firstBatch"])
        identifier, session = secrets.randbits(52) + 1, command.get("lsid")
        cursor = _Cursor(
            identifier, opened["id"], opened["ns"], rows, seconds, session, runs_javascript
        )
        return self._batch(cursor, "firstBatch", len(rows), keep=not command.get("singleBatch"))

    def more(self, command: Document, watch: Watch) -> Document:
        options = Options(
            "getMore", command, {*ROUTINE_FIELDS, "getMore", "collection", "batchSize"}
        )
        identifier, size = options.count("getMore"), options.count("batchSize", 0)
        cursor = self._idle.pop(identifier, None)
        if not cursor:
            message = f"the cursor {identifier} is not open; an idle one lasts ten minutes"
            raise Error(ErrorCode.CursorNotFound, message)
        if not cursor.rows:
            try:
                with self._jobs.turn(command, watch, cursor.runs_javascript) as limited:
                    reply = self._database.command(command | {"getMore": cursor.source}, limited)
            except Error:
                self._release(cursor)
                raise
            cursor.source, cursor.rows = reply["cursor"]["id"], deque(reply["cursor"]["nextBatch"])
        return {"cursor": self._batch(cursor, "nextBatch", size or len(cursor.rows), keep=True)}

    def kill(self, command: Document) -> Document:
        wanted = Options("killCursors", command, command).array("cursors")
        killed: list[object] = []
        others: list[object] = []
        for each in wanted:
            (killed if isinstance(each, int) and self._close(each) else others).append(each)
        return {
            "cursorsKilled": killed,
            "cursorsNotFound": others,
            "cursorsAlive": [],
            "cursorsUnknown": [],
        }

    def end_sessions(self, command: Document) -> Document:
        ended = Options("endSessions", command, command).array("endSessions")
        for cursor in self._idle.copy().values():
            if cursor.session is not None and cursor.session in ended:
                self._close(cursor.id)
        return {}

    def expire(self, now: float) -> None:
        for cursor in self._idle.copy().values():
            if cursor.expiry <= now:
                self._close(cursor.id)

    def _close(self, identifier: int) -> bool:
        if cursor := self._idle.pop(identifier, None):
            self._release(cursor)
        return cursor is not None

    def _release(self, cursor: _Cursor) -> None:
        database, collection = cursor.namespace.split(".", 1)
        with suppress(Error):  # A closed database has no cursors left.
            kill = {"killCursors": collection, "cursors": [cursor.source], "$db": database}
            self._database.command(kill)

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
        is_open = keep and bool(cursor.rows or cursor.source)
        if is_open:
            cursor.expiry = time.monotonic() + cursor.idle_seconds
            self._idle[cursor.id] = cursor
        return {label: batch, "id": Int64(cursor.id if is_open else 0), "ns": cursor.namespace}


def _sendable(row: Document) -> bytes:
    if len(data := encoded(row)) > MAX_DOCUMENT_BYTES:
        message = f"a row may take 16 MB as BSON, and this one takes {len(data) / 2**20:.1f} MB"
        raise Error(ErrorCode.BSONObjectTooLarge, message)
    return data
