"""Open cursors. None holds a transaction between batches, so an idle one blocks nobody."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from bson import Int64

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_BATCH_CHARACTERS = 16 * 2**20


@dataclass
class _Cursor:
    id: int
    namespace: str
    rows: Iterator[Document]
    context: Context
    ahead: list[Document] = field(default_factory=list)  # Read to learn whether more follow.


class LocalCursors:
    def __init__(self) -> None:
        self._idle: dict[int, _Cursor] = {}

    def open(
        self, namespace: str, rows: Iterator[Document], context: Context, size: int, single: bool
    ) -> Document:
        cursor = _Cursor(secrets.randbits(52) + 1, namespace, rows, context)
        return self._batch(cursor, "firstBatch", size, keep=not single)

    def more(self, identifier: int, size: int, watch: Watch) -> Document:
        cursor = self._idle.pop(identifier, None)
        if not cursor:
            raise Error(ErrorCode.CursorNotFound, f"the cursor {identifier} is not open")
        cursor.context.watch = watch
        try:
            with cursor.context.file.reading():
                return self._batch(cursor, "nextBatch", size, keep=True)
        finally:
            cursor.context.release_worker()

    def close(self, identifier: int) -> bool:
        return self._idle.pop(identifier, None) is not None

    def close_all(self) -> None:
        self._idle.clear()

    def _batch(self, cursor: _Cursor, label: str, size: int, *, keep: bool) -> Document:
        rows = cursor.ahead or list(islice(cursor.rows, 1))
        context = cursor.context
        full = context.characters_read + _BATCH_CHARACTERS
        for row in islice(cursor.rows, size + 1 - len(rows)):
            rows.append(row)
            if context.characters_read > full:
                size = len(rows) - 1
                break
        cursor.ahead = rows[size:]
        is_open = keep and bool(cursor.ahead)
        if is_open:
            self._idle[cursor.id] = cursor
        identifier = Int64(cursor.id if is_open else 0)
        return {"cursor": {label: rows[:size], "id": identifier, "ns": cursor.namespace}}
