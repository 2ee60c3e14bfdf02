"""How one field's values are spread. Each bar knows the condition that finds its documents."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import count, pairwise
from typing import Any, NamedTuple

from msgspec import Struct

from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.numbers import is_finite
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import exact, integer, is_number, iso_text

MOST_BARS = 16

_LARGEST = 2**53  # Past this, a double's neighbours are too far apart to be edges.
_SECONDS = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 2 * 86400, 7 * 86400)
_MONTHS = (1, 3, 6, 12, 24, 60, 120, 300, 600, 1200, 6000, 12000)


class Occurrence(NamedTuple):
    value: Any
    document: int
    array: str  # The path of the innermost array that holds it, if any does.


class Bar(Struct, frozen=True):
    """One bar of a histogram. `{path: condition}` matches its `count` sampled documents."""

    label: str
    count: int
    path: str
    condition: Any


Tally = list[tuple[Any, int]]


def tally(occurrences: Sequence[Occurrence]) -> Tally:
    """Each distinct value with the number of documents that have it, commonest first."""
    found: dict[bytes, tuple[Any, set[int]]] = {}
    for value, document, _ in occurrences:
        found.setdefault(sort_key(value), (value, set()))[1].add(document)
    keys = sorted(found, key=lambda key: (-len(found[key][1]), key))
    return [(found[key][0], len(found[key][1])) for key in keys]


def histogram(path: str, occurrences: Sequence[Occurrence], tallied: Tally) -> tuple[Bar, ...]:
    """Ranges where there are many numbers or dates, and otherwise the commonest values."""
    shown = tallied[:MOST_BARS]
    for belongs, edges_for in _SCALES:
        members = [each for each in occurrences if belongs(each.value)]
        if len(members) * 2 <= len(occurrences):
            continue
        # No one condition means "between" both inside an array and outside it.
        if len(tallied) > MOST_BARS and len({each.array for each in members}) == 1:
            values = [exact(each.value) for each in members]
            if edges := edges_for(min(values), max(values)):
                return tuple(_ranges(path, members, edges))
        shown.sort(key=lambda entry: sort_key(entry[0]))
    return tuple(
        Bar(value_label(value), documents, path, {"$type": "null"} if value is None else value)
        for value, documents in shown
    )


def extremes(tallied: Tally) -> tuple[tuple[Any, Any], ...]:
    """The least and the greatest of the finite numbers, and of the dates, where there are any."""
    scales = ([value for value, _ in tallied if belongs(value)] for belongs, _ in _SCALES)
    return tuple((min(each, key=exact), max(each, key=exact)) for each in scales if each)


def _ranges(path: str, members: Sequence[Occurrence], edges: Sequence[Any]) -> Iterator[Bar]:
    documents: list[set[int]] = [set() for _ in edges[1:]]
    for value, document, _ in members:
        documents[bisect_right(edges, exact(value)) - 1].add(document)
    array = members[0].array
    for (low, high), inside in zip(pairwise(edges), documents, strict=True):
        condition: Any = {"$gte": low, "$lt": high}
        if array:  # One and the same element must meet both bounds.
            rest = path[len(array) + 1 :]
            condition = {"$elemMatch": {rest: condition} if rest else condition}
        yield Bar(
            f"{value_label(low)} to under {value_label(high)}",
            len(inside),
            array or path,
            condition,
        )


def _number_edges(low: Any, high: Any) -> list[Any]:
    """Multiples of 1, 2 or 5 times a power of ten; none if doubles cannot tell them apart."""
    span = Decimal(high) - Decimal(low)
    if not span or max(-low, high) >= _LARGEST:
        return []
    steps = (Decimal(n).scaleb(power) for power in count(span.adjusted() - 2) for n in (1, 2, 5))
    step = next(step for step in steps if span / step <= MOST_BARS - 2)
    first, last = (math.floor(Decimal(end) / step) for end in (low, high))
    multiples = (step * n for n in range(first - 1, last + 3))
    edges = sorted({integer(int(n)) if n == int(n) else float(n) for n in multiples})
    start, end = bisect_right(edges, low), bisect_right(edges, high)
    return edges[start - 1 : end + 1] if start and end < len(edges) else []


def _date_edges(low: datetime, high: datetime) -> list[datetime]:
    """Round times, or the starts of months and years; none at the ends of the calendar."""
    if low.year < 1000 or high.year >= 9000:
        return []
    for step in (timedelta(seconds=seconds) for seconds in _SECONDS):
        first, last = ((end - datetime.min) // step for end in (low, high))
        if last - first < MOST_BARS:
            return [datetime.min + step * n for n in range(first, last + 2)]
    start, end = (date.year * 12 + date.month - 1 for date in (low, high))
    size = next(size for size in _MONTHS if end // size - start // size < MOST_BARS)
    months = range(start // size * size, end + size + 1, size)
    return [datetime(month // 12, month % 12 + 1, 1) for month in months]


def value_label(value: Any) -> str:
    if type(value) is datetime:
        return iso_text(value).removesuffix("T00:00:00Z").removesuffix("Z").replace("T", " ")
    if type(value) is str and value.strip():
        return value
    if is_number(value):
        return str(int(value) if isinstance(value, int) else value)
    return shell_text(value)


_SCALES: tuple[tuple[Callable[[Any], bool], Callable[[Any, Any], list[Any]]], ...] = (
    (lambda value: is_number(value) and is_finite(value), _number_edges),
    (lambda value: type(value) is datetime, _date_edges),
)
