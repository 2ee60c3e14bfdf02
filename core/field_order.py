"""One order for the fields of many documents, of which each may lack some."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from heapq import heappop, heappush
from itertools import chain, pairwise
from typing import Generic, TypeVar

Name = TypeVar("Name", bound=Hashable)

_MOST_PAIRS = 100_000  # With more, the names are data, and have no order to keep.


class FieldOrder(Generic[Name]):
    """What some documents tell of their fields' order: which was met first, and which adjoin."""

    def __init__(self, orders: Iterable[Iterable[Name]] = ()) -> None:
        distinct = dict.fromkeys(map(tuple, orders))
        self._names = dict.fromkeys(chain.from_iterable(distinct))
        self._pairs = set(chain.from_iterable(map(pairwise, distinct)))

    def update(self, later: FieldOrder[Name]) -> None:
        self._names |= later._names
        if len(self._pairs) < _MOST_PAIRS:
            self._pairs |= later._pairs

    def renamed(self, rename: Callable[[Name], Name]) -> FieldOrder[Name]:
        result: FieldOrder[Name] = FieldOrder()
        result._names = dict.fromkeys(map(rename, self._names))
        result._pairs = {(rename(first), rename(second)) for first, second in self._pairs}
        return result

    def merged(self) -> list[Name]:
        """Every name, in an order that agrees with each document.

        Where they leave it open or contradict one another, the name met first comes first.
        """
        # A topological sort from the end, so that a late name moves only as far as it must.
        names = list(reversed(self._names))
        ranks = {name: rank for rank, name in enumerate(names)}
        if all(ranks[first] > ranks[second] for first, second in self._pairs):
            return list(self._names)
        earlier: list[list[int]] = [[] for _ in names]
        followers = [0] * len(names)
        for first, second in self._pairs:
            earlier[ranks[second]].append(ranks[first])
            followers[ranks[first]] += 1
        ready = [rank for rank, count in enumerate(followers) if not count]
        placed: dict[int, None] = {}
        unplaced = (rank for rank in range(len(names)) if rank not in placed)
        while len(placed) < len(names):
            placed[rank := heappop(ready) if ready else next(unplaced)] = None
            for other in earlier[rank]:
                followers[other] -= 1
                if not followers[other] and other not in placed:
                    heappush(ready, other)
        return [names[rank] for rank in reversed(placed)]


def merged_order(orders: Iterable[Iterable[Name]]) -> list[Name]:
    return FieldOrder(orders).merged()
