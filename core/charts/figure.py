"""The marks of a chart, gathered from any number of rows without holding them all."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct

from mapfold.core.charts.bars import bars
from mapfold.core.charts.choice import NUMERIC, ChartSpec, Scale
from mapfold.core.charts.marks import (
    MOST_SERIES,
    Point,
    label,
    point_at,
    position,
    row_series,
    series_name,
)
from mapfold.core.charts.thinning import DataPoint, thinned
from mapfold.core.charts.wording import field_name
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, at
from mapfold.core.values.types import Document
from mapfold.core.wording import counted

MOST_POINTS = 2000
_HELD_POINTS = 4 * MOST_POINTS


class Figure(Struct, frozen=True):
    """A chart's points, with `notes` on what was left out. Given `names`, x is a position in it."""

    choice: ChartSpec
    scale: Scale
    series: dict[str, list[Point]]
    names: list[str]
    notes: list[str]
    key: str

    def name(self, path: Path) -> str:
        return field_name(path, self.key)


def figure(
    rows: Iterable[Document],
    choice: ChartSpec,
    scale: Scale,
    key: str = "key",
    *,
    is_sorted: bool = False,
) -> Figure:
    """`key` is what to call `_id`, and `is_sorted` whether the user chose the order of the rows.

    `rows` may be read more than once.
    """
    is_named = choice.has_bars or scale not in (*NUMERIC, "date")
    total = usable = 0

    def drawable() -> Iterator[DataPoint]:
        nonlocal total, usable
        total = usable = 0
        for row in rows:
            total += 1
            x = usable if is_named else position(at(row, choice.x), scale)
            if x is not None:
                heights = ((position(at(row, path)), path) for path in choice.measures)
                samples = [DataPoint(x, y, row, path) for y, path in heights if y is not None]
                usable += bool(samples)
                yield from samples

    if choice.has_bars:
        series, names, notes = bars(drawable, choice, is_sorted=is_sorted)
    else:
        kept, notes = _largest_series(drawable, choice)
        as_read = is_sorted and scale == "text"  # Numbers and dates have an order of their own.
        series, names = _placed(kept, choice, is_named=is_named, as_read=as_read)
    if usable < total:
        notes.append(f"{counted(total - usable, 'row')} with nothing to plot left out.")
    return Figure(choice, scale, series, names, notes, key)


def _largest_series(
    samples: Callable[[], Iterator[DataPoint]], choice: ChartSpec
) -> tuple[dict[str, list[DataPoint]], list[str]]:
    """Along one field of a compound key, the key's other fields tell the series apart."""
    thin = partial(thinned, is_scatter=choice.kind == "scatter")

    def gather(wanted: list[str]) -> tuple[dict[str, list[DataPoint]], dict[str, float], int]:
        """The wanted series, or else the first few; each series' size; and the rows in those."""
        series: dict[str, list[DataPoint]] = {name: [] for name in wanted}
        sizes: dict[str, float] = defaultdict(float)
        count = 0
        for sample in samples():
            is_free = choice.kind == "scatter" and "_id" not in sample.row
            of_row = "" if is_free else row_series(sample.row, choice)
            name = series_name(of_row, choice, sample.measure)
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
    noun = "points" if choice.more else "rows"
    notes = [f"{shown:,} of {count:,} {noun}, keeping the highs and lows."] if shown < count else []
    if len(sizes) > MOST_SERIES:
        notes.append(f"The {MOST_SERIES} largest of {len(sizes):,} series.")
    return series, notes


def _placed(
    kept: dict[str, list[DataPoint]], choice: ChartSpec, *, is_named: bool, as_read: bool
) -> tuple[dict[str, list[Point]], list[str]]:
    keyed = [(sort_key(at(s.row, choice.x)), name, s) for name, each in kept.items() for s in each]
    places: dict[bytes, int] = {}
    names: list[str] = []
    series: dict[str, list[Point]] = {}
    for key, name, sample in sorted(keyed, key=lambda entry: entry[2].x if as_read else entry[0]):
        if is_named and key not in places:
            places[key] = len(names)
            names.append(label(at(sample.row, choice.x)))
        x = places[key] if is_named else sample.x
        series.setdefault(name, []).append(point_at(x, sample.row, choice, sample.measure))
    return {name: sorted(each, key=lambda point: point.x) for name, each in series.items()}, names
