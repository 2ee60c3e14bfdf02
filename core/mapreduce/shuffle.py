"""How values get from the workers that map to those that reduce, through the disk if need be.

A worker hands over its groups as runs, sorted by key and cut into chunks. For any range of keys,
the chunks that reach into it hold all of its values.

Where every worker's groups fit in memory, the ranges are fixed beforehand and go to the workers in
turn. Each then keeps its values for its own ranges, and makes no text of them.
"""

from __future__ import annotations

import pickle
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import orjson
from msgspec import Struct

from mapfold.core.mapreduce.error_context import too_many_values
from mapfold.core.store.spool import Spool
from mapfold.core.values.column_order import sort_keys
from mapfold.core.values.stored import decode

_CHUNKS_PER_RANGE = 8
_RANGES_PER_WORKER = 4  # At least, so that the workers finish together.
_FIXED_RANGES_PER_WORKER = 16  # More, since one that falls behind gets no help.
_LAST = b"\xff"


def ranks_of(keys: list[str]) -> list[bytes]:
    """Bytes that sort and compare as the keys with these stored texts do."""
    return sort_keys(orjson.loads(f"[{','.join(keys)}]"))


def range_bounds(samples: list[list[bytes]]) -> list[bytes]:
    """Bounds of ranges with about equally many keys; or none, unless each worker has a sample."""
    if not all(samples):
        return []
    ranks = sorted(chain(*samples))
    step = len(ranks) // (len(samples) * _FIXED_RANGES_PER_WORKER)
    return [b"", *sorted(set(ranks[step::step]) - {ranks[0]}), _LAST]


class Groups(NamedTuple):
    """Keys in order, each with a JSON array of its packed values, or the place of a kept group."""

    ranks: list[bytes]
    keys: list[str]
    values: list[str] | range


class Chunk(NamedTuple):
    """Packed groups. Their `weight` is about 1, unless they are one key's many values."""

    first: bytes
    last: bytes
    length: int
    weight: float
    data: bytes

    @classmethod
    def of(cls, groups: Groups, weight: float) -> Chunk:
        ranks = groups.ranks
        return cls(ranks[0], ranks[-1], len(ranks), weight, pickle.dumps(groups))


class KeyRange(Struct, frozen=True):
    """The keys from `low` up to `high`. Its chunks are in the order of the input."""

    low: bytes
    high: bytes
    chunks: list[bytes]

    def groups(self) -> Iterator[Groups]:
        for ranks, keys, values in map(pickle.loads, self.chunks):
            inside = slice(bisect_left(ranks, self.low), bisect_left(ranks, self.high))
            yield Groups(ranks[inside], keys[inside], values[inside])


class Shuffle:
    """All the chunks of a run, in the process that supervises it."""

    def __init__(self, heap_mb: int) -> None:
        self.count = 0  # Of groups; a key may be in several.
        self._heap_mb = heap_mb
        self._spool: Spool[bytes] = Spool()
        self._labels: dict[tuple[int, int], Chunk] = {}
        self._large_keys: Counter[bytes] = Counter()

    @property
    def bytes_on_disk(self) -> int:
        return self._spool.bytes_on_disk

    def add(self, share: int, chunk: Chunk) -> None:
        if chunk.length == 1:
            self._large_keys[chunk.first] += len(chunk.data)
            if self._large_keys[chunk.first] > self._heap_mb * 2**20:
                raise too_many_values(decode(pickle.loads(chunk.data).keys[0]), self._heap_mb)
        self._labels[share, len(self._spool)] = chunk._replace(data=b"")
        self._spool.append(chunk.data)
        self.count += chunk.length

    def ranges(self, workers: int) -> Iterator[tuple[KeyRange, int]]:
        """In order, each with roughly how many groups it has."""
        labels = self._labels
        reaching: list[tuple[int, int]] = []
        weight = sum(chunk.weight for chunk in labels.values())
        room = usual = min(_CHUNKS_PER_RANGE, weight / (workers * _RANGES_PER_WORKER))
        low, latest, count = b"", b"", 0
        for place in sorted(labels, key=lambda place: labels[place].first):
            chunk = labels[place]
            if count and chunk.weight > room and chunk.first > latest:
                yield self._range(low, chunk.first, reaching), count
                low, count = chunk.first, 0
                reaching = [each for each in reaching if labels[each].last >= low]
                # With many runs, short ranges would read the same chunks again and again.
                room = max(usual, usual * len(reaching) / _CHUNKS_PER_RANGE)
            reaching.append(place)
            latest, count, room = chunk.first, count + chunk.length, room - chunk.weight
        if count:
            yield self._range(low, _LAST, reaching), count

    def ranges_between(self, bounds: list[bytes]) -> Iterator[tuple[KeyRange, int]]:
        """The same, for chunks that were cut at these bounds."""
        labels = self._labels
        for low, high in pairwise(bounds):
            inside = [place for place, chunk in labels.items() if low <= chunk.first < high]
            yield self._range(low, high, inside), sum(labels[place].length for place in inside)

    def _range(self, low: bytes, high: bytes, places: list[tuple[int, int]]) -> KeyRange:
        return KeyRange(low, high, [self._spool[index] for _, index in sorted(places)])
