"""Applying a fold to emits on columns, so that QuickJS gets few values for each key."""

from __future__ import annotations

import numpy as np

from mapfold.core.columnar.frame import either
from mapfold.core.columnar.ranks import classes, first_rows
from mapfold.core.columnar.sorting import extreme_rows
from mapfold.core.javascript.fold import Aggregate, Fold
from mapfold.core.javascript.ir.operations import NULLISH, NUMBER
from mapfold.core.mapreduce.columnar.emits import Emits
from mapfold.core.mapreduce.columnar.kernels import numbers_of, sums
from mapfold.core.mapreduce.columnar.kinds import is_of
from mapfold.core.mapreduce.columnar.planning import leaves_of
from mapfold.core.store.columns.building import of_numbers
from mapfold.core.store.columns.column import Array, Column, Kind
from mapfold.core.values.paths import Path

_LARGEST = 2.0**900  # Near overflow, a sum depends on the order of adding.


def merged_emits(
    emits: Emits, fold: Fold, groups: Array, firsts: Array, is_unfolded: Array
) -> tuple[Emits, Array, Array]:
    """Fewer emits that give the same rows, which of them stand for several, and their groups.

    A key's values merge up to its first odd one, unless it `is_unfolded` by an earlier one.
    """
    count = len(emits)
    is_regular = np.ones(count, bool)
    for aggregate in fold.aggregates:
        is_regular &= _is_regular(aggregate, emits, fold.takes_absent)
    ends, odd = np.where(is_unfolded, 0, count), np.flatnonzero(~is_regular)
    np.minimum.at(ends, groups[odd], odd)
    merges = np.arange(count) < ends.take(groups) if ends.min() < count else is_regular
    if fold.keeps_first:
        merges[firsts] = False
    for path, column in emits.leaves.items() if fold.keeps_absent_first else ():
        if path[0] == "value":
            merges[firsts[~is_of(column.take(firsts), NUMBER)]] = False
    if merges.all():
        merging, cells, leaders = emits, groups, firsts
    else:
        members = np.flatnonzero(merges)
        cells, leaders = classes([groups[members]], len(members))
        merging, leaders = emits.take(members), members[leaders]
    is_several = np.bincount(cells) > 1  # A value that is alone stays as it is.
    is_kept = ~merges
    is_kept[leaders] = True
    kept = np.flatnonzero(is_kept)
    leaves, is_merged = dict(emits.take(kept).leaves), merges[kept]
    is_merged[is_merged.copy()] = is_several
    for aggregate in fold.aggregates if is_several.any() else ():
        for path, column in _merged(aggregate, merging, cells, len(leaders)).items():
            leaves[path] = either(is_merged, column.take(is_several), leaves[path].take(~is_merged))
    return Emits(leaves), is_merged, groups[kept]


def _is_regular(aggregate: Aggregate, emits: Emits, takes_absent: bool) -> Array:
    """Values that the fold surely takes. Any other is left for `emit` to judge."""
    if aggregate.kind == "best" and not aggregate.order:
        return np.ones(len(emits), bool)
    path = aggregate.order[0].path if aggregate.order else aggregate.paths[0]
    column = emits.leaves["value", *path]
    numbers, kinds = column.entries.numbers, NUMBER
    is_finite = np.isfinite(numbers)
    is_plain = (numbers != 0) | ~np.signbit(numbers)
    if aggregate.kind == "best":
        is_dated = Kind.DATE in column.entries.present and "date" in aggregate.order[0].kinds
        kinds = frozenset({"date" if is_dated else "number"}) & {*aggregate.order[0].kinds}
        is_plain &= is_finite
    elif aggregate.kind == "sum or 0":
        kinds |= NULLISH if takes_absent else frozenset()
        is_plain &= np.abs(numbers) < _LARGEST
    else:
        kinds |= {*NULLISH, "long"} if takes_absent else frozenset()
        is_plain = (
            (np.abs(numbers) < _LARGEST) | ~is_finite if aggregate.kind == "sum" else is_plain
        )
    found: Array = is_of(column, kinds)
    return found if is_plain.all() else found & is_plain.take(column.codes)


def _merged(aggregate: Aggregate, emits: Emits, cells: Array, size: int) -> dict[Path, Column]:
    paths = leaves_of(aggregate, list(emits.leaves))
    if aggregate.kind == "best":
        winners = _winners(aggregate, emits, cells, size)
        return {path: emits.leaves[path].take(winners) for path in paths}
    [column] = [emits.leaves[path] for path in paths]
    if aggregate.kind == "sum":
        totals = sums(cells, numbers_of(column), size)
    elif aggregate.kind == "sum or 0":
        totals = np.bincount(cells, column.numbers, size)
    else:
        is_min = aggregate.kind == "min"
        totals = np.full(size, np.inf if is_min else -np.inf)
        with np.errstate(invalid="ignore"):
            (np.minimum if is_min else np.maximum).at(totals, cells, numbers_of(column))
    return {paths[0]: of_numbers(Kind.DOUBLE, totals)}


def _winners(aggregate: Aggregate, emits: Emits, cells: Array, size: int) -> Array:
    """The row that wins in each cell."""
    order = np.arange(len(emits))[:: -1 if aggregate.prefers_last else 1]
    if aggregate.order:
        [key] = aggregate.order
        column = of_numbers(Kind.DOUBLE, emits.leaves["value", *key.path].numbers[order])
        rows = order[extreme_rows(cells[order], size, column, greatest=key.prefers_greater)]
    else:
        rows = order[first_rows(cells[order], size)]
    result: Array = rows[np.argsort(cells[rows])]
    return result
