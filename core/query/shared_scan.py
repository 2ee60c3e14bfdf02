"""One scan for all the statements of an `update` that each seek a value of an unindexed field."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from mapfold.core.query.indexes.index import Index
from mapfold.core.query.point_queries import equality
from mapfold.core.store.batches import read_numbered, read_stored
from mapfold.core.store.collection import BLOCK_SIZE, Collection, StoredDocument, StoredIndex
from mapfold.core.values.paths import is_plain_name, split
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_LEAST_STATEMENTS = 8
_LEAST_BESIDE_COLUMNS = 256  # Scanning a typed column again and again costs far less.


class SharedScan:
    """The first document with each of some values. It reads only as far as it is asked to.

    It holds while documents are added, but not once one is deleted or one of `fields` changes.
    """

    def __init__(self, collection: Collection, name: str, keys: Iterable[bytes]) -> None:
        # This index exists only to make keys. Being multikey, it has nothing to record.
        self._index = Index(collection, StoredIndex(0, {"key": {name: 1}}, multikey=True))
        self.fields = self._index.fields
        self._sought = set(keys)
        self._firsts: dict[bytes, int] = {}
        self._last_read = 0

    def first(self, key: bytes, current: Collection, watch: Watch) -> list[StoredDocument] | None:
        """The first match if there is one; or None if this key is not among those sought."""
        while key in self._sought and self._last_read < current.last_number:
            watch.check()
            self._read_up_to(min(self._last_read + BLOCK_SIZE, current.last_number))
        if key in self._firsts:
            return list(read_stored(current, [self._firsts[key]]))
        return [] if key in self._sought else None

    def _read_up_to(self, last: int) -> None:
        numbers = list(range(self._last_read + 1, last + 1))
        for batch in read_numbered(self._index.collection, numbers, self.fields):
            entries = self._index.entries_of(batch.numbers, batch.tagged(self.fields))
            for key, number in zip(*entries, strict=True):
                if key in self._sought:
                    self._sought.remove(key)
                    self._firsts[key] = number
        self._last_read = last


def shared_scans(collection: Collection, queries: Iterable[Document]) -> dict[str, SharedScan]:
    """By field, for those that enough of these queries test and no index starts with."""
    keys = defaultdict(list)
    for name, key in filter(None, map(equality, queries)):
        keys[name].append(key)
    indexed = {next(iter(index.spec["key"])) for index in Index.all_of(collection)}
    _, has_typed_columns = collection.cached_forms()
    least = _LEAST_BESIDE_COLUMNS if has_typed_columns else _LEAST_STATEMENTS
    return {
        name: SharedScan(collection, name, sought)
        for name, sought in keys.items()
        if len(sought) >= least and name not in indexed and all(map(is_plain_name, split(name)))
    }
