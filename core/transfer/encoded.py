"""Records in a workspace's stored form, which an import can make away from the database."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice, repeat
from typing import Any

import orjson
from bson import ObjectId
from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.query.encoding import EncodedBatch, checked_id_key, encoded
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import SURELY_FITS, check_size, decode, encode_document
from mapfold.core.values.types import INT32, Document

_OBJECT_ID_PREFIX = sort_key(ObjectId(bytes(12)))[:-12]


class EncodedRecords(Struct, frozen=True):
    """Documents' lines, `_id` keys and texts. One without an `_id` has an empty key."""

    lines: Sequence[int]
    keys: list[bytes]
    bodies: list[str]

    @classmethod
    def of(cls, source: ImportSource, records: Iterable[Record]) -> EncodedRecords:
        lines, keys, bodies = [], [], []
        for line, _, document in records:
            try:
                has_id = "_id" in document
                key, body = encoded(document) if has_id else (b"", encode_document(document))
            except Error as error:
                raise source.error(error.message, line, error.code) from None
            lines.append(line)
            keys.append(key)
            bodies.append(body)
        return cls(lines, keys, bodies)

    @classmethod
    def of_texts(
        cls, lines: Sequence[int], documents: list[Document], bodies: list[str]
    ) -> EncodedRecords:
        """`documents` are what `bodies` were written from, with any `_id` first."""
        keys = [
            _key(document["_id"], body) if "_id" in document else b""
            for document, body in zip(documents, _checked(bodies), strict=True)
        ]
        return cls(lines, keys, bodies)

    @classmethod
    def of_members(cls, lines: Sequence[int], parts: Iterable[Iterable[str]]) -> EncodedRecords:
        """Documents without an `_id`. Side by side, the `parts` spell `,"a":1,"b":2` for each."""
        rows = islice(map("".join, zip(*parts, strict=False)), len(lines))
        bodies = _checked([f"{{{row[1:]}}}" for row in rows])
        return cls(lines, [b""] * len(bodies), bodies)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, at: int) -> Record:
        return Record(self.lines[at], len(self.bodies[at]), decode(self.bodies[at]))

    def entries(self, new_ids: Iterator[bytes]) -> EncodedBatch:
        if all(self.keys):
            return EncodedBatch(zip(self.keys, self.bodies, strict=True))
        made = list(islice(new_ids, len(self)))
        keys = [key or _OBJECT_ID_PREFIX + new for key, new in zip(self.keys, made, strict=True)]
        bodies = [
            body if key else f'{{"_id":{{"$oid":"{new}"}}{"" if body == "{}" else ","}{body[1:]}'
            for key, new, body in zip(self.keys, map(bytes.hex, made), self.bodies, strict=True)
        ]
        return EncodedBatch(zip(keys, _checked(bodies), strict=True))


def rising_ids() -> Iterator[bytes]:
    """New ObjectIds, far sooner than one by one. As ever: the time, random bytes and a counter."""
    first = ObjectId().binary[:4] + secrets.token_bytes(5) + bytes(3)
    return map(int.to_bytes, count(int.from_bytes(first)), repeat(12))


def texts_of(documents: Iterable[Document]) -> list[str]:
    """Each of orjson's results holds on to a large buffer, so none is kept."""
    return list(map(bytes.decode, map(orjson.dumps, documents)))


def id_first(document: Document) -> Document:
    is_placed = "_id" not in document or next(iter(document)) == "_id"
    return document if is_placed else {"_id": None, **document}


def _key(identifier: Any, body: str) -> bytes:
    kind = type(identifier)
    if kind is dict and "$oid" in identifier:
        return _OBJECT_ID_PREFIX + bytes.fromhex(identifier["$oid"])
    is_plain = kind is str or (kind is int and identifier in INT32)
    return checked_id_key(identifier if is_plain else decode(body)["_id"])


def _checked(bodies: list[str]) -> list[str]:
    may_be_large = max(map(len, bodies), default=0) > SURELY_FITS
    return list(map(check_size, bodies)) if may_be_large else bodies
