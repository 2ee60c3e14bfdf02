"""Accumulators on columns. Each shrinks its input to the rows that can still matter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from bson import Int64
from msgspec import Struct

from mapfold.core.columnar.frame import either, padded
from mapfold.core.columnar.ranks import (
    NULLS,
    NUMBERS,
    classes,
    first_rows,
    identity_labels,
    is_among,
    ranks,
)
from mapfold.core.columnar.sorting import Key, extreme_rows, sorted_runs
from mapfold.core.columnar.sums import exact_terms, rounded
from mapfold.core.columnar.values import compacted, replaced
from mapfold.core.store.columns.building import EXACT, of_arrays, of_numbers, of_values
from mapfold.core.store.columns.column import Array, Column, Kind, joined, offsets_of
from mapfold.core.values import numbers
from mapfold.core.values.types import is_number
from mapfold.core.watch import Watch


@dataclass(frozen=True)
class Inputs:
    """An accumulator's values, in input order, each with its group out of `size`.

    In a sum, a value may stand for several, and `counts` says for how many. `order` has what
    the values are ranked by, if they are.
    """

    groups: Array
    size: int
    values: Column
    counts: Array | None = None
    order: Sequence[Key] = ()

    def take(self, rows: Array) -> Inputs:
        counts = None if self.counts is None else self.counts[rows]
        order = [(key.take(rows), descends) for key, descends in self.order]
        return Inputs(self.groups[rows], self.size, self.values.take(rows), counts, order)

    def without(self, kinds: frozenset[Kind]) -> Inputs:
        if self.values.entries.present.isdisjoint(kinds):
            return self
        return self.take(np.flatnonzero(~is_among(self.values.kinds, kinds)))

    def compacted(self) -> Inputs:
        order = [(compacted(key), descends) for key, descends in self.order]
        return Inputs(self.groups, self.size, compacted(self.values), self.counts, order)


class ColumnAccumulator(Struct, frozen=True):
    """An accumulator on columns. `finish` makes a row per group of what `shrink` leaves."""

    shrink: Callable[[Inputs], Inputs]
    finish: Callable[[Inputs], Column]


def combined(parts: Sequence[Inputs], groups: Array, size: int) -> Inputs:
    """The parts in order. `groups` renumbers all their groups, one part after another."""
    starts = offsets_of(np.array([part.size for part in parts]))
    old = np.concatenate([part.groups + at for part, at in zip(parts, starts, strict=False)])
    counts = [part.counts for part in parts if part.counts is not None]
    values = joined([part.values for part in parts])
    order = [
        (joined([part.order[at][0] for part in parts]), descends)
        for at, (_, descends) in enumerate(parts[0].order)
    ]
    return Inputs(groups[old], size, values, np.concatenate(counts) if counts else None, order)


def by_rows(finish: Callable[[list[Any]], Any], watch: Watch) -> ColumnAccumulator:
    """Any accumulator, which gets all of each group's values."""

    def finish_each(inputs: Inputs) -> Column:
        arrays, results = _arrays(inputs), []
        for start in range(0, inputs.size, 256):
            for values in arrays.take(slice(start, start + 256)).values():
                watch.check()
                results.append(finish(values))
        return of_values(results)

    return ColumnAccumulator(lambda inputs: inputs, finish_each)


def ranked(count: int, *, from_top: bool, is_single: bool) -> ColumnAccumulator:
    """`$top`, `$bottom` and their N forms. Equal rows stay in input order."""

    def best(inputs: Inputs) -> Array:
        rows = np.arange(len(inputs.groups))
        rows = np.concatenate(list(sorted_runs(inputs.order, rows, len(rows))))
        rows = rows[np.argsort(inputs.groups[rows], kind="stable")]
        groups, offsets = inputs.groups[rows], offsets_of(np.bincount(inputs.groups))
        places = np.arange(len(rows))
        before = places - offsets[groups] if from_top else offsets[groups + 1] - places - 1
        kept: Array = rows[before < count]
        return kept

    def finish(inputs: Inputs) -> Column:
        inputs = inputs.take(best(inputs))
        inputs = replace(inputs, values=replaced(inputs.values, Kind.MISSING, Kind.NULL))
        return _single(inputs) if is_single else _arrays(inputs)

    return ColumnAccumulator(lambda inputs: inputs.take(np.sort(best(inputs))), finish)


def _arrays(inputs: Inputs) -> Column:
    groups = inputs.groups.astype(np.uint16) if inputs.size < 2**16 else inputs.groups  # Quicker.
    items = inputs.values.take(np.argsort(groups, kind="stable"))
    return of_arrays(np.bincount(inputs.groups, minlength=inputs.size), items)


def _single(inputs: Inputs) -> Column:
    has_one = np.bincount(inputs.groups, minlength=inputs.size) > 0
    values = replaced(inputs.values.take(np.argsort(inputs.groups)), Kind.MISSING, Kind.NULL)
    return padded(has_one, values, Kind.NULL)


