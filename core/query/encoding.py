"""Documents made ready to store: each one's text, and the key of its checked `_id`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import orjson
from bson import ObjectId, Regex

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.values.column_tagging import FEW, all_tagged
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import SURELY_FITS, canonical, check_size, encode_document
from mapfold.core.values.types import MAX_DEPTH, type_name

# An `EncodedDocument` or, for many, a plain tuple, which the garbage collector soon ignores.
Row = tuple[bytes, str]

_SIMPLE_IDS = frozenset({ObjectId, str, int})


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
    document = _with_id_first(document)
    body = encode_document(document)
    return _id_key(document["_id"]), body


def encoded_together(documents: Sequence[Mapping[str, Any]]) -> list[Row] | None:
    """`encoded` for each, in half the time; or None if they are few or one may be refused."""
    if len(documents) >= FEW:
        with suppress(Error, orjson.JSONEncodeError):
            complete = list(map(_with_id_first, documents))
            tagged = all_tagged(complete, MAX_DEPTH)
            bodies = list(map(bytes.decode, map(orjson.dumps, tagged)))
            if max(map(len, bodies)) > SURELY_FITS:
                bodies = list(map(check_size, bodies))
            keys = [_id_key(document["_id"]) for document in complete]
            return list(zip(keys, bodies, strict=True))
    return None


def _with_id_first(document: Mapping[str, Any]) -> Mapping[str, Any]:
    if next(iter(document), None) == "_id":
        return document
    return {"_id": document["_id"] if "_id" in document else ObjectId(), **document}


def _id_key(identifier: Any) -> bytes:
    is_simple = type(identifier) in _SIMPLE_IDS
    return sort_key(identifier) if is_simple else checked_id_key(canonical(identifier))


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
