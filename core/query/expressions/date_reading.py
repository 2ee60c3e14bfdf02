"""Dates read from text: `$dateFromString`."""

from __future__ import annotations

import functools
import re
from datetime import UTC, tzinfo
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query.expressions import clock
from mapfold.core.query.expressions.clock import DAY, HOUR, MINUTE, SECOND
from mapfold.core.query.expressions.date_text import MONTHS, format_pieces
from mapfold.core.query.expressions.operands import OMITTED, is_null, text
from mapfold.core.query.expressions.table import Form, named
from mapfold.core.values.types import date_at

_FORM = Form(40540, 40541, {"dateString": 40542}, ["format", "timezone", "onNull", "onError"])
_MONTH_NUMBERS = {
    spelling.lower(): number
    for number, name in enumerate(MONTHS, 1)
    for spelling in (name, name[:3])
} | {"sept": 9}
_DAY_NAMES = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "msk": 3, "jst": 9, "aest": 10, "aedt": 11, "edt": -4, "est": -5, "cdt": -5, "cst": -6,
    "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
}  # fmt: skip
_LIMITS = {"month": 12, "day": 31, "hour": 23, "minute": 59, "second": 59, "week": 53, "weekday": 7}

_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_SHORT_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = rf"(?:(?P<day_name>{'|'.join(_DAY_NAMES)})[a-z]*,? )?"
_NAME = rf"(?P<name>{'|'.join(_MONTH_NUMBERS)})"
_ZONE = rf"(?P<zone>(?:gmt)?[+-]\d\d?(?::?\d\d)?|{'|'.join(_ZONE_HOURS)})"
_TIME = (
    r"(?P<hour>\d\d?)(?::?(?P<minute>\d\d|(?<=:)\d)"
    r"(?::?(?P<second>\d\d|(?<=:)\d)(?:\.(?P<fraction>\d+))?)?)?\s*(?P<half>[ap]m)?"
)
_SPELLINGS = [
    rf"{_WEEKDAY}{day}"
    rf"(?:(?:t|,? (?=\d+ ?[:ap]|\d{{4}})){_TIME})? ?{_ZONE}?"
    for day in (
        rf"{_YEAR}[-/]{_MONTH}[-/]{_DAY}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_YEAR}-{_MONTH}",
        rf"{_YEAR}-{_NAME}-{_DAY}",
        rf"{_MONTH}/{_DAY}/{_SHORT_YEAR}",
        rf"{_DAY}[-.]{_MONTH}[-.]{_YEAR}",
        rf"(?:{_DAY}(?:st|nd|rd|th)?[ .-]*)?{_NAME}[ .,-]*{_YEAR}",
        rf"{_NAME}[ .-]*{_DAY}(?:st|nd|rd|th)?[ .,-]+{_SHORT_YEAR}",
        rf"{_DAY}[ -]{_NAME}[ -]{_SHORT_YEAR}",
        r"(?P<iso_year>\d{4})-?W(?P<week>\d\d)(?:-?(?P<weekday>\d))?",
    )
] + [rf"{_WEEKDAY}{_NAME} {_DAY} {_TIME} ?{_ZONE}? {_YEAR}"]
_SPECIFIERS = {
    "%Y": r"(?P<year>\d{1,4})",
    "%m": _MONTH,
    "%d": _DAY,
    "%b": _NAME,
    "%B": _NAME,
    "%j": r"(?P<ordinal>\d{1,3})",
    "%G": r"(?P<iso_year>\d{1,4})",
    "%V": r"(?P<week>\d\d?)",
    "%u": r"(?P<weekday>\d)",
    "%H": r"(?P<hour>\d\d?)",
    "%M": r"(?P<minute>\d\d)",
    "%S": r"(?P<second>\d\d)",
    "%L": r"(?P<fraction>\d{1,3})",
    "%z": _ZONE,
    "%Z": r"(?P<minutes_east>[+-]\d{1,4})",
    "%%": "%",
}


def _failure(value: Any, reason: str) -> Error:
    return Error(ErrorCode.ConversionFailure, f"{brief(value, 60)} is not a date: {reason}")


