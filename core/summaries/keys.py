"""What a key's groups are told apart by, and how each group is labelled."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from bson import Decimal128
from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.summaries.choices import Key
from mapfold.core.summaries.expressions import has_type, is_comparable, or_null, when, working_field
from mapfold.core.wording import MONTH_NAMES

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class DatePart(Struct, frozen=True):
    """A part of a date in UTC. `labels` stand for its values from 1 up.

    `code` is its label in JavaScript, for the date `{x}`, or else empty.
    """

    noun: str
    expression: Callable[[str], Any]
    code: str = ""
    labels: tuple[str, ...] = ()


def _text(layout: str) -> Callable[[str], Any]:
    return lambda date: {"$dateToString": {"date": date, "format": layout}}


def _quarter(date: str) -> Any:
    number = {"$toInt": {"$ceil": {"$divide": [{"$month": date}, 3]}}}
    return {"$concat": [_text("%Y-Q")(date), {"$toString": number}]}


def _named(noun: str, operator: str, index: str, labels: tuple[str, ...]) -> DatePart:
    code = f'"{" ".join(labels)}".split(" ")[{index}]'
    return DatePart(noun, lambda date: {operator: date}, code, labels)


DATE_PARTS = {
    "year": DatePart("year", lambda date: {"$year": date}, "{x}.getUTCFullYear()"),
    "quarter": DatePart(
        "quarter", _quarter, '{x}.getUTCFullYear() + "-Q" + Math.ceil(({x}.getUTCMonth() + 1) / 3)'
    ),
    "month": DatePart("month", _text("%Y-%m"), '{x}.toISOString().split("T")[0].slice(0, -3)'),
    "week": DatePart("week", _text("%G-W%V")),
    "day": DatePart("day", _text("%Y-%m-%d"), '{x}.toISOString().split("T")[0]'),
    "hour": DatePart(
        "hour", _text("%Y-%m-%d %H:00"), '{x}.toISOString().slice(0, 13).replace("T", " ") + ":00"'
    ),
    "month_of_year": _named("month of year", "$month", "{x}.getUTCMonth()", MONTH_NAMES),
    "day_of_month": DatePart(
        "day of month", lambda date: {"$dayOfMonth": date}, "{x}.getUTCDate()"
    ),
    "weekday": _named("weekday", "$isoDayOfWeek", "({x}.getUTCDay() + 6) % 7", _WEEKDAYS),
    "hour_of_day": DatePart("hour of day", lambda date: {"$hour": date}, "{x}.getUTCHours()"),
}
# An object that is keyed by data, such as {"eng": "English"}, has a group for each of these.
ENTRY_PARTS = {"names": "k", "values": "v"}
PARTS = {
    "": "each value",
    **{name: part.noun for name, part in DATE_PARTS.items()},
    "ranges": "ranges",
    "size": "array length",
    "names": "field names",
    "values": "field values",
}


def needed_type(key: Key) -> str:
    """The type of which the key can take its part, or "" for any."""
    if key.part in DATE_PARTS:
        return "date"
    return "number" if key.part == "ranges" else ""


def group_value(key: Key) -> Any:
    """The expression whose values are the key's groups, and sort as they should."""
    value = f"${key.path}"
    if key.part in DATE_PARTS:
        return when(has_type(value, "date"), DATE_PARTS[key.part].expression(value))
    if key.part == "ranges":
        return when(is_comparable(value), _range(value, key.bounds))
    return or_null(f"${working_field(key.path, key.part)}" if key.part else value)


def labels_of(key: Key) -> list[str]:
    """The labels of its groups, where they are known beforehand."""
    if key.part in DATE_PARTS:
        return list(DATE_PARTS[key.part].labels)
    if key.part != "ranges" or len(key.bounds) < 2:
        return []
    edges = [f"{edge:.15g}" for edge in key.bounds]
    between = (f"{low} to under {high}" for low, high in pairwise(edges))
    return [f"under {edges[0]}", *between, f"{edges[-1]} or more"]


def group_label(key: Key, value: Any) -> Any:
    """The expression that the user sees for a `group_value`."""
    if labels := labels_of(key):
        return {"$arrayElemAt": [labels, {"$subtract": [value, 1]}]}
    if key.part != "ranges":
        return value
    ends = value, {"$add": [value, _exact(key.bounds[0])]}
    low, high = ({"$toString": {"$toDouble": end}} for end in ends)
    # An infinity has no range.
    return when({"$eq": [low, high]}, low, {"$concat": [low, " to under ", high]})


def parse_bounds(text: str) -> tuple[float, ...]:
    """One number is a width, and several are the edges."""
    try:
        bounds = sorted({float(part) for part in text.replace(",", " ").split()})
    except ValueError:
        bounds = []
    if not bounds or not all(map(math.isfinite, bounds)) or (len(bounds) == 1 and bounds[0] <= 0):
        advice = "Give the ranges a width, such as 10, or their edges, such as 0, 15, 60."
        raise Error(ErrorCode.BadValue, advice)
    return tuple(bounds)


def _exact(width: float) -> Any:
    """In binary, 0.3 would fall short of three times 0.1."""
    return width if float(width).is_integer() else Decimal128(repr(width))


def _range(value: str, bounds: tuple[float, ...]) -> Any:
    if len(bounds) > 1:
        passed = {"$filter": {"input": list(bounds), "cond": {"$lte": ["$$this", value]}}}
        return {"$add": [{"$size": passed}, 1]}
    width = _exact(bounds[0])
    reach = bounds[0] * 1e33  # The floor of a decimal with more than 34 digits is NaN.
    is_within = {"$and": [{"$gt": [value, -reach]}, {"$lt": [value, reach]}]}
    return when(is_within, {"$multiply": [{"$floor": {"$divide": [value, width]}}, width]}, value)
