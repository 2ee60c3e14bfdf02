"""The marks of a chart, gathered from any number of rows in bounded memory."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from mapfold.core.values.numbers import as_double
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, at
from mapfold.core.values.types import MISSING, Document, is_number, milliseconds
from mapfold.core.wording import counted
from mapfold.gui.chart.choice import KEY, NUMERIC, Choice, Scale
from mapfold.gui.chart.wording import field_name
from mapfold.gui.documents.cells import plain_text

MOST_BARS = 100
MOST_POINTS = 2000
MOST_SERIES = 8
_LABEL_LENGTH = 100
_LARGEST = 1e150  # Beyond this, working out an axis overflows.


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    caption: str


@dataclass(frozen=True)
class Figure:
    """Where `names` has any, a point's x is a position in it. `notes` tell what was left out."""

    choice: Choice
    scale: Scale
    series: dict[str, list[Point]]
    names: list[str]
    notes: list[str]
    key: str

    def name(self, path: Path) -> str:
        return field_name(path, self.key)


def figure(rows: Iterable[Document], choice: Choice, scale: Scale, key: str = "key") -> Figure:
    """`key` is what to call `_id`."""
    is_named = choice.kind == "bar" or scale not in (*NUMERIC, "date")
    total = usable = 0

    def drawable() -> Iterator[tuple[int, Document]]:
        nonlocal total, usable
        for row in rows:
            total += 1
            has_x = is_named or _position(at(row, choice.x), scale) is not None
            if has_x and _position(at(row, choice.y), "number") is not None:
                usable += 1
                yield usable, row

    if choice.kind == "bar":
        top = heapq.nlargest(MOST_BARS, drawable(), lambda r: abs(as_double(at(r[1], choice.y))))
        kept = [row for _, row in (top if usable > MOST_BARS else sorted(top))]
        names = [_label(at(row, choice.x)) for row in kept]
        series = {"": [_point(n, row, choice) for n, row in enumerate(kept)]}
        cut = f"The {len(kept)} largest of {usable:,} rows."
    else:
        kept = _thinned(drawable())
        series, names = _series(kept, choice, None if is_named else scale)
        cut = f"{len(kept):,} of {usable:,} rows, evenly spread."
    notes = [cut] if len(kept) < usable else []
    if usable < total:
        notes.append(f"{counted(total - usable, 'row')} with nothing to plot left out.")
    if len(series) > MOST_SERIES:
        notes.append(f"The {MOST_SERIES} largest of {len(series):,} series.")
        sizes = {name: sum(abs(point.y) for point in points) for name, points in series.items()}
        series = {
            name: series[name] for name in heapq.nlargest(MOST_SERIES, sizes, sizes.__getitem__)
        }
    return Figure(choice, scale, series, names, notes, key)


def _thinned(rows: Iterable[tuple[int, Document]]) -> list[Document]:
    kept, stride = [], 1
    for number, row in rows:
        if (number - 1) % stride == 0:
            kept.append(row)
        if len(kept) > MOST_POINTS:
            kept, stride = kept[::2], stride * 2
    return kept


def _series(
    rows: list[Document], choice: Choice, scale: Scale | None
) -> tuple[dict[str, list[Point]], list[str]]:
    """Along one field of a compound key, the key's other fields tell the series apart."""
    keyed = [(sort_key(at(row, choice.x)), row) for row in rows]
    places: dict[bytes, int] = {}
    names: list[str] = []
    series: dict[str, list[Point]] = {}
    for key, row in sorted(keyed, key=lambda pair: pair[0]):
        value = at(row, choice.x)
        if not scale and key not in places:
            places[key] = len(names)
            names.append(_label(value))
        x = _position(value, scale) if scale else places[key]
        assert x is not None
        is_part = choice.x[:1] == KEY and len(choice.x) > 1
        name = _label(_without(row["_id"], choice.x[1:])) if is_part else ""
        series.setdefault(name, []).append(_point(x, row, choice))
    return series, names


def _without(value: Any, path: Path) -> Any:
    if not path or type(value) is not dict:
        return {}
    rest = {name: inner for name, inner in value.items() if name != path[0]}
    inner = _without(value.get(path[0]), path[1:])
    return {**rest, path[0]: inner} if inner else rest


def _point(x: float, row: Document, choice: Choice) -> Point:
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
