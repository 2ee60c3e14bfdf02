"""Reading a field as another type. What cannot be read stays as it is, so it can be reported."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Any

from bson import Regex
from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.query.expressions.date_reading import read_date
from mapfold.core.summaries.expressions import has_type, when
from mapfold.core.values.types import is_number, type_name

# A date such as 03/04/2020, whose order MongoDB would guess from its punctuation.
_DOUBTFUL = r"^\s*(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b(.*)"
_UNITS = " $€£¥%"
_PLAUSIBLE_SECONDS = range(10**8, 5 * 10**9)  # From 1973 to 2128.


class ValueSpelling(Struct, frozen=True):
    """A way to read values as the type `gives`. `caption` follows "Read as"."""

    caption: str
    gives: str
    expression: Callable[[str], Any]
    reads: Callable[[Any], bool]


def _convert(value: Any, to: str, otherwise: Any) -> Any:
    return {"$convert": {"input": value, "to": to, "onError": otherwise}}


def _matching(text: Any, pattern: str) -> Any:
    return {"$regexMatch": {"input": text, "regex": Regex(pattern)}}


def _numbers(caption: str, thousands: str, point: str) -> ValueSpelling:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}]\d{{3}})+)"
    pattern = rf"^[-+]?({whole}([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?$"

    def expression(value: str) -> Any:
        plain: Any = "$$text"
        for old, new in ((thousands, ""), (point, ".")):
            if old != new:
                plain = {"$replaceAll": {"input": plain, "find": old, "replacement": new}}
        number = _convert("$$plain", "long", _convert("$$plain", "double", value))
        read = when(
            _matching("$$text", pattern), {"$let": {"vars": {"plain": plain}, "in": number}}, value
        )
        trimmed = {"$trim": {"input": value, "chars": _UNITS}}
        other = when({"$eq": [value, float("nan")]}, None, value)
        from_text = {"$let": {"vars": {"text": trimmed}, "in": read}}
        return when(has_type(value, "string"), from_text, other)

    def reads(value: Any) -> bool:
        return type(value) is str and bool(re.match(pattern, value.strip(_UNITS), re.ASCII))

    return ValueSpelling(caption, "number", expression, reads)


def _dates(caption: str, order: tuple[int, int] | None) -> ValueSpelling:
    """`order` has the places of the month and the day in a doubtful date."""

    def expression(value: str) -> Any:
        def parsed(text: Any) -> Any:
            return {"$dateFromString": {"dateString": text, "onError": value}}

        if not order:
            read = when(_matching(value, _DOUBTFUL), value, parsed(value))
            return when(has_type(value, "string"), read, value)
        month, day, year, rest = ({"$arrayElemAt": ["$$m.captures", n]} for n in (*order, 2, 3))
        text = {"$ifNull": [{"$concat": [month, "/", day, "/", year, rest]}, value]}
        found = {"$regexFind": {"input": value, "regex": Regex(_DOUBTFUL)}}
        read = {"$let": {"vars": {"m": found}, "in": parsed(text)}}
        return when(has_type(value, "string"), read, value)

    def reads(value: Any) -> bool:
        if type(value) is not str:
            return False
        if match := re.match(_DOUBTFUL, value, re.ASCII):
            if not order:
                return False
            value = f"{match[order[0] + 1]}/{match[order[1] + 1]}/{match[3]}{match[4]}"
        try:
            date = read_date(value)
        except Error:
            return False
        return isinstance(date, datetime) and 1500 < date.year < 2500  # Not a code of 8 digits.

    return ValueSpelling(caption, "date", expression, reads)


def _since_1970(unit: str, per_second: int) -> ValueSpelling:
    def expression(value: str) -> Any:
        milliseconds = {"$multiply": [{"$toDouble": value}, 1000 // per_second]}
        return when(has_type(value, "number"), _convert(milliseconds, "date", value), value)

    def reads(value: Any) -> bool:
        return isinstance(value, int | float) and (
            _PLAUSIBLE_SECONDS.start <= value / per_second < _PLAUSIBLE_SECONDS.stop
        )

    return ValueSpelling(f"{unit} since 1970", "date", expression, reads)


def _cast(caption: str, takes: str, to: str, gives: str) -> ValueSpelling:
    return ValueSpelling(
        caption,
        gives,
        lambda value: when(has_type(value, takes), _convert(value, to, value), value),
        lambda value: kind_of(value) == takes,
    )


SPELLINGS = {
    "number": _numbers("numbers", ",", "."),
    "decimal_comma": _numbers("numbers with a decimal comma", ".", ","),
    "truth": _cast("1 and 0", "bool", "int", "number"),
    "date": _dates("dates", None),
    "day_first": _dates("day/month/year", (1, 0)),
    "month_first": _dates("month/day/year", (0, 1)),
    "seconds": _since_1970("seconds", 1),
    "milliseconds": _since_1970("milliseconds", 1000),
    "created": _cast("times of creation", "objectId", "date", "date"),
    "digits": _cast("text", "number", "string", "string"),
    "hexadecimal": _cast("text", "objectId", "string", "string"),
    "id": ValueSpelling(
        "ObjectIds",
        "objectId",
        lambda value: when(has_type(value, "string"), _convert(value, "objectId", value), value),
        lambda value: type(value) is str and bool(re.fullmatch(r"[0-9a-fA-F]{24}", value)),
    ),
}


def kind_of(value: Any) -> str:
    """Its type, with all numbers as one."""
    return "number" if is_number(value) else type_name(value)


def spellings_for(values: Iterable[Any], wanted: str) -> list[str]:
    """Those that read the most of these values as a type. With several, the user must choose."""
    others = [value for value in values if kind_of(value) != wanted]
    scores = {
        name: sum(map(spelling.reads, others))
        for name, spelling in SPELLINGS.items()
        if spelling.gives == wanted
    }
    best = [name for name, score in scores.items() if score == max(scores.values()) > 0]
    has_marks = any(re.search(r"\d[.,]\d", value) for value in others if type(value) is str)
    return best[:1] if "date" in best or ("number" in best and not has_marks) else best


def converted(path: str, spelling: str, arrays: Collection[str]) -> dict[str, Any]:
    """The field of a `$set` that converts a path in place, in every element of those `arrays`."""

    def within(value: str, reached: str) -> Any:
        if reached not in arrays:
            return element(value, reached)
        each = f"level{reached.count('.')}"
        mapped = {"$map": {"input": value, "as": each, "in": element(f"$${each}", reached)}}
        return when({"$isArray": value}, mapped, element(value, reached))

    def element(value: str, reached: str) -> Any:
        if reached == path:
            return SPELLINGS[spelling].expression(value)
        name = path.removeprefix(f"{reached}.").partition(".")[0]
        inner = {name: within(f"{value}.{name}", f"{reached}.{name}")}
        return when(has_type(value, "object"), {"$mergeObjects": [value, inner]}, value)

    start = min((a for a in arrays if f"{path}.".startswith(f"{a}.")), key=len, default=path)
    return {start: within(f"${start}", start)}
