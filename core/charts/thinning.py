"""Fewer points that draw the same shape, peaks included."""

from __future__ import annotations

import math
from operator import itemgetter
from typing import NamedTuple

from mapfold.core.values.paths import Path
from mapfold.core.values.types import Document

_X, _Y = itemgetter(0), itemgetter(1)


class DataPoint(NamedTuple):
    x: float
    y: float
    row: Document
    measure: Path


def thinned(samples: list[DataPoint], most: int, *, is_scatter: bool) -> list[DataPoint]:
    """Both ends, and the least and greatest y in each cell of the finest grid that leaves `most`.

    A line's cells are strips of x, and a scatter's divide y too. Their sizes are powers of two,
    so thinning in instalments keeps every cell's extremes.
    """
    divisions = most // 8 if is_scatter else most // 2 - 2
    while len(samples) > most:
        ends = min(samples, key=_X), max(samples, key=_X)
        width = _cell_size(ends[1].x - ends[0].x, divisions)
        height = _cell_size(max(map(_Y, samples)) - min(map(_Y, samples)), divisions)
        cells: dict[tuple[float, float], list[DataPoint]] = {}
        for sample in samples:
            cell = sample.x // width, sample.y // height if is_scatter else 0
            cells.setdefault(cell, []).append(sample)
        extremes = (pick(each, key=_Y) for each in cells.values() for pick in (min, max))
        samples = list({id(sample): sample for sample in (*ends, *extremes)}.values())
        divisions //= 2
    return samples


def _cell_size(span: float, divisions: int) -> float:
    return math.ldexp(1, math.frexp(span / divisions)[1])
