"""Time zones, and the wall clock's reading of a moment.

Moments and readings are both counted in milliseconds since 1970. Python's years end at 1 and 9999,
so a far date is worked on some cycles of 400 years nearer, where the calendar is the same.
"""

from __future__ import annotations

import functools
import re
import zoneinfo
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Any

from bson import ObjectId, Timestamp
from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.query.expressions.operands import text, wrong
from mapfold.core.values.types import DATES, milliseconds

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
DATE_LIKE = DATES | {ObjectId, Timestamp}

_CYCLE = 146_097 * DAY
_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)
_EARLY, _LATE = milliseconds(datetime(400, 1, 1)), milliseconds(datetime(9200, 1, 1))


class WallTime(Struct, frozen=True):
    """A date and time in some zone. The year of `local` is too low by `shift`."""

    local: datetime
    shift: int
    offset: int

    @property
    def year(self) -> int:
        return self.local.year + self.shift

    @property
    def months(self) -> int:
        """Since the year 0."""
        return self.year * 12 + self.local.month - 1

    @property
    def wall(self) -> int:
        return milliseconds(self.local) + self.shift // 400 * _CYCLE


def moment_of(value: Any, name: str, code: int = 16006) -> int:
    if type(value) in DATES:
        return milliseconds(value)
    if type(value) is ObjectId:
        # MongoDB reads the seconds as signed, so after 2038 they wrap around to 1901.
        return int.from_bytes(value.binary[:4], signed=True) * SECOND
    if type(value) is Timestamp:
        return value.time * SECOND
    raise wrong(code, name, "a date", value)


def zone_of(value: Any) -> tzinfo:
    return _zone(text(value, 40517, "timezone"))


@functools.lru_cache(maxsize=256)
def _zone(name: str) -> tzinfo:
    if name == "UTC":
        return UTC
    if match := re.fullmatch(r"([+-])([01]\d|2[0-3])(?::?([0-5]\d))?", name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, OSError, ValueError):
        hint = 'write it like "Europe/Paris" or "+05:30"'
        raise Error(40485, f"there is no time zone {name!r}; {hint}") from None


def _near(count: int) -> tuple[datetime, int]:
    cycles = min((count - _EARLY) // _CYCLE, 0) + max((count - _LATE) // _CYCLE, 0)
    return _EPOCH + _MILLISECOND * (count - cycles * _CYCLE), cycles * 400


def read(moment: int, zone: tzinfo = UTC) -> WallTime:
    utc, shift = _near(moment)
    if zone is UTC:
        return WallTime(utc, shift, 0)
    local = zone.fromutc(utc.replace(tzinfo=zone)).replace(tzinfo=None)
    return WallTime(local, shift, (local - utc) // _MILLISECOND)


def moment_at(wall: int, zone: tzinfo, preferred_offset: int | None = None) -> int:
    """When a clock shows `wall`. Where a change of the clocks leaves a choice, it is the later.

    Of a time that is shown twice, the earlier is taken if it has the preferred offset.
    """
    local = _near(wall)[0]
    before, after = (
        (zone.utcoffset(local.replace(fold=fold)) or timedelta()) // _MILLISECOND for fold in (0, 1)
    )
    return wall - (before if before == preferred_offset else min(before, after))


def month_start(months: int) -> int:
    """The reading at the start of a month, counted from the year 0."""
    cycles, rest = divmod(months - 2000 * 12, 400 * 12)
    days = date(2000 + rest // 12, rest % 12 + 1, 1) - _EPOCH.date()
    return days.days * DAY + cycles * _CYCLE


def week_start(day: int, weekday: int) -> int:
    """The last day up to `day` that is a `weekday`, where Monday is 0. Days count from 1970."""
    return day - (day + 3 - weekday) % 7


def iso_day(year: int, week: int, weekday: int) -> int:
    """The reading at the start of a day in ISO 8601's calendar of weeks."""
    monday = week_start(month_start(year * 12) // DAY + 3, 0)
    return (monday + (week - 1) * 7 + weekday - 1) * DAY
