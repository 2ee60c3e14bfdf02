"""An `$or` of many indexed branches, which tests a document only by the branches that found it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mapfold.core.query.filters import All, Either, Filter
from mapfold.core.query.indexes.lookups import Lookup
from mapfold.core.store.batches import Batch


@dataclass(frozen=True, kw_only=True)
class FoundByBranch(All):
    """A query whose `parts` include `either`, with a lookup for each branch of that."""

    either: Either
    lookups: Sequence[Lookup]

    def numbers(self) -> Iterator[int]:
        """Those of the documents that any branch finds, in natural order."""
        return iter(dict.fromkeys(pair // len(self.lookups) for pair in self._pairs))

    def apply(self, batch: Batch) -> Batch:
        found = zip(batch.chosen, batch.documents(self.fields), strict=True)
        passed = [at for at, each in found if self._for(batch.numbers[at]).matches(each)]
        return replace(batch, chosen=passed)

    @cached_property
    def _pairs(self) -> list[int]:
        """Each document's number with a branch that found it, as one integer to save memory."""
        count, lookups = len(self.lookups), enumerate(self.lookups)
        return sorted(number * count + at for at, each in lookups for number in each.numbers())

    def _for(self, number: int) -> Filter:
        count = len(self.lookups)
        start, end = (bisect_left(self._pairs, each * count) for each in (number, number + 1))
        places = dict.fromkeys(pair % count for pair in self._pairs[start:end])
        own = Either(tuple(self.either.parts[at] for at in places))
        return All(tuple(own if part is self.either else part for part in self.parts))