def _extreme(inputs: Inputs, *, greatest: bool) -> Inputs:
    inputs = inputs.without(NULLS)
    return inputs.take(extreme_rows(inputs.groups, inputs.size, inputs.values, greatest=greatest))


def _last(inputs: Inputs) -> Inputs:
    return inputs.take(len(inputs.groups) - 1 - first_rows(inputs.groups[::-1], inputs.size)[::-1])


def _distinct(inputs: Inputs, label: Callable[[Column], Array]) -> Inputs:
    inputs = inputs.without(frozenset({Kind.MISSING}))
    return inputs.take(classes([inputs.groups, label(inputs.values)], len(inputs.groups))[1])


class _Sums(Struct, frozen=True):
    """For each group, of its finite ints, longs and doubles. Other numbers are `odd`."""

    terms: list[Array]
    counts: Array
    widest: Array
    odd: Inputs

    @classmethod
    def of(cls, inputs: Inputs) -> _Sums:
        entries, odd = inputs.values.entries, inputs.take(np.arange(0))
        is_plain = is_among(entries.kinds, NUMBERS) & np.isfinite(entries.numbers)
        if not is_plain.all():
            is_odd = is_among(entries.kinds, frozenset({Kind.DOUBLE, Kind.OTHER})) & ~is_plain
            odd = inputs.take(np.flatnonzero(is_odd.take(inputs.values.codes)))
            inputs = inputs.take(np.flatnonzero(is_plain.take(inputs.values.codes)))
        groups, size = inputs.groups, inputs.size
        widest = np.full(size, Kind.INT, np.uint8)
        for kind in sorted(entries.present & {Kind.LONG, Kind.DOUBLE}):
            widest[groups[inputs.values.kinds == kind]] = kind
        terms = exact_terms(groups, size, inputs.values.numbers)
        return cls(terms, np.bincount(groups, inputs.counts, size), widest, odd)

    def inputs(self) -> Inputs:
        size, rounds, odd = len(self.counts), len(self.terms), self.odd
        terms = of_numbers(np.tile(self.widest, rounds), np.concatenate(self.terms))
        groups = np.append(np.tile(np.arange(size), rounds), odd.groups)
        counts = np.append(self.counts, np.zeros(len(groups) - size))
        return Inputs(groups, size, joined([terms, compacted(odd.values)]), counts)


def _total(inputs: Inputs, *, is_mean: bool) -> Column:
    sums = _Sums.of(inputs)
    totals, widest, counts = rounded(sums.terms), sums.widest, sums.counts
    is_odd = (widest != Kind.DOUBLE) & (np.abs(totals) >= EXACT)
    is_odd[sums.odd.groups] = True
    totals[is_odd] = 0
    if is_mean:
        kinds = np.where(counts > 0, Kind.DOUBLE, Kind.NULL)
        plain = of_numbers(kinds, totals / np.maximum(counts, 1))
    else:
        overflows = (widest == Kind.INT) & ((totals < -(2**31)) | (totals >= 2**31))
        plain = of_numbers(np.where(overflows, Kind.LONG, widest), totals)
    if not len(groups := np.flatnonzero(is_odd)):
        return plain
    results = []
    for group, others in zip(groups, _arrays(sums.odd).take(groups).values(), strict=True):
        others = list(filter(is_number, others))
        terms = [float(each[group]) for each in sums.terms]
        if widest[group] != Kind.DOUBLE:
            whole = sum(map(int, terms))
            others.append(Int64(whole) if widest[group] == Kind.LONG else whole)
        total = numbers.total([*others, *terms] if widest[group] == Kind.DOUBLE else others)
        count = int(counts[group]) + len(others) - (widest[group] != Kind.DOUBLE)
        results.append((numbers.divide(total, int(count)) if count else None) if is_mean else total)
    return either(is_odd, of_values(results), plain.take(~is_odd))


def _shrink_sum(inputs: Inputs) -> Inputs:
    return _Sums.of(inputs).inputs()


COLUMN_ACCUMULATORS = {
    "$sum": ColumnAccumulator(_shrink_sum, partial(_total, is_mean=False)),
    "$avg": ColumnAccumulator(_shrink_sum, partial(_total, is_mean=True)),
    "$min": ColumnAccumulator(partial(_extreme, greatest=False), _single),
    "$max": ColumnAccumulator(partial(_extreme, greatest=True), _single),
    "$first": ColumnAccumulator(
        lambda each: each.take(first_rows(each.groups, each.size)), _single
    ),
    "$last": ColumnAccumulator(_last, _single),
    "$push": ColumnAccumulator(lambda inputs: inputs.without(frozenset({Kind.MISSING})), _arrays),
    "$addToSet": ColumnAccumulator(
        partial(_distinct, label=identity_labels),
        lambda inputs: _arrays(_distinct(inputs, partial(ranks, is_ordered=False))),
    ),
}
