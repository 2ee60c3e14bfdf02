"""Changes to the values of a column."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mapfold.core.columnar.frame import padded
from mapfold.core.columnar.ranks import classes, identity_labels
from mapfold.core.store.columns.building import of_values
from mapfold.core.store.columns.column import Array, Column, Entries, Kind, offsets_of
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.watch import Watch

_CALLS_BETWEEN_CHECKS = 2048
_BOOLEANS = of_values([False, True])

_MOST_ITEMS = 2**24  # Rows may share one long array, so these can far outnumber what is stored.


def booleans(mask: Array) -> Column:
    return _BOOLEANS.take(mask.astype(np.intp))


def of_each_class(
    function: Callable[..., Any],
    columns: Sequence[Column],
    labels: Sequence[Array],
    watch: Watch,
) -> tuple[list[Any], Array]:
    """A function's result for one row of each class of `labels`, and each row's class."""
    found, firsts = classes(labels, len(columns[0]))
    results: list[Any] = []
    for start in range(0, len(firsts), _CALLS_BETWEEN_CHECKS):
        watch.check()
        rows = firsts[start : start + _CALLS_BETWEEN_CHECKS]
        results += map(function, *(each.take(rows).values() for each in columns))
    return results, found


def mapped(
    function: Callable[..., Any],
    columns: Sequence[Column],
    watch: Watch,
    label: Callable[[Column], Array] = identity_labels,
) -> Column:
    """A pure function of the rows' values, which is called once for rows with equal labels."""
    results, found = of_each_class(function, columns, list(map(label, columns)), watch)
    return of_values(results).take(found)


def intervals(column: Column, bounds: Sequence[float]) -> Array:
    """Labels that tell apart the kinds, NaN, and the numbers below, at and above each bound."""
    entries, edges = column.entries, np.sort(np.array(bounds, np.float64))
    numbers = entries.numbers
    if len(edges) > 8:
        places = edges.searchsorted(numbers, "left") + edges.searchsorted(numbers, "right")
    else:  # A search is slow for numbers that come in no order.
        places = np.zeros(len(numbers), np.intp)
        for edge in edges:
            places += (numbers > edge).view(np.int8) + (numbers >= edge).view(np.int8)
    places[np.isnan(numbers)] = 2 * len(edges) + 1
    labels: Array = (places * len(Kind) + entries.kinds).take(column.codes)
    return labels


def replaced(column: Column, kind: Kind, by: Kind) -> Column:
    """The rows of one kind become null or missing."""
    if kind not in column.entries.present:
        return column
    is_kept = column.kinds != kind
    return padded(is_kept, column.take(is_kept), by)


def array_items(column: Column, kind: Kind) -> tuple[Array, Column]:
    """The items of the rows of this kind, in order, and the row that each comes from."""
    rows = np.flatnonzero(column.kinds == kind)
    codes = column.codes[rows]
    if (lengths := column.entries.lengths[codes]).sum() > _MOST_ITEMS:
        raise UnsuitedError
    return np.repeat(rows, lengths), column.entries.items_of(codes)


def items_on_path(column: Column) -> tuple[Array, Column]:
    """Like `array_items`, for a path through arrays. It does not enter an array within an array."""
    rows, items = array_items(column, Kind.THROUGH)
    is_nested = (items.kinds == Kind.THROUGH) & (items.numbers == column.numbers[rows])
    return rows, padded(~is_nested, items.take(~is_nested), Kind.MISSING)


def compacted(column: Column) -> Column:
    """The same rows, without the memory of many unused entries."""
    entries = column.entries
    if len(column) * 2 > len(entries):
        return column
    used, places = column.used()
    text = entries.text_of(used)
    items = None if entries.items is None else compacted(entries.items_of(used))
    offsets = None if items is None else offsets_of(entries.lengths[used])
    return Column(places, Entries(entries.kinds[used], entries.numbers[used], text, offsets, items))
