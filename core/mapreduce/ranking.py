"""Each document's place in a sorted or limited input, so that workers can read them as stored.

Each worker sorts the keys of its share, and one of them merges those runs.
"""

from __future__ import annotations

import marshal
import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from struct import Struct
from typing import Any, NamedTuple

import orjson

from mapfold.core.mapreduce.loading import times_in
from mapfold.core.mapreduce.reading import Share
from mapfold.core.mapreduce.task import Snapshot
from mapfold.core.query.sorting import Sort
from mapfold.core.store.batches import Batch, Fields, SqlCondition, read_block, read_numbered
from mapfold.core.store.collection import BLOCK_SIZE
from mapfold.core.values.column_order import date_keys, sort_keys
from mapfold.core.values.order import inverted
from mapfold.core.values.stored import MISSING_TEXT, stored_name

_NUMBER = Struct(">Q")
_FEW = BLOCK_SIZE // 16  # Fetching so many documents beats reading their block.
_ABSENT = -1


class SortedRun(NamedTuple):
    """A marshalled list of sort keys, each of which ends in its document's number."""

    keys: bytes
    snapshot: Snapshot


@dataclass(frozen=True)
class Ranking:
    """The rank of each document from the number `first` on, and the `blocks` that hold any."""

    first: int
    ranks: array[int]
    blocks: list[int]
    snapshots: frozenset[Snapshot]

    def ranks_in(self, batch: Batch) -> list[int]:
        ranks, first = self.ranks, self.first
        return [ranks[number - first] for number in batch.chosen_numbers()]

    def batches(self, share: Share, fields: Fields) -> Iterator[Batch]:
        """A share of the ranked documents, as they are stored."""
        collection = share.scan.collection
        for block in self.blocks[share.of(len(self.blocks))]:
            start = block * BLOCK_SIZE
            ranks = self.ranks[start - self.first : start - self.first + BLOCK_SIZE]
            count = BLOCK_SIZE - ranks.count(_ABSENT)
            if count < _FEW or fields is None:
                numbers = [start + at for at, rank in enumerate(ranks) if rank != _ABSENT]
                yield from read_numbered(collection, numbers, fields)
                continue
            for batch in read_block(collection, block, fields, SqlCondition()):
                chosen = [at for at, n in enumerate(batch.numbers) if ranks[n - start] != _ABSENT]
                yield batch if len(chosen) == len(batch.chosen) else replace(batch, chosen=chosen)


def sorted_run(share: Share) -> SortedRun:
    sort, limit = share.scan.selection.sort, share.scan.selection.limit
    keys: list[bytes] = []
    if share.scan.must_sort:
        last = b""  # Once the limit has cut the keys, none after this one can count.
        for batch in share.as_stored(sort.fields):
            found = _numbered(_key_columns(sort, batch), batch)
            keys += filter(last.__gt__, found) if last else found
            if limit and len(keys) > 2 * limit:
                keys = sorted(keys)[:limit]
                last = keys[-1]
    elif share.number == 0:  # They come in order, from an index or as they are stored.
        for batch in share.scan.batches(frozenset()):
            places = range(len(keys), len(keys) + len(batch.chosen))
            keys += _numbered([list(map(_NUMBER.pack, places))], batch)
    keys.sort()
    return SortedRun(marshal.dumps(keys[: limit or None], 2), share.snapshot)


def ranking_of(runs: Sequence[SortedRun], limit: int) -> Ranking:
    keys: list[bytes] = []
    for run in runs:
        keys += marshal.loads(run.keys)
    keys.sort()
    endings = b"".join(map(itemgetter(slice(-_NUMBER.size, None)), keys[: limit or None]))
    del keys
    numbers = array("Q", endings)
    if sys.byteorder == "little":
        numbers.byteswap()
    span = range(min(numbers, default=0) // BLOCK_SIZE, max(numbers, default=-1) // BLOCK_SIZE + 1)
    first = span.start * BLOCK_SIZE
    ranks = array("i", [_ABSENT]) * (len(span) * BLOCK_SIZE)
    for rank, number in enumerate(numbers):
        ranks[number - first] = rank
    empty, starts = array("i", [_ABSENT]) * BLOCK_SIZE, range(0, len(ranks), BLOCK_SIZE)
    blocks = [(first + at) // BLOCK_SIZE for at in starts if ranks[at : at + BLOCK_SIZE] != empty]
    return Ranking(first, ranks, blocks, frozenset(run.snapshot for run in runs))


def _numbered(columns: list[list[bytes]], batch: Batch) -> Iterator[bytes]:
    numbers = map(_NUMBER.pack, batch.chosen_numbers())
    return map(b"".join, zip(*columns, numbers, strict=True))


def _key_columns(sort: Sort, batch: Batch) -> list[list[bytes]]:
    """Lists of the parts of each document's key."""
    columns = []
    for path, descends in sort.paths:
        if batch.bodies is not None or (keys := _keys_at(batch, path, descends)) is None:
            return [list(map(sort.key, batch.documents(sort.fields)))]
        columns.append(keys)
    return columns


def _keys_at(batch: Batch, path: Sequence[str], descends: bool) -> list[bytes] | None:
    """None if an array is in the way."""
    text = batch.chosen_text(path[0])
    if len(path) == 1 and (times := times_in(text, len(batch.chosen))):
        return date_keys(orjson.loads(times), descends)
    if (values := _values_at(text, path[1:])) is None:
        return None
    keys = sort_keys(values)
    return list(map(inverted, keys)) if descends else keys


def _values_at(column: str, path: Sequence[str]) -> list[Any] | None:
    """As JSON, with null for what is missing. None if an array is in the way."""
    values: list[Any] = orjson.loads(column.replace(MISSING_TEXT, "null"))
    for name in map(stored_name, path):
        if list in map(type, values):
            return None
        values = [value.get(name) if type(value) is dict else None for value in values]
    return None if list in map(type, values) else values
