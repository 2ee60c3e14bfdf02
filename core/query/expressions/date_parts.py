"""Dates taken apart, and put together."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from bson import Int64, Timestamp

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.expressions import clock
from mapfold.core.query.expressions.clock import DAY, HOUR, MINUTE, SECOND, WallTime
from mapfold.core.query.expressions.compiled import Expression, applied
from mapfold.core.query.expressions.operands import any_null, int64, is_null, wrong
from mapfold.core.query.expressions.table import Form, Scope, named, operator, positional
from mapfold.core.values.types import Document, date_at

PARTS: dict[str, Callable[[WallTime], int]] = {
    "year": lambda reading: reading.year,
    "month": lambda reading: reading.local.month,
    "dayOfMonth": lambda reading: reading.local.day,
    "hour": lambda reading: reading.local.hour,
    "minute": lambda reading: reading.local.minute,
    "second": lambda reading: reading.local.second,
    "millisecond": lambda reading: reading.local.microsecond // 1000,
    "dayOfYear": lambda reading: reading.local.timetuple().tm_yday,
    "dayOfWeek": lambda reading: reading.local.isoweekday() % 7 + 1,
    "week": lambda reading: int(reading.local.strftime("%U")),
    "isoWeekYear": lambda reading: reading.local.isocalendar().year + reading.shift,
    "isoWeek": lambda reading: reading.local.isocalendar().week,
    "isoDayOfWeek": lambda reading: reading.local.isoweekday(),
}

_CIVIL = {"year": 1970, "month": 1, "day": 1}
_ISO = {"isoWeekYear": 1970, "isoWeek": 1, "isoDayOfWeek": 1}
_TIME = {"hour": 0, "minute": 0, "second": 0, "millisecond": 0}
_PART = Form(40535, 40535, {"date": 40539}, ["timezone"])
_FROM_PARTS = Form(40519, 40518, {}, [*_CIVIL, *_ISO, *_TIME, "timezone"])


def _part(name: str, part: Callable[[WallTime], int], kind: type[int]) -> None:
    def calculate(date: Any, zone: Any) -> int | None:
        if is_null(date):
            return None
        moment = clock.moment_of(date, name)
        if is_null(zone):
            return None
        if type(zone) is not str:
            raise wrong(40533, name, "text for timezone", zone)
        return kind(part(clock.read(moment, clock.zone_of(zone))))

    @operator(name)
    def build(spec: Any, scope: Scope) -> Expression:
        if type(spec) is list and len(spec) != 1:
            raise Error(40536, f"{name} takes 1 operand, not {len(spec)}")
        if type(spec) is not dict or next(iter(spec), "").startswith("$"):
            spec = {"date": spec[0] if type(spec) is list else spec}
        date = scope.parse(_PART.checked(name, spec)["date"])
        return applied(calculate, date, scope.parse(spec.get("timezone", "UTC")))


for _name, _read in PARTS.items():
    _part(f"${_name}", _read, Int64 if _name == "isoWeekYear" else int)


@named("$dateToParts", Form(40524, 40520, {"date": 40522}, ["timezone", "iso8601"]))
def _to_parts(date: Any, zone: Any = "UTC", is_iso: Any = False) -> Document | None:
    if is_null(zone):
        return None
    zone = clock.zone_of(zone)
    if not is_null(is_iso) and type(is_iso) is not bool:
        raise wrong(40521, "$dateToParts", "true or false for iso8601", is_iso)
    if any_null(date, is_iso):
        return None
    reading = clock.read(clock.moment_of(date, "$dateToParts"), zone)
    names = (_ISO if is_iso else _CIVIL) | _TIME
    return {name: PARTS["dayOfMonth" if name == "day" else name](reading) for name in names}


@operator("$dateFromParts")
def _from_parts(spec: Any, scope: Scope) -> Expression:
    is_iso = "year" not in _FROM_PARTS.checked("$dateFromParts", spec)
    if is_iso and "isoWeekYear" not in spec:
        raise Error(40516, "$dateFromParts needs 'year' or 'isoWeekYear'")
    if spec.keys() & (_CIVIL if is_iso else _ISO):
        raise Error(40525 if is_iso else 40489, "$dateFromParts cannot mix months with ISO weeks")
    defaults = _TIME | (_ISO if is_iso else _CIVIL)

    def assemble(zone: Any, *values: Any) -> Any:
        parts = []
        for name, value in zip(defaults, values, strict=True):
            if is_null(value):
                return None
            parts.append(_checked_part(name, value))
        if is_null(zone):
            return None
        hour, minute, second, wall, year, middle, day = parts
        wall += hour * HOUR + minute * MINUTE + second * SECOND
        if is_iso:
            wall += clock.iso_day(year, middle, day)
        else:
            wall += clock.month_start(year * 12 + middle - 1) + (day - 1) * DAY
        if abs(moment := clock.moment_at(wall, clock.zone_of(zone))) >= 2**63:
            raise Error(ErrorCode.Overflow, "the result is beyond the range of dates")
        return date_at(moment)

    operands = (scope.parse(spec.get(name, default)) for name, default in defaults.items())
    return applied(assemble, scope.parse(spec.get("timezone", "UTC")), *operands)


def _checked_part(name: str, value: Any) -> int:
    number = int64(value, 40515, f"{name} in $dateFromParts")
    if name in ("year", "isoWeekYear") and not 1 <= number <= 9999:
        raise wrong(40523 if name == "year" else 31095, name, "to be from 1 to 9999", value)
    if name not in ("second", "millisecond") and not -32768 <= number <= 32767:
        raise wrong(31034, name, "to be from -32768 to 32767", value)
    return number


def _stamp_part(name: str, code: int, part: Callable[[Timestamp], int]) -> None:
    @positional(name)
    def calculate(stamp: Any) -> Int64 | None:
        if is_null(stamp):
            return None
        if type(stamp) is not Timestamp:
            raise wrong(code, name, "a timestamp", stamp)
        return Int64(part(stamp))


_stamp_part("$tsSecond", 5687301, lambda stamp: stamp.time)
_stamp_part("$tsIncrement", 5687302, lambda stamp: stamp.inc)
