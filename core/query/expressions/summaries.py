"""The accumulators, as operators on an array or on several operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mapfold.core.query.expressions.compiled import applied
from mapfold.core.query.expressions.operands import (
    array,
    check_fits_long,
    int64,
    numbers_among,
    without_nulls,
    wrong,
)
from mapfold.core.query.expressions.table import OPERATORS, Form, named
from mapfold.core.values.numbers import deviation, mean, total
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import is_number


def _summary(name: str, summarise: Callable[[Sequence[Any]], Any]) -> None:
    def calculate(*values: Any) -> Any:
        return summarise(values[0] if len(values) == 1 and type(values[0]) is list else values)

    # MongoDB takes constants last, which decides between equal numbers of different types.
    OPERATORS[name] = lambda spec, scope: applied(
        calculate, *sorted(scope.operands(name, spec), key=lambda each: each.is_constant)
    )


_summary("$sum", lambda values: total(numbers_among(values)))
_summary("$avg", lambda values: mean(numbers_among(values)))
_summary("$min", lambda values: min(without_nulls(values), key=sort_key, default=None))
_summary("$max", lambda values: max(without_nulls(values), key=sort_key, default=None))
_summary("$stdDevPop", lambda values: deviation(numbers_among(values), is_sample=False))
_summary("$stdDevSamp", lambda values: deviation(numbers_among(values), is_sample=True))


def _several(name: str, not_document: int, pick: Callable[[list[Any], int], list[Any]]) -> None:
    @named(name, Form(not_document, 5787901, {"n": 5787906, "input": 5787907}))
    def calculate(count: Any, items: Any) -> list[Any]:
        check_fits_long(count, name)
        if (count := int64(count, 5787903 if is_number(count) else 5787902, name)) < 1:
            raise wrong(5787908, name, "an n of 1 or more", count)
        return pick(array(items, 5788200, name), count)


_several("$firstN", 5787801, lambda items, count: items[:count])
_several("$lastN", 5787801, lambda items, count: items[-count:])
_several("$minN", 5787900, lambda items, n: sorted(without_nulls(items), key=sort_key)[:n])
_several("$maxN", 5787900, lambda items, n: sorted(without_nulls(items), key=sort_key)[::-1][:n])
