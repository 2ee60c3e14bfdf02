"""Changes to a collection's rows, with the bookkeeping that each one needs."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store import column_cache, journal
from mapfold.core.store.checksums import checksum
from mapfold.core.store.collection import BLOCK_SIZE, Collection
from mapfold.core.store.columns.cache import note_changes

Bodies = Mapping[int, str]  # By number.


class RowEditor:
    """Edits of a collection's rows, within `WorkspaceFile.writing`. It keeps no state to undo."""

    def __init__(self, collection: Collection, stamp: int | None = None) -> None:
        """`stamp` is given where the change brings back the documents of that stamp."""
        self._stamp = stamp
        self._collection = collection
        self._file = collection.file

    def add(self, rows: Sequence[tuple[bytes, str]], numbers: Sequence[int] = ()) -> Bodies | None:
        """Add (key, body) rows at the end, or at their old `numbers`; if a key is taken, none."""
        try:
            with self._file.all_or_nothing():
                if not numbers:
                    last = self._update("last_number = last_number + ?", len(rows))[0]
                    numbers = range(last - len(rows) + 1, last + 1)
                numbered = [
                    (number, key, body, checksum(body))
                    for number, (key, body) in zip(numbers, rows, strict=True)
                ]
                sql = f"INSERT INTO {self._collection.table} VALUES (?, ?, ?, ?)"
                self._file.execute_many(sql, numbered)
        except sqlite3.IntegrityError:
            return None
        added = {number: body for number, _, body, _ in numbered}
        self._note({}, added)
        return added

    def replace(self, old: Bodies, new: Bodies) -> None:
        sql = f"UPDATE {self._collection.table} SET body = ?, checksum = ? WHERE number = ?"
        self._file.execute_many(sql, ((body, checksum(body), at) for at, body in new.items()))
        self._note(old, new)

    def delete(self, old: Bodies) -> None:
        sql = f"DELETE FROM {self._collection.table} WHERE number = ?"
        self._file.execute_many(sql, ((number,) for number in old))
        self._note(old, {})

    def _note(self, old: Bodies, new: Bodies) -> None:
        if not (numbers := old or new):
            return
        counting = "documents = documents + ?, version = version + 1"
        _, version, stamp = self._update(counting, len(new) - len(old))
        new_stamp = version if self._stamp is None else self._stamp
        self._update("stamp = ?", new_stamp)
        for block in {number // BLOCK_SIZE for number in numbers}:
            column_cache.forget(self._collection, block)
        note_changes(self._collection, numbers)
        if journal.is_recording() and not self._collection.hidden:
            changes = [(at, old.get(at), journal.fingerprint(new.get(at))) for at in numbers]
            journal.record(self._collection, "rows", stamp, new_stamp, changes)

    def _update(self, assignments: str, value: int) -> tuple[int, int, int]:
        returned = "last_number, version, stamp"
        sql = f"UPDATE collection SET {assignments} WHERE id = ? RETURNING {returned}"
        for row in self._file.execute(sql, (value, self._collection.id)).fetchall():
            return tuple(row)
        raise Error(ErrorCode.NamespaceNotFound, f"{self._collection} was dropped meanwhile")
