"""The operators that a row of the query builder offers, and the tests that they write."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal

from bson import Regex
from msgspec import Struct

from mapfold.core.values.types import MISSING, date_at, milliseconds

Operand = Literal["value", "values", "text", "none"]
_DAY_MS = 86_400_000


class Operator(Struct, frozen=True):
    caption: str
    operand: Operand
    write: Callable[[Any], Any]
    guess: Callable[[Any], Any]  # The value that `write` would need, if it wrote this test.


def is_test(value: Any) -> bool:
    """Whether a filter reads `value` as operators, rather than as a value to equal."""
    return type(value) is dict and next(iter(value), "").startswith("$")


def equal(value: Any) -> Any:
    return {"$eq": value} if is_test(value) or type(value) is Regex else value


def inside(test: Any, name: str) -> Any:
    return test.get(name, MISSING) if type(test) is dict else MISSING


def escaped(text: str) -> str:
    """The pattern that matches this text. Unlike `re.escape`, it leaves spaces readable."""
    return re.sub(r"[\\^$.|?*+()\[\]{}/]", r"\\\g<0>", text)


def _plain(name: str, caption: str, operand: Operand = "value") -> Operator:
    def guess(test: Any) -> Any:
        value = inside(test, name)
        return value if operand == "value" or type(value) is list else MISSING

    return Operator(caption, operand, lambda value: {name: value}, guess)


def _fixed(caption: str, test: Any) -> Operator:
    return Operator(caption, "none", lambda _: test, lambda _: None)


def _pattern(test: Any) -> Any:
    return test.pattern if type(test) is Regex and test.pattern.isprintable() else MISSING


def _search(caption: str, start: str = "", end: str = "") -> Operator:
    def write(text: str) -> Regex[str]:
        return Regex(start + escaped(text) + end, "i")

    def guess(test: Any) -> Any:
        if (pattern := _pattern(test)) is MISSING:
            return MISSING
        return re.sub(r"\\(.)", r"\1", pattern.removeprefix(start).removesuffix(end))

    return Operator(caption, "text", write, guess)


def _day(date: Any) -> Any:
    if not isinstance(date, datetime):
        return equal(date)
    start = milliseconds(date) // _DAY_MS * _DAY_MS
    return {"$gte": date_at(start), "$lt": date_at(start + _DAY_MS)}


_CONTAINS = _search("contains")
OPERATORS = {
    "$eq": Operator("is", "value", equal, lambda t: inside(t, "$eq") if is_test(t) else t),
    "$ne": _plain("$ne", "is not"),
    "$gt": _plain("$gt", "is above"),
    "$gte": _plain("$gte", "is at least"),
    "$lt": _plain("$lt", "is below"),
    "$lte": _plain("$lte", "is at most"),
    "day": Operator("is on the day", "value", _day, lambda test: inside(test, "$gte")),
    "$in": _plain("$in", "is one of", "values"),
    "$nin": _plain("$nin", "is none of", "values"),
    "contains": _CONTAINS,
    "lacks": Operator(
        "does not contain",
        "text",
        lambda text: {"$not": _CONTAINS.write(text)},
        lambda test: _CONTAINS.guess(inside(test, "$not")),
    ),
    "starts": _search("starts with", start="^"),
    "ends": _search("ends with", end="$"),
    "matches": Operator("matches pattern", "text", Regex, _pattern),
    "exists": _fixed("exists", {"$exists": True}),
    "missing": _fixed("is missing", {"$exists": False}),
    "null": _fixed("is null", {"$type": "null"}),
    "empty": _fixed("is empty text", ""),
}
