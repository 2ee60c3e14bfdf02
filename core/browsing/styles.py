"""How a column shows its values: its type, its decimal places and the precision of its dates."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from heapq import nlargest
from typing import Any

from bson import Decimal128
from msgspec import Struct

from mapfold.core.browsing.cells import Column, cell_text, is_blank
from mapfold.core.values.numbers import is_finite
from mapfold.core.values.types import MISSING, NUMBERS, exact, is_number, type_name

_DIGITS = 4  # Of a column's largest number, unless that leaves fewer than `_FEWEST_PLACES`.
_FEWEST_PLACES, _MOST_PLACES = 2, 6
_LAST_YEAR = 2100  # Whole numbers up to it may be years, whose digits are not grouped.
_SCIENTIFIC_FROM = 1e15
_DAY, _MINUTE, _SECOND = len("2025-01-31"), len("2025-01-31 14:30"), len("2025-01-31 14:30:00")
_MEASURED_ROWS, _MEASURED_TEXTS = 10, 5
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_LABELS = frozenset(("id", "key", "code", "no", "number", "zip", "zipcode", "postcode", "phone"))
_LIKE_A_VALUE = re.compile(
    r"\s*(?:[-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|true|false|null|NaN|-?Infinity|–)?\s*"
)


class ColumnStyle(Struct, frozen=True, dict=True):
    """What the values read so far have in common. Only `text` rounds; the values stay exact."""

    is_label: bool = False  # Its numbers name things, so their digits are not grouped.
    kinds: frozenset[str] = frozenset()  # "number", or the name of another type; never null.
    largest: float = 0
    places_needed: int = 0
    date_length: int = _DAY
    widest: tuple[Any, ...] = ()  # A few values of the latest page, by which to size the column.

    @classmethod
    def of(cls, column: Column) -> ColumnStyle:
        words = _WORD.findall(column[-1]) or [""]
        return cls(is_label=column[0] == "_id" or words[-1].lower() in _LABELS)

    @property
    def kind(self) -> str:
        """The one type, "mixed", or "null" if there is no value."""
        return "mixed" if len(self.kinds) > 1 else next(iter(self.kinds), "null")

    @cached_property
    def places(self) -> int:
        leading = math.floor(math.log10(self.largest)) + 1 if self.largest else 1
        return min(self.places_needed, max(_FEWEST_PLACES, _DIGITS - leading))

    def including(self, values: Sequence[Any]) -> ColumnStyle:
        """The style that also suits a further page."""
        examples = {type(v): v for v in values if v is not None and v is not MISSING}.values()
        kinds = {"number" if is_number(value) else type_name(value) for value in examples}
        numbers = sorted(_finite(values)) if "number" in kinds else []
        ends = numbers[:1] + numbers[-1:]
        dates = {value for value in values if type(value) is datetime} if "date" in kinds else ()
        texts = [value for value in values if type(value) is str] if "string" in kinds else []
        others = [value for value in values[:_MEASURED_ROWS] if type(value) not in (str, *NUMBERS)]
        widest = [
            *(Decimal128(end) if type(end) is Decimal else end for end in ends),
            *nlargest(_MEASURED_TEXTS, dict.fromkeys(texts), len),
            *nlargest(1, others, lambda value: len(cell_text(value))),
            *examples,
        ]
        return ColumnStyle(
            self.is_label,
            self.kinds | kinds,
            max([self.largest, *(min(abs(float(end)), _SCIENTIFIC_FROM) for end in ends)]),
            _places_needed(numbers, self.places_needed),
            max([self.date_length, *map(_date_length, dates)]),
            tuple(widest),
        )

    def text(self, value: Any) -> str:
        if type(value) in NUMBERS and is_finite(value):
            return self._number_text(exact(value))
        if type(value) is datetime:
            return value.isoformat(" ", "seconds")[: self.date_length]
        text = cell_text(value)
        if type(value) is not str or is_blank(value):
            return text
        is_unclear = len(self.kinds) > 1 or text != text.strip() or _LIKE_A_VALUE.fullmatch(text)
        return f'"{text}"' if is_unclear else text

    def _number_text(self, number: int | float | Decimal) -> str:
        if isinstance(number, int):
            number = Decimal(number)  # Or a long would be formatted as a double, and lose digits.
        elif not -_SCIENTIFIC_FROM < number < _SCIENTIFIC_FROM:
            return f"{number:.{_DIGITS}g}"
        may_be_years = self.largest <= _LAST_YEAR and not self.places_needed
        comma = "" if self.is_label or may_be_years else ","
        text = f"{number:{comma}.{self.places}f}"
        return text if text.strip("-0.") or not number else f"{number:.2g}"


def figure_text(number: Any) -> str:
    """One number by itself, rounded as in a column."""
    return ColumnStyle().including([number]).text(number)


def _finite(values: Sequence[Any]) -> Iterator[int | float | Decimal]:
    return (exact(value) for value in values if type(value) in NUMBERS and is_finite(value))


def _places_needed(numbers: list[int | float | Decimal], places: int) -> int:
    for number in numbers:
        if type(number) is Decimal:  # Its zeros were written on purpose, as in 0.10.
            places = max(places, min(-int(number.as_tuple().exponent), _MOST_PLACES))
        elif type(number) is float:
            while places < _MOST_PLACES and round(number, places) != number:
                places += 1
    return places


def _date_length(date: datetime) -> int:
    if date.second or date.microsecond:
        return _SECOND
    return _MINUTE if date.hour or date.minute else _DAY
