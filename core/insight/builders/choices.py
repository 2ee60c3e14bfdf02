"""What a built job groups by and measures, and the name that follows from that."""

from __future__ import annotations

from dataclasses import dataclass

MEASURES = {
    "count": "count",
    "sum": "sum",
    "mean": "mean",
    "min": "minimum",
    "max": "maximum",
    "distinct": "distinct count",
}


@dataclass(frozen=True)
class Key:
    path: str
    date_part: str = ""


@dataclass(frozen=True)
class Measure:
    """A statistic of a field. With `of_dates`, a minimum or maximum takes dates, not numbers."""

    kind: str
    path: str = ""
    of_dates: bool = False


def job_name(keys: list[Key], measures: list[Measure]) -> str:
    """Such as "Mean score by borough"."""
    what = ", ".join(f"{MEASURES[m.kind]} {m.path.rpartition('.')[2]}".strip() for m in measures)
    by = " and ".join(key.date_part or key.path.rpartition(".")[2] for key in keys)
    return what[:1].upper() + what[1:] + (f" by {by}" if by else "")
