"""Which documents a query wants, and in what portions they are fetched."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, TypeVar

from mapfold.core.query.filters import All, Filter
from mapfold.core.query.sorting import Sort
from mapfold.core.store.batches import Batch
from mapfold.core.store.collection import BLOCK_SIZE
from mapfold.core.values.types import Document

Part = TypeVar("Part")

FIRST_CHUNK = 128


@dataclass(frozen=True)
class Selection:
    """The documents that a query wants: `limit` of them (0 is all), at random if `is_random`."""

    filter: Filter = field(default_factory=All)
    sort: Sort = field(default_factory=Sort)
    skip: int = 0
    limit: int = 0
    hint: str | Document | None = None
    is_random: bool = False

    def window(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """What the skip and the limit leave of these."""
        end = self.skip + self.limit if self.limit else None
        for batch, window in windowed(batches, self.skip, end, lambda each: len(each.chosen)):
            if chosen := batch.chosen[window]:
                yield replace(batch, chosen=chosen)


def windowed(
    parts: Iterable[Part], start: int, end: int | None, size_of: Callable[[Any], int] = len
) -> Iterator[tuple[Part, slice]]:
    """Each part, with the slice of it that lies between `start` and `end` of them all."""
    for part in parts:
        yield part, slice(start, end)
        start = max(start - size_of(part), 0)
        if end is not None and (end := end - size_of(part)) <= 0:
            return


def chunks(numbers: Iterator[int], size: int = FIRST_CHUNK) -> Iterator[list[int]]:
    """They start small, so that the first documents come soon."""
    while chunk := list(islice(numbers, min(size, BLOCK_SIZE))):
        yield chunk
        size *= 4


def shuffled(last: int) -> Iterator[int]:
    """The numbers up to `last` in a random order, of which only the first few come quickly."""
    drawn: set[int] = set()
    while len(drawn) <= last:
        if (number := random.randint(0, last)) not in drawn:
            drawn.add(number)
            yield number
