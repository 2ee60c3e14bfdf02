"""A comparison of two results. The rows that differ wait in a spool, so that memory stays flat."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from functools import lru_cache, partial
from itertools import accumulate, chain, islice

from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import PAGE_SIZE, ColumnSort, Documents, DocumentSource
from mapfold.core.comparing.changes import (
    KINDS,
    ChangeCounts,
    Kind,
    OutOfOrderError,
    RowChange,
    merge_by_key,
)
from mapfold.core.store.spool import Spool
from mapfold.core.watch import Watch

_BY_KEY = ColumnSort(("_id",), descending=False)
_KEYS_BETWEEN_REPORTS = 1000
_PAGES_IN_MEMORY = 64  # Under a filter, each row on a screen may come from another page.


def snapshot(source: DocumentSource, watch: Watch) -> Rows:
    """The source's rows as they are now, which outlast its collection and its database."""
    if isinstance(source, Rows):
        source.count(watch)
        return source
    with closing(source.documents(None, watch)) as documents:
        rows = Rows(documents)
        rows.count(watch)
    return rows


def compare(before: DocumentSource, after: DocumentSource, watch: Watch) -> Comparison:
    """One pass, if both come in key order. It starts again with a side sorted that does not."""
    sources = (before, after)
    readers = [partial(source.documents, None) for source in sources]
    while True:
        try:
            with closing(readers[0](watch)) as old, closing(readers[1](watch)) as new:
                return Comparison(merge_by_key(old, new), watch)
        except OutOfOrderError as error:
            watch.progress("sorting", 0, 0)
            readers[error.side] = partial(_sorted, snapshot(sources[error.side], watch))


def _sorted(rows: Rows, watch: Watch) -> Documents:
    """A server would sort by the collection's collation, which need not be BSON's order."""
    return rows.documents(_BY_KEY, watch)


class Comparison:
    """The counts, and the changes in key order. Any thread may read it."""

    def __init__(self, merged: Iterable[RowChange | None], watch: Watch) -> None:
        self.pages: Spool[list[RowChange]] = Spool()
        self.page_counts: list[Counter[Kind]] = []
        self._keys = 0
        changes = self._changes(merged, watch)
        while page := list(islice(changes, PAGE_SIZE)):
            self.pages.append(page)
            self.page_counts.append(Counter(change.kind for change in page))
        totals = [sum(counts[kind] for counts in self.page_counts) for kind in KINDS]
        changed, added, removed = totals
        self.counts = ChangeCounts(changed, added, removed, self._keys - sum(totals))

    def __iter__(self) -> Iterator[RowChange]:
        return chain.from_iterable(self.pages)

    def _changes(self, merged: Iterable[RowChange | None], watch: Watch) -> Iterator[RowChange]:
        for change in merged:
            if not self._keys % _KEYS_BETWEEN_REPORTS:
                watch.check()
                watch.progress("comparing", self._keys, 0)
            self._keys += 1
            if change:
                yield change


class FilteredChanges:
    """A comparison's changes of some kinds, by position."""

    def __init__(self, comparison: Comparison, kinds: Collection[Kind]) -> None:
        sizes = (sum(counts[kind] for kind in kinds) for counts in comparison.page_counts)
        self._starts = list(accumulate(sizes, initial=0))

        @lru_cache(_PAGES_IN_MEMORY)
        def page(number: int) -> list[RowChange]:
            return [change for change in comparison.pages[number] if change.kind in kinds]

        self._page = page

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, position: int) -> RowChange:
        number = bisect_right(self._starts, position) - 1
        return self._page(number)[position - self._starts[number]]
