"""Finding the documents that a query selects, in batches.

No generator here holds an SQLite cursor while suspended, so it can go on in a later transaction.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain, filterfalse, repeat
from typing import TYPE_CHECKING

from mapfold.core.columnar.policy import has_large_documents, suits_columns
from mapfold.core.query.context import Context
from mapfold.core.query.filters import All, Filter
from mapfold.core.query.indexes.access import Access, choose_access
from mapfold.core.query.pushdown import pushed_down
from mapfold.core.query.selection import FIRST_CHUNK, Selection, chunks, shuffled
from mapfold.core.store.batches import (
    Batch,
    Fields,
    extractable,
    read_block,
    read_numbered,
    read_stored,
    union,
)
from mapfold.core.store.collection import BLOCK_SIZE, Collection, StoredDocument
from mapfold.core.store.columns.cache import SEGMENT_SIZE
from mapfold.core.values.paths import Path
from mapfold.core.values.types import Document

if TYPE_CHECKING:
    from mapfold.core.columnar.projecting import ColumnProjector
    from mapfold.core.query.vectorized.selecting import ColumnScan

_LEAST_DOCUMENTS_PER_DRAW = 20
_SORTS_IN_TWO_STEPS = 500_000
_FIRST_PAGES = 21 * FIRST_CHUNK  # The first three chunks.
_SPARSE_MATCH_RATIO = (
    8  # With less than one match in so many documents, beside reading their blocks.
)


@dataclass(frozen=True)
class Scan:
    """A selection, run on one collection."""

    collection: Collection
    selection: Selection
    context: Context
    blocks: range | None = None  # Only these, when several workers share the collection.
    reads: Fields = None  # If given, a whole document needs only these fields, in their order.
    examined: Counter[str] = field(default_factory=Counter, init=False)  # What `explain` reports.

    @cached_property
    def access(self) -> Access | None:
        selection = self.selection
        wanted = 0 if selection.is_random else selection.limit and selection.skip + selection.limit
        access = choose_access(
            self.collection, selection.filter, selection.sort, selection.hint, wanted
        )
        # Fetching every document in the order of `_id` to test it is slower than sorting matches.
        is_walk = access and not any(each.is_bounded for each in access.lookups)
        is_by_id = [path for path, _ in selection.sort.paths] == [("_id",)]
        tests_all = selection.filter.conjuncts() and not selection.limit
        return None if is_walk and is_by_id and tests_all and self._suits_columns else access

    @cached_property
    def columns(self) -> ColumnScan | None:
        """The filter on typed columns, where that is the way to read."""
        if self.access or not self._suits_columns:
            return None
        from mapfold.core.query.vectorized.selecting import ColumnScan

        return ColumnScan(self.collection, self.selection.filter, self.context)

    @cached_property
    def _projector(self) -> Callable[[Fields], ColumnProjector | None]:
        """For each set of fields, their reader on typed columns, if documents are large."""

        @cache
        def projector(fields: Fields) -> ColumnProjector | None:
            names = self.reads if fields is None else fields
            if names is None or not self.columns or not has_large_documents(self.collection):
                return None
            from mapfold.core.columnar.projecting import ColumnProjector

            return ColumnProjector(self.collection, names, keeps_order=fields is None)

        return projector

    @cached_property
    def _suits_columns(self) -> bool:
        collection, blocks = self.collection, self.blocks
        if self.selection.hint not in (None, {"$natural": 1}) or not suits_columns(collection):
            return False
        # A worker does better with the text that QuickJS needs anyway, unless documents are large.
        return blocks is None or (blocks == collection.blocks and has_large_documents(collection))

    @property
    def must_sort(self) -> bool:
        comes_sorted = self.access and self.access.backwards is not None
        return bool(self.selection.sort.paths) and not comes_sorted

    @property
    def sorted_columns(self) -> list[Path]:
        """The paths whose typed columns the sort reads."""
        paths = [path for path, _ in self.selection.sort.paths]
        return paths if paths and not self.access and self._suits_columns else []

    def batches(self, fields: Fields) -> Iterator[Batch]:
        """The selected documents in order, with at least these fields."""
        selection = self.selection
        if selection.is_random:
            return selection.window(self._fetched(self._random_numbers(), fields))
        if self.must_sort:
            return self._fetched(self._sorted_numbers(), fields)
        is_filtered = selection.filter.fields and not self.access
        is_late_page = 0 < selection.limit < selection.skip
        if extractable(fields) is None and (is_filtered or is_late_page):
            # Whole documents are costly, so fetch only those that pass and are not skipped.
            passed = selection.window(self._matches(frozenset()))
            return (
                each for batch in passed for each in self._fetched(batch.chosen_numbers(), None)
            )
        return selection.window(self._matches(fields))

    def documents(
        self, fields: Fields = None, numbers: Iterable[int] | None = None
    ) -> Iterator[Document]:
        """The selected documents, or else those with these `numbers`."""

        def documents_of(batch: Batch) -> Iterator[Document]:
            self.context.characters_read += batch.size
            return batch.documents(fields)

        batches = self.batches(fields) if numbers is None else self._fetched(numbers, fields)
        return chain.from_iterable(map(documents_of, batches))

    def stored(self, *, with_bodies: bool = True) -> Iterator[StoredDocument]:
        """The selected documents, all chosen at the start, so that the caller may change them."""
        chosen = [each for batch in self.batches(frozenset()) for each in batch.chosen_numbers()]
        for chunk in chunks(iter(chosen)):
            self.context.watch.check()
            if with_bodies:
                yield from read_stored(self.collection, chunk)
            else:
                yield from map(StoredDocument, chunk, repeat(""))

    def count(self) -> int:
        selection = self.selection
        found: int | None = self.collection.count
        if selection.filter.conjuncts() or selection.hint:
            found = self.columns.count() if self.columns and not selection.limit else None
        if found is None:
            return sum(len(batch.chosen) for batch in self.batches(frozenset()))
        found = max(found - selection.skip, 0)
        return min(found, selection.limit or found)

    def _matches(self, fields: Fields) -> Iterator[Batch]:
        found = self._index_scan(self.access, fields) if self.access else self._full_scan(fields)
        for batch, query in found:
            self.examined["documents"] += len(batch.chosen)
            is_costly = query.fields is None and self.selection.limit  # Run no code past a limit.
            is_many = not self.selection.limit and len(batch.chosen) >= FIRST_CHUNK
            if is_many and query.conjuncts() and self.context.functions.may_prefetch:
                self.context.functions.prefetch(query.matches, batch.documents(query.fields))
            for part in (
                (replace(batch, chosen=[at]) for at in batch.chosen) if is_costly else [batch]
            ):
                self.context.watch.check()
                if (passed := query.apply(part)).chosen:
                    yield passed

    def _full_scan(self, fields: Fields) -> Iterator[tuple[Batch, Filter]]:
        backwards = self.selection.sort.backwards or self.selection.hint == {"$natural": -1}
        blocks = self.collection.blocks if self.blocks is None else self.blocks
        projects = self._projector(fields) is not None
        if backwards or not (projects or self.selection.filter.conjuncts()) or not self.columns:
            yield from self._in_blocks(blocks, fields, backwards=backwards)
            return
        for index, start in enumerate(blocks[:: (step := SEGMENT_SIZE // BLOCK_SIZE)]):
            # A writer cannot keep what it makes, and the first few matches are often near.
            may_make = not (self.collection.file.is_writing or (self.selection.limit and not index))
            numbers, failed = self.columns.in_segment(index, may_make=may_make) or (None, 0)
            is_dense = (
                extractable(fields) and len(numbers or ()) * _SPARSE_MATCH_RATIO > SEGMENT_SIZE
            )
            if numbers is None or (is_dense and not projects):
                yield from self._in_blocks(blocks[start : start + step], fields, backwards=False)
                continue
            self.examined["documents"] += failed
            yield from ((batch, All()) for batch in self._fetched(numbers, fields))

    def _in_blocks(
        self, blocks: range, fields: Fields, *, backwards: bool
    ) -> Iterator[tuple[Batch, Filter]]:
        query = self.selection.filter
        needed, where = union(fields, query.fields), pushed_down(query)
        for block in reversed(blocks) if backwards else blocks:
            batches: Iterable[Batch] = read_block(self.collection, block, needed, where)
            if backwards:
                batches = [replace(each, chosen=each.chosen[::-1]) for each in batches][::-1]
            yield from ((batch, query) for batch in batches)

    def _index_scan(self, access: Access, fields: Fields) -> Iterator[tuple[Batch, Filter]]:
        numbers, selection = access.numbers(), self.selection
        if self.blocks is not None:
            numbers = (each for each in numbers if each // BLOCK_SIZE in self.blocks)
        query = access.rest
        first = 0 if self.must_sort else selection.limit and selection.skip + selection.limit
        for position, chunk in enumerate(chunks(numbers, first or FIRST_CHUNK)):
            if position and self.collection.has_changed():
                query = selection.filter  # What the index said may no longer hold.
            self.examined["keys"] += len(chunk) if access.lookups else 0
            for batch in read_numbered(self.collection, chunk, union(fields, query.fields)):
                yield batch, query

    def _sorted_numbers(self) -> Iterator[int]:
        skip, limit = self.selection.skip, self.selection.limit
        if limit or not self.columns or self.collection.count < _SORTS_IN_TWO_STEPS:
            yield from self._in_order(skip, limit)
            return
        # Most cursors end after a few pages, and those take far less time and memory than all.
        first = list(self._in_order(0, skip + _FIRST_PAGES))
        yield from first[skip:]
        if len(first) == skip + _FIRST_PAGES:
            yield from filterfalse(set(first).__contains__, self._in_order(0, 0))

    def _in_order(self, skip: int, limit: int) -> Iterator[int]:
        sort = self.selection.sort
        if self.columns and (numbers := self.columns.in_order(sort, skip, limit)):
            return numbers
        numbered = (
            each
            for batch in self._matches(sort.fields)
            for each in zip(batch.chosen_numbers(), batch.documents(sort.fields), strict=True)
        )
        return sort.numbers_in_order(numbered, skip, limit)

    def _random_numbers(self) -> Iterator[int]:
        """Without repeats. Some may belong to no document, which keeps the draw fair."""
        selection, last = self.selection, self.collection.last_number
        draws = selection.limit * last / max(self.collection.count, 1)
        if (
            selection.filter.conjuncts()
            or selection.hint
            or draws * _LEAST_DOCUMENTS_PER_DRAW >= self.collection.count
        ):
            numbers = [n for batch in self._matches(frozenset()) for n in batch.chosen_numbers()]
            yield from random.sample(numbers, min(selection.limit, len(numbers)))
            return
        yield from shuffled(last)

    def _fetched(self, numbers: Iterable[int], fields: Fields) -> Iterator[Batch]:
        for chunk in chunks(iter(numbers)):
            self.context.watch.check()
            # Between a cursor's batches, a chosen document may have stopped matching.
            has_changed = self.collection.has_changed()
            are_sure = not (has_changed or self.selection.is_random)
            if are_sure and (known := self._known(chunk, fields)):
                yield known
                continue
            query = self.selection.filter if has_changed else All()
            batches = read_numbered(self.collection, chunk, union(fields, query.fields))
            yield from map(query.apply, batches)

    def _known(self, numbers: list[int], fields: Fields) -> Batch | None:
        """Documents that are sure to exist, if they need not be read."""
        if fields == frozenset():
            return Batch(numbers, range(len(numbers)))
        may_make = not (self.selection.limit or self.collection.file.is_writing) or self.must_sort
        projector = self._projector(fields)
        return (
            projector.project(numbers, self.context.watch, may_make=may_make) if projector else None
        )
