"""A stable sort of rows that gives the first ones soon, and never works long without a pause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from mapfold.core.columnar.ranks import (
    NUMERIC,
    TEXTS,
    TYPE_RANKS,
    comparable,
    first_rows,
    is_among,
    require_rankable,
)
from mapfold.core.columnar.texts import leading_bytes
from mapfold.core.columnar.wide_numbers import approximate
from mapfold.core.store.columns.column import Array, Column, Kind
from mapfold.core.values.order import sort_key

Key = tuple[Column, bool]  # With whether it descends.

FIRST_RUN = 512
_LONGEST_RUN = 2**18


def sorted_runs(keys: Sequence[Key], rows: Array, size: int = FIRST_RUN) -> Iterator[Array]:
    """These ascending rows in the order of the keys, in runs of which the first has about `size`.

    A coarse order that is quick to work out picks the rows of each run.
    """
    for column, _ in keys:
        require_rankable(column.take(rows))
    return _runs(keys, rows, size)


def _runs(keys: Sequence[Key], rows: Array, size: int) -> Iterator[Array]:
    if len(rows) <= size or not keys:
        yield _sorted(keys, rows)
        return
    first, descends = keys[0][0].take(rows), keys[0][1]
    coarse = ~_coarse_keys(first) if descends else _coarse_keys(first)
    if coarse.min() == coarse.max():
        exact = comparable(first)
        is_tied = exact.min() == exact.max()
        yield from _runs(keys[1:], rows, size) if is_tied else [_sorted(keys, rows)]
        return
    while len(rows) > size:
        edge = np.partition(coarse, size)[size]
        yield _sorted(keys, rows[coarse < edge])
        size = min(size * 16, _LONGEST_RUN)
        yield from _runs(keys, rows[coarse == edge], max(size // 16, FIRST_RUN))
        rows, coarse = rows[later := coarse > edge], coarse[later]
    yield _sorted(keys, rows)


def leading_rows(keys: Sequence[Key], count: int) -> Array:
    """The `count` rows that sort first, and perhaps as many others, ascending."""
    first, descends = keys[0]
    if len(first) <= 2 * count:
        return np.arange(len(first))
    coarse = ~_coarse_keys(first) if descends else _coarse_keys(first)
    rows = np.flatnonzero(coarse <= np.partition(coarse, count)[count])
    if len(rows) <= 2 * count:
        return rows
    found = rows[:0]
    for run in sorted_runs(keys, rows, count):
        if len(found := np.append(found, run)) >= count:
            break
    return np.sort(found[:count])


def extreme_rows(groups: Array, size: int, column: Column, *, greatest: bool) -> Array:
    """The first row with the least or greatest value in each group, ascending."""
    rows = np.arange(len(groups))
    for order in (_coarse_keys, comparable) if column.entries.present & TEXTS else (comparable,):
        values = order(column.take(rows)).astype(np.float64, copy=False)
        values, least = -values if greatest else values, np.full(size, np.inf)
        np.minimum.at(least, groups, values)
        winners = np.flatnonzero(values == least.take(groups))
        rows, groups = rows[winners], groups[winners]
    firsts: Array = rows[first_rows(groups, size)]
    return firsts


def _sorted(keys: Sequence[Key], rows: Array) -> Array:
    """A later key is ranked only for the rows that tie in the one before."""
    if not keys or len(rows) < 2:
        return rows
    values, tied = np.zeros((len(keys), len(rows))), np.arange(len(rows))
    for at, (column, descends) in enumerate(keys):
        if at:
            _, places, counts = np.unique(
                values[at - 1, tied], return_inverse=True, return_counts=True
            )
            tied = tied[counts.take(places) > 1]
        values[at, tied] = comparable(column.take(rows[tied])) * (-1 if descends else 1)
    result: Array = rows[np.lexsort(values[::-1])]
    return result


def _coarse_keys(column: Column) -> Array:
    """Integers that never order two rows wrongly, but may tie where the rows differ."""
    is_few = len(column) < len(column.entries)
    entries, codes = column.entries, column.codes if is_few else np.arange(len(column.entries))
    kinds, numbers, _ = approximate(entries, codes)
    types, within = TYPE_RANKS.take(kinds), np.zeros(len(codes), np.uint64)
    if entries.present & (NUMERIC | {Kind.OTHER}):
        numbers = numbers + 0.0  # Adding zero turns -0.0 into 0.0.
        bits = numbers.view(np.int64)
        ordered = (bits ^ ((bits >> 63) | np.int64(-(2**63)))).view(np.uint64) >> np.uint64(8)
        within = np.where(is_among(kinds, NUMERIC) & ~np.isnan(numbers), ordered, within)
    for kind in TEXTS & entries.present:
        if len(alike := np.flatnonzero(kinds == kind)):
            within[alike] = leading_bytes(entries, codes[alike])
    if len(others := np.flatnonzero(kinds == Kind.OTHER)):
        types[others] = [sort_key(each)[0] for each in entries.values(codes[others])]
        within[np.isin(types, types[others])] = 0
    coarse = (types.astype(np.uint64) << np.uint64(56)) | within
    return coarse if is_few else coarse.take(column.codes)
