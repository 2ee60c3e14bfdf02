"""Each document's place in a sorted or limited input, so that workers can read them as stored."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from msgspec import Struct

from mapfold.core.mapreduce.reading import Share
from mapfold.core.mapreduce.task import Snapshot
from mapfold.core.store.batches import Batch, Fields, SqlCondition, read_block, read_numbered
from mapfold.core.store.collection import BLOCK_SIZE

_FEW = BLOCK_SIZE // 16  # Fetching so many documents beats reading their block.
_ABSENT = -1


class Ranking(Struct, frozen=True):
    """The rank of each document from the number `first` on, and the `blocks` that hold any."""

    first: int
    ranks: array[int]
    blocks: list[int]
    snapshot: Snapshot

    def ranks_in(self, batch: Batch) -> list[int]:
        ranks, first, numbers = self.ranks, self.first, batch.numbers
        return [ranks[numbers[at] - first] for at in batch.chosen]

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
                if count == BLOCK_SIZE:
                    yield batch
                    continue
                chosen = [at for at, n in enumerate(batch.numbers) if ranks[n - start] != _ABSENT]
                yield batch if len(chosen) == len(batch.chosen) else replace(batch, chosen=chosen)


def ranking_of(whole: Share) -> Ranking:
    """The order is that of `find`, which sorts on typed columns where they suit."""
    batches = whole.scan.batches(frozenset())
    numbers = array("q", chain.from_iterable(map(Batch.chosen_numbers, batches)))
    span = range(min(numbers, default=0) // BLOCK_SIZE, max(numbers, default=-1) // BLOCK_SIZE + 1)
    first = span.start * BLOCK_SIZE
    ranks = array("i", [_ABSENT]) * (len(span) * BLOCK_SIZE)
    for rank, number in enumerate(numbers):
        ranks[number - first] = rank
    empty, starts = array("i", [_ABSENT]) * BLOCK_SIZE, range(0, len(ranks), BLOCK_SIZE)
    blocks = [(first + at) // BLOCK_SIZE for at in starts if ranks[at : at + BLOCK_SIZE] != empty]
    return Ranking(first, ranks, blocks, whole.snapshot)
