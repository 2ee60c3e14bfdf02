"""Documents made ready to store: each one's text, and the key of its checked `_id`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from bson import ObjectId, Regex

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import canonical, encode_document
from mapfold.core.values.types import type_name

# An `EncodedDocument` or, for many, a plain tuple, which the garbage collector soon ignores.
Row = tuple[bytes, str]


class EncodedDocument(NamedTuple):
    """A document ready to store: the sort key of its `_id`, and its text."""

    key: bytes
    body: str

    @classmethod
    def of(cls, document: Mapping[str, Any]) -> EncodedDocument:
        return cls._make(encoded(document))


class EncodedBatch(list[Row]):
    """The `documents` of an `insert` into a workspace, encoded beforehand, as by a worker."""


def encoded(document: Mapping[str, Any]) -> Row:
    """`_id` comes first, and is made up if there is none."""
    if next(iter(document), None) != "_id":
        document = {"_id": document["_id"] if "_id" in document else ObjectId(), **document}
    body, identifier = encode_document(document), document["_id"]
    is_simple = type(identifier) in (ObjectId, str, int)
    return sort_key(identifier) if is_simple else checked_id_key(canonical(identifier)), body


def checked_id_key(identifier: Any) -> bytes:
    if type(identifier) in (list, Regex):
        message = f"an _id cannot be of type {type_name(identifier)}: {brief(identifier)}"
        raise Error(ErrorCode.InvalidIdField, message)
    if type(identifier) is dict:
        for name in identifier:
            if name.startswith("$") and name not in ("$ref", "$id", "$db"):
                message = f"an _id cannot hold a field named {name}"
                raise Error(ErrorCode.DollarPrefixedFieldName, message)
    return sort_key(identifier)
