"""BSON's order and equality, as bytes.

`sort_key(a) < sort_key(b)` exactly when MongoDB sorts `a` first, and the keys are equal exactly
when MongoDB finds the values equal. No key is a prefix of another, so keys can be joined for a
compound index and inverted for a descending one. Workspaces store these bytes: changing them
needs a migration.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from itertools import repeat
from typing import Any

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

from mapfold.core.values.types import Document, Missing, milliseconds, regex_options, subtype_of

_END = b"\x00"
_INVERTED = bytes(range(255, -1, -1))
_SIGN = 1 << 63
_double_bytes = struct.Struct(">d").pack

NAN_KEY = b"\x04" + bytes(9)
ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
COMPARISONS = {"$eq": operator.eq, "$ne": operator.ne, **ORDERINGS}


def sort_key(value: Any) -> bytes:
    """The first byte ranks the type; `MISSING` ranks as BSON's undefined, just below null."""
    return _KEYS[type(value)](value)


def inverted(key: bytes) -> bytes:
    """A key that sorts the other way round."""
    return key.translate(_INVERTED)


def all_inverted(keys: Iterable[bytes]) -> Iterable[bytes]:
    return map(bytes.translate, keys, repeat(_INVERTED))


def compare(left: Any, right: Any) -> int:
    """-1, 0 or 1, across types."""
    kind = type(left)
    if kind is not type(right) or (kind is not str and kind is not int):
        left, right = sort_key(left), sort_key(right)
    return int(left > right) - int(left < right)


def distinct_by_key(values: Iterable[Any]) -> dict[bytes, Any]:
    """The first of each set of equal values, by its sort key."""
    found: dict[bytes, Any] = {}
    for value in values:
        found.setdefault(sort_key(value), value)
    return found


def _text(text: str) -> bytes:
    return text.encode().replace(b"\x00", b"\x00\x01") + b"\x00\x00"


def _number(number: int | float | Decimal) -> bytes:
    """The nearest double; then, where that is not exact, the side it errs on and all digits."""
    nearest = float(number) + 0.0  # Adding zero turns -0.0 into 0.0.
    if nearest != nearest:
        return NAN_KEY
    packed = _double_bytes(nearest)
    head = b"\x04" + (inverted(packed) if nearest < 0 else bytes([packed[0] | 0x80]) + packed[1:])
    if number == nearest:
        return head + b"\x01"
    decimal = Decimal(number)
    digits = bytes(digit + 1 for digit in decimal.as_tuple().digits).rstrip(b"\x01")
    size = (decimal.adjusted() + 2**15).to_bytes(2) + digits + _END
    side = b"\x00" if number < nearest else b"\x02"
    return head + side + (inverted(size) if number < 0 else size)


def _decimal(value: Decimal128) -> bytes:
    number = value.to_decimal()
    return NAN_KEY if number.is_nan() else _number(number)


def _object(document: Document) -> bytes:
    # Fields compare by the value's type, then by name, then by value.
    keys = ((name, sort_key(value)) for name, value in document.items())
    return b"\x06" + b"".join(key[:1] + _text(name) + key[1:] for name, key in keys) + _END


def _binary(data: bytes) -> bytes:
    return b"\x08" + len(data).to_bytes(4) + bytes([subtype_of(data)]) + data


def _date(date: datetime | DatetimeMS) -> bytes:
    return b"\x0b" + (milliseconds(date) + _SIGN).to_bytes(8)


def _code(code: Code) -> bytes:
    if code.scope is None:
        return b"\x0e" + _text(code)
    return b"\x0f" + _text(code) + _object(dict(code.scope))


_KEYS: dict[type, Callable[[Any], bytes]] = {
    MinKey: lambda _: b"\x01",
    Missing: lambda _: b"\x02",
    type(None): lambda _: b"\x03",
    int: _number,
    Int64: _number,
    float: _number,
    Decimal128: _decimal,
    str: lambda text: b"\x05" + _text(text),
    dict: _object,
    list: lambda items: b"\x07" + b"".join(map(sort_key, items)) + _END,
    bytes: _binary,
    Binary: _binary,
    ObjectId: lambda identifier: b"\x09" + identifier.binary,
    bool: lambda flag: b"\x0a\x01" if flag else b"\x0a\x00",
    datetime: _date,
    DatetimeMS: _date,
    Timestamp: lambda stamp: b"\x0c" + stamp.time.to_bytes(4) + stamp.inc.to_bytes(4),
    Regex: lambda regex: b"\x0d" + _text(regex.pattern) + _text(regex_options(regex)),
    Code: _code,
    MaxKey: lambda _: b"\x10",
}
