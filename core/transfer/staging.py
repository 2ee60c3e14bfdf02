"""The hidden collection that an import fills, and then publishes in one step."""

from __future__ import annotations

import secrets
from contextlib import suppress
from typing import Self

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.options import OnDuplicate
from mapfold.core.transfer.source import Record, Source
from mapfold.core.values.notation import brief
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class Staging:
    def __init__(self, db: Database, on_duplicate: OnDuplicate, watch: Watch) -> None:
        self._db = db
        self._policy = on_duplicate
        self._watch = watch
        self._name = f"import_{secrets.token_hex(8)}"
        self._duplicates = 0

    def __enter__(self) -> Self:
        self._db.command({"create": self._name, "hidden": True})
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        if kind:
            with suppress(Error):  # The workspace sweeps up what cannot be dropped now.
                self._db.command({"drop": self._name})

    @property
    def notes(self) -> list[str]:
        if not self._duplicates:
            return []
        documents = "1 document" if self._duplicates == 1 else f"{self._duplicates:,} documents"
        verb = "skipped" if self._policy == "skip" else "replaced"
        return [f"{verb} {documents} with a repeated _id"]

    def add(self, source: Source, batch: list[Record]) -> None:
        documents = [record.document for record in batch]
        insert = {"insert": self._name, "documents": documents, "ordered": self._policy == "fail"}
        repeats = []
        for failure in self._db.command(insert, self._watch).get("writeErrors", ()):
            record = batch[failure["index"]]
            if failure["code"] != ErrorCode.DuplicateKey:
                raise source.error(failure["errmsg"], record.line, failure["code"])
            if self._policy == "fail":
                raise duplicate_error(source, record, "belongs to an earlier document too")
            repeats.append(record)
        self._duplicates += len(repeats)
        if repeats and self._policy == "replace":
            with Staging(self._db, "replace", self._watch) as newer:
                newer.add(source, list({id_key(record): record for record in repeats}.values()))
                newer.publish(self._name, drop=False)

    def index(self, source: Source, spec: Document) -> None:
        """Build one of a dump's indexes, or say why not. Data that breaks it is an error."""
        name = spec.get("name")
        try:
            self._db.command({"createIndexes": self._name, "indexes": [spec]}, self._watch)
        except Error as error:
            self._watch.check()
            if error.code == ErrorCode.DuplicateKey:
                reason = f"the documents break the unique index {name}: {error.message}"
                raise source.error(reason, code=error.code) from None
            source.note(f"left out the index {name}: {error.message}")

    def publish(self, collection: str, *, drop: bool) -> int:
        """Land the documents in `collection`, and count those that were written."""
        publish = {"publish": self._name, "to": collection, "drop": drop}
        reply = self._db.command({**publish, "onDuplicate": self._policy}, self._watch)
        self._duplicates += reply["nDuplicates"]
        return int(reply["n"])


def id_key(record: Record) -> bytes | None:
    """What is equal for two records exactly if their `_id`s are."""
    return sort_key(canonical(record.document["_id"])) if "_id" in record.document else None


def duplicate_error(source: Source, record: Record, problem: str) -> Error:
    identifier = brief(canonical(record.document["_id"]))
    advice = "use --on-duplicate skip to keep the earlier one, or replace to keep this one"
    reason = f"the _id {identifier} {problem}; {advice}"
    return source.error(reason, record.line, ErrorCode.DuplicateKey)
