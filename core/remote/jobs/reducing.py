"""`out: {reduce}` for a job that ran on the client.

A stored row is replaced only if it is still the one that was reduced. One that somebody changed
meanwhile is read and reduced again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import bson
from bson.raw_bson import RawBSONDocument
from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.mapreduce.results import FinishedRows
from mapfold.core.rejections import explained
from mapfold.core.remote.confirmation import FROM_PRIMARY
from mapfold.core.remote.publishing import with_partial_writes
from mapfold.core.remote.replies import KEEP_RAW
from mapfold.core.store.spool import Spool
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document

_ATTEMPTS = 20


class _Change(NamedTuple):
    """One planned write: the job's row, `text`, turns the stored row `before` into `after`."""

    text: str
    before: bytes  # Its BSON, since decoding loses some types. Empty if there is no such row.
    after: Document


class Reduction(Struct, frozen=True):
    """The reducing of rows into a collection. `write` returns a reply with its `writeErrors`."""

    db: Database
    name: str
    results: FinishedRows
    write: Callable[[Document], Document]

    def run(self, batches: Iterable[list[str]]) -> None:
        """Every row is reduced before any is written, so a failure in JavaScript changes none."""
        planned = Spool(map(self._changes, batches))
        self.results.watch.check()
        try:
            for changes in planned:
                self._apply(changes)
        except Error as error:
            raise with_partial_writes(error, [self.name]) from None

    def _changes(self, texts: list[str]) -> list[_Change]:
        rows: list[Document] = decode(f"[{','.join(texts)}]")
        stored = self._stored([row["_id"] for row in rows])
        befores = [stored.get(sort_key(row["_id"]), ("", b"")) for row in rows]
        pairs = [(old, text) for (old, _), text in zip(befores, texts, strict=True) if old]
        reduced = (decode(entry.body) for entry in self.results.reduced_with(pairs))
        changes = [
            _Change(text, before, next(reduced) if before else row)
            for text, (_, before), row in zip(texts, befores, rows, strict=True)
        ]
        for _, before, after in changes:
            if before and len(before) + len(bson.encode(after)) > MAX_DOCUMENT_BYTES:
                reason = "takes over 16 MB together with the stored one; run the job on the server"
                raise _failure(ErrorCode.BSONObjectTooLarge, after, reason)
        return changes

    def _stored(self, keys: list[object]) -> dict[bytes, tuple[str, bytes]]:
        """The rows as text and as BSON, by the sort key of their `_id`."""
        stored: dict[bytes, tuple[str, bytes]] = {}
        while keys:
            find = {"find": self.name, "filter": {"_id": {"$in": keys}}, "batchSize": len(keys)}
            find |= {"singleBatch": True, KEEP_RAW: True, **FROM_PRIMARY}
            cursor = self.db.command(find, self.results.watch)["cursor"]
            for row, raw in zip(cursor["firstBatch"], cursor["rawBatch"], strict=True):
                stored[sort_key(row["_id"])] = (encode(row), raw)
            left = [key for key in keys if sort_key(key) not in stored]
            keys = left if len(left) < len(keys) else []  # A batch ends at 16 MB.
        return stored

    def _apply(self, changes: list[_Change]) -> None:
        for _ in range(_ATTEMPTS):
            if not (missed := [*self._insert(changes), *self._replace(changes)]):
                return
            changes = self._changes([change.text for change, _ in missed])
            for (_, fault), change in zip(missed, changes, strict=True):
                if fault["code"] == ErrorCode.DuplicateKey and not change.before:
                    raise out_error(fault)  # Another unique index than _id's refuses it.
        raise _failure(ErrorCode.WriteConflict, changes[0].after, "keeps being changed by others")

    def _insert(self, changes: list[_Change]) -> Iterator[tuple[_Change, Document]]:
        if new := [change for change in changes if not change.before]:
            insert = {"insert": self.name, "documents": [change.after for change in new]}
            yield from self._missed(insert, new, ErrorCode.DuplicateKey)

    def _replace(self, changes: list[_Change]) -> Iterator[tuple[_Change, Document]]:
        if old := [change for change in changes if change.before]:
            update = {"update": self.name, "updates": list(map(_replacement, old)), KEEP_RAW: True}
            yield from self._missed(update, old, ErrorCode.ImmutableField)

    def _missed(
        self, command: Document, changes: list[_Change], conflict: ErrorCode
    ) -> Iterator[tuple[_Change, Document]]:
        for fault in self.write(command | {"ordered": False}).get("writeErrors", ()):
            if fault["code"] != conflict:
                raise out_error(fault)
            yield changes[fault["index"]], fault


def _replacement(change: _Change) -> Document:
    """A reply names the statements that failed, but not those that matched nothing.

    So where the row has changed or gone, this one fails, by trying to alter its `_id`.
    """
    is_unchanged = {"$eq": ["$$ROOT", {"$literal": RawBSONDocument(change.before)}]}
    after = {"$mergeObjects": [{"$literal": change.after}, {"_id": "$_id"}]}  # It may be a symbol.
    row = {"$cond": [is_unchanged, after, {"_id": {"changed": "$_id"}}]}
    key = {"_id": {"$eq": change.after["_id"]}}
    return {"q": key, "u": [{"$replaceWith": row}], "upsert": True}


def out_error(fault: Document) -> Error:
    """One of a reply's `writeErrors`."""
    return Error(fault["code"], f"out: {explained(fault['errmsg'], fault)}", {"stage": "out"})


def _failure(code: ErrorCode, row: Document, reason: str) -> Error:
    return out_error({"code": code, "errmsg": f"the row for {brief(row['_id'])} {reason}"})
