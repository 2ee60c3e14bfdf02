"""Writing documents, with the rules that every write keeps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from mapfold.core.errors import Error
from mapfold.core.query.context import Context
from mapfold.core.query.encoding import EncodedDocument, Row, checked_id_key
from mapfold.core.query.indexes.index import Index
from mapfold.core.query.validation.validator import Validator
from mapfold.core.store import journal
from mapfold.core.store.batches import Fields
from mapfold.core.store.collection import Collection, StoredDocument
from mapfold.core.store.editor import Bodies, RowEditor
from mapfold.core.values.stored import decode, tagged_columns

_MOST_KEYS = 30_000  # SQLite takes 32,766 parameters.


class Writer:
    """Writes to a collection and its indexes, within one `WorkspaceFile.writing`."""

    def __init__(
        self, collection: Collection, context: Context | None, stamp: int | None = None
    ) -> None:
        """Without a command's `context` no validator applies, as when undo puts documents back."""
        self.collection = collection
        self._validator = context and Validator.of(collection, context)
        self._editor = RowEditor(collection, stamp)
        self._id_index, *self._indexes = Index.all_of(collection)

    def insert_each(self, entries: Sequence[Row]) -> Iterator[tuple[int, Error]]:
        """Insert as far as this is iterated, yielding each refused entry's place and error."""
        start = 0
        if self._validator:
            for place, (_, body) in enumerate(entries):
                if refusal := self._validator.refusal(body):
                    yield from self._insert_valid(entries[start:place], start)
                    yield place, refusal
                    start = place + 1
        yield from self._insert_valid(entries[start:] if start else entries, start)

    def _insert_valid(self, entries: Sequence[Row], first: int) -> Iterator[tuple[int, Error]]:
        if not entries:
            return
        try:
            with self.collection.file.all_or_nothing() if self._indexes else nullcontext():
                self._add(entries)
            return
        except Error as error:
            refusal = error
        if len(entries) == 1:
            yield first, refusal
            return
        taken = self.collection.with_keys([key for key, _ in entries[:_MOST_KEYS]])
        start = 0
        for place, (key, body) in enumerate(entries if taken else ()):
            if key in taken:
                yield from self._insert_valid(entries[start:place], first + start)
                yield first + place, self._id_index.duplicate(key, decode(body))
                start = place + 1
        half = start or len(entries) // 2
        yield from self._insert_valid(entries[start:half], first)
        yield from self._insert_valid(entries[half:], first + half)

    def insert(self, entries: Sequence[Row]) -> None:
        for _, error in self.insert_each(entries):
            raise error

    def replace(self, changes: Sequence[tuple[StoredDocument, str]], fields: Fields = None) -> None:
        """Give each document a new body, which has the same `_id` and differs only in `fields`."""
        if not changes:
            return
        if self._validator:
            for old, body in changes:
                if body != old.body and (refusal := self._validator.refusal(body, old.body)):
                    raise refusal
        before = {old.number: old.body for old, _ in changes}
        after = {old.number: body for old, body in changes}
        self._editor.replace(before, after)
        self._reindex(before, after, fields)

    def delete(self, documents: Sequence[StoredDocument]) -> None:
        before = {each.number: each.body for each in documents}
        self._editor.delete(before)
        self._reindex(before, {})

    @property
    def needs_old_bodies(self) -> bool:
        """Without indexes or undo, `delete` takes documents with empty bodies."""
        return bool(self._indexes) or journal.is_recording()

    def restore(self, documents: Sequence[StoredDocument]) -> None:
        """Put deleted documents back in their places."""
        entries = [
            EncodedDocument(checked_id_key(each.document()["_id"]), each.body) for each in documents
        ]
        taken = self.collection.with_keys([entry.key for entry in entries])
        for key, present in taken.items():
            raise self._id_index.duplicate(key, present.document())
        if entries:
            self._add(entries, [each.number for each in documents])

    def save(self, entries: Sequence[EncodedDocument]) -> int:
        """Insert, or replace the document with the same `_id`. Return how many were replaced."""
        stored = self.collection.with_keys([entry.key for entry in entries])
        self.replace([(stored[key], body) for key, body in entries if key in stored])
        self.insert([entry for entry in entries if entry.key not in stored])
        return len(stored)

    def indexes_on(self, fields: Fields) -> list[Index]:
        """Those that a change of these fields may concern."""
        return [each for each in self._indexes if fields is None or fields & each.fields]

    def _add(self, entries: Sequence[Row], numbers: Sequence[int] = ()) -> None:
        added = self._editor.add(entries, numbers)
        if added is None:  # Of a single entry, this is the true reason.
            raise self._id_index.duplicate(entries[0][0], decode(entries[0][1]))
        self._reindex({}, added)

    def _reindex(self, old: Bodies, new: Bodies, changed: Fields = None) -> None:
        if not (indexes := self.indexes_on(changed)):
            return
        names = {name for index in indexes for name in index.fields}
        before, after = (tagged_columns(side.values(), names) for side in (old, new))
        for index in indexes:
            keys, numbers = index.entries_of(list(new), after)
            if old:
                had = set(zip(*index.entries_of(list(old), before), strict=True))
                has = set(zip(keys, numbers, strict=True))
                index.entries.remove(sorted(had - has))
                gained = sorted(has - had)
                keys, numbers = [key for key, _ in gained], [number for _, number in gained]
            if clash := index.entries.add(keys, numbers):
                raise index.duplicate(clash[0], decode(new[clash[1]]))
