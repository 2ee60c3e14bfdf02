"""The stored text form: lossless JSON that SQLite can cut up and QuickJS can parse.

An int32 is written `3` and a double `3.0`. Other types are one-key objects such as
`{"$date": 0}`. A field name that starts with `$` or is all digits gets one more `$` in front: the
first kind could pass for a tag, and JavaScript would move the second kind to the front.
docs/workspace-format.md has the table; resources/js/runtime/stored.js is the other implementation.
"""

from __future__ import annotations

import base64
import functools
import math
import re
import uuid
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

import bson
import orjson
from bson import (
    Binary,
    Code,
    DatetimeMS,
    DBRef,
    Decimal128,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.depth import TOO_DEEP
from mapfold.core.values.reviving import NESTED, revived, unescaped
from mapfold.core.values.types import (
    MAX_DEPTH,
    MAX_DOCUMENT_BYTES,
    MISSING,
    Document,
    Missing,
    milliseconds,
    regex_options,
    subtype_of,
)

MISSING_TEXT = '{"$missing":1}'

# No character of text stands for more than 16 bytes of BSON, so shorter texts need no measuring.
SURELY_FITS = MAX_DOCUMENT_BYTES // 16
_MOST_NAMES = 4096
_plain_names: set[str] = set()  # Some that are known to be stored as they are.


def encode(value: Any, depth: int = 2 * MAX_DEPTH) -> str:
    """The text of anything that pymongo could send, nested at most `depth` levels."""
    return _text(to_tagged(value, depth))


def encode_document(document: Mapping[str, Any]) -> str:
    """The text of a document that is within MongoDB's limits."""
    text = _text(to_tagged(document, MAX_DEPTH))
    return check_size(text) if len(text) > SURELY_FITS else text


def check_size(text: str) -> str:
    """A document's text, unless the document is too large."""
    if len(text) > SURELY_FITS and (size := len(bson.encode(decode(text)))) > MAX_DOCUMENT_BYTES:
        message = f"a document may take 16 MB, and this one takes {size / 2**20:.1f} MB"
        raise Error(ErrorCode.BSONObjectTooLarge, message)
    return text


def decode(text: str) -> Any:
    value = orjson.loads(text)
    return revived(value, text) if '"$' in text and type(value) in NESTED else value


def tagged_column(text: str) -> list[Any]:
    """The tagged values of a stored array, but `MISSING` for its tag."""
    values: list[Any] = orjson.loads(text)
    if MISSING_TEXT not in text:
        return values
    absent = to_tagged(MISSING, 1)
    return [MISSING if value == absent else value for value in values]


def tagged_columns(texts: Iterable[str], names: Iterable[str]) -> dict[str, list[Any]]:
    """For each of these top-level fields, its tagged value in each document, or `MISSING`."""
    columns: dict[str, list[Any]] = {name: [] for name in names}
    labelled = [(stored_name(name), column) for name, column in columns.items()]
    for tagged in map(orjson.loads, texts):
        for label, column in labelled:
            column.append(tagged.get(label, MISSING))
    return columns


def with_fields_changed(
    text: str, names: Iterable[str], change: Callable[[Document], Document]
) -> str:
    """A document's text after a `change` that sees only these top-level fields."""
    tagged = orjson.loads(text)
    present = {name: label for name in names if (label := stored_name(name)) in tagged}
    new = change({name: unescaped(tagged[label]) for name, label in present.items()})
    for name in present.keys() - new.keys():
        del tagged[present[name]]
    tagged.update(to_tagged(new, MAX_DEPTH))
    return check_size(_text(tagged))


def decode_field(text: bytes) -> Any:
    value = orjson.loads(text)
    return unescaped(value) if b'"$' in text else value


def encode_field(value: Any) -> str:
    """The text of a top-level field's value."""
    return _text(to_tagged(value, MAX_DEPTH - 1))


def canonical(value: Any) -> Any:
    """A copy of `value` in which each BSON type has its one Python form (see `types`)."""
    return decode(encode(value))


@functools.lru_cache(maxsize=4096)
def stored_name(name: str) -> str:
    if not isinstance(name, str) or "\0" in name:
        raise Error(ErrorCode.BadValue, f"{name!r} cannot be a field name")
    escape = name.startswith("$") or (name.isascii() and name.isdigit())
    return "$" + name if escape else str(name)


def _text(tagged: Any) -> str:
    try:
        return orjson.dumps(tagged).decode()
    except orjson.JSONEncodeError:
        return _unusual_text(tagged)


def _unusual_text(tagged: Any) -> str:
    try:
        # The option admits names whose type is a subclass of `str`, but is slower for all names.
        return orjson.dumps(tagged, option=orjson.OPT_NON_STR_KEYS).decode()
    except orjson.JSONEncodeError as error:
        raise Error(ErrorCode.BadValue, f"this text cannot be stored: {error}") from None


def to_tagged(value: Any, depth: int) -> Any:
    """The plain JSON data that is written for a value."""
    kind = type(value)
    if kind is not dict and kind is not list:
        return tag(value) if (tag := _TAGS.get(kind)) else _tagged_unusual(value, depth)
    if not depth:
        raise Error(ErrorCode.Overflow, TOO_DEEP)
    copy: Any = value.copy() if kind is list or _plain_names.issuperset(value) else _renamed(value)
    for place, item in enumerate(copy) if kind is list else copy.items():
        if (inner := type(item)) is str or (inner is int and -(2**31) <= item < 2**31):
            continue
        if inner is not float or item - item:  # That is NaN unless the number is finite.
            copy[place] = tag(item) if (tag := _TAGS.get(inner)) else to_tagged(item, depth - 1)
    return copy


def _renamed(document: Document) -> Document:
    renamed = {stored_name(name): item for name, item in document.items()}
    if len(_plain_names) > _MOST_NAMES:
        _plain_names.clear()
    if len(renamed) <= _MOST_NAMES:
        _plain_names.update(name for name in renamed if not name.startswith("$"))
    return renamed


def _tagged_unusual(value: Any, depth: int) -> Any:
    kind = type(value)
    if isinstance(value, Mapping):
        return to_tagged(dict(value.items()), depth)
    if isinstance(value, list | tuple):
        return to_tagged(list(value), depth)
    if not depth:
        raise Error(ErrorCode.Overflow, TOO_DEEP)
    depth -= 1
    if kind is DBRef:
        return to_tagged(value.as_doc(), depth + 1)
    if kind is Code:
        scope = [] if value.scope is None else [to_tagged(value.scope, depth)]
        return {"$code": [str(value), *scope]}
    for base, tag in _TAGS.items():
        if isinstance(value, base):
            return tag(value)
    advice = {"date": "; use a datetime", "Decimal": "; use a Decimal128"}.get(kind.__name__, "")
    raise Error(ErrorCode.BadValue, f"BSON has no type for a Python {kind.__name__}{advice}")


def _integer(number: int) -> Any:
    return int(number) if -(2**31) <= number < 2**31 else _long(number)


def _long(number: int) -> Document:
    if not -(2**63) <= number < 2**63:
        raise Error(ErrorCode.Overflow, f"{number} does not fit in a 64-bit integer")
    return {"$long": str(int(number))}


def _double(number: float) -> Any:
    if math.isfinite(number):
        return float(number)
    return {"$double": "NaN" if number != number else "Infinity" if number > 0 else "-Infinity"}


def _binary(data: bytes) -> Document:
    return {"$binary": [subtype_of(data), base64.b64encode(data).decode()]}


def _regex(regex: Regex[Any] | re.Pattern[Any]) -> Document:
    pattern = regex.pattern if isinstance(regex.pattern, str) else regex.pattern.decode()
    if "\0" in pattern:
        raise Error(ErrorCode.BadValue, "a regular expression cannot hold a NUL character")
    return {"$regex": [pattern, regex_options(regex)]}


_TAGS: dict[type, Callable[[Any], Any]] = {
    type(None): lambda _: None,
    bool: bool,
    str: str.__str__,
    Int64: _long,
    int: _integer,
    float: _double,
    Decimal128: lambda number: {"$decimal": str(number)},
    ObjectId: lambda identifier: {"$oid": identifier.binary.hex()},
    datetime: lambda date: {"$date": milliseconds(date)},
    DatetimeMS: lambda date: {"$date": int(date) if abs(int(date)) < 2**53 else str(int(date))},
    Binary: _binary,
    bytes: _binary,
    uuid.UUID: lambda identifier: _binary(Binary.from_uuid(identifier)),
    Regex: _regex,
    re.Pattern: _regex,
    Timestamp: lambda stamp: {"$timestamp": [stamp.time, stamp.inc]},
    MinKey: lambda _: {"$minKey": 1},
    MaxKey: lambda _: {"$maxKey": 1},
    Missing: lambda _: {"$missing": 1},
}
