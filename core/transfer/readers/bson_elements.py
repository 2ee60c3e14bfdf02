"""A BSON document's elements, still as bytes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

DOUBLE, TEXT, DOCUMENT, ARRAY, BINARY, OBJECT_ID, BOOLEAN, DATE = 1, 2, 3, 4, 5, 7, 8, 9
REGEX, CODE, SCOPED_CODE, INT32, TIMESTAMP, INT64, DECIMAL = 11, 13, 15, 16, 17, 18, 19

_FIXED_SIZES = {1: 8, 6: 0, 7: 12, 8: 1, 9: 8, 10: 0, 16: 4, 17: 8, 18: 8, 19: 16, 127: 0, 255: 0}
_UNCOUNTED_BYTES = {2: 4, 3: 0, 4: 0, 5: 5, 12: 16, 13: 4, 14: 4, 15: 0}


class RawValue(NamedTuple):
    """A BSON type's number, and a value's bytes."""

    kind: int
    data: bytes


def length_at(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little", signed=True)


def value_at(data: bytes, start: int, kind: int) -> RawValue:
    """A `ValueError` unless at least one byte follows it, as a closing zero does."""
    if kind == REGEX:
        end = data.index(0, data.index(0, start) + 1) + 1
    elif kind in _FIXED_SIZES:
        end = start + _FIXED_SIZES[kind]
    else:
        end = start + length_at(data, start) + _UNCOUNTED_BYTES.get(kind, 0)
    if not start <= end < len(data):
        raise ValueError("a value runs past its end")
    return RawValue(kind, data[start:end])


def elements_of(document: bytes) -> Iterator[tuple[bytes, RawValue]]:
    at = 4
    while kind := document[at]:
        start = document.index(0, at + 1) + 1
        value = value_at(document, start, kind)
        yield document[at + 1 : start - 1], value
        at = start + len(value.data)


def document_of(elements: Iterable[tuple[bytes, RawValue]]) -> bytes:
    body = b"".join(b"%c%b\0%b" % (kind, name, data) for name, (kind, data) in elements)
    return (len(body) + 5).to_bytes(4, "little") + body + b"\0"
