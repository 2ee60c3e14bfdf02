"""Changes to a collection's rows, with the bookkeeping that each one needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import orjson

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store import column_cache, journal, ordering
from mapfold.core.store.checksums import checksums
from mapfold.core.store.collection import BLOCK_SIZE, Collection
from mapfold.core.store.columns.cache import note_changes

Bodies = Mapping[int, str]  # By number.

_SET_STATE = (
    "UPDATE collection SET documents = documents + ?, last_number = max(last_number, ?),"
    " version = version + 1, stamp = ifnull(?, version + 1) WHERE id = ?"
)


class RowEditor:
    """Edits of a collection's rows, within `WorkspaceFile.writing`. It keeps no state to undo."""

    def __init__(self, collection: Collection, stamp: int | None = None) -> None:
        """`stamp` is given where the change brings back the documents of that stamp."""
        self._stamp = stamp
        self._collection = collection
        self._file = collection.file

    def add(self, rows: Sequence[tuple[bytes, str]], numbers: Sequence[int] = ()) -> Bodies | None:
        """Add (key, body) rows at the end, or at their old `numbers`; if a key is taken, none."""
        if not numbers:
            last = self._state()[0]
            numbers = range(last + 1, last + 1 + len(rows))
        keys, bodies = [key for key, _ in rows], [body for _, body in rows]
        ends_order = ordering.is_broken_by(self._file, self._collection.table, keys, numbers)
        columns = (numbers, list(map(bytearray, keys)), bodies, checksums(bodies))
        if (count := self._file.insert_columns(self._collection.table, columns)) < len(rows):
            self._remove(numbers[:count])  # A savepoint would copy every page that is touched.
            return None
        if ends_order:
            ordering.unmark(self._file, self._collection.table)
        added = dict(zip(numbers, bodies, strict=True))
        self._note({}, added)
        return added

    def replace(self, old: Bodies, new: Bodies) -> None:
        sql = f"UPDATE {self._collection.table} SET body = ?, checksum = ? WHERE number = ?"
        self._file.execute_many(sql, zip(new.values(), checksums(new.values()), new, strict=True))
        self._note(old, new)

    def delete(self, old: Bodies) -> None:
        self._remove(old)
        self._note(old, {})

    def _remove(self, numbers: Iterable[int]) -> None:
        sql = (
            f"DELETE FROM {self._collection.table} WHERE number IN (SELECT value FROM json_each(?))"
        )
        self._file.execute(sql, (orjson.dumps(list(numbers)).decode(),))

    def _note(self, old: Bodies, new: Bodies) -> None:
        if not (numbers := old or new):
            return
        if journal.is_recording() and not self._collection.hidden:
            _, version, stamp = self._state()
            changes = [(at, old.get(at), journal.fingerprint(new.get(at))) for at in numbers]
            new_stamp = version + 1 if self._stamp is None else self._stamp
            journal.record(self._collection, "rows", stamp, new_stamp, changes)
        state = (len(new) - len(old), max(numbers), self._stamp, self._collection.id)
        if not self._file.execute(_SET_STATE, state).rowcount:
            raise self._dropped()
        has_texts, has_typed = self._collection.cached_forms()
        for block in {number // BLOCK_SIZE for number in numbers} if has_texts else ():
            column_cache.forget(self._collection, block)
        if has_typed:
            note_changes(self._collection, numbers)

    def _state(self) -> tuple[int, int, int]:
        sql = "SELECT last_number, version, stamp FROM collection WHERE id = ?"
        for row in self._file.execute(sql, (self._collection.id,)).fetchall():
            return tuple(row)
        raise self._dropped()

    def _dropped(self) -> Error:
        return Error(ErrorCode.NamespaceNotFound, f"{self._collection} was dropped meanwhile")
