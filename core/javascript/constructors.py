"""The functions, such as `ObjectId(…)`, with which the shells spell BSON's types."""

from __future__ import annotations

import base64
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from bson.binary import UuidRepresentation

from mapfold.core.values.extended import integer_in, parse_date, timestamp_of
from mapfold.core.values.types import INT32, INT64, binary, date_at, milliseconds


def _date(*fields: Any) -> Any:
    match fields:
        case ():
            moment = datetime.now(UTC)
        case (str(text),):
            return parse_date(text)
        case (count,):
            return date_at(integer_in(count, INT64))
        case _:
            full: list[Any] = [*fields, *_NEW_YEAR[len(fields) :]]
            year, month, day, hour, minute, second, milli = full
            if 0 <= year < 100:  # As JavaScript has it.
                year += 1900
            moment = datetime(year, month + 1, day, hour, minute, second, milli * 1000)
    return date_at(milliseconds(moment))


_NEW_YEAR = [1970, 0, 1, 0, 0, 0, 0]


def _timestamp(time: Any, increment: int = 0) -> Timestamp:
    if isinstance(time, dict):
        return _timestamp(time.get("t"), time.get("i", 0))
    return timestamp_of(time, increment)


def _regex(pattern: str, options: str = "") -> Regex[str]:
    if set(options) - set("gilmsux"):
        raise ValueError(options)
    return Regex(pattern, options)


def _base64(text: str, subtype: int = 0) -> bytes:
    return binary(base64.b64decode(text, validate=True), subtype)


def _legacy_uuid(byte_order: int) -> Callable[[Any], Binary]:
    return lambda text: Binary.from_uuid(uuid.UUID(str(text)), byte_order)


CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("ObjectId", "ObjectID", "ObjectId.createFromHexString"), ObjectId),
    **dict.fromkeys(("ISODate", "Date"), _date),
    **dict.fromkeys(("NumberInt", "Int32"), lambda value: integer_in(value, INT32)),
    **dict.fromkeys(("NumberLong", "Long"), lambda value: Int64(integer_in(value, INT64))),
    **dict.fromkeys(("NumberDecimal", "Decimal128"), lambda value: Decimal128(str(value))),
    "Double": float,
    "BinData": lambda subtype, text: _base64(text, subtype),
    "Binary.createFromBase64": _base64,
    "Binary.createFromHexString": lambda digits, subtype=0: binary(bytes.fromhex(digits), subtype),
    "Binary": lambda data, subtype=0: binary(memoryview(data).tobytes(), subtype),
    "Buffer.from": lambda text, code: {"hex": bytes.fromhex, "base64": _base64}[code](text),
    **dict.fromkeys(("LUUID", "PYUUID"), _legacy_uuid(UuidRepresentation.PYTHON_LEGACY)),
    **dict.fromkeys(("NUUID", "CSUUID"), _legacy_uuid(UuidRepresentation.CSHARP_LEGACY)),
    "JUUID": _legacy_uuid(UuidRepresentation.JAVA_LEGACY),
    "HexData": lambda subtype, digits: binary(bytes.fromhex(digits), subtype),
    "MD5": lambda digits: Binary(bytes.fromhex(digits), 5),
    "UUID": lambda text: Binary.from_uuid(uuid.UUID(str(text))),
    "Timestamp": _timestamp,
    **dict.fromkeys(("RegExp", "BSONRegExp"), _regex),
    "BSONSymbol": str,
    "DBPointer": lambda collection, identifier: {"$ref": collection, "$id": identifier},
    "Code": Code,
    "DBRef": lambda *fields: dict(zip(("$ref", "$id", "$db")[: len(fields)], fields, strict=True)),
    "MinKey": MinKey,
    "MaxKey": MaxKey,
}
