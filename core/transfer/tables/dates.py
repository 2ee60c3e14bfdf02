"""Dates as people write them. A time without an offset is UTC."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, datetime

from mapfold.core.transfer.options import DateOrder
from mapfold.core.transfer.tables.numbers import narrowed
from mapfold.core.wording import MONTH_NAMES

_MONTHS = {
    name[:end].lower(): number for number, name in enumerate(MONTH_NAMES, 1) for end in (3, 4, 9)
}
_DAY, _MONTH, _NAME = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<month>[a-z]{3,9})\.?"
_TIME = (
    r"(?:(?:T|,?\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[ap]m)?\s*(?:Z|UTC|GMT)?(?P<offset>[-+]\d\d(?::?\d\d)?)?"
    r"(?:(?<=\d{4})\ \([^()]+\))?)?"  # JavaScript adds the zone's name.
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,?\ )?"


def date_reader(order: DateOrder, *, insist: bool) -> Callable[[str], datetime | None]:
    """A reader that gives None for any other text.

    If it must `insist`, a year of two digits is one of 1969 to 2068, and 20240131 is a date.
    """
    year = r"(?P<year>\d{4}|\d\d)" if insist else r"(?P<year>\d{4})"
    first, second = (_DAY, _MONTH) if order == "day-first" else (_MONTH, _DAY)
    spellings = [
        rf"(?P<year>\d{{4}})(?P<gap>[-/.]){_MONTH}(?P=gap){_DAY}",
        rf"{first}(?P<gap>[-/.])\ ?{second}(?P=gap)\ ?{year}",
        rf"{_DAY}\.?[- ]{_NAME},?[- ]{year}",
        rf"{_NAME} {_DAY}(?:st|nd|rd|th)?,? {year}",
        *([r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"] if insist else []),
    ]
    wholes = [
        *(spelling + _TIME for spelling in spellings),
        rf"{_NAME} +{_DAY}{_TIME} (?P<year>\d{{4}})",
    ]
    patterns = [re.compile(_WEEKDAY + whole, re.IGNORECASE | re.ASCII) for whole in wholes]

    def read(text: str) -> datetime | None:
        text = " ".join(narrowed(text).split())  # Some of its spaces may be no-break ones.
        for pattern in patterns:
            if match := pattern.fullmatch(text):
                try:
                    return _moment(match)
                except (KeyError, OverflowError, ValueError):
                    return None
        return None

    return read


def _moment(match: re.Match[str]) -> datetime:
    year, month = int(match["year"]), match["month"]
    if len(match["year"]) == 2:
        year += 1900 if year >= 69 else 2000
    hour = int(match["hour"] or 0)
    if match["half"]:
        if hour > 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    month = int(month) if month.isdigit() else _MONTHS[month.lower()]
    moment = datetime.fromisoformat(
        f"{year:04}-{month:02}-{match['day']:0>2}T{hour:02}:{match['minute'] or '00'}:"
        f"{match['second'] or '00'}{match['offset'] or ''}"
    )
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
