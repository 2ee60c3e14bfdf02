"""What a row gives to a chart: a position, a label and a caption."""

from __future__ import annotations

import math
from datetime import datetime
from typing import Any

from msgspec import Struct

from mapfold.core.browsing.cells import plain_text
from mapfold.core.charts.choice import KEY, ChartSpec, Scale
from mapfold.core.charts.wording import field_name
from mapfold.core.values.numbers import as_double
from mapfold.core.values.paths import Path, at
from mapfold.core.values.types import MISSING, Document, is_number, milliseconds

MOST_SERIES = 8
_LABEL_LENGTH = 100
_LARGEST = 1e150  # Beyond this, working out an axis overflows.


class Point(Struct, frozen=True):
    x: float
    y: float
    caption: str


def point_at(x: float, row: Document, choice: ChartSpec, measure: Path) -> Point:
    paths = [measure] if choice.x[:1] == KEY else [choice.x, measure]
    lines = [f"{'.'.join(path)}: {label(at(row, path))}" for path in paths]
    title = label(row["_id"]) if "_id" in row else row_series(row, choice)
    return Point(x, as_double(at(row, measure)), "\n".join(filter(None, [title, *lines])))


def position(value: Any, scale: Scale = "number") -> float | None:
    if scale == "date":
        return milliseconds(value) / 1000 if type(value) is datetime else None
    number = as_double(value) if is_number(value) else math.nan
    return number if abs(number) < _LARGEST else None


def row_series(row: Document, choice: ChartSpec) -> str:
    """What tells a row from others at its x: the rest of its key or, without one, of its text."""
    if "_id" not in row:
        return label({n: text for n, text in row.items() if type(text) is str and (n,) != choice.x})
    return label(_without(row["_id"], choice.x[1:])) if choice.x[:1] == KEY else ""


def series_name(of_row: str, choice: ChartSpec, measure: Path) -> str:
    return " · ".join(filter(None, [of_row, field_name(measure, "") if choice.more else ""]))


def label(value: Any) -> str:
    if type(value) is dict:
        return " · ".join(map(label, value.values()))[:_LABEL_LENGTH]
    if value is MISSING:
        return "–"
    return plain_text(value, _LABEL_LENGTH).replace("\n", "↵") or '""'


def _without(value: Any, path: Path) -> Any:
    if not path or type(value) is not dict:
        return {}
    rest = {name: inner for name, inner in value.items() if name != path[0]}
    inner = _without(value.get(path[0]), path[1:])
    return {**rest, path[0]: inner} if inner else rest
