"""Operators on whole columns. Each tells which rows it has done, and leaves the others."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mapfold.core.columnar.frame import either
from mapfold.core.columnar.ranks import NULLS, NUMBERS, TYPE_RANKS, is_among, ranks
from mapfold.core.columnar.texts import words_at
from mapfold.core.columnar.values import array_items
from mapfold.core.query.vectorized.accumulators import (
    COLUMN_ACCUMULATORS,
    ColumnAccumulator,
    Inputs,
)
from mapfold.core.store.columns.building import EXACT, constant, of_arrays, of_numbers, of_strings
from mapfold.core.store.columns.column import Array, Column, Entries, Kind, joined

# The rows that are done, and a column whose other rows mean nothing.
Kernel = Callable[..., tuple[Array, Column]]

_BOOLEANS = of_numbers(Kind.BOOL, np.arange(2))
_ORDERED_BY_NUMBER = NUMBERS | NULLS | {Kind.DATE, Kind.BOOL}


def booleans(mask: Array) -> Column:
    return _BOOLEANS.take(mask.astype(np.intp))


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
    rows, items = array_items(arrays, Kind.ARRAY)
    found = np.zeros(len(arrays), bool)
    found[rows[_comparison(operator.eq, values.take(rows), items)[1].numbers != 0]] = True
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
    return done, either(is_there, items, constant(Kind.MISSING, len(arrays) - len(items)))


def _accumulated(accumulator: ColumnAccumulator, arrays: Column) -> tuple[Array, Column]:
    rows, items = array_items(arrays, Kind.ARRAY)
    return arrays.kinds == Kind.ARRAY, accumulator.finish(
        accumulator.shrink(Inputs(rows, len(arrays), items))
    )


def _size(arrays: Column) -> tuple[Array, Column]:
    sizes = of_numbers(Kind.INT, arrays.entries.lengths).take(arrays.codes)
    return arrays.kinds == Kind.ARRAY, sizes


def _split(texts: Column, separators: Column) -> tuple[Array, Column]:
    """By one constant byte, which then ends each piece just as a NUL ends each text."""
    entries, separator = texts.entries, separators.entries
    if separator.present != {Kind.STRING} or len(separator.text) != 2 or len(separator) != 1:
        return np.zeros(len(texts), bool), texts
    text = entries.text.replace(separator.text[:1], b"\0")
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 0)
    lengths = np.diff(ends.searchsorted(entries.text_offsets))
    return texts.kinds == Kind.STRING, of_arrays(lengths, _pieces(text, ends)).take(texts.codes)


def _pieces(text: bytes, ends: Array) -> Column:
    """The texts that end at these NULs. Equal ones share an entry, if they are short."""
    starts = np.append(0, ends[:-1] + 1)
    lengths = ends - starts
    low = words_at(text, starts) >> _UNUSED_BITS.take(lengths, mode="clip")
    high = words_at(text, starts + 8) >> _UNUSED_BITS.take(lengths - 8, mode="clip")
    # A hash table of one piece a slot. A piece that differs from its slot's stands for itself.
    slots = (((low ^ (high * _MIXER >> np.uint64(7))) * _MIXER) >> np.uint64(46)).astype(np.intp)
    table, everyone = np.empty(2**18, np.intp), np.arange(len(ends))
    table[slots] = everyone
    owners = table.take(slots)
    is_same = (low == low.take(owners)) & (high == high.take(owners)) & (lengths < 16)
    kinds = np.full(len(ends), Kind.STRING, np.uint8)
    entries = Entries(kinds, np.zeros(len(ends)), text, known_offsets=np.append(starts, len(text)))
    used, places = Column(np.where(is_same, owners, everyone), entries).used()
    return of_strings(entries.texts(used)).take(places)


_UNUSED_BITS = np.arange(64, -1, -8).astype(np.uint64)  # In a word of so many bytes.
_MIXER = np.uint64(0x9E3779B97F4A7C15)

_BINARY: dict[str, Any] = {
    "$add": operator.add,
    "$subtract": operator.sub,
    "$multiply": operator.mul,
    "$divide": operator.truediv,
}
_UNARY: dict[str, Any] = {"$floor": np.floor, "$ceil": np.ceil, "$abs": np.abs}
_COMPARISONS = {"$eq": "eq", "$ne": "ne", "$gt": "gt", "$gte": "ge", "$lt": "lt", "$lte": "le"}

# By an operator's name and the number of its operands.
KERNELS: dict[tuple[str, int], Kernel] = {
    **{(name, 2): partial(_arithmetic, each) for name, each in _BINARY.items()},
    **{(name, 1): partial(_arithmetic, each) for name, each in _UNARY.items()},
    **{(name, 2): partial(_comparison, getattr(operator, x)) for name, x in _COMPARISONS.items()},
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
