"""Finding a collection's documents by equal values, without scanning it for each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mapfold.core.query.context import Context
from mapfold.core.query.filters import Clause
from mapfold.core.query.operators import query_key
from mapfold.core.query.scan import Scan, Selection
from mapfold.core.store import catalog
from mapfold.core.store.batches import Fields, read_numbered
from mapfold.core.store.catalog import Namespace
from mapfold.core.store.collection import Collection
from mapfold.core.values.paths import Path
from mapfold.core.values.types import MISSING, Document

Key = Callable[[Any], bytes]


@dataclass(frozen=True)
class JoinTable:
    """Built at first use from just the `fields` that `keys_of` reads. It holds no documents."""

    context: Context
    namespace: Namespace
    keys_of: Callable[[Document], Iterable[bytes]]
    fields: Fields

    @classmethod
    def on_path(
        cls, context: Context, namespace: Namespace, path: Path, key: Key = query_key
    ) -> JoinTable:
        return cls(
            context, namespace, lambda each: query_keys(each, path, key), frozenset(path[:1])
        )

    def find(self, keys: set[bytes]) -> Iterator[Document]:
        """The documents that have any of these keys, in natural order."""
        if not self._collection:
            return
        numbers = sorted({number for key in keys for number in self._numbers.get(key, ())})
        for batch in read_numbered(self._collection, numbers, None):
            self.context.watch.check()
            # Between a cursor's batches, a document may have changed.
            yield from (
                each for each in batch.documents() if not keys.isdisjoint(self.keys_of(each))
            )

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
