"""MongoDB's Extended JSON: the objects, such as `{"$oid": "…"}`, that stand for other types."""

from __future__ import annotations

from decimal import DecimalException
from typing import Any

from bson import json_util
from bson.errors import BSONError

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document

# `$regex` and `$type` are absent because they are query operators too.
WRAPPERS = frozenset(
    {
        *("$oid", "$date", "$binary", "$uuid", "$regularExpression", "$timestamp", "$code"),
        *("$numberInt", "$numberLong", "$numberDouble", "$numberDecimal", "$minKey", "$maxKey"),
    }
)
_OPTIONS = json_util.RELAXED_JSON_OPTIONS.with_options(
    datetime_conversion=json_util.DatetimeConversion.DATETIME_AUTO  # type: ignore[attr-defined]
)


def from_extended(document: Document) -> Any:
    """The value that an object stands for, given that its own fields are already converted."""
    if WRAPPERS.isdisjoint(document):
        return document
    try:
        return canonical(json_util.object_hook(document, _OPTIONS))
    except (BSONError, DecimalException, LookupError, TypeError, ValueError) as error:
        wrapper = next(name for name in document if name in WRAPPERS)
        raise Error(ErrorCode.FailedToParse, f"this {wrapper} is not valid: {error}") from None
