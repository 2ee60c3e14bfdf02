"""Plain words for a result's fields, and short forms of its numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import floor, log10

from mapfold.core.summaries.jobs.parts import RECIPES
from mapfold.core.summaries.measures import MEASURES
from mapfold.core.values.paths import Path

_MEASURED = re.compile(f"(.+)({'|'.join(kind.title() for kind in RECIPES)})")
_DIGITS = 4
_FEWEST_PLACES = 2  # As in a table, unless fewer show every number exactly.


def field_name(path: Path, key: str) -> str:
    """Such as "mean score" for `value.scoreMean`, and `key` for `_id`."""
    if path == ("_id",):
        return key
    name = ".".join(path[1:] or path)
    measured = _MEASURED.fullmatch(name) if path[0] == "value" else None
    return f"{MEASURES[measured[2].lower()]} {measured[1]}" if measured else name


def rounded(numbers: Sequence[float]) -> list[str]:
    """All to the same decimal places, unless that would show a small number as nothing."""
    exact = (p for p in range(_FEWEST_PLACES) if all(round(n, p) == n for n in numbers))
    if places := next(exact, _FEWEST_PLACES):
        places = max(places, _DIGITS - 1 - floor(log10(max(map(abs, numbers)))))
    return [
        f"{n:,.{places}f}"
        if places < 10 and abs(n) < 1e15 and (round(n, places) or not n)
        else f"{n:.{_DIGITS}g}"
        for n in numbers
    ]
