"""A few fields of large documents, from their columns instead of their text."""

from __future__ import annotations

from functools import cache
from itertools import groupby

import numpy as np
import orjson

from mapfold.core.columnar.frame import with_row_fallback
from mapfold.core.store.batches import Batch
from mapfold.core.store.collection import Collection
from mapfold.core.store.columns.cache import SEGMENT_SIZE
from mapfold.core.store.columns.segments import FIELD_ORDER, Segment, read_segment
from mapfold.core.values.paths import Path
from mapfold.core.values.stored import encode, stored_name
from mapfold.core.watch import Watch

_MOST_SEGMENTS = 4  # That one batch may draw on, and that are kept for the next.


class ColumnProjector:
    """A reader of some fields: as columns or, if it `keeps_order`, as partial documents."""

    def __init__(self, collection: Collection, fields: frozenset[str], keeps_order: bool) -> None:
        self._collection, self._names, self._keeps_order = collection, sorted(fields), keeps_order
        self._paths = [(name,) for name in self._names] + [FIELD_ORDER] * keeps_order
        self._segments: dict[int, Segment] = {}
        self._has_declined = False

    def project(self, numbers: list[int], watch: Watch, *, may_make: bool) -> Batch | None:
        """These documents, which must be in the collection as it was looked up."""
        indexes = {number // SEGMENT_SIZE for number in numbers}
        if self._has_declined or len(indexes) > _MOST_SEGMENTS:
            return None
        with with_row_fallback(watch):
            self._segments = {
                index: self._segments.get(index)
                or read_segment(self._collection, index, self._paths, watch, may_make=may_make)
                for index in indexes
            }
            return self._batch(numbers)
        self._has_declined = True
        return None

    def _batch(self, numbers: list[int]) -> Batch:
        values: dict[Path, list[object]] = {path: [] for path in self._paths}
        for index, run in groupby(numbers, lambda number: number // SEGMENT_SIZE):
            segment = self._segments[index]
            rows = segment.numbers.searchsorted(np.fromiter(run, np.intp))
            for path, found in values.items():
                found += segment.columns[path].take(rows).values()
        everything = range(len(numbers))
        if not self._keeps_order:
            return Batch(numbers, everything, columns={n: encode(values[n,]) for n in self._names})
        wanted = {stored_name(name): name for name in self._names}

        @cache
        def names_in(order: str) -> list[str]:
            return [wanted[each] for each in orjson.loads(order) if each in wanted]

        bodies = [
            encode({name: values[name,][row] for name in names_in(order)})
            for row, order in enumerate(values[FIELD_ORDER])
        ]
        return Batch(numbers, everything, bodies=bodies)
