"""Finding a collection's documents by equal values, without scanning it for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

from msgspec import Struct

from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Clause
from mapfold.core.query.indexes.bounds import BEYOND
from mapfold.core.query.indexes.index import Index
from mapfold.core.query.operators import query_key
from mapfold.core.query.pipeline.stage import StageScope
from mapfold.core.query.pipeline.views import view_reader
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.store import catalog
from mapfold.core.store.batches import Fields, read_numbered
from mapfold.core.store.collection import Collection
from mapfold.core.store.entries import IndexEntries
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import MISSING, Document

Key = Callable[[Any], bytes]

_ARRAY = sort_key([])[:1]


class JoinTable(Struct, frozen=True, dict=True):
    """A lookup by key: an index, or else a hash table of the `fields` that `keys_of` reads."""

    context: Context
    namespace: Namespace
    keys_of: Callable[[Document], Iterable[bytes]]
    fields: Fields
    path: Path | None = None  # Given if `keys_of` makes the keys that an index on it holds.
    view: Callable[[], Iterable[Document]] | None = None  # What gives a view's rows.

    @classmethod
    def of(
        cls,
        setting: StageScope,
        namespace: Namespace,
        keys_of: Callable[[Document], Iterable[bytes]],
        fields: Fields,
        path: Path | None = None,
    ) -> JoinTable:
        view = view_reader("$lookup", namespace, [], setting)
        return cls(setting.context, namespace, keys_of, fields, path, view)

    @classmethod
    def on_path(
        cls, setting: StageScope, namespace: Namespace, path: Path, key: Key = query_key
    ) -> JoinTable:
        keys_of = partial(query_keys, path=path, key=key)
        indexed = path if key is query_key else None
        return cls.of(setting, namespace, keys_of, frozenset(path[:1]), indexed)

    def find(self, keys: set[bytes]) -> Iterator[Document]:
        """The documents that have any of these keys, in natural order."""
        if self.view:
            rows = sorted({row for key in keys for row in self._view_rows.get(key, ())})
            yield from (decode(text) for _, text in rows)
            return
        if not self._collection:
            return
        numbers = sorted({number for key in keys for number in self._numbers_with(key)})
        for batch in read_numbered(self._collection, numbers, None):
            self.context.watch.check()
            # Between a cursor's batches, a document may have changed.
            yield from (
                each for each in batch.documents() if not keys.isdisjoint(self.keys_of(each))
            )

    def _numbers_with(self, key: bytes) -> Iterable[int]:
        # An index holds an array's elements, and not the array as a whole.
        if self._entries and not key.startswith(_ARRAY):
            return self._entries.walk([(key, key + BEYOND)], backwards=False)
        return self._numbers.get(key, ())

    @cached_property
    def _view_rows(self) -> dict[bytes, list[tuple[int, str]]]:
        """Each key's rows with their places, as text, which takes the least memory."""
        assert self.view
        rows = defaultdict(list)
        for place, document in enumerate(self.view()):
            row = (place, encode(document))
            for key in self.keys_of(document):
                rows[key].append(row)
        return rows

    @cached_property
    def _entries(self) -> IndexEntries | None:
        assert self._collection
        for index in Index.all_of(self._collection) if self.path else ():
            is_whole = not index.spec.keys() & {"sparse", "partialFilterExpression"}
            path, descends = index.paths[0]
            if is_whole and path == self.path and not descends and not any(map(str.isdigit, path)):
                return index.entries
        return None

    @cached_property
    def _collection(self) -> Collection | None:
        return catalog.find(self.context.file, self.namespace)

    @cached_property
    def _numbers(self) -> dict[bytes, list[int]]:
        assert self._collection
        numbers = defaultdict(list)
        for batch in Scan(self._collection, Selection(), self.context).batches(self.fields):
            documents = batch.documents(self.fields)
            for number, document in zip(batch.chosen_numbers(), documents, strict=True):
                for key in self.keys_of(document):
                    numbers[key].append(number)
        return numbers


def query_keys(document: Document, path: Path, key: Key = query_key) -> set[bytes]:
    """The keys of all the values for which the query `{path: value}` finds this document."""
    if len(path) == 1 and type(value := document.get(path[0], MISSING)) is not list:
        return {key(value)}
    keys = set()

    def note(value: Any) -> bool:
        keys.add(key(value))
        return False

    Clause(path, "$eq", None, note).matches(document)
    return keys
