"""Changes as a grid: the key, each field that changed before and after, and then the rest."""

from __future__ import annotations

from collections import Counter
from itertools import takewhile
from typing import Any, Literal, NamedTuple, Self

from msgspec import Struct

from mapfold.core.browsing.cells import MOST_COLUMNS, Column, cell_text, columns_of, value_at
from mapfold.core.comparing.changes import RowChange
from mapfold.core.comparing.comparison import Comparison
from mapfold.core.field_order import merged_order
from mapfold.core.values.equivalence import Path, are_equivalent
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch

Side = Literal["before", "after"]
SIDES: tuple[Side, ...] = ("before", "after")

_MOST_PAIRS = 24
_DEEPEST_PAIR = 4


class GridColumn(NamedTuple):
    """One side of a field that changed in some row. A field that never did has no `side`."""

    field: Column
    side: Side | None = None

    @property
    def name(self) -> str:
        """Such as `value.risk before`."""
        return f"{'.'.join(self.field)} {self.side}" if self.side else ".".join(self.field)

    @property
    def heading(self) -> str:
        """The name on two short lines, without the `value` that nearly every name begins with."""
        first, *rest = self.field
        is_inner = bool(rest) and first in ("_id", "value")
        under = self.side or ("key" if first == "_id" else "")
        return f"{cell_text('.'.join(rest if is_inner else self.field))}\n{under}"

    def is_absent(self, change: RowChange) -> bool:
        """Whether this is the side that lacks the row."""
        return self.side is not None and getattr(change, self.side) is None

    def value(self, change: RowChange) -> Any:
        row = getattr(change, self.side) if self.side else change.row
        return MISSING if row is None else value_at(row, self.field)

    def differs(self, change: RowChange) -> bool:
        """Whether the row is on both sides, with different values here."""
        return bool(self.side and change.paths) and not are_equivalent(*self.both(change))

    def both(self, change: RowChange) -> list[Any]:
        return [GridColumn(self.field, side).value(change) for side in SIDES]


class ChangeGrid(Struct, frozen=True):
    """A comparison's columns. It `hides_differences` that lie within a cell, or in no column."""

    columns: list[GridColumn]
    hides_differences: bool = False

    @classmethod
    def of(cls, comparison: Comparison, watch: Watch) -> Self:
        """The field that changed in the most rows comes first."""
        fields: list[Column] = []
        changed = _ChangedFields()
        for page in comparison.pages:
            watch.check()
            if len(fields) < MOST_COLUMNS:
                fields = merged_order([fields, columns_of([change.row for change in page])])
            changed.add(Counter(path for change in page for path in change.paths))
        paired = [field for field, _ in changed.counts.most_common()]
        keys = [field for field in fields if field[0] == "_id"]
        rest = [
            field
            for field in fields
            if field[0] != "_id" and not any(field[: len(pair)] == pair for pair in paired)
        ]
        pairs = [GridColumn(field, side) for field in paired for side in SIDES]
        return cls([*map(GridColumn, keys), *pairs, *map(GridColumn, rest)], changed.is_cut)


class _ChangedFields:
    """How often each field changed. Too many of them give way to the objects that hold them."""

    def __init__(self) -> None:
        self.counts: Counter[Column] = Counter()
        self.is_cut = False
        self._depth = _DEEPEST_PAIR

    def add(self, paths: Counter[Path]) -> None:
        for path, count in paths.items():
            field = tuple(map(str, takewhile(lambda name: type(name) is str, path[: self._depth])))
            self.counts[field] += count
            self.is_cut |= field != path
        if len(self.counts) <= _MOST_PAIRS:
            return
        self.is_cut = True
        if self._depth == 1:
            self.counts = Counter(dict(self.counts.most_common(_MOST_PAIRS)))
        else:
            self._depth -= 1
            finer, self.counts = self.counts, Counter()
            self.add(Counter(finer))
