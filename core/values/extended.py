"""MongoDB's Extended JSON: the objects, such as `{"$oid": "…"}`, that stand for other types."""

from __future__ import annotations

import base64
import json
import math
import re
import uuid
from collections.abc import Callable
from datetime import datetime
from decimal import DecimalException
from typing import Any

from bson import Binary, Code, DatetimeMS, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex
from bson.errors import BSONError
from bson.timestamp import Timestamp

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import (
    DATES,
    INT32,
    INT64,
    Document,
    binary,
    date_at,
    iso_text,
    milliseconds,
    regex_options,
    subtype_of,
    type_name,
    whole,
)


def from_extended(document: Document) -> Any:
    """The value that an object stands for, given that its own fields are already converted."""
    if WRAPPERS.isdisjoint(document):
        return document
    wrapper = next(filter(WRAPPERS.__contains__, document))
    try:
        if len(document) == 1:
            return _READERS[wrapper](document[wrapper])
        others = {name[1:]: item for name, item in document.items() if name != wrapper}
        if not all(name.startswith("$") for name in document):
            raise ValueError(document)
        return _READERS[wrapper](document[wrapper], **others)
    except (BSONError, DecimalException, LookupError, OverflowError, TypeError, ValueError):
        message = f"{json.dumps(document, default=str):.120} is not a valid {wrapper}"
        raise Error(ErrorCode.FailedToParse, message) from None


def to_extended(value: Any) -> Any:
    """`value` as plain JSON data that reads back with the same types.

    This is the relaxed form, except that a long is always wrapped, since a bare 5 is an int32.
    """
    kind = type(value)
    if kind in _PLAIN or (kind is float and math.isfinite(value)):
        return value
    if kind is dict:
        return {name: to_extended(item) for name, item in value.items()}
    if kind is list:
        return [to_extended(item) for item in value]
    return _WRITERS[type_name(value)](value)


def _text(value: Any) -> str:
    if type(value) is not str:
        raise TypeError(value)
    return value


def integer_in(value: Any, bounds: range) -> int:
    """The whole number that a number or a text is. Any other is a `ValueError`."""
    number = int(value) if type(value) is str else whole(value)
    if number is None or number not in bounds:
        raise ValueError(value)
    return number


def _double(value: Any) -> float:
    number = float(value)
    if math.isinf(number) and "inf" not in str(value).lower():
        raise OverflowError(value)
    return number


def _date(value: Any) -> Any:
    if type(value) in DATES:
        return value
    if type(value) is not str:
        return date_at(integer_in(value, INT64))
    return parse_date(value)


def parse_date(text: str) -> datetime | DatetimeMS:
    """An ISO 8601 date of any year that BSON can hold. Without an offset it is UTC."""
    if USUAL_DATE.fullmatch(text):
        return datetime.fromisoformat(text[:-1])
    if far := _FAR_DATE.match(text):
        # Python's years end at 1 and 9999, but the calendar repeats itself every 400 years.
        cycles, year = divmod(int(far[1]) - 2000, 400)
        near = milliseconds(datetime.fromisoformat(f"{2000 + year}{far[2]}"))
        return date_at(integer_in(near + cycles * 146_097 * 86_400_000, INT64))
    return date_at(milliseconds(datetime.fromisoformat(text)))


USUAL_DATE = re.compile(r"[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?Z")
_FAR_DATE = re.compile(r"([+-]\d{4,9}|\d{5,9}|0000)(-\d\d-\d\d.*)")


def _binary(value: Any, type: Any = None) -> bytes:
    if type is None and len(value) != 2:
        raise ValueError(value)
    text, subtype = (value["base64"], value["subType"]) if type is None else (value, type)
    number = int(subtype, 16) if isinstance(subtype, str) else subtype
    return binary(base64.b64decode(text, validate=True), number)


def _regex(pattern: Any, options: Any = "") -> Regex[str]:
    if set(_text(options)) - set("ilmsux"):
        raise ValueError(options)
    return Regex(_text(pattern), options)


def _code(text: Any, scope: Any = None) -> Code:
    return Code(_text(text), scope)


def timestamp_of(t: Any, i: Any) -> Timestamp:
    return Timestamp(integer_in(t, range(2**32)), integer_in(i, range(2**32)))


def _marker(one: Any, value: Any) -> Any:
    if one != 1:
        raise ValueError(one)
    return value


def _pointer(parts: Any) -> Document:
    if len(parts) != 2:
        raise ValueError(parts)
    return {"$ref": parts["$ref"], "$id": parts["$id"]}


# A reader takes the object's other fields by name, so one that does not belong is a TypeError.
_READERS: dict[str, Callable[..., Any]] = {
    "$oid": lambda digits: ObjectId(_text(digits)),
    "$date": _date,
    "$numberInt": lambda value: integer_in(value, INT32),
    "$numberLong": lambda value: Int64(integer_in(value, INT64)),
    "$numberDouble": _double,
    "$numberDecimal": lambda text: Decimal128(_text(text)),
    "$binary": _binary,
    "$uuid": lambda text: Binary.from_uuid(uuid.UUID(_text(text))),
    "$regularExpression": lambda parts: _regex(**parts),
    "$timestamp": lambda parts: timestamp_of(**parts),
    "$code": _code,
    "$minKey": lambda one: _marker(one, MinKey()),
    "$maxKey": lambda one: _marker(one, MaxKey()),
    "$symbol": _text,
    "$undefined": lambda true: _marker(true, None),
    "$dbPointer": _pointer,
}

# The legacy `{"$regex": …}` is absent because it is a query operator too.
WRAPPERS = frozenset(_READERS)
DEPRECATED = {"$symbol": "text", "$undefined": "null", "$dbPointer": "a DBRef"}


def _date_fields(date: datetime | DatetimeMS) -> Document:
    if isinstance(date, datetime) and date.year >= 1970:
        return {"$date": iso_text(date)}
    return {"$date": {"$numberLong": str(milliseconds(date))}}


def _binary_fields(data: bytes) -> Document:
    text = base64.b64encode(data).decode()
    return {"$binary": {"base64": text, "subType": f"{subtype_of(data):02x}"}}


_PLAIN = frozenset({str, int, bool, type(None)})
_WRITERS: dict[str, Callable[[Any], Document]] = {
    "long": lambda number: {"$numberLong": str(int(number))},
    "double": lambda number: {"$numberDouble": json.dumps(number)},
    "decimal": lambda number: {"$numberDecimal": str(number)},
    "objectId": lambda identifier: {"$oid": str(identifier)},
    "date": _date_fields,
    "binData": _binary_fields,
    "regex": lambda regex: {
        "$regularExpression": {"pattern": regex.pattern, "options": regex_options(regex)}
    },
    "timestamp": lambda stamp: {"$timestamp": {"t": stamp.time, "i": stamp.inc}},
    "javascript": lambda code: {"$code": str(code)},
    "javascriptWithScope": lambda code: {"$code": str(code), "$scope": to_extended(code.scope)},
    "minKey": lambda _: {"$minKey": 1},
    "maxKey": lambda _: {"$maxKey": 1},
}
