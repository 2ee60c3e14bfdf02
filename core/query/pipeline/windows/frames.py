"""A window's bounds, and the frame of documents that they give each document of a partition."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, Self

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.date_arithmetic import check_unit, shifted
from mapfold.core.query.expressions.operands import as_document, wrong
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.sorting import Sort
from mapfold.core.values import numbers
from mapfold.core.values.order import compare, sort_key
from mapfold.core.values.types import DATES, Document, is_number, whole

_MALFORMED = ErrorCode.FailedToParse


class Partition(Struct, frozen=True):
    """Documents in their sort order. `places` has each one's value of the first sort field."""

    documents: list[Document]
    places: list[Any]


class WindowBounds(Struct, frozen=True):
    """Offsets from a document: in documents, or if it `is_range` in values. None is unbounded.

    A bound that `is_current` stops at the document itself, where an offset of 0 takes in its ties.
    """

    lower: Any = None
    upper: Any = None
    is_range: bool = False
    unit: str | None = None
    is_current: tuple[bool, bool] = (False, False)

    @classmethod
    def parse(cls, spec: Any, order: Sort, context: Context) -> Self:
        as_document(spec, _MALFORMED, "a window")
        if not spec:
            return cls()
        if set(spec) not in ({"documents"}, {"range"}, {"range", "unit"}):
            raise wrong(_MALFORMED, "a window", "documents, or a range and perhaps a unit", spec)
        is_range, unit = "range" in spec, spec.get("unit")
        if "unit" in spec:
            check_unit(unit, "a window", _MALFORMED)
        pair = spec["range" if is_range else "documents"]
        if type(pair) is not list or len(pair) != 2:
            raise wrong(_MALFORMED, "a window", "an array of two bounds", pair)
        lower, upper = (_offset(each, context, bool(unit) or not is_range) for each in pair)
        if None not in (lower, upper) and compare(lower, upper) > 0:
            raise Error(5339900, "a window's lower bound must not exceed its upper bound")
        if is_range and len(order.paths) != 1:
            raise Error(5339902, "a window with a range needs a sortBy of one field")
        if is_range and order.paths[0][1]:
            raise Error(8947401, "a window with a range needs an ascending sortBy")
        if not order.paths and (lower, upper) != (None, None):
            raise Error(5339901, "a window of documents needs a sortBy")
        return cls(lower, upper, is_range, unit, (pair[0] == "current", pair[1] == "current"))

    def frames(self, partition: Partition) -> list[range]:
        """For each document, the indexes of those in its window. Neither end ever moves back."""
        count = len(partition.documents)
        if self.is_range:
            return self._by_value(partition.places)
        lower = -count if self.lower is None else self.lower
        upper = count if self.upper is None else self.upper
        return [
            range(min(max(index + lower, 0), count), min(max(index + upper + 1, 0), count))
            for index in range(count)
        ]

    def _by_value(self, places: list[Any]) -> list[range]:
        for place in places:
            check_place(place, "a range", bool(self.unit), (5429513, 5429413, 5429414))
        keys = list(map(sort_key, places))
        frames = []
        for index, place in enumerate(places):
            start, stop = 0, len(keys)
            if self.lower is not None:
                start = (
                    index if self.is_current[0] else bisect_left(keys, self._key(place, self.lower))
                )
            if self.upper is not None:
                stop = (
                    index + 1
                    if self.is_current[1]
                    else bisect_right(keys, self._key(place, self.upper))
                )
            frames.append(range(start, stop))
        return frames

    def _key(self, place: Any, offset: Any) -> bytes:
        unit = self.unit
        return sort_key(shifted(place, unit, offset) if unit else numbers.add(place, offset))


def check_place(place: Any, name: str, has_unit: bool, codes: Sequence[int]) -> None:
    """Check a sort value. The codes are for no date, for a date without a unit, and for others."""
    if has_unit and type(place) not in DATES:
        raise wrong(codes[0], f"{name} with a unit", "a sortBy of dates", place)
    if not has_unit and not is_number(place):
        code = codes[1 if type(place) in DATES else 2]
        raise wrong(code, f"{name} without a unit", "a sortBy of numbers", place)


def _offset(spec: Any, context: Context, is_whole: bool) -> Any:
    if spec in ("unbounded", "current"):
        return 0 if spec == "current" else None
    given = None if type(spec) is str else parse_expression(spec, context)
    value = given.value if given and given.is_constant else None
    if (offset := whole(value) if is_whole else value) is None or not is_number(offset):
        number = "a whole number" if is_whole else "a number"
        raise wrong(_MALFORMED, "a window's bound", f"'unbounded', 'current' or {number}", spec)
    return offset
