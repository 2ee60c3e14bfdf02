"""Changes to a collection's rows, with the bookkeeping that each one needs."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from mapfold.core.errors import Error, ErrorCode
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

    def replace(self, bodies: Mapping[int, str]) -> None:
        """Give the documents with these numbers these bodies."""
        sql = f"UPDATE {self._collection.table} SET body = ? WHERE number = ?"
        self._file.execute_many(sql, ((body, number) for number, body in bodies.items()))
        self._note_changed(bodies)

    def delete(self, numbers: Sequence[int]) -> None:
        sql = f"DELETE FROM {self._collection.table} WHERE number = ?"
        self._file.execute_many(sql, ((number,) for number in numbers))
        self._note_changed(numbers, added=-len(numbers))

    def _note_changed(self, numbers: Iterable[int], *, added: int = 0) -> None:
        if blocks := {number // BLOCK_SIZE for number in numbers}:
            self._count(added=added)
        for block in blocks:
            column_cache.forget(self._collection, block)

    def _count(self, *, added: int = 0, numbered: int = 0) -> int:
        changes = "documents = documents + ?, last_number = last_number + ?, version = version + 1"
        sql = f"UPDATE collection SET {changes} WHERE id = ? RETURNING last_number"
        for (last,) in self._file.execute(sql, (added, numbered, self._collection.id)).fetchall():
            return int(last)
        raise Error(ErrorCode.NamespaceNotFound, f"{self._collection} was dropped meanwhile")
