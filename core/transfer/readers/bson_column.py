"""BSON's binary subtype 7: one field's values in a time series' bucket, compressed.

A column is a series of parts that ends with a zero. Each part is a literal element without a name,
a run of Simple-8b words with the deltas from the value before, or an interleaved section. That has
a reference document, and then the parts for each of its leaves, in the order that they are needed.
"""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Iterator

from mapfold.core.transfer.readers import bson_elements as kinds
from mapfold.core.transfer.readers.bson_elements import RawValue, document_of, elements_of, value_at
from mapfold.core.transfer.readers.simple8b import unpacked

# By an interleaved section's first byte: the kind of its values, and the kinds that are no leaves.
_NESTED = (kinds.DOCUMENT, kinds.ARRAY)
_INTERLEAVED = {
    0xF0: (kinds.DOCUMENT, _NESTED[:1]),
    0xF1: (kinds.DOCUMENT, _NESTED),
    0xF2: (kinds.ARRAY, _NESTED),
}
# By the upper half of a run's first byte: what doubles were multiplied by. 0 takes their bits.
_SCALES = {0x8: 0.0, 0x9: 1.0, 0xA: 10.0, 0xB: 100.0, 0xC: 1e4, 0xD: 1e8}
_DELTA_OF_DELTA = (kinds.OBJECT_ID, kinds.DATE, kinds.TIMESTAMP)
_TEXTS = (kinds.TEXT, kinds.CODE)
_ID_BYTES = (11, 3, 10, 2, 9, 1, 0)  # An ObjectId's counter and time, as its number has them.
_WIDEST = 16
_DOUBLE = struct.Struct("<d")


def column_values(column: bytes) -> Iterator[RawValue | None]:
    """None where a measurement lacks the field. Damage is a `ValueError` or a `LookupError`."""
    parts, last = _Parts(column), None
    while parts.next_byte:
        if parts.next_byte in _INTERLEAVED:
            for last in _interleaved(parts):
                yield last
        stream = _Stream(parts, last)
        while stream.has_more:
            yield stream.take()


class _Parts:
    """A position in a column."""

    def __init__(self, column: bytes) -> None:
        self._column, self._at = column, 0

    @property
    def next_byte(self) -> int:
        return self._column[self._at]

    def read(self, size: int) -> bytes:
        self._at += size
        if self._at >= len(self._column):
            raise ValueError("a column runs past its end")
        return self._column[self._at - size : self._at]

    def value(self, kind: int) -> RawValue:
        value = value_at(self._column, self._at, kind)
        self._at += len(value.data)
        return value


class _Stream:
    """The values of a column, or of one leaf in an interleaved section."""

    def __init__(self, parts: _Parts, first: RawValue | None) -> None:
        self._parts = parts
        self._deltas: deque[int | None] = deque()
        self._scale = 0.0
        self._start_from(first)

    def _start_from(self, literal: RawValue | None) -> None:
        self._last = literal
        self._number = _number_of(literal, 0.0) if literal else 0
        self._step = 0
        self._last_delta: int | None = 0

    @property
    def has_more(self) -> bool:
        return bool(self._deltas) or self._parts.next_byte not in (0, *_INTERLEAVED)

    def take(self) -> RawValue | None:
        if not self._deltas:
            [control] = self._parts.read(1)
            if control >> 4 not in _SCALES:
                self._parts.read(1)  # Its empty name.
                self._start_from(self._parts.value(control))
                return self._last
            self._load_run(control)
        delta = self._deltas.popleft()
        if delta is None or not self._last:
            return None
        change = -(delta + 1 >> 1) if delta & 1 else delta >> 1  # The lowest bit is the sign.
        self._step = change + (self._step if self._last.kind in _DELTA_OF_DELTA else 0)
        if self._step:
            self._number += self._step
            self._last = _with_number(self._last, self._number, self._scale)
        return self._last

    def _load_run(self, control: int) -> None:
        self._deltas += unpacked(self._parts.read(8 * (control % 16 + 1)), self._last_delta)
        self._last_delta, self._scale = self._deltas[-1], _SCALES[control >> 4]
        if self._last and self._last.kind == kinds.DOUBLE:
            self._number = _number_of(self._last, self._scale)


def _interleaved(parts: _Parts) -> Iterator[RawValue | None]:
    kind, nested = _INTERLEAVED[parts.read(1)[0]]
    leaves: list[_Stream] = []

    def template(value: RawValue) -> _Template:
        if value.kind in nested:
            return value.kind, [(name, template(each)) for name, each in elements_of(value.data)]
        leaves.append(_Stream(parts, value))
        return leaves[-1]

    root = template(parts.value(kind))
    while leaves[0].has_more:
        yield _filled(root)
    parts.read(1)


_Template = _Stream | tuple[int, list[tuple[bytes, "_Template"]]]


def _filled(template: _Template) -> RawValue | None:
    if isinstance(template, _Stream):
        return template.take()
    kind, fields = template
    present = [(name, value) for name, each in fields if (value := _filled(each))]
    return RawValue(kind, document_of(present)) if present or not fields else None


def _number_of(value: RawValue, scale: float) -> int:
    """What deltas are added to. That is 0 for a value which is too wide."""
    kind, data = value
    if kind == kinds.DOUBLE and scale:
        return round(float(_DOUBLE.unpack(data)[0]) * scale)
    if kind in _TEXTS:
        data = b"" if data[4] == 0 else data[4:-1][::-1]
    elif kind == kinds.BINARY:
        data = data[5:]
    elif kind == kinds.OBJECT_ID:
        data = bytes(data[at] for at in _ID_BYTES)
    return int.from_bytes(data, "little") if len(data) <= _WIDEST else 0


def _with_number(like: RawValue, number: int, scale: float) -> RawValue:
    kind, data = like
    digits = (number % (1 << 8 * _WIDEST)).to_bytes(_WIDEST, "little")
    if kind == kinds.DOUBLE and scale:
        data = _DOUBLE.pack(number / scale)
    elif kind in _TEXTS:
        text = digits.rstrip(b"\0")[::-1] + b"\0"
        data = len(text).to_bytes(4, "little") + text
    elif kind == kinds.BINARY:
        data = data[:5] + digits[: len(data) - 5]
    elif kind == kinds.OBJECT_ID:
        changed = dict(zip(_ID_BYTES, digits, strict=False))
        data = bytes(changed.get(at, byte) for at, byte in enumerate(data))
    else:
        data = digits[: len(data)]
    return RawValue(kind, data)
