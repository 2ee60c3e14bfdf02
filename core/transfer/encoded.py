"""Records in a workspace's stored form, which an import can make away from the database."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any

import orjson
from bson import ObjectId

from mapfold.core.errors import Error
from mapfold.core.query.encoding import EncodedBatch, checked_id_key, encoded
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import SURELY_FITS, check_size, decode, encode_document
from mapfold.core.values.types import INT32, Document

_OBJECT_ID_PREFIX = sort_key(ObjectId(bytes(12)))[:-12]


@dataclass(frozen=True)
class EncodedRecords:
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
        check = (
            map(check_size, bodies) if max(map(len, bodies), default=0) > SURELY_FITS else bodies
        )
        keys = [
            _key(document["_id"], body) if "_id" in document else b""
            for document, body in zip(documents, check, strict=True)
        ]
        return cls(lines, keys, bodies)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, at: int) -> Record:
        return Record(self.lines[at], len(self.bodies[at]), decode(self.bodies[at]))

    def entries(self, new_ids: Iterator[bytes]) -> EncodedBatch:
        pairs: Iterable[tuple[bytes, str]] = zip(self.keys, self.bodies, strict=True)
        if not all(self.keys):
            pairs = [(key, body) if key else _with_id(body, next(new_ids)) for key, body in pairs]
        return EncodedBatch(pairs)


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


def _with_id(body: str, made: bytes) -> tuple[bytes, str]:
    text = f'{{"_id":{{"$oid":"{made.hex()}"}}{"," if len(body) > 2 else ""}{body[1:]}'
    return _OBJECT_ID_PREFIX + made, check_size(text) if len(text) > SURELY_FITS else text