@functools.lru_cache(maxsize=256)
def _patterns(layout: str | None) -> list[re.Pattern[str]]:
    sources = _SPELLINGS
    if layout is not None:
        pieces = format_pieces(layout, _SPECIFIERS)
        sources = [
            "".join(_SPECIFIERS.get(piece) or f"(?-i:{re.escape(piece)})" for piece in pieces)
        ]
    try:
        return [re.compile(source, re.IGNORECASE | re.ASCII) for source in sources]
    except re.error:
        raise Error(ErrorCode.ConversionFailure, f"{layout!r} gives a part twice") from None


def read_date(value: Any, layout: str | None = None, zone: tzinfo = UTC) -> Any:
    if type(value) is not str:
        raise _failure(value, "text is expected")
    spelling = value if layout else " ".join(value.split())
    match = next(filter(None, (each.fullmatch(spelling) for each in _patterns(layout))), None)
    if not match:
        raise _failure(value, f"it does not fit {layout!r}" if layout else "give its format")
    found = {name: part.lower() for name, part in match.groupdict().items() if part}
    for name, most in _LIMITS.items():
        if int(found.get(name, 0)) > most:
            raise _failure(value, f"there is no {name} {found[name]}")
    if "half" in found and int(found["hour"]) > 12:
        raise _failure(value, f"there is no hour {found['hour']} {found['half']}")
    wall = _day(found, value, is_strict=layout is not None) + _time(found)
    if (offset := _offset(found)) is None:
        return date_at(clock.moment_at(wall, zone))
    if zone is not UTC:
        raise _failure(value, "it names a time zone, and so does `timezone`")
    return date_at(wall - offset)


def _day(found: dict[str, str], value: str, *, is_strict: bool) -> int:
    if "iso_year" in found:
        return clock.iso_day(*(int(found.get(name, 1)) for name in ("iso_year", "week", "weekday")))
    if "year" in found and "ordinal" in found:
        return clock.month_start(int(found["year"]) * 12) + int(found["ordinal"]) * DAY
    month = _MONTH_NUMBERS.get(found.get("name", "")) or int(found.get("month", 0))
    if "year" not in found or not month or (is_strict and "day" not in found):
        raise _failure(value, "it needs a year, a month and a day")
    year = int(found["year"])
    if len(found["year"]) == 2 and not is_strict:
        year += 2000 if year < 70 else 1900
    start, end = (clock.month_start(year * 12 + month + step) for step in (-1, 0))
    if not start <= (day := start + (int(found.get("day", 1)) - 1) * DAY) < end:
        raise _failure(value, "that month has no such day")
    if "day_name" in found:  # One that contradicts the date means the next such day.
        return clock.week_start(day // DAY + 6, _DAY_NAMES.index(found["day_name"])) * DAY
    return day


def _time(found: dict[str, str]) -> int:
    hour, minute, second = (int(found.get(name, 0)) for name in ("hour", "minute", "second"))
    if "half" in found:
        hour = hour % 12 + 12 * (found["half"] == "pm")
    fraction = int(found.get("fraction", "")[:3].ljust(3, "0"))
    return hour * HOUR + minute * MINUTE + second * SECOND + fraction


def _offset(found: dict[str, str]) -> int | None:
    if "minutes_east" in found:
        return int(found["minutes_east"]) * MINUTE
    if (zone := found.get("zone")) is None:
        return None
    if zone in _ZONE_HOURS:
        return _ZONE_HOURS[zone] * HOUR
    digits = re.sub(r"\D", "", zone)
    hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
    return (hours * HOUR + minutes * MINUTE) * (-1 if "-" in zone else 1)


@named("$dateFromString", _FORM)
def _from_text(
    value: Any,
    layout: Any = OMITTED,
    zone: Any = "UTC",
    on_null: Any = lambda: None,
    on_error: Any = OMITTED,
) -> Any:
    if layout is not OMITTED and not is_null(layout):
        _patterns(text(layout, 40684, "$dateFromString"))
    zone = None if is_null(zone) else clock.zone_of(zone)
    if is_null(value):
        return on_null()
    if type(value) is str and (not zone or is_null(layout)):
        return None
    try:
        return read_date(value, None if layout is OMITTED else layout, zone)
    except Error:
        if on_error is OMITTED:
            raise
        return on_error()
