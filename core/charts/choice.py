"""What a result could be charted by, and the chart that suits its keys and values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from msgspec import Struct

from mapfold.core.values.numbers import as_double, is_finite
from mapfold.core.values.paths import Path, at
from mapfold.core.values.types import MISSING, Document, is_number

Kind = Literal["bar", "grouped", "stacked", "line", "scatter"]
Scale = Literal["whole", "number", "date", "period", "text"]

KINDS: dict[Kind, str] = {
    "bar": "Bar",
    "grouped": "Grouped bar",
    "stacked": "Stacked bar",
    "line": "Line",
    "scatter": "Scatter",
}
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
    more: tuple[Path, ...] = ()  # Further measures, beside `y`.

    @property
    def measures(self) -> tuple[Path, ...]:
        return (self.y, *self.more)

    @property
    def has_bars(self) -> bool:
        return self.kind not in ("line", "scatter")


class ChartFields(Struct, frozen=True):
    """The scale of each field that can be an axis, and the `ChartSpec` to start from."""

    scales: dict[Path, Scale]
    measures: list[Path]
    suggested: ChartSpec

    def allows(self, choice: ChartSpec) -> bool:
        return choice.x in self.scales and set(choice.measures) <= set(self.measures)

    def divided(self, choice: ChartSpec) -> ChartSpec:
        """Grouped or stacked bars of one measure go by the first field of a compound key."""
        parts = [path for path in self.scales if path[:1] == KEY and path[1:]]
        is_whole = choice.kind in ("grouped", "stacked") and choice.x == KEY and not choice.more
        return replace(choice, x=parts[0]) if is_whole and parts[1:] else choice


def survey(rows: Sequence[Document]) -> ChartFields | None:
    """None if no value holds a number."""
    found = dict.fromkeys(path for row in rows for path in _leaves(row, ()))
    keys = [KEY] if any("_id" in row for row in rows) else []
    paths = dict.fromkeys([*keys, *islice(found, _MOST_FIELDS)])
    scales = {path: _scale([at(row, path) for row in rows]) for path in paths}
    measures = [path for path in paths if path[:1] != KEY and scales[path] in NUMERIC]
    return ChartFields(scales, measures, _suited(scales, measures, len(rows))) if measures else None


def _suited(scales: dict[Path, Scale], measures: list[Path], rows: int) -> ChartSpec:
    y = measures[-1]  # What finalize works out, such as a mean, tends to come after its parts.
    # Rows without a key, as from a pipeline, go by their first field that is no number.
    key = next((path for path in scales if path not in measures), measures[0])
    for path, scale in scales.items():
        if path[:1] == key[:1] and scale in ("date", "period") and rows > 1:
            return ChartSpec("line", path, y)
    if scales[key] in NUMERIC and rows > _FEW_ROWS:
        return ChartSpec("line" if scales[key] == "whole" else "scatter", key, y)
    if len(measures) > 1 and rows > _MANY_ROWS:
        return ChartSpec("scatter", measures[0], y)
    return ChartSpec("bar", key, y)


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
