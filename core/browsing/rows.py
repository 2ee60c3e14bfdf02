"""A job's inline result as a source. It waits in a spool, so that memory stays flat."""

from __future__ import annotations

import heapq
import pickle
import threading
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from operator import itemgetter

from mapfold.core.batching import in_batches
from mapfold.core.browsing.cells import value_at
from mapfold.core.browsing.sources import PAGE_SIZE, ColumnSort, Documents
from mapfold.core.errors import Error
from mapfold.core.store.spool import Spool
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_Entry = tuple[bytes, bytes]  # A row's sort key, and its pickle.

_RUN_BYTES = 4 * 2**20  # Sorting a run holds the interpreter, and so the window.
_PIECE_BYTES = 32 * 2**10  # While runs are merged, this much of each is in memory.
_ENTRY_BYTES = 130  # What Python adds to an entry.
_KEY = itemgetter(0)


class Rows:
    """A source that spools rows as far as they are wanted. Several threads may read it at once."""

    def __init__(self, rows: Iterable[Document]) -> None:
        self._unread = iter(rows)
        self._pages: Spool[list[Document]] = Spool()
        self._size = 0
        self._failure: Error | None = None
        self._lock = threading.Lock()

    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents:
        rows = chain.from_iterable(self._pages_from(0, watch))
        yield from sorted_rows(rows, order, watch) if order else rows

    def count(self, watch: Watch) -> int:
        """This takes all the rows."""
        for _ in self._pages_from(len(self._pages), watch):
            pass
        return self._size

    def page(self, number: int) -> list[Document]:
        """One that has been taken, or the next. Past the end it is empty."""
        with self._lock:
            return self._pages[number] if number < len(self._pages) else self._take_page()

    def _pages_from(self, first: int, watch: Watch) -> Iterator[list[Document]]:
        for number in count(first):
            watch.check()
            if not (page := self.page(number)):
                return
            yield page

    def _take_page(self) -> list[Document]:
        if self._failure:  # Or the next reader would take what came before it for the whole.
            raise self._failure
        try:
            if page := list(islice(self._unread, PAGE_SIZE)):
                self._pages.append(page)
        except Error as error:
            self._failure = error
            raise
        self._size += len(page)
        return page


def sorted_rows(rows: Iterable[Document], order: ColumnSort, watch: Watch) -> Iterator[Document]:
    """A stable merge sort on disk."""
    entries = ((sort_key(value_at(row, order.column)), pickle.dumps(row)) for row in rows)
    pieces: Spool[list[_Entry]] = Spool()
    runs = []
    for run in in_batches(entries, _RUN_BYTES, _size):
        run.sort(key=_KEY, reverse=order.descending)
        first = len(pieces)
        for piece in in_batches(run, _PIECE_BYTES, _size):
            pieces.append(piece)
        runs.append(chain.from_iterable(map(pieces.__getitem__, range(first, len(pieces)))))
    for _, pickled in heapq.merge(*runs, key=_KEY, reverse=order.descending):
        watch.check()
        yield pickle.loads(pickled)


def _size(entry: _Entry) -> int:
    return len(entry[0]) + len(entry[1]) + _ENTRY_BYTES
