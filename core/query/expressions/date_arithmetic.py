"""`$dateAdd`, `$dateSubtract`, `$dateDiff` and `$dateTrunc`."""

from __future__ import annotations

from typing import Any

from bson import Int64

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.expressions import clock
from mapfold.core.query.expressions.clock import DAY, HOUR, MINUTE, SECOND
from mapfold.core.query.expressions.operands import any_null, int64, is_null, text, wrong
from mapfold.core.query.expressions.table import Form, named
from mapfold.core.values.types import date_at

_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_DAYS = {"week": 7, "day": 1}
_LENGTHS = {"hour": HOUR, "minute": MINUTE, "second": SECOND, "millisecond": 1}
UNITS = {
    **{unit: months * 31 * DAY for unit, months in _MONTHS.items()},
    **{unit: days * DAY for unit, days in _DAYS.items()},
    **_LENGTHS,
}  # With their greatest lengths.
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_FIRST_BIN = 2000 * 12  # Bins are counted from January 2000.

_ADD = Form(5166400, 5166401, dict.fromkeys(["startDate", "unit", "amount"], 5166402), ["timezone"])
_DIFF = Form(
    5166301,
    5166302,
    {"startDate": 5166303, "endDate": 5166304, "unit": 5166305},
    ["timezone", "startOfWeek"],
)
_TRUNC = Form(
    5439007, 5439008, {"date": 5439009, "unit": 5439010}, ["binSize", "timezone", "startOfWeek"]
)


def check_unit(unit: Any, name: str, not_text: int = 5439013) -> None:
    if text(unit, not_text, name) not in UNITS:
        raise wrong(ErrorCode.FailedToParse, name, f"a unit among {', '.join(UNITS)}", unit)


def _weekday(day: Any, name: str) -> int:
    spelling = text(day, 5439015, name).lower()
    for number, weekday in enumerate(_WEEKDAYS):
        if spelling in (weekday, weekday[:3]):
            return number
    raise wrong(5439016, name, "a day of the week for startOfWeek", day)


def _date(moment: int, code: int, name: str) -> Any:
    if not -(2**63) <= moment < 2**63:
        raise Error(code, f"the result of {name} is beyond the range of dates")
    return date_at(moment)


def shifted(date: Any, unit: str, amount: int, zone: Any = "UTC", name: str = "$dateAdd") -> Any:
    zone, moment = clock.zone_of(zone), clock.moment_of(date, name, 5166403)
    if abs(amount) * UNITS[unit] >= 2**64:
        raise Error(5976500, f"the amount in {name} is beyond the range of dates")
    if unit in _LENGTHS:
        return _date(moment + amount * _LENGTHS[unit], 5166406, name)
    reading = clock.read(moment, zone)
    if unit in _DAYS:
        wall = reading.wall + amount * _DAYS[unit] * DAY
    else:
        month = reading.months + amount * _MONTHS[unit]
        day = clock.month_start(month) + (reading.local.day - 1) * DAY
        wall = min(day, clock.month_start(month + 1) - DAY) + reading.wall % DAY
    return _date(clock.moment_at(wall, zone, reading.offset), 5166406, name)


def _shifting(name: str, sign: int) -> None:
    @named(name, _ADD)
    def shift(date: Any, unit: Any, amount: Any, zone: Any = "UTC") -> Any:
        if any_null(date, unit, amount, zone):
            return None
        check_unit(unit, name)
        clock.moment_of(date, name, 5166403)  # A wrong date is reported before a wrong amount.
        return shifted(date, unit, sign * int64(amount, 5166405, name), zone, name)


_shifting("$dateAdd", 1)
_shifting("$dateSubtract", -1)


@named("$dateDiff", _DIFF)
def _difference(start: Any, end: Any, unit: Any, zone: Any = "UTC", first_day: Any = "sun") -> Any:
    """How many of the unit's boundaries lie between the dates."""
    if any_null(start, end, unit, zone):
        return None
    check_unit(unit, "$dateDiff")
    if unit == "week" and is_null(first_day):
        return None
    weekday = _weekday(first_day, "$dateDiff") if unit == "week" else 0
    zone = clock.zone_of(zone)

    def periods(date: Any) -> int:
        reading = clock.read(moment := clock.moment_of(date, "$dateDiff", 5166307), zone)
        if unit in _MONTHS:
            return reading.months // _MONTHS[unit]
        if unit in _LENGTHS:
            return (moment + reading.offset % _LENGTHS[unit]) // _LENGTHS[unit]
        day = reading.wall // DAY
        return clock.week_start(day, weekday) // 7 if unit == "week" else day

    if abs(count := -periods(start) + periods(end)) >= 2**63:
        raise Error(5166308, "the result of $dateDiff does not fit in a long")
    return Int64(count)


@named("$dateTrunc", _TRUNC)
def _truncated(
    date: Any, unit: Any, size: Any = 1, zone: Any = "UTC", first_day: Any = "sun"
) -> Any:
    if any_null(date, unit, size, zone):
        return None
    check_unit(unit, "$dateTrunc")
    if unit == "week" and is_null(first_day):
        return None
    if (size := int64(size, 5439017, "$dateTrunc")) < 1:
        raise wrong(5439018, "$dateTrunc", "a binSize of 1 or more", size)
    zone, moment = clock.zone_of(zone), clock.moment_of(date, "$dateTrunc", 5439012)
    reading, origin = clock.read(moment, zone), clock.month_start(_FIRST_BIN)
    if unit in _LENGTHS:
        excess = (moment - clock.moment_at(origin, zone)) % (size * _LENGTHS[unit])
        return _date(moment - excess, 5439004, "$dateTrunc")
    if unit in _MONTHS:
        excess = (reading.months - _FIRST_BIN) % (size * _MONTHS[unit])
        wall = clock.month_start(reading.months - excess)
    else:
        if unit == "week":
            origin = clock.week_start(origin // DAY + 6, _weekday(first_day, "$dateTrunc")) * DAY
        wall = reading.wall - (reading.wall - origin) % (size * _DAYS[unit] * DAY)
    return _date(clock.moment_at(wall, zone, reading.offset), 5439004, "$dateTrunc")
