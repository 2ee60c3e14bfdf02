"""Bars, in the order of the rows: one place for each row, or for each value of a field."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import attrgetter

from mapfold.core.charts.choice import KEY, ChartSpec
from mapfold.core.charts.marks import MOST_SERIES, Point, label, point_at, row_series, series_name
from mapfold.core.charts.thinning import DataPoint
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import at
from mapfold.core.wording import counted

MOST_BARS = 100
_OTHERS = "All others"

Marks = tuple[dict[str, list[Point]], list[str], list[str]]  # Series, names and notes.
Samples = Callable[[], Iterator[DataPoint]]


def bars(samples: Samples, choice: ChartSpec, *, is_sorted: bool) -> Marks:
    """Of too many, it keeps the first if the user has sorted the rows, and else the largest."""
    first = next(samples(), None)
    can_share = first and ((choice.x[:1] == KEY and choice.x[1:]) or "_id" not in first.row)
    gather = _by_value if choice.kind != "bar" and can_share else _by_row
    return gather(samples, choice, is_sorted)


def _by_row(samples: Samples, choice: ChartSpec, is_sorted: bool) -> Marks:
    total = 0

    def rows() -> Iterator[list[DataPoint]]:
        nonlocal total
        for _, of_row in groupby(samples(), attrgetter("x")):
            total += 1
            yield list(of_row)

    kept = heapq.nlargest(MOST_BARS, rows(), lambda row: is_sorted or sum(abs(s.y) for s in row))
    kept.sort(key=lambda row: row[0].x)
    series: dict[str, list[Point]] = {series_name("", choice, m): [] for m in choice.measures}
    for place, row in enumerate(kept):
        for sample in row:
            point = point_at(place, sample.row, choice, sample.measure)
            series[series_name("", choice, sample.measure)].append(point)
    names = [label(at(row[0].row, choice.x)) for row in kept]
    return series, names, _left_out(len(kept), counted(total, "row"), total, is_sorted)


def _by_value(samples: Samples, choice: ChartSpec, is_sorted: bool) -> Marks:
    """The rows are read twice: to choose the places and the series, and then to fill them."""

    def located() -> Iterator[tuple[bytes, str, DataPoint]]:
        for sample in samples():
            name = series_name(row_series(sample.row, choice), choice, sample.measure)
            yield sort_key(at(sample.row, choice.x)), name, sample

    sizes: dict[bytes, float] = defaultdict(float)
    totals: dict[str, float] = defaultdict(float)
    for key, name, sample in located():
        sizes[key] += abs(sample.y)
        totals[name] += abs(sample.y)
    chosen = set(heapq.nlargest(MOST_BARS, sizes, lambda key: is_sorted or sizes[key]))
    places = {key: place for place, key in enumerate(key for key in sizes if key in chosen)}
    # A stack that lacked its smaller parts would show a wrong total.
    has_others = choice.kind == "stacked" and len(totals) > MOST_SERIES
    largest = heapq.nlargest(MOST_SERIES - has_others, totals, totals.__getitem__)
    parts: dict[str, dict[int, Point]] = {name: {} for name in totals if name in largest}
    names = [""] * len(places)
    for key, name, sample in located():
        if (place := places.get(key)) is None:
            continue
        names[place] = label(at(sample.row, choice.x))
        if name in largest or has_others:
            shown = name if name in largest else _OTHERS
            points = parts.setdefault(shown, {})
            point = point_at(place, sample.row, choice, sample.measure)
            if earlier := points.get(place):
                y = earlier.y + point.y
                point = Point(place, y, f"{names[place]} · {shown}\nsum: {label(y)}")
            points[place] = point
    notes = _left_out(len(places), counted(len(sizes), "value"), len(sizes), is_sorted)
    if len(totals) > MOST_SERIES and not has_others:
        notes.append(f"The {MOST_SERIES} largest of {len(totals):,} series.")
    return {name: list(points.values()) for name, points in parts.items()}, names, notes


def _left_out(shown: int, whole: str, total: int, is_sorted: bool) -> list[str]:
    which = f"first {shown}" if is_sorted else f"{shown} largest"
    return [f"The {which} of {whole}."] if shown < total else []


def stack_starts(series: dict[str, list[Point]]) -> dict[str, list[float]]:
    """Where each point's bar begins. Negative ones stack away from the positive ones."""
    ends: dict[tuple[float, bool], float] = defaultdict(float)
    starts: dict[str, list[float]] = {name: [] for name in series}
    for name, points in series.items():
        for point in points:
            starts[name].append(ends[point.x, point.y < 0])
            ends[point.x, point.y < 0] += point.y
    return starts
