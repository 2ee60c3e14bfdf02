"""Reading a collection as columns, a segment at a time, at the caller's snapshot."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from operator import methodcaller
from time import perf_counter

import numpy as np
import orjson
from msgspec import Struct

from mapfold.core.store.batches import Batch, is_addressable, read_numbered, read_together
from mapfold.core.store.collection import Collection
from mapfold.core.store.columns import cache
from mapfold.core.store.columns.building import ABSENT, at_path, constant, of_outlines
from mapfold.core.store.columns.cache import OUTLINE, SEGMENT_SIZE
from mapfold.core.store.columns.column import Array, Column, Kind, joined
from mapfold.core.store.columns.serialization import from_bytes, to_bytes
from mapfold.core.values.paths import Path
from mapfold.core.values.stored import stored_name
from mapfold.core.watch import Watch

MOST_PATHS = 128
FIELD_ORDER: Path = ("\0\0",)  # Each document's stored names, as the text of a JSON array.

_MOST_BYTES = 64 * 2**20  # Of the columns that are made for one segment.
_PRESENCE: Path = ()  # Null where a number has a document, and missing elsewhere.


class UnsuitedError(Exception):
    """Columns cannot do this work. The caller does it on the documents instead."""


class Segment(Struct, frozen=True):
    """The documents that have these `numbers`, in natural order, with a column for each path."""

    numbers: Array
    columns: Mapping[Path, Column]


def segments(collection: Collection) -> range:
    return range(collection.last_number // SEGMENT_SIZE + 1)


def read_segment(
    collection: Collection,
    index: int,
    paths: Iterable[Path],
    watch: Watch,
    *,
    may_make: bool = True,
) -> Segment:
    """Columns that the cache lacks are made, and offered to it. A path's parts are all names."""
    watch.check()
    names = {path: orjson.dumps(path).decode() for path in (_PRESENCE, *paths)}
    if len(names) > MOST_PATHS or not all(
        is_addressable(path[0]) for path in names if path and path not in (FIELD_ORDER, OUTLINE)
    ):
        raise UnsuitedError
    start = index * SEGMENT_SIZE
    rows = min(collection.last_number + 1 - start, SEGMENT_SIZE)
    changes, stored = cache.load(collection, index, list(names.values()))
    found = {path: from_bytes(stored[name]) for path, name in names.items() if name in stored}
    columns = {
        path: column.take(slice(rows))
        for path, column in found.items()
        if rows - len(column) <= cache.tolerated(len(column))
    }
    if columns:
        newest = range(min(map(len, columns.values())), rows)
        if outdated := sorted({*newest, *(at for at in changes.changed if at < rows)}):
            fresh = _made(collection, list(columns), [start + at for at in outdated], watch)
            columns = {
                path: _patched(each, fresh[path], outdated, rows) for path, each in columns.items()
            }
    if absent := [path for path in names if path not in columns]:
        if not may_make:
            raise UnsuitedError
        began = perf_counter()
        made = _made(collection, absent, range(start, start + rows), watch)
        data = {names[path]: to_bytes(made[path]) for path in made}
        # Another worker may be storing its own, and waiting for that beats making these again.
        cache.offer(collection, index, rows, data, patience=(perf_counter() - began) / 2)
        columns |= made
    live = np.flatnonzero(columns.pop(_PRESENCE).kinds)
    if len(live) < rows:
        columns = {path: column.take(live) for path, column in columns.items()}
    return Segment(live + start, columns)


def _patched(old: Column, new: Column, positions: list[int], rows: int) -> Column:
    both = joined([old, new])
    codes = np.empty(rows, np.intp)
    codes[: len(old)], codes[positions] = both.codes[: len(old)], both.codes[len(old) :]
    return Column(codes, both.entries)


def _made(
    collection: Collection, paths: list[Path], numbers: range | list[int], watch: Watch
) -> dict[Path, Column]:
    """A row for each of these ascending numbers, which is missing where there is no document."""
    found: list[int] = []
    parts = {path: [constant(Kind.MISSING, 1)] for path in paths}
    room = _MOST_BYTES
    fields = frozenset(path[0] for path in paths if path)
    for batch in (
        read_together(collection, numbers, fields)
        if isinstance(numbers, range)
        else read_numbered(collection, numbers, fields)
    ):
        watch.check()
        found += batch.numbers
        for path, column in _of_batch(batch, paths):
            parts[path].append(column)
            room -= column.entries.size
        if room < 0:
            raise UnsuitedError
    places = np.zeros(len(numbers), np.intp)
    filled = slice(None) if len(found) == len(numbers) else np.searchsorted(numbers, found)
    places[filled] = np.arange(1, len(found) + 1)
    return {path: joined(columns).take(places) for path, columns in parts.items()}


def _of_batch(batch: Batch, paths: list[Path]) -> Iterator[tuple[Path, Column]]:
    if _PRESENCE in paths:
        yield _PRESENCE, constant(Kind.NULL, len(batch.numbers))
    names = {path[0] for path in paths if path and path != OUTLINE}
    bodies = batch.bodies or ()
    documents = list(map(orjson.loads, bodies)) if names else []
    if OUTLINE in paths:  # It is quicker to drop each document before the next is made.
        yield OUTLINE, of_outlines(documents or map(orjson.loads, bodies))
    for name in names:
        if (name,) == FIELD_ORDER:
            values = [orjson.dumps([*each]).decode() for each in documents]
        elif batch.bodies is None:
            values = orjson.loads(batch.columns[name])
        else:
            values = list(map(methodcaller("get", stored_name(name), ABSENT), documents))
        yield from ((path, at_path(values, path)) for path in paths if path[:1] == (name,))
