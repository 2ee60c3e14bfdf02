"""The documents read so far. They wait in a temporary file, so that memory stays flat."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from itertools import count, islice

from mapfold.core.browsing import cells
from mapfold.core.browsing.cells import Column
from mapfold.core.browsing.sources import PAGE_SIZE, Documents
from mapfold.core.browsing.styles import ColumnStyle
from mapfold.core.field_order import merged_order
from mapfold.core.store.spool import Spool
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

Columns = dict[Column, ColumnStyle]

_MOST_COLUMNS = 1000
_PAGES_IN_MEMORY = 4


class Pages:
    """A cursor's documents. Tasks read further pages while the GUI thread looks up earlier ones."""

    def __init__(self, cursor: Documents, columns: Columns) -> None:
        self.columns = columns
        self.size = 0
        self.is_complete = False
        self._cursor = cursor
        self._first: list[Document] = []  # Most results end here, and need no file.
        self._later: Spool[list[Document]] = Spool(memory_bytes=1)
        self._recent: dict[int, list[Document]] = {}
        self._cursor_lock = threading.Lock()

    def document(self, row: int) -> Document:
        """For the GUI thread alone, which keeps the pages on show at hand."""
        number, position = divmod(row, PAGE_SIZE)
        page = self._recent[number] = self._recent.pop(number, []) or self._page(number)
        if len(self._recent) > _PAGES_IN_MEMORY:
            del self._recent[next(iter(self._recent))]
        return page[position]

    def read_to(self, size: int, watch: Watch) -> None:
        """Until there are `size` documents, or no more."""
        while self.size < size and not self.is_complete:
            watch.check()
            with self._cursor_lock:
                if self.size < size and not self.is_complete:
                    self._add(list(islice(self._cursor, PAGE_SIZE)))

    def scan(self, start: int, watch: Watch) -> Iterator[Document]:
        """The documents from row `start` to the end of the source."""
        first, skipped = divmod(start, PAGE_SIZE)
        for number in count(first):
            watch.check()
            self.read_to(number * PAGE_SIZE + 1, watch)
            if self.size <= number * PAGE_SIZE:
                return
            yield from self._page(number)[skipped if number == first else 0 :]

    def close(self) -> None:
        """Close the cursor. What was read stays."""
        with self._cursor_lock:
            self._cursor.close()

    def _page(self, number: int) -> list[Document]:
        return self._later[number - 1] if number else self._first

    def _add(self, page: list[Document]) -> None:
        if self.size:
            self._later.append(page)
        else:
            self._first = page
        found = cells.columns_of(page, most=_MOST_COLUMNS)
        styles = self.columns | {c: ColumnStyle.of(c) for c in found if c not in self.columns}
        styles = dict(islice(styles.items(), _MOST_COLUMNS))
        has_new = len(styles) > len(self.columns)  # Otherwise the columns on show stay put.
        self.columns = {
            column: styles[column].including([cells.value_at(each, column) for each in page])
            for column in (merged_order([self.columns, found]) if has_new else styles)
            if column in styles
        }
        self.size += len(page)
        self.is_complete = len(page) < PAGE_SIZE
