"""Sort orders."""

from __future__ import annotations

import heapq
import marshal
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from mapfold.core.errors import Error, unsupported
from mapfold.core.javascript.notation import brief
from mapfold.core.query.operators import query_key
from mapfold.core.values.order import inverted, sort_key
from mapfold.core.values.paths import Path, field_path, reached
from mapfold.core.values.types import MISSING, Document, exact, is_number

# Python holds the GIL while it sorts a list, so long lists are sorted in runs and then merged.
_RUN_LENGTH = 32_768
_PIECE = 512
_NUMBER_BYTES = 6


class Sort(Struct, frozen=True):
    """A sort order: each path, with whether it descends. Without any, it is the natural order."""

    paths: tuple[tuple[Path, bool], ...] = ()
    backwards: bool = False  # {$natural: -1}

    @classmethod
    def parse(cls, spec: Document) -> Sort:
        if list(spec) == ["$natural"]:
            return cls(backwards=_descends("$natural", spec["$natural"]))
        return cls(tuple((field_path(name), _descends(name, way)) for name, way in spec.items()))

    @property
    def fields(self) -> frozenset[str]:
        return frozenset(path[0] for path, _ in self.paths)

    def key(self, document: Document) -> bytes:
        return b"".join([_key(document, path, descends) for path, descends in self.paths])

    def numbers_in_order(
        self, documents: Iterable[tuple[int, Document]], skip: int, limit: int
    ) -> Iterator[int]:
        """The numbers of numbered documents, of which equal ones go by their numbers."""
        keys = (self.key(each) + number.to_bytes(_NUMBER_BYTES) for number, each in documents)
        ordered: Iterable[bytes]
        if limit:
            ordered = heapq.nsmallest(skip + limit, keys)
        else:
            runs = iter(lambda: sorted(islice(keys, _RUN_LENGTH)), [])
            ordered = heapq.merge(*map(_packed, runs))
        for key in islice(ordered, skip, None):
            yield int.from_bytes(key[-_NUMBER_BYTES:])


def keys_at(document: Document, path: Path) -> list[bytes]:
    """The keys of all that a path reaches. Arrays count by element, and an empty one is least."""
    keys: list[bytes] = []
    for value in reached(document, path):
        if type(value) is list:
            keys += map(sort_key, value or [MISSING])
        else:
            keys.append(query_key(value))
    return keys or [sort_key(None)]


def _key(document: Document, path: Path, descends: bool) -> bytes:
    if len(path) == 1 and type(value := document.get(path[0])) is not list:
        key = sort_key(value)
    else:
        key = (max if descends else min)(keys_at(document, path))
    return inverted(key) if descends else key


def _packed(run: list[bytes]) -> Iterator[bytes]:
    """Millions of loose keys would take thrice the room, and stall every garbage collection."""
    pieces = [marshal.dumps(run[at : at + _PIECE]) for at in range(0, len(run), _PIECE)]
    return chain.from_iterable(map(marshal.loads, pieces))


def _descends(name: str, direction: Any) -> bool:
    if type(direction) is dict and "$meta" in direction:
        raise unsupported("sorting by $meta")
    if not is_number(direction) or abs(exact(direction)) != 1:
        message = f"sort {name} by 1 (ascending) or -1 (descending), not {brief(direction)}"
        raise Error(15975 if is_number(direction) else 15974, message)
    return exact(direction) == -1
