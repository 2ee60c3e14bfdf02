"""Phrases that the core, the window and the command line share."""

from collections.abc import Container
from itertools import count as numbers_from
from itertools import groupby

# The calendar module's names follow the locale, which neither files nor results may.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"


def unused_name(name: str, taken: Container[str], joiner: str = " ") -> str:
    """`name`, or else `name` with the first number that makes it new."""
    candidates = (f"{name}{joiner}{number}" if number > 1 else name for number in numbers_from(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def line_ranges(lines: list[int]) -> str:
    """`line 7`, or `lines 3–5, 9`, for numbers in rising order."""
    runs = [
        [line for _, line in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])
    ]
    listed = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"lines {listed}" if lines[1:] else f"line {listed}"
