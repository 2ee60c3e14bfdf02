"""The layout of a table's columns: which are hidden or pinned, their order and their widths."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mapfold.core.browsing.cells import Column


@dataclass
class ColumnLayout:
    """The user's choices, by path, so that they hold for columns that come and go."""

    order: list[Column] = field(default_factory=list)
    hidden: set[Column] = field(default_factory=set)
    pins: dict[Column, bool] = field(default_factory=dict)
    widths: dict[Column, int] = field(default_factory=dict)

    @classmethod
    def from_json(cls, text: str) -> ColumnLayout:
        order, hidden, pins, widths = json.loads(text)
        return cls(
            [*map(tuple, order)],
            {*map(tuple, hidden)},
            {tuple(column): is_pinned for column, is_pinned in pins},
            {tuple(column): width for column, width in widths},
        )

    def to_json(self) -> str:
        parts = self.order, sorted(self.hidden), [*self.pins.items()], [*self.widths.items()]
        return json.dumps(parts)

    def is_pinned(self, column: Column) -> bool:
        """The key is, until it is unpinned."""
        return self.pins.get(column, column[0] == "_id")

    def ordered(self, columns: Iterable[Column]) -> list[Column]:
        """Pinned columns come first, and those that have not been given a place last."""
        places = {column: place for place, column in enumerate(self.order)}
        return sorted(columns, key=lambda c: (not self.is_pinned(c), places.get(c, len(places))))

    def shown(self, columns: Iterable[Column]) -> list[Column]:
        """In order, without the hidden ones, unless that would leave none."""
        ordered = self.ordered(columns)
        return [column for column in ordered if column not in self.hidden] or ordered

    def move(self, column: Column, target: Column, columns: Sequence[Column]) -> None:
        """Put `column` where `target` is among `columns`, and pin it if that is pinned."""
        order = self.ordered(dict.fromkeys([*self.order, *columns]))
        place = order.index(target)
        order.remove(column)
        order.insert(place, column)
        self.order, self.pins[column] = order, self.is_pinned(target)

    def reset(self) -> None:
        for choices in (self.order, self.hidden, self.pins, self.widths):
            choices.clear()
