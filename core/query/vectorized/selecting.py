"""Finding, sorting and listing distinct values, on columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np

from mapfold.core.columnar.frame import (
    Frame,
    concatenated,
    either,
    paths_read,
    read_frame,
    read_frames,
    with_row_fallback,
)
from mapfold.core.columnar.ranks import classes, identity_labels, ranks
from mapfold.core.columnar.sorting import FIRST_RUN, Key, extreme_rows, leading_rows, sorted_runs
from mapfold.core.columnar.values import array_items, compacted, items_on_path, replaced
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.selection import windowed
from mapfold.core.query.sorting import Sort
from mapfold.core.query.vectorized.expressions import Match
from mapfold.core.query.vectorized.matching import compile_filter
from mapfold.core.store.collection import Collection
from mapfold.core.store.columns.column import Array, Column, Kind, joined
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.paths import Path, has_position


class ColumnScan:
    """The documents of a collection that pass a filter. An answer is None if columns have none."""

    def __init__(self, collection: Collection, query: Filter, context: Context) -> None:
        self._collection, self._query, self._context = collection, query, context

    def in_segment(self, index: int, *, may_make: bool) -> tuple[list[int], int] | None:
        """Their numbers, ascending, and how many documents fail."""
        with with_row_fallback(watch := self._context.watch):
            frame = read_frame(self._collection, self._paths, watch, index, may_make=may_make)
            numbers: list[int] = frame.numbers[self._test(frame)].tolist()
            return numbers, len(frame) - len(numbers)
        return None

    def count(self) -> int | None:
        with with_row_fallback(self._context.watch):
            return sum(map(len, self._frames([])))
        return None

    def in_order(self, sort: Sort, skip: int, limit: int) -> Iterator[int] | None:
        """Their numbers. All reading is done before this returns."""
        with with_row_fallback(self._context.watch):
            end = skip + limit if limit else None
            numbers, runs = _in_order(self._frames([path for path, _ in sort.paths]), sort, end)
            pieces = _window((numbers[run] for run in runs), skip, end, self._context)
            return chain.from_iterable(pieces)
        return None

    def distinct(self, path: Path) -> list[object] | None:
        """The first of each set of equal values, in order."""
        with with_row_fallback(self._context.watch):
            found = []
            for frame in self._frames([path]):
                values = _reached(frame, path, for_none=Kind.MISSING)[1]
                values = values.take(classes([identity_labels(values)], len(values))[1])
                found.append(compacted(values.take(values.kinds != Kind.MISSING)))
            values = joined(found)
            return values.take(np.unique(ranks(values), return_index=True)[1]).values()
        return None

    @cached_property
    def _test(self) -> Match:
        return compile_filter(self._query, self._context)

    @cached_property
    def _paths(self) -> list[Path]:
        return paths_read(self._test)

    def _frames(self, paths: list[Path]) -> Iterator[Frame]:
        frames = read_frames(self._collection, [*self._paths, *paths], self._context.watch)
        return (frame.where(self._test(frame)) for frame in frames)


def sort_keys(frame: Frame, sort: Sort) -> list[Key]:
    return [(_sort_value(frame, path, descends), descends) for path, descends in sort.paths]


def _in_order(
    frames: Iterable[Frame], sort: Sort, end: int | None
) -> tuple[Array, Iterator[Array]]:
    """Numbers of documents, and their positions in sorted runs, which are right up to `end`."""
    numbers, parts = [np.arange(0)], [sort_keys(concatenated([]), sort)]
    for frame in frames:
        keys = sort_keys(frame, sort)
        kept = leading_rows(keys, end) if end else slice(None)
        numbers.append(frame.numbers[kept])
        parts.append([(compacted(column.take(kept)), descends) for column, descends in keys])
    keys = [(joined([key for key, _ in each]), each[0][1]) for each in zip(*parts, strict=True)]
    every = np.concatenate(numbers)
    return every, sorted_runs(keys, np.arange(len(every)), min(end or 0, 2**16) or FIRST_RUN)


def _window(
    runs: Iterator[Array], skip: int, end: int | None, context: Context
) -> Iterator[list[int]]:
    for run, window in windowed(runs, skip, end):
        context.watch.check()
        wanted = run[window]
        for start in range(0, len(wanted), 4096):
            yield wanted[start : start + 4096].tolist()


def _sort_value(frame: Frame, path: Path, descends: bool) -> Column:
    """What each row sorts by: null if it is missing, and of many values the first in that order."""
    rows, values = _reached(frame, path, for_none=Kind.NULL)
    if len(rows) == len(frame):
        return values
    best = extreme_rows(rows, len(frame), values, greatest=descends)
    return values.take(best)


def _reached(frame: Frame, path: Path, for_none: Kind) -> tuple[Array, Column]:
    """Every value at a path, with arrays opened, in order, and the row of each.

    An empty array there gives a missing value, and a path that leads nowhere gives `for_none`.
    """
    values, rows = frame.column(path), np.arange(len(frame))
    while Kind.THROUGH in values.entries.present and (values.kinds == Kind.THROUGH).any():
        if has_position(path):
            raise UnsuitedError
        # An empty array on the way adds nothing to a row that has other values.
        is_dead = (values.kinds == Kind.THROUGH) & (values.entries.lengths[values.codes] == 0)
        if (is_dead & (np.bincount(rows)[rows] > 1)).any():
            raise UnsuitedError
        rows, values = _spread(rows, values, Kind.THROUGH, items_on_path(values)[1])
    values = values if for_none is Kind.MISSING else replaced(values, Kind.MISSING, for_none)
    if Kind.ARRAY in values.entries.present:
        return _spread(rows, values, Kind.ARRAY, array_items(values, Kind.ARRAY)[1])
    return rows, values


def _spread(rows: Array, values: Column, kind: Kind, items: Column) -> tuple[Array, Column]:
    """Each value of this kind gives way to its items, or to a missing value if it has none."""
    is_list = values.kinds == kind
    lengths = np.where(is_list, values.entries.lengths[values.codes], 0)
    repeats = np.maximum(lengths, 1)
    others = replaced(values.take(lengths == 0), kind, Kind.MISSING)
    return np.repeat(rows, repeats), either(np.repeat(lengths > 0, repeats), items, others)
