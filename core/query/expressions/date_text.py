"""Dates written as text: `$dateToString`."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Container
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.query.expressions import clock
from mapfold.core.query.expressions.clock import MINUTE, WallTime
from mapfold.core.query.expressions.date_parts import PARTS
from mapfold.core.query.expressions.operands import OMITTED, is_null, text
from mapfold.core.query.expressions.table import Form, named

MONTHS = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
]  # fmt: skip

_ISO = "%Y-%m-%dT%H:%M:%S.%L"
_FORM = Form(18629, 18534, {"date": 18628}, ["format", "timezone", "onNull"])


def _padded(part: str, width: int) -> Callable[[WallTime], str]:
    def write(reading: WallTime) -> str:
        if not 0 <= (number := PARTS[part](reading)) <= 9999:
            raise Error(18537, f"only the years 0 to 9999 can be written as text, not {number}")
        return str(number).zfill(width)

    return write


def _offset(reading: WallTime) -> str:
    hours, minutes = divmod(abs(reading.offset) // MINUTE, 60)
    return f"{'-' if reading.offset < 0 else '+'}{hours:02}{minutes:02}"


_WRITERS: dict[str, Callable[[WallTime], str]] = {
    "%Y": _padded("year", 4),
    "%m": _padded("month", 2),
    "%d": _padded("dayOfMonth", 2),
    "%H": _padded("hour", 2),
    "%M": _padded("minute", 2),
    "%S": _padded("second", 2),
    "%L": _padded("millisecond", 3),
    "%j": _padded("dayOfYear", 3),
    "%w": _padded("dayOfWeek", 1),
    "%U": _padded("week", 2),
    "%G": _padded("isoWeekYear", 4),
    "%V": _padded("isoWeek", 2),
    "%u": _padded("isoDayOfWeek", 1),
    "%B": lambda reading: MONTHS[reading.local.month - 1],
    "%b": lambda reading: MONTHS[reading.local.month - 1][:3],
    "%z": _offset,
    "%Z": lambda reading: str(int(reading.offset / MINUTE)),
    "%%": lambda reading: "%",
}


def format_pieces(layout: str, known: Container[str]) -> list[str]:
    """A format's specifiers, and the stretches of text between them."""
    pieces = re.findall(r"%.?|[^%]+", layout, re.DOTALL)
    for piece in pieces:
        if piece == "%":
            raise Error(18535, f"the date format {layout!r} ends in a lone %")
        if piece[0] == "%" and piece not in known:
            raise Error(18536, f"{piece} cannot be used in this date format")
    return pieces


@functools.lru_cache(maxsize=256)
def _writer(layout: str) -> Callable[[WallTime], str]:
    pieces = [(_WRITERS.get(piece), piece) for piece in format_pieces(layout, _WRITERS)]
    return lambda reading: "".join([write(reading) if write else piece for write, piece in pieces])


def iso_date(date: Any) -> str:
    return _writer(_ISO + "Z")(clock.read(clock.moment_of(date, "$toString")))


@named("$dateToString", _FORM)
def _to_text(
    date: Any, layout: Any = OMITTED, zone: Any = "UTC", on_null: Any = lambda: None
) -> Any:
    if layout is OMITTED:
        layout = _ISO + "Z" * (zone in ("UTC", "+00", "+0000", "+00:00"))
    write = None if is_null(layout) else _writer(text(layout, 18533, "$dateToString"))
    zone = None if is_null(zone) else clock.zone_of(zone)
    if is_null(date):
        return on_null()
    if not zone or not write:
        return None
    return write(clock.read(clock.moment_of(date, "$dateToString"), zone))
