"""The marks of a chart, gathered from any number of rows without holding them all."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from mapfold.core.browsing.cells import plain_text
from mapfold.core.charts.choice import KEY, NUMERIC, ChartSpec, Scale
from mapfold.core.charts.thinning import DataPoint, thinned
from mapfold.core.charts.wording import field_name
from mapfold.core.values.numbers import as_double
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, at
from mapfold.core.values.types import MISSING, Document, is_number, milliseconds
from mapfold.core.wording import counted

MOST_BARS = 100
MOST_POINTS = 2000
MOST_SERIES = 8
_HELD_POINTS = 4 * MOST_POINTS
_LABEL_LENGTH = 100
_LARGEST = 1e150  # Beyond this, working out an axis overflows.


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    caption: str


@dataclass(frozen=True)
class Figure:
    """A chart's points, with `notes` on what was left out. Given `names`, x is a position in it."""

    choice: ChartSpec
    scale: Scale
    series: dict[str, list[Point]]
    names: list[str]
    notes: list[str]
    key: str

    def name(self, path: Path) -> str:
        return field_name(path, self.key)


def figure(rows: Iterable[Document], choice: ChartSpec, scale: Scale, key: str = "key") -> Figure:
    """`key` is what to call `_id`. Where there are too many series, `rows` may be read twice."""
    is_named = choice.kind == "bar" or scale not in (*NUMERIC, "date")
    total = usable = 0

    def drawable() -> Iterator[DataPoint]:
        nonlocal total, usable
        total = usable = 0
        for row in rows:
            total += 1
            x = usable if is_named else _position(at(row, choice.x), scale)
            if x is not None and (y := _position(at(row, choice.y), "number")) is not None:
                usable += 1
                yield DataPoint(x, y, row)

    if choice.kind == "bar":
        top = heapq.nlargest(MOST_BARS, drawable(), lambda sample: abs(sample.y))
        bars = top if usable > MOST_BARS else sorted(top, key=lambda sample: sample.x)
        names = [_label(at(bar.row, choice.x)) for bar in bars]
        series = {"": [_point(n, bar.row, choice) for n, bar in enumerate(bars)]}
        notes = [f"The {len(bars)} largest of {usable:,} rows."] if len(bars) < usable else []
    else:
        kept, notes = _largest_series(drawable, choice)
        series, names = _placed(kept, choice, is_named=is_named)
    if usable < total:
        notes.append(f"{counted(total - usable, 'row')} with nothing to plot left out.")
    return Figure(choice, scale, series, names, notes, key)


def _largest_series(
    samples: Callable[[], Iterator[DataPoint]], choice: ChartSpec
) -> tuple[dict[str, list[DataPoint]], list[str]]:
    """Along one field of a compound key, the key's other fields tell the series apart."""
    is_part = choice.x[:1] == KEY and len(choice.x) > 1
    thin = partial(thinned, is_scatter=choice.kind == "scatter")

    def gather(wanted: list[str]) -> tuple[dict[str, list[DataPoint]], dict[str, float], int]:
        """The wanted series, or else the first few; each series' size; and the rows in those."""
        series: dict[str, list[DataPoint]] = {name: [] for name in wanted}
        sizes: dict[str, float] = defaultdict(float)
        count = 0
        for sample in samples():
            name = _label(_without(sample.row["_id"], choice.x[1:])) if is_part else ""
            sizes[name] += abs(sample.y)
            if name in series or len(series) < MOST_SERIES:
                count += 1
                series.setdefault(name, []).append(sample)
                if len(series[name]) > _HELD_POINTS:
                    series[name] = thin(series[name], MOST_POINTS)
        return series, sizes, count

    series, sizes, count = gather([])
    if (largest := heapq.nlargest(MOST_SERIES, sizes, sizes.__getitem__)) - series.keys():
        series, sizes, count = gather(largest)
    if count > MOST_POINTS:
        series = {name: thin(each, MOST_POINTS // len(series)) for name, each in series.items()}
    shown = sum(map(len, series.values()))
    notes = [f"{shown:,} of {count:,} rows, keeping the highs and lows."] if shown < count else []
    if len(sizes) > MOST_SERIES:
        notes.append(f"The {MOST_SERIES} largest of {len(sizes):,} series.")
    return series, notes


def _placed(
    kept: dict[str, list[DataPoint]], choice: ChartSpec, *, is_named: bool
) -> tuple[dict[str, list[Point]], list[str]]:
    keyed = [(sort_key(at(s.row, choice.x)), name, s) for name, each in kept.items() for s in each]
    places: dict[bytes, int] = {}
    names: list[str] = []
    series: dict[str, list[Point]] = {}
    for key, name, sample in sorted(keyed, key=lambda entry: entry[0]):
        if is_named and key not in places:
            places[key] = len(names)
            names.append(_label(at(sample.row, choice.x)))
        x = places[key] if is_named else sample.x
        series.setdefault(name, []).append(_point(x, sample.row, choice))
    return series, names


def _without(value: Any, path: Path) -> Any:
    if not path or type(value) is not dict:
        return {}
    rest = {name: inner for name, inner in value.items() if name != path[0]}
    inner = _without(value.get(path[0]), path[1:])
    return {**rest, path[0]: inner} if inner else rest


def _point(x: float, row: Document, choice: ChartSpec) -> Point:
    paths = [choice.y] if choice.x[:1] == KEY else [choice.x, choice.y]
    lines = [_label(at(row, KEY)), *(f"{'.'.join(p)}: {_label(at(row, p))}" for p in paths)]
    return Point(x, as_double(at(row, choice.y)), "\n".join(lines))


def _position(value: Any, scale: Scale) -> float | None:
    if scale == "date":
        return milliseconds(value) / 1000 if type(value) is datetime else None
    number = as_double(value) if is_number(value) else math.nan
    return number if abs(number) < _LARGEST else None


def _label(value: Any) -> str:
    if type(value) is dict:
        return " · ".join(map(_label, value.values()))[:_LABEL_LENGTH]
    if value is MISSING:
        return "–"
    return plain_text(value, _LABEL_LENGTH).replace("\n", "↵") or '""'
