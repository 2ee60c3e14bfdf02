"""What a result could be charted by, and the chart that suits its keys and values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from mapfold.core.values.numbers import as_double, is_finite
from mapfold.core.values.paths import Path, at
from mapfold.core.values.types import MISSING, Document, is_number

Kind = Literal["bar", "line", "scatter"]
Scale = Literal["whole", "number", "date", "period", "text"]

KEY: Path = ("_id",)
NUMERIC = ("whole", "number")
_MOST_FIELDS = 50
_FEW_ROWS = 24
_MANY_ROWS = 100
_PERIOD = re.compile(r"\d{4}-\d\d(-\d\d)?")


@dataclass(frozen=True)
class ChartSpec:
    kind: Kind
    x: Path
    y: Path


@dataclass(frozen=True)
class Survey:
    """The scale of each field that can be an axis, and the `ChartSpec` to start from."""

    scales: dict[Path, Scale]
    measures: list[Path]
    suggested: ChartSpec


def survey(rows: Sequence[Document]) -> Survey | None:
    """None if no value holds a number."""
    found = dict.fromkeys(path for row in rows for path in _leaves(row, ()))
    paths = dict.fromkeys([KEY, *islice(found, _MOST_FIELDS)])
    scales = {path: _scale([at(row, path) for row in rows]) for path in paths}
    measures = [path for path in paths if path[:1] != KEY and scales[path] in NUMERIC]
    return Survey(scales, measures, _suited(scales, measures, len(rows))) if measures else None


def _suited(scales: dict[Path, Scale], measures: list[Path], rows: int) -> ChartSpec:
    y = measures[-1]  # What finalize works out, such as a mean, tends to come after its parts.
    for path, scale in scales.items():
        if path[:1] == KEY and scale in ("date", "period") and rows > 1:
            return ChartSpec("line", path, y)
    if scales[KEY] in NUMERIC and rows > _FEW_ROWS:
        return ChartSpec("line" if scales[KEY] == "whole" else "scatter", KEY, y)
    if len(measures) > 1 and rows > _MANY_ROWS:
        return ChartSpec("scatter", measures[0], y)
    return ChartSpec("bar", KEY, y)


def _leaves(value: Any, path: Path) -> Iterator[Path]:
    if type(value) is dict:
        for name, inner in islice(value.items(), _MOST_FIELDS):
            yield from _leaves(inner, (*path, name))
    elif type(value) is not list:
        yield path


def _scale(values: list[Any]) -> Scale:
    present = [value for value in values if value is not None and value is not MISSING]
    if not present:
        return "text"
    if all(map(is_number, present)):
        finite = map(as_double, filter(is_finite, present))
        return "whole" if all(number.is_integer() for number in finite) else "number"
    if all(type(value) is datetime for value in present):
        return "date"
    is_period = all(type(value) is str and _PERIOD.fullmatch(value) for value in present)
    return "period" if is_period else "text"
