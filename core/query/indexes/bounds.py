"""Which of a field's keys a clause can match."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from bson import MaxKey, MinKey, Regex
from msgspec import Struct

from mapfold.core.query.filters import Clause
from mapfold.core.store.entries import Span
from mapfold.core.values.order import NAN_KEY, inverted, sort_key
from mapfold.core.values.types import MISSING, regex_options

BEYOND = b"\xff"  # No key starts with this byte, even inverted.

_NULL = sort_key(None)
_LITERAL_START = re.compile(r"\^((?:[\w \-/:@,](?![*?{]))+)")


class Interval(Struct, frozen=True):
    """The keys that start with anything from `low` to `high`, with or without each end."""

    low: bytes
    high: bytes
    has_low: bool = True
    has_high: bool = True

    @property
    def span(self) -> Span:
        start = self.low if self.has_low else _after(self.low)
        return start, _after(self.high) if self.has_high else self.high

    def descending(self) -> Interval:
        return Interval(inverted(self.high), inverted(self.low), self.has_high, self.has_low)


class Bounds(Struct, frozen=True):
    """The `intervals` in which every match has a key. If `is_exact`, only matches have."""

    intervals: tuple[Interval, ...]
    is_exact: bool = True
    is_points: bool = False

    @property
    def admits_missing(self) -> bool:
        return any(start <= _NULL < end for start, end in (each.span for each in self.intervals))

    def lies_within(self, other: Bounds) -> bool:
        outer = [each.span for each in other.intervals]
        return all(
            any(low <= start and end <= high for low, high in outer)
            for start, end in (each.span for each in self.intervals)
        )


def bounds_of(clause: Clause) -> Bounds | None:
    build = _BOUNDS.get(clause.operator)
    return build(clause.operand) if build else None


def overlap(first: list[Span], second: list[Span]) -> list[Span]:
    """The keys that are in both of two ordered lists of spans."""
    spans, i, j = [], 0, 0
    while i < len(first) and j < len(second):
        start, end = max(first[i][0], second[j][0]), min(first[i][1], second[j][1])
        if start < end:
            spans.append((start, end))
        i, j = (i + 1, j) if first[i][1] == end else (i, j + 1)
    return spans


def _after(prefix: bytes) -> bytes:
    """The least bytes that come after all that start with `prefix`."""
    kept = prefix.rstrip(BEYOND)
    return kept[:-1] + bytes([kept[-1] + 1])


def _points(values: Iterable[Any]) -> Bounds | None:
    keys, is_exact = set(), True
    for value in values:
        keys.add(sort_key(value))
        is_exact = is_exact and value is not None and type(value) is not list
        if type(value) is list:  # An array is indexed by its elements.
            keys.add(sort_key(value[0] if value else MISSING))
    return Bounds(tuple(Interval(key, key) for key in sorted(keys)), is_exact, is_points=True)


def _comparison(is_lower: bool, has_end: bool) -> Callable[[Any], Bounds | None]:
    def build(bound: Any) -> Bounds | None:
        key = sort_key(bound)
        if bound is None or type(bound) in (list, MinKey, MaxKey) or key == NAN_KEY:
            return None
        if is_lower:
            return Bounds((Interval(key, key[:1], has_low=has_end),))
        is_number = key[0] == NAN_KEY[0]
        return Bounds((Interval(NAN_KEY if is_number else key[:1], key, not is_number, has_end),))

    return build


def _prefixed(regex: Regex[str]) -> Bounds | None:
    found = _LITERAL_START.match(regex.pattern)
    if not found or "|" in regex.pattern or set(regex_options(regex)) - {"s", "u"}:
        return None
    start, itself = sort_key(found[1]).removesuffix(b"\x00\x00"), sort_key(regex)
    return Bounds((Interval(start, start), Interval(itself, itself)), is_exact=False)


_BOUNDS: dict[str, Callable[[Any], Bounds | None]] = {
    "$eq": lambda value: _points([value]),
    "$in": lambda values: None if Regex in map(type, values) else _points(values),
    "$gt": _comparison(is_lower=True, has_end=False),
    "$gte": _comparison(is_lower=True, has_end=True),
    "$lt": _comparison(is_lower=False, has_end=False),
    "$lte": _comparison(is_lower=False, has_end=True),
    "$regex": _prefixed,
}
