"""Operators on whole columns. Each tells which rows it has done, and leaves the others."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mapfold.core.columnar.frame import padded
from mapfold.core.columnar.ranks import NULLS, NUMBERS, TYPE_RANKS, is_among, ranks
from mapfold.core.columnar.splitting import split
from mapfold.core.columnar.values import array_items, booleans
from mapfold.core.query.vectorized.accumulators import (
    COLUMN_ACCUMULATORS,
    ColumnAccumulator,
    Inputs,
)
from mapfold.core.store.columns.building import EXACT, of_numbers
from mapfold.core.store.columns.column import Array, Column, Kind, joined
from mapfold.core.values.order import COMPARISONS

# The rows that are done, and a column whose other rows mean nothing.
Kernel = Callable[..., tuple[Array, Column]]

_ORDERED_BY_NUMBER = NUMBERS | NULLS | {Kind.DATE, Kind.BOOL}


def _arithmetic(calculate: Callable[..., Array], *operands: Column) -> tuple[Array, Column]:
    """The kinds of number are in the order of their width, and a result has the widest."""
    kinds = [each.kinds for each in operands]
    widest = np.maximum.reduce(kinds)
    if calculate is operator.truediv:
        widest[:] = Kind.DOUBLE
    with np.errstate(all="ignore"):
        results = calculate(*(each.numbers for each in operands))
    sizes = np.abs(results)
    fits = np.where(widest == Kind.DOUBLE, np.isfinite(sizes), sizes < EXACT)
    fits &= (widest != Kind.INT) | (sizes < 2**31)
    fits &= (results != 0) | (widest != Kind.DOUBLE) | ~np.signbit(results)
    done = np.logical_and.reduce([fits, *(is_among(each, NUMBERS) for each in kinds)])
    return done, of_numbers(np.where(done, widest, Kind.INT), np.where(done, results + 0.0, 0))


def _comparison(holds: Callable[..., Array], left: Column, right: Column) -> tuple[Array, Column]:
    kinds, numbers = (left.kinds, right.kinds), (left.numbers, right.numbers)
    types = TYPE_RANKS.take(kinds[0]), TYPE_RANKS.take(kinds[1])
    # NaN is the least number, and equal to itself.
    nans = np.isnan(numbers[0]), np.isnan(numbers[1])
    by_number = np.where(nans[0] | nans[1], holds(~nans[0], ~nans[1]), holds(*numbers))
    differ = types[0] != types[1]
    done = (types[0] > 0) & (types[1] > 0) & (differ | is_among(kinds[0], _ORDERED_BY_NUMBER))
    results = np.where(differ, holds(*types), by_number)
    if len(rest := np.flatnonzero(~done)):
        is_ordered = holds not in (operator.eq, operator.ne)
        both = ranks(joined([left.take(rest), right.take(rest)]), is_ordered=is_ordered)
        results[rest] = holds(both[: len(rest)], both[len(rest) :])
    return np.ones(len(left), bool), booleans(results)


def _is_in(values: Column, arrays: Column) -> tuple[Array, Column]:
    """Each distinct array is opened once, since many rows may share a long one."""
    used, places = arrays.used()
    owners, items = array_items(Column(used, arrays.entries), Kind.ARRAY)
    both = ranks(joined([values, items]), is_ordered=False)
    width = int(both.max(initial=0)) + 1  # So that an array and a value make one number.
    found = np.isin(places * width + both[: len(values)], owners * width + both[len(values) :])
    return arrays.kinds == Kind.ARRAY, booleans(found)


def _element(arrays: Column, positions: Column | int) -> tuple[Array, Column]:
    entries, done = arrays.entries, arrays.kinds == Kind.ARRAY
    if entries.items is None or entries.offsets is None:
        return done, arrays
    if isinstance(positions, Column):
        done &= positions.kinds == Kind.INT
    wanted = np.where(done, positions if isinstance(positions, int) else positions.numbers, 0)
    lengths = entries.lengths.take(arrays.codes)
    places = np.where(wanted < 0, wanted + lengths, wanted).astype(np.intp)
    is_there = (places >= 0) & (places < lengths)
    items = entries.items.take((entries.offsets.take(arrays.codes) + places)[is_there])
    return done, padded(is_there, items, Kind.MISSING)


def _accumulated(accumulator: ColumnAccumulator, arrays: Column) -> tuple[Array, Column]:
    rows, items = array_items(arrays, Kind.ARRAY)
    return arrays.kinds == Kind.ARRAY, accumulator.finish(
        accumulator.shrink(Inputs(rows, len(arrays), items))
    )


def _size(arrays: Column) -> tuple[Array, Column]:
    sizes = of_numbers(Kind.INT, arrays.entries.lengths).take(arrays.codes)
    return arrays.kinds == Kind.ARRAY, sizes


def _split(texts: Column, separators: Column) -> tuple[Array, Column]:
    separator = separators.entries
    if separator.present != {Kind.STRING} or len(separator) != 1 or not separator.all_texts[0]:
        return np.zeros(len(texts), bool), texts
    return texts.kinds == Kind.STRING, split(texts, separator.all_texts[0])


_BINARY: dict[str, Any] = {
    "$add": operator.add,
    "$subtract": operator.sub,
    "$multiply": operator.mul,
    "$divide": operator.truediv,
}
_UNARY: dict[str, Any] = {"$floor": np.floor, "$ceil": np.ceil, "$abs": np.abs}


# By an operator's name and the number of its operands.
KERNELS: dict[tuple[str, int], Kernel] = {
    **{(name, 2): partial(_arithmetic, each) for name, each in _BINARY.items()},
    **{(name, 1): partial(_arithmetic, each) for name, each in _UNARY.items()},
    **{(name, 2): partial(_comparison, each) for name, each in COMPARISONS.items()},
    **{
        (name, 1): partial(_accumulated, COLUMN_ACCUMULATORS[name])
        for name in ("$sum", "$avg", "$min", "$max")
    },
    ("$arrayElemAt", 2): _element,
    ("$first", 1): partial(_element, positions=0),
    ("$last", 1): partial(_element, positions=-1),
    ("$in", 2): _is_in,
    ("$size", 1): _size,
    ("$split", 2): _split,
}
