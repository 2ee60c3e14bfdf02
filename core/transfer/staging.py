"""The hidden collection that an import fills, and then publishes in one step."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Self

from mapfold.core.advice import Advice, Note
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, workspace_reason
from mapfold.core.javascript.notation import brief
from mapfold.core.rejections import broken_rules
from mapfold.core.remote.confirmation import ConfirmingDatabase, is_unconfirmed, on_primary
from mapfold.core.transfer.definition import (
    VALIDATION_OPTIONS,
    CollectionDefinition,
    options_to_try,
    replaceable_definition,
)
from mapfold.core.transfer.encoded import EncodedRecords, rising_ids
from mapfold.core.transfer.options import OnDuplicate
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import counted

# An index that fails for one of these is not merely of a kind that the target lacks.
_FATAL_CODES = (ErrorCode.HostUnreachable, ErrorCode.SocketException, ErrorCode.FileStreamFailed)
_UNAUTHORIZED = (ErrorCode.Unauthorized, ErrorCode.AtlasError)


class Staging:
    """A hidden collection, with the options and indexes of any that it is `replacing`.

    It also takes those of the `options`, from its documents' origin, that it can.
    """

    def __init__(
        self,
        db: Database,
        on_duplicate: OnDuplicate,
        watch: Watch,
        replacing: str | None = None,
        options: Document | None = None,
    ) -> None:
        self.db = on_primary(ConfirmingDatabase(db))
        self.database = db.default_database
        self.policy = on_duplicate
        self.watch = watch
        self.name = f"tmp.mapfold.import_{secrets.token_hex(8)}"
        self.duplicates = 0
        self.count = 0
        self._new_ids = rising_ids()
        self._target = replacing
        self._kept = replaceable_definition(self.db, replacing, watch) if replacing else None
        self._wanted = options or {}
        self._options: Document = {}
        self._refusal = ""
        self._skips_validation = False

    def __enter__(self) -> Self:
        for options in (choices := options_to_try(self._wanted, self._kept)):
            try:
                self.db.command({"create": self.name, "hidden": True, **options}, self.watch)
                break
            except Error as error:
                if is_unconfirmed(error):
                    self.__exit__(Error)
                if is_unconfirmed(error) or is_fatal(error) or options is choices[-1]:
                    raise
                self.watch.check()
                if options.keys() <= set(VALIDATION_OPTIONS):
                    self._refusal = workspace_reason(error)
        self._options = options
        # Documents can be older than their own validator.
        validator = options.get("validator")
        self._skips_validation = bool(validator) and validator == self._wanted.get("validator")
        return self

    def note_options(self, source: ImportSource, origin: Document, added_to: Document) -> None:
        """Name the origin's options that are lost. `added_to` lists a target that keeps its own."""
        held = added_to.get("options", {}) if added_to else self._options
        if lost := [name for name, value in origin.items() if held.get(name) != value]:
            reason = f" ({self._refusal})" if self._refusal else ""
            source.note(f"left out the collection's options: {', '.join(lost)}{reason}")

    def __exit__(self, kind: object, *exception: object) -> None:
        if kind:
            with suppress(Error):  # Closing the database sweeps up what cannot be dropped now.
                self.db.command({"drop": self.name})

    @property
    def notes(self) -> list[str]:
        verb = "skipped" if self.policy == "skip" else "replaced"
        note = f"{verb} {counted(self.duplicates, 'document')} with a repeated _id"
        return [note] if self.duplicates else []

    def add(self, source: ImportSource, batch: list[Record] | EncodedRecords) -> None:
        """Only a workspace takes records that are encoded."""
        documents = (
            batch.entries(self._new_ids)
            if isinstance(batch, EncodedRecords)
            else [record.document for record in batch]
        )
        insert = {"insert": self.name, "documents": documents, "ordered": self.policy == "fail"}
        repeats = []
        for failure in self._insert(insert).get("writeErrors", ()):
            record = batch[failure["index"]]
            if failure["code"] == ErrorCode.DocumentValidationFailure:
                whose = f"the validator of {self._target or 'its collection'}"
                reason = ": ".join(
                    filter(None, [f"{whose} refuses this document", broken_rules(failure)])
                )
                raise source.error(reason, record.line, failure["code"])
            if failure["code"] != ErrorCode.DuplicateKey:
                raise source.error(failure["errmsg"], record.line, failure["code"])
            if self.policy == "fail":
                raise duplicate_error(source, record, "belongs to an earlier document too")
            repeats.append(record)
        self.duplicates += len(repeats)
        self.count += len(batch) - len(repeats)
        if repeats and self.policy == "replace":
            with Staging(self.db, "replace", self.watch) as newer:
                newer.add(source, list({id_key(record): record for record in repeats}.values()))
                publish([(newer, self.name)], drop=False)

    def _insert(self, insert: Document) -> Document:
        if self._skips_validation:
            try:
                return self.db.command(insert | {"bypassDocumentValidation": True}, self.watch)
            except Error as error:
                if error.code not in _UNAUTHORIZED:
                    raise
                self._skips_validation = False  # That takes a right of its own.
        return self.db.command(insert, self.watch)

    def require_documents(self, source: ImportSource) -> None:
        """A damaged file or a mistyped query yields none, and must not empty a collection."""
        name = self._target
        if name and self._kept and not self.count and self.db.count(name, self.watch):
            reason = f"no documents were found, so {name} was not replaced; to empty it, drop it"
            raise source.error(reason, code=ErrorCode.BadValue)

    def finish(self, indexes: Sequence[tuple[ImportSource, Document]]) -> None:
        """After the last `add`, build the replaced collection's indexes and then the sources'."""
        if self._options.get("capped") and self.db.count(self.name, self.watch) < self.count:
            name = self._target or "the collection"
            message = f"{name} is capped, and has no room for {self.count:,} documents"
            raise Error(ErrorCode.InvalidOptions, message)
        if self._kept:
            self._keep(self._kept)
        created = CollectionDefinition("collection", self._options, [])
        for done, (source, spec) in enumerate(indexes):
            self.watch.progress("indexing", done, len(indexes))
            self._index(source, created.exact(spec))

    def _keep(self, kept: CollectionDefinition) -> None:
        if not kept.indexes:
            return
        build = {"createIndexes": self.name, "indexes": list(map(kept.exact, kept.indexes))}
        try:
            self.db.command(build, self.watch)
        except Error as error:
            if is_fatal(error):
                raise
            self.watch.check()
            reason = error.message.rpartition(":: caused by :: ")[2]
            reason = reason.replace(self.name, str(self._target))
            message = (
                f"{self._target} keeps its indexes, which these documents do not fit: {reason}"
            )
            raise Error(error.code, message) from None

    def _index(self, source: ImportSource, spec: Document) -> None:
        """Build it, or say why not. Data that breaks it is an error."""
        name = spec.get("name")
        try:
            self.db.command({"createIndexes": self.name, "indexes": [spec]}, self.watch)
        except Error as error:
            if is_fatal(error):
                raise
            self.watch.check()
            if error.code == ErrorCode.DuplicateKey:
                reason = f"the documents break the unique index {name}: {error.message}"
                raise source.error(reason, code=error.code) from None
            source.note(f"left out the index {name}: {workspace_reason(error)}")


