"""Changes to a collection's rows, with the bookkeeping that each one needs."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence

from mapfold.core.store import column_cache
from mapfold.core.store.collection import BLOCK_SIZE, Collection


class Editor:
    """Use it within `WorkspaceFile.writing`. It keeps no state, so a rollback undoes it wholly."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._file = collection.file

    def append(self, rows: Sequence[tuple[bytes, str]]) -> range | None:
        """Add (key, body) rows and return their numbers; or, if a key is taken, add none."""
        try:
            with self._file.all_or_nothing():
                last = self._count(added=len(rows), numbered=len(rows))
                numbers = range(last - len(rows) + 1, last + 1)
                numbered = ((number, *row) for number, row in zip(numbers, rows, strict=True))
                sql = f"INSERT INTO {self._collection.table} VALUES (?, ?, ?)"
                self._file.execute_many(sql, numbered)
        except sqlite3.IntegrityError:
            return None
        return numbers

    def replace(self, number: int, body: str) -> None:
        sql = f"UPDATE {self._collection.table} SET body = ? WHERE number = ?"
        self._file.execute(sql, (body, number))
        self._count()
        column_cache.forget(self._collection, number // BLOCK_SIZE)

    def delete(self, number: int) -> None:
        self._file.execute(f"DELETE FROM {self._collection.table} WHERE number = ?", (number,))
        self._count(added=-1)
        column_cache.forget(self._collection, number // BLOCK_SIZE)

    def _count(self, *, added: int = 0, numbered: int = 0) -> int:
        changes = "documents = documents + ?, last_number = last_number + ?, version = version + 1"
        sql = f"UPDATE collection SET {changes} WHERE id = ? RETURNING last_number"
        [(last,)] = self._file.execute(sql, (added, numbered, self._collection.id))
        return int(last)
