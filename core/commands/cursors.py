"""Open cursors. None holds a transaction between batches, so an idle one blocks nobody."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from bson import Int64

from mapfold.core.commands.cursor_table import CursorTable
from mapfold.core.query.context import Context
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_BATCH_CHARACTERS = 16 * 2**20


@dataclass
class _Cursor:
    namespace: str
    rows: Iterator[Document]
    context: Context
    ahead: list[Document] = field(default_factory=list)  # Read to learn whether more follow.
    id: int = 0


class LocalCursors(CursorTable[_Cursor]):
    def open(
        self, namespace: str, rows: Iterator[Document], context: Context, size: int, single: bool
    ) -> Document:
        cursor = _Cursor(namespace, rows, context)
        return self._batch(cursor, "firstBatch", size, keep=not single)

    def more(self, identifier: int, size: int, watch: Watch) -> Document:
        cursor = self.take(identifier)
        cursor.context.watch = watch
        try:
            with cursor.context.file.reading():
                return self._batch(cursor, "nextBatch", size, keep=True)
        finally:
            cursor.context.close()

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
        cursor.id = self.add(cursor, cursor.id) if keep and cursor.ahead else Int64(0)
        return {"cursor": {label: rows[:size], "id": cursor.id, "ns": cursor.namespace}}
