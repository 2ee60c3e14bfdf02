"""Where a figure's bars lie: side by side, or end to end."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.charts.bars import stack_starts
from mapfold.core.charts.figure import Figure
from mapfold.core.charts.marks import Point

_FILLED = 0.76  # Of the distance between two names.


class PlacedBar(Struct, frozen=True):
    point: Point
    start: float
    middle: float
    thickness: float

    @property
    def end(self) -> float:
        return self.start + self.point.y


def lanes_of(figure: Figure) -> int:
    """How many bars lie beside each name."""
    return 1 if figure.choice.kind == "stacked" else len(figure.series)


def placed_bars(figure: Figure) -> dict[str, list[PlacedBar]]:
    lanes, is_stacked = lanes_of(figure), figure.choice.kind == "stacked"
    starts, thickness = stack_starts(figure.series), _FILLED / lanes
    return {
        name: [
            PlacedBar(
                point,
                start if is_stacked else 0,
                point.x + (number % lanes - (lanes - 1) / 2) * thickness,
                thickness,
            )
            for point, start in zip(points, starts[name], strict=True)
        ]
        for number, (name, points) in enumerate(figure.series.items())
    }
