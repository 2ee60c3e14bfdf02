"""Writing documents, with the rules that every write keeps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bson import ObjectId, Regex

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store.collection import Collection, Stored
from mapfold.core.store.editor import Editor
from mapfold.core.values.notation import brief
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import canonical, decode, encode_document
from mapfold.core.values.types import type_name


class Entry(NamedTuple):
    """A document ready to store: the sort key of its `_id`, and its text."""

    key: bytes
    body: str

    @classmethod
    def of(cls, document: Mapping[str, Any]) -> Entry:
        """`_id` comes first, and is made up if there is none."""
        identifier = document["_id"] if "_id" in document else ObjectId()
        if next(iter(document), None) != "_id":
            document = {"_id": identifier, **document}
        body = encode_document(document)
        is_simple = type(identifier) in (ObjectId, str, int)
        return cls(id_key(identifier if is_simple else canonical(identifier)), body)


def id_key(identifier: Any) -> bytes:
    if type(identifier) in (list, Regex):
        message = f"an _id cannot be of type {type_name(identifier)}: {brief(identifier)}"
        raise Error(ErrorCode.InvalidIdField, message)
    if type(identifier) is dict:
        for name in identifier:
            if name.startswith("$") and name not in ("$ref", "$id", "$db"):
                message = f"an _id cannot hold a field named {name}"
                raise Error(ErrorCode.DollarPrefixedFieldName, message)
    return sort_key(identifier)


class Writer:
    """Use it within `WorkspaceFile.writing`."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self._editor = Editor(collection)

    def refusals(self, entries: Sequence[Entry], first: int = 0) -> Iterator[tuple[int, Error]]:
        """Insert in order, pausing at each entry that is refused to give its place and why."""
        if not entries or self._editor.append(entries) is not None:
            return
        if len(entries) == 1:
            yield first, self._duplicate(entries[0])
            return
        half = len(entries) // 2
        yield from self.refusals(entries[:half], first)
        yield from self.refusals(entries[half:], first + half)

    def insert(self, entries: Sequence[Entry]) -> None:
        for _, error in self.refusals(entries):
            raise error

    def replace(self, changes: Sequence[tuple[Stored, str]]) -> None:
        """Give each of these documents a new body, with the same `_id`."""
        self._editor.replace({old.number: body for old, body in changes})

    def save(self, entries: Sequence[Entry]) -> int:
        """Insert, or replace the document with the same `_id`. Return how many were replaced."""
        stored = self.collection.with_keys([entry.key for entry in entries])
        self.replace([(stored[key], body) for key, body in entries if key in stored])
        self.insert([entry for entry in entries if entry.key not in stored])
        return len(stored)

    def _duplicate(self, entry: Entry) -> Error:
        value = {"_id": decode(entry.body)["_id"]}
        where = f"collection: {self.collection} index: _id_"
        message = f"E11000 duplicate key error {where} dup key: {brief(value)}"
        return Error(ErrorCode.DuplicateKey, message, {"keyPattern": {"_id": 1}, "keyValue": value})