def is_fatal(error: Error) -> bool:
    return error.code in _FATAL_CODES or error.may_have_written


def publish(targets: Sequence[tuple[Staging, str]], *, drop: bool) -> list[int]:
    """Land each staging in the collection named beside it, and count the documents written.

    A workspace takes all its databases in one transaction, and a server takes one at a time.
    """
    counts: list[int] = []
    for _, group in groupby(targets, lambda each: each[0].db.is_remote and each[0].database):
        moves = dict(group)
        first = next(iter(moves))
        command = {
            "publish": {staging.name: collection for staging, collection in moves.items()},
            "drop": drop,
            "onDuplicate": first.policy,
        }
        if elsewhere := {
            each.name: each.database for each in moves if each.database != first.database
        }:
            command["databases"] = elsewhere
        try:
            landed = first.db.command(command, first.watch)["landed"]
        except Error as error:
            raise _after_landing(error, targets[: len(counts)]) from None
        for staging, each in zip(moves, landed, strict=True):
            staging.duplicates += each["nDuplicates"]
            counts.append(each["n"])
    return counts


def _after_landing(error: Error, landed: Sequence[tuple[Staging, str]]) -> Error:
    if not landed:
        return error
    databases = ", ".join(dict.fromkeys(staging.database for staging, _ in landed))
    message = f"{error.message}; all that was for {databases} had landed by then, and stays"
    names = [*(name for _, name in landed), *error.details.get("landedIn", ())]
    return Error(error.code, message, error.details | {"landedIn": names})


def id_key(record: Record) -> bytes | None:
    """What is equal for two records exactly if their `_id`s are."""
    return sort_key(canonical(record.document["_id"])) if "_id" in record.document else None


def duplicate_error(source: ImportSource, record: Record, problem: str) -> Error:
    identifier = brief(canonical(record.document["_id"]))
    skip = Note("use ", Advice("on_duplicate", "skip"), " to keep the earlier one")
    reason = Note(f"the _id {identifier} ", problem, "; ", skip, ", or replace to keep this one")
    return source.error(reason, record.line, ErrorCode.DuplicateKey)
