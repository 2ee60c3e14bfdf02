"""Exact prefix sums, which give the sum of any frame without reading its values again."""

from __future__ import annotations

import decimal
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import accumulate
from typing import Any

from bson import Decimal128, Int64

from mapfold.core.values import numbers
from mapfold.core.values.types import is_number

_EXACT = decimal.Context(prec=decimal.MAX_PREC, traps=[])


class _Prefixes:
    def __init__(self, terms: Iterable[int]) -> None:
        self._sums = list(accumulate(terms, initial=0))

    def __getitem__(self, frame: range) -> int:
        return self._sums[frame.stop] - self._sums[frame.start]


class Sums:
    """The numbers among some values, summed with the types that `$sum` gives."""

    def __init__(self, values: Sequence[Any]) -> None:
        kinds = list(map(_kind, values))
        self._counts = {
            kind: _Prefixes(each == kind for each in kinds) for kind in set(kinds) if kind
        }
        pairs = list(zip(values, kinds, strict=True))
        self._integers = _Prefixes(value if kind in (int, Int64) else 0 for value, kind in pairs)
        scaled, self._scale = _scaled([value if kind is float else 0 for value, kind in pairs])
        self._doubles = _Prefixes(scaled)
        decimals = (value.to_decimal() if kind is Decimal128 else 0 for value, kind in pairs)
        self._decimals = (
            list(accumulate(decimals, _EXACT.add, initial=Decimal(0)))
            if Decimal128 in self._counts
            else []
        )

    def count(self, frame: range) -> int:
        return sum(counts[frame] for counts in self._counts.values())

    def total(self, frame: range, *, keeps_long: bool = False) -> Any:
        """Unless it `keeps_long`, a sum of longs is an int if it fits one."""
        kinds = [kind for kind, counts in self._counts.items() if counts[frame]]
        integers = self._integers[frame]
        parts = [numbers.fitted(integers, is_long=keeps_long and Int64 in kinds)]
        if float in kinds:
            parts = [_quotient(self._doubles[frame] + integers * self._scale, self._scale)]
        if Decimal128 in kinds:
            exact = _EXACT.subtract(self._decimals[frame.stop], self._decimals[frame.start])
            parts.append(numbers.decimal128(exact))
        parts += [kind[0](kind[1]) for kind in kinds if type(kind) is tuple]
        return parts[0] if len(parts) == 1 else numbers.total(parts)


class Moments:
    """Pairs of numbers, for their covariance. Any other pair is left out."""

    def __init__(self, pairs: Sequence[Sequence[Any]]) -> None:
        counted = [all(map(is_number, pair)) for pair in pairs]
        doubles = [
            list(map(numbers.as_double, pair)) if is_counted else [0.0, 0.0]
            for pair, is_counted in zip(pairs, counted, strict=True)
        ]
        finite = [all(map(math.isfinite, pair)) for pair in doubles]
        doubles = [pair if ok else [0.0, 0.0] for pair, ok in zip(doubles, finite, strict=True)]
        (xs, x_scale), (ys, y_scale) = (
            _scaled([pair[side] for pair in doubles]) for side in (0, 1)
        )
        self._scale = x_scale * y_scale
        self.count, self._finite = _Prefixes(counted), _Prefixes(finite)
        self._xs, self._ys = _Prefixes(xs), _Prefixes(ys)
        self._products = _Prefixes(x * y for x, y in zip(xs, ys, strict=True))

    def covariance(self, frame: range, *, is_sample: bool) -> float | None:
        """None for too few pairs, and NaN if a number is not finite."""
        if (count := self.count[frame]) <= is_sample:
            return None
        if self._finite[frame] < len(frame):
            return math.nan
        spread = count * self._products[frame] - self._xs[frame] * self._ys[frame]
        return _quotient(spread, count * (count - is_sample) * self._scale)


def _kind(value: Any) -> Any:
    """A number's type; for one that is not finite, its type and spelling."""
    if not is_number(value):
        return None
    return type(value) if numbers.is_finite(value) else (type(value), str(value))


def _scaled(doubles: Sequence[float]) -> tuple[list[int], int]:
    """Integers, and the power of two by which to divide them to get the doubles."""
    ratios = [each.as_integer_ratio() for each in doubles]
    scale = max((below for _, below in ratios), default=1)
    return [above * (scale // below) for above, below in ratios], scale


def _quotient(above: int, below: int) -> float:
    try:
        return above / below
    except OverflowError:
        return math.inf if above > 0 else -math.inf
