"""BSON's order and equality for the rows of a column, as numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any

import numpy as np

from mapfold.core.columnar.wide_numbers import approximate, approximate_kinds
from mapfold.core.store.columns.column import Array, Column, Entries, Kind
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.order import sort_key

NUMBERS = frozenset({Kind.INT, Kind.LONG, Kind.DOUBLE})
NULLS = frozenset({Kind.MISSING, Kind.NULL})
NUMERIC = NUMBERS | {Kind.DATE, Kind.BOOL}  # An entry's number is all of its value.
TEXTS = frozenset({Kind.STRING, Kind.OBJECT_ID})

# The first byte of the `sort_key` of each kind. `OTHER` has several.
TYPE_RANKS = np.array([2, 3, 4, 4, 4, 5, 6, 7, 9, 10, 11, 0, 0], np.uint8)

# Ranking more values that must be decoded would put off Stop, and be no quicker than rows are.
_MOST_DECODED = 2**16


def is_among(kinds: Array, wanted: frozenset[Kind]) -> Array:
    table = np.zeros(len(Kind), bool)
    table[list(wanted)] = True
    return table.take(kinds)


def comparable(column: Column) -> Array:
    """Numbers that compare as the rows do."""
    present, numbers = column.entries.present, column.entries.numbers
    if (present <= NUMBERS and not np.isnan(numbers).any()) or present == {Kind.DATE}:
        return column.numbers
    return ranks(column)


def ranks(column: Column, *, is_ordered: bool = True) -> Array:
    """Small integers that are equal where the rows are, and ordered like them if asked."""
    used, entries = column.used_codes(), column.entries
    types = TYPE_RANKS.take(approximate_kinds(entries, used))
    result, start = np.empty(len(entries), np.intp), 0
    if not types.all():
        result[used] = _ranked(_sort_keys(entries, used), is_ordered)
        return result.take(column.codes)
    for each in np.flatnonzero(np.bincount(types)):
        alike = np.flatnonzero(types == each)
        found = _ranks_in_type(entries, used[alike], is_ordered)
        result[used[alike]] = found + start
        start += int(found.max()) + 1
    return result.take(column.codes)


def require_rankable(column: Column) -> None:
    """Raise now if `ranks` might raise for some of these rows."""
    entries = column.entries
    if len(entries) > _MOST_DECODED and entries.present & {Kind.OBJECT, Kind.ARRAY, Kind.OTHER}:
        kinds = approximate_kinds(entries, used := column.used_codes())
        decoded = (kinds == Kind.OBJECT) | (kinds == Kind.ARRAY) | (kinds == Kind.OTHER).any()
        decoded |= (kinds == Kind.DOUBLE) & (entries.kinds.take(used) == Kind.OTHER)
        if decoded.sum() > _MOST_DECODED:
            raise UnsuitedError


def identity_labels(column: Column) -> Array:
    """Small integers that are equal only where rows are identical, and mostly are there."""
    entries = column.entries
    if len(entries) < 64 or not entries.present <= NUMERIC | NULLS:
        return column.codes
    bits = np.unique(entries.numbers.view(np.int64), return_inverse=True)[1]
    return (bits if len(entries.present) == 1 else bits * len(Kind) + entries.kinds)[column.codes]


def classes(labels: Sequence[Array], rows: int) -> tuple[Array, Array]:
    """Each row's class, where a class agrees in all the labels, and each class's first row.

    Labels are small integers. Classes are numbered in the order of their first rows.
    """
    combined, size = np.zeros(rows, np.intp), 1
    if not labels:
        return combined, np.arange(min(rows, 1))
    for label in labels:
        width = int(label.max(initial=0)) + 1
        combined, size = combined * width + label if size > 1 else label, size * width
        if size > 8 * rows + 1024:
            distinct, combined = np.unique(combined, return_inverse=True)
            size = len(distinct)
    firsts = first_rows(combined, size)
    renumbered = np.empty(size, np.intp)
    renumbered[combined[firsts]] = np.arange(len(firsts))
    return renumbered.take(combined), firsts


def first_rows(groups: Array, size: int) -> Array:
    """The first row of each group that has one, ascending. Groups are numbered below `size`."""
    firsts = np.full(size, len(groups))
    np.minimum.at(firsts, groups, np.arange(len(groups)))
    return np.sort(firsts[firsts < len(groups)])


def _ranks_in_type(entries: Entries, codes: Array, is_ordered: bool) -> Array:
    kind = entries.kinds[codes[0]]
    if kind in TEXTS:  # Code points sort as UTF-8 does.
        return _ranked(entries.texts(codes), is_ordered)
    if kind in (Kind.OBJECT, Kind.ARRAY):
        return _ranked(_sort_keys(entries, codes), is_ordered)
    kinds, numbers, excesses = approximate(entries, codes)
    coarse = np.where(np.isnan(numbers), 0, np.unique(numbers, return_inverse=True)[1] + 1)
    is_decimal = (kinds == Kind.DOUBLE) & (entries.kinds.take(codes) == Kind.OTHER)
    if not is_decimal.any() and not excesses.any():
        return coarse
    if is_decimal.sum() > _MOST_DECODED:
        raise UnsuitedError
    # Only the numbers that share a double with a decimal are decoded, and each of them once.
    fine = excesses - excesses.min()
    tied = np.flatnonzero(np.isin(coarse, coarse[is_decimal]) & (np.bincount(coarse)[coarse] > 1))
    labels = [coarse[tied], fine[tied], np.where(is_decimal[tied], tied + 1, 0)]
    found, firsts = classes(labels, len(tied))
    keys = list(map(sort_key, entries.values(codes[tied[firsts]])))
    fine[tied] = _ranked(keys, is_ordered=True).take(found)
    return np.unique(coarse * (fine.max() + 1) + fine, return_inverse=True)[1]


def _sort_keys(entries: Entries, codes: Array) -> list[bytes]:
    if len(codes) > _MOST_DECODED:
        raise UnsuitedError
    return list(map(sort_key, entries.values(codes)))


def _ranked(keys: list[Any], is_ordered: bool) -> Array:
    known: dict[Hashable, int] = defaultdict(count().__next__)
    if is_ordered:
        known = dict(zip(sorted(set(keys)), count()))
    return np.fromiter(map(known.__getitem__, keys), np.intp, len(keys))
