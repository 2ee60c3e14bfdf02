"""An index's entries: keys, each with the number of its document and a checksum."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, starmap
from operator import itemgetter

from msgspec import Struct
from zlib_ng.zlib_ng import crc32

from mapfold.core.store import journal, ordering
from mapfold.core.store.collection import Collection, StoredDocument, StoredIndex
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.models import IndexRow
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

Span = tuple[bytes, bytes]  # The keys from the first up to, but not including, the second.
Entry = tuple[bytes, int]

_ENTRIES_A_STEP = 2048
_MANY_ENTRIES, _SHORT_KEY = 2**15, 64  # A radix sort pays for so many keys of up to so many bytes.
_FIRST_PAGE, _PAGE = 8, 512  # Pages grow, since a limit may want only a few entries.


def create_index(collection: Collection, spec: Document) -> StoredIndex:
    file = collection.file
    identifier = file.run(IndexRow.insert(collection=collection.id, spec=encode(spec)))
    index = StoredIndex(identifier, spec, multikey=False)
    primary = "key" if spec.get("unique") else "key, number"
    columns = f"key BLOB, number INTEGER, checksum INTEGER, PRIMARY KEY ({primary})"
    file.execute(f"CREATE TABLE {index.table} ({columns}) WITHOUT ROWID")
    ordering.mark(file, index.table)
    if not collection.hidden:
        journal.record(collection, "index", encode(spec), False)
    return index


def drop_index(collection: Collection, index: StoredIndex) -> None:
    file = collection.file
    if not collection.hidden:
        journal.record(collection, "index", encode(index.spec), True)
    file.execute(f"DROP TABLE {index.table}")
    ordering.unmark(file, index.table)
    file.delete(IndexRow, IndexRow.id == index.id)


def mark_multikey(file: WorkspaceFile, index: StoredIndex) -> None:
    file.run(IndexRow.update(multikey=True).where(IndexRow.id == index.id))


def documents_with_key(
    collection: Collection, index: StoredIndex, key: bytes, most: int
) -> list[StoredDocument]:
    numbers = IndexEntries(collection, index).first((key, key + b"\x00"), most)
    wanted = f"number IN ({','.join('?' * len(numbers))}) AND {collection.verified()}"
    sql = f"SELECT number, body FROM {collection.table} WHERE {wanted} ORDER BY number"
    return list(starmap(StoredDocument, collection.select(sql, numbers))) if numbers else []


class IndexEntries(Struct, frozen=True):
    """The table of an index's entries. For `_id`, that is the collection's own table.

    A damaged key may mislead a search, or end a range early, but then it lies next to the entries
    that are found. So reading verifies those, and one more on either side.
    """

    collection: Collection
    index: StoredIndex | None

    @property
    def file(self) -> WorkspaceFile:
        return self.collection.file

    @property
    def table(self) -> str:
        return (self.index or self.collection).table

    def add(
        self, keys: Sequence[bytes], numbers: Sequence[int], watch: Watch | None = None
    ) -> Entry | None:
        """Return an entry whose key is taken, in a unique index. Some of the others then stay."""
        for step in _sorted_steps(keys, numbers):
            if watch:
                watch.check()
            if clash := self._add(*step):
                return clash
        return None

    def _add(self, keys: list[bytes], numbers: list[int]) -> Entry | None:
        if ordering.is_broken_by(self.file, self.table, keys, numbers):
            ordering.unmark(self.file, self.table)
        columns = (list(map(bytearray, keys)), numbers, list(map(crc32, keys, numbers)))
        count = self.file.insert_columns(self.table, columns)
        return (keys[count], numbers[count]) if count < len(keys) else None

    def remove(self, rows: Iterable[Entry]) -> None:
        self.file.execute_many(f"DELETE FROM {self.table} WHERE key = ? AND number = ?", rows)

    def size(self) -> int:
        sql = f"SELECT total(length(key) + 8) FROM {self.table}"
        return int(self.file.execute(sql).fetchone()[0])

    def verify(self) -> None:
        with self.collection.selecting(f"SELECT 1 FROM {self._verified} = 0 ORDER BY key") as rows:
            rows.fetchall()

    def count(self, spans: Sequence[Span], at_most: int) -> int:
        """For choosing between indexes. It verifies nothing."""
        within = f"FROM {self.table} WHERE key >= ? AND key < ?"
        sql = f"SELECT count(*) FROM (SELECT 1 {within} LIMIT ?)"
        left = at_most
        for span in spans:
            if not left:
                break
            left -= self.file.execute(sql, (*span, left)).fetchone()[0]
        return at_most - left

    def walk(self, spans: Sequence[Span], *, backwards: bool) -> Iterator[int]:
        """Numbers in the order of their keys. Those with equal keys come in natural order."""
        for span in reversed(spans) if backwards else spans:
            yield from self._downwards(*span) if backwards else self._upwards(*span)

    def first(self, span: Span, most: int) -> list[int]:
        """The numbers of so many entries at most."""
        return [number for _, number in self._page((span[0], 0), span, most, backwards=False)]

    def _upwards(self, start: bytes, end: bytes) -> Iterator[int]:
        place, size = (start, 0), _FIRST_PAGE
        while len(page := self._page(place, (start, end), size, backwards=False)) == size:
            place, size = page.pop(), min(size * 8, _PAGE)
            yield from map(itemgetter(1), page)
        yield from map(itemgetter(1), page)

    def _downwards(self, start: bytes, end: bytes) -> Iterator[int]:
        size = _FIRST_PAGE
        while page := self._page((end, 0), (start, end), size, backwards=True):
            end, size = page[-1][0], min(size * 8, _PAGE)  # This key may go on beyond the page.
            for _, rows in groupby((row for row in page if row[0] != end), itemgetter(0)):
                yield from sorted(number for _, number in rows)
            yield from self._upwards(end, end + b"\x00")

    def _page(self, place: Entry, span: Span, size: int, *, backwards: bool) -> list[Entry]:
        """The entries within `span` from `place` on, or those before it."""
        start, end = span
        upwards, downwards = _searches(self._verified, of_ids=not self.index)
        ahead, behind = (downwards, upwards) if backwards else (upwards, downwards)
        at, page = place if self.index else place[:1], []
        with self.collection.selecting(ahead, (*at, size)) as rows:
            self.file.execute(behind, (*at, 1)).fetchall()
            for row in rows:
                if not start <= row[0] < end:
                    break
                page.append(row)
        return page

    @property
    def _verified(self) -> str:
        return f"{self.table} AS entry WHERE {self.collection.verified_entry(self.table)}"


def _sorted_steps(
    keys: Sequence[bytes], numbers: Sequence[int]
) -> Iterator[tuple[list[bytes], list[int]]]:
    """Entries go in far faster in order."""
    if len(keys) >= _MANY_ENTRIES and (width := max(map(len, keys))) <= _SHORT_KEY:
        from mapfold.core.store.radix_sort import sorted_steps

        yield from sorted_steps(keys, numbers, width, _ENTRIES_A_STEP)
        return
    order = sorted(range(len(keys)), key=keys.__getitem__)
    numbers = array("q", numbers)  # Picking from a list of many misses the processor's cache.
    for start in range(0, len(order), _ENTRIES_A_STEP):
        step = order[start : start + _ENTRIES_A_STEP]
        yield [keys[at] for at in step], [numbers[at] for at in step]


@lru_cache(maxsize=256)
def _searches(source: str, *, of_ids: bool) -> tuple[str, str]:
    # SQLite tests each row against a pair again, so the verifying has to come first.
    columns, marks = ("key", "?") if of_ids else ("key, number", "?, ?")
    select = f"SELECT key, number FROM {source} AND ({columns})"
    return (
        f"{select} >= ({marks}) ORDER BY {columns} LIMIT ?",
        f"{select} < ({marks}) ORDER BY {columns.replace(',', ' DESC,')} DESC LIMIT ?",
    )
