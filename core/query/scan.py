"""Finding the documents that a query selects, in batches.

No generator here holds an SQLite cursor while it rests, so it can go on in a later transaction.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from mapfold.core.query.context import Context
from mapfold.core.query.filters import All, Filter
from mapfold.core.query.sorting import Sort
from mapfold.core.store.batches import (
    Batch,
    Condition,
    Fields,
    cuttable,
    read_block,
    read_numbered,
    union,
)
from mapfold.core.store.collection import BLOCK_SIZE, Collection
from mapfold.core.values.types import Document

# Python holds the GIL while it sorts a list, so long lists are sorted in runs and then merged.
_RUN_LENGTH = 32_768
_NUMBER_BYTES = 6


@dataclass(frozen=True)
class Selection:
    """A `limit` of 0 is none."""

    filter: Filter = field(default_factory=All)
    sort: Sort = field(default_factory=Sort)
    skip: int = 0
    limit: int = 0


@dataclass(frozen=True)
class Scan:
    collection: Collection
    selection: Selection
    context: Context
    blocks: range | None = None  # Only these, when several workers share the collection.

    def batches(self, fields: Fields) -> Iterator[Batch]:
        """The selected documents in order, with at least these fields."""
        selection = self.selection
        if selection.sort.paths:
            return self._fetched(self._sorted_numbers(), fields)
        if cuttable(fields) is None and selection.filter.fields:
            # Whole documents are costly, so fetch only those that pass.
            passed = _window(self._matches(frozenset()), selection)
            return (
                each for batch in passed for each in self._fetched(batch.chosen_numbers(), None)
            )
        return _window(self._matches(fields), selection)

    def documents(self, fields: Fields = None) -> Iterator[Document]:
        return (document for batch in self.batches(fields) for document in batch.documents(fields))

    def count(self) -> int:
        selection = self.selection
        if selection.filter.conjuncts():
            return sum(len(batch.chosen) for batch in self.batches(frozenset()))
        found = max(self.collection.count - selection.skip, 0)
        return min(found, selection.limit or found)

    def _matches(self, fields: Fields) -> Iterator[Batch]:
        filter_, backwards = self.selection.filter, self.selection.sort.backwards
        needed = union(fields, filter_.fields)
        blocks = self.collection.blocks if self.blocks is None else self.blocks
        for block in reversed(blocks) if backwards else blocks:
            batches: Iterable[Batch] = read_block(self.collection, block, needed, Condition())
            if backwards:
                batches = [replace(each, chosen=each.chosen[::-1]) for each in batches][::-1]
            if filter_.fields is None and self.selection.limit:  # Run no code past the limit.
                batches = (replace(each, chosen=[at]) for each in batches for at in each.chosen)
            for batch in batches:
                self.context.watch.check()
                if (passed := filter_.apply(batch)).chosen:
                    yield passed

    def _sorted_numbers(self) -> Iterator[int]:
        sort, skip, limit = self.selection.sort, self.selection.skip, self.selection.limit
        keys = (
            sort.key(document) + number.to_bytes(_NUMBER_BYTES)
            for batch in self._matches(sort.fields)
            for number, document in zip(
                batch.chosen_numbers(), batch.documents(sort.fields), strict=True
            )
        )
        ordered: Iterable[bytes]
        if limit:
            ordered = heapq.nsmallest(skip + limit, keys)
        else:
            ordered = heapq.merge(*iter(lambda: sorted(islice(keys, _RUN_LENGTH)), []))
        for key in islice(ordered, skip, None):
            yield int.from_bytes(key[-_NUMBER_BYTES:])

    def _fetched(self, numbers: Iterable[int], fields: Fields) -> Iterator[Batch]:
        remaining, size = iter(numbers), 128
        while chunk := list(islice(remaining, size)):
            self.context.watch.check()
            yield from read_numbered(self.collection, chunk, fields)
            size = min(size * 4, BLOCK_SIZE)


def _window(batches: Iterator[Batch], selection: Selection) -> Iterator[Batch]:
    start, end = selection.skip, selection.skip + selection.limit if selection.limit else None
    for batch in batches:
        if chosen := batch.chosen[start:end]:
            yield replace(batch, chosen=chosen)
        start = max(start - len(batch.chosen), 0)
        if end is not None and (end := end - len(batch.chosen)) <= 0:
            return
