"""The sum and mean of the numbers among some cells."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from mapfold.core.values.numbers import divide, total
from mapfold.core.values.types import is_number

_HELD = 100_000


class Totals(Struct, frozen=True):
    count: int
    sum: Any

    @classmethod
    def of(cls, rows: Iterable[Iterable[Any]]) -> Totals:
        numbers, totals = filter(is_number, chain.from_iterable(rows)), cls(0, 0)
        while some := list(islice(numbers, _HELD)):
            totals = cls(totals.count + len(some), total([totals.sum, *some]))
        return totals

    @property
    def mean(self) -> Any:
        return divide(self.sum, self.count)
