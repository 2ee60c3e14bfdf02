"""The BSON types, each with exactly one Python form.

`int` is an int32 and `Int64` a long; `bytes` is binary of subtype 0; a date is a naive UTC
`datetime`, or a `DatetimeMS` outside the years 1 to 9999; a DBRef is an ordinary `dict`.
"""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, Final

from bson import (
    Binary,
    Code,
    DatetimeMS,
    Decimal128,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)

Document = dict[str, Any]

MAX_DOCUMENT_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 100
INT32 = range(-(2**31), 2**31)
INT64 = range(-(2**63), 2**63)


class Missing(Enum):
    """The value of a field that is not there, which is not the same as null."""

    MISSING = "missing"


MISSING: Final = Missing.MISSING

NUMBERS = frozenset({int, Int64, float, Decimal128})
DATES = frozenset({datetime, DatetimeMS})

_TYPE_NAMES: dict[type, str] = {
    float: "double",
    str: "string",
    dict: "object",
    list: "array",
    bytes: "binData",
    Binary: "binData",
    ObjectId: "objectId",
    bool: "bool",
    datetime: "date",
    DatetimeMS: "date",
    type(None): "null",
    Regex: "regex",
    Code: "javascript",
    int: "int",
    Timestamp: "timestamp",
    Int64: "long",
    Decimal128: "decimal",
    MinKey: "minKey",
    MaxKey: "maxKey",
    Missing: "missing",
}
TYPE_NUMBERS = {
    "double": 1, "string": 2, "object": 3, "array": 4, "binData": 5, "undefined": 6,
    "objectId": 7, "bool": 8, "date": 9, "null": 10, "regex": 11, "dbPointer": 12,
    "javascript": 13, "symbol": 14, "javascriptWithScope": 15, "int": 16, "timestamp": 17,
    "long": 18, "decimal": 19, "minKey": -1, "maxKey": 127,
}  # fmt: skip
TYPES_BY_NUMBER = {number: name for name, number in TYPE_NUMBERS.items()}
_REGEX_FLAGS = {"i": re.I, "l": re.L, "m": re.M, "s": re.S, "u": re.U, "x": re.X}
_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)


def type_name(value: Any) -> str:
    """The name that `$type` gives a value's type."""
    if type(value) is Code and value.scope is not None:
        return "javascriptWithScope"
    return _TYPE_NAMES[type(value)]


def is_number(value: Any) -> bool:
    return type(value) in NUMBERS


def exact(number: Any) -> int | float | Decimal:
    """Any BSON number as a Python number of the same value."""
    return number.to_decimal() if type(number) is Decimal128 else number


def whole(value: Any) -> int | None:
    """The integer that `value` is, whichever numeric type holds it; otherwise None."""
    if type(value) is int:
        return value
    if not is_number(value):
        return None
    number = Decimal(exact(value))
    return int(number) if number.is_finite() and number == number.to_integral_value() else None


def is_true(value: Any) -> bool:
    """MongoDB's truth: all but false, null, zero and a missing value."""
    if is_number(value):
        return bool(exact(value))
    return value is not False and value is not None and value is not MISSING


def integer(number: int) -> int:
    """`number` as an int32 if it fits, else as a long."""
    return int(number) if -(2**31) <= number < 2**31 else Int64(number)


def milliseconds(date: datetime | DatetimeMS) -> int:
    if not isinstance(date, datetime):
        return int(date)
    since = date - (_EPOCH.replace(tzinfo=UTC) if date.tzinfo else _EPOCH)
    return since.days * 86_400_000 + since.seconds * 1000 + since.microseconds // 1000


def date_at(since_epoch: int) -> datetime | DatetimeMS:
    """The date that lies so many milliseconds after the start of 1970."""
    try:
        return _EPOCH + _MILLISECOND * since_epoch
    except OverflowError:
        return DatetimeMS(since_epoch)


def iso_text(date: datetime) -> str:
    return date.isoformat(timespec="milliseconds" if date.microsecond else "seconds") + "Z"


def binary(data: bytes, subtype: int) -> bytes:
    return Binary(data, subtype) if subtype else data


def subtype_of(data: bytes) -> int:
    return data.subtype if isinstance(data, Binary) else 0


def regex_options(regex: Regex[Any] | re.Pattern[Any]) -> str:
    return "".join(letter for letter, flag in _REGEX_FLAGS.items() if regex.flags & flag)
