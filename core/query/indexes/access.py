"""Choosing the indexes through which a query reads least."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query.filters import All, Clause, Either, Filter
from mapfold.core.query.indexes.branches import FoundByBranch
from mapfold.core.query.indexes.index import Index
from mapfold.core.query.indexes.lookups import Lookup, has_every_match, lookup_in
from mapfold.core.query.sorting import Sort
from mapfold.core.store import ordering
from mapfold.core.store.batches import read_numbered
from mapfold.core.store.collection import Collection
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document

# Past this many documents and this share of all, reading cached columns beats fetching each.
_MANY, _LARGE_SHARE = 20_000, 0.25
_MANY_BRANCHES = 8
_PROBES = (8, 64, 512, 2048)  # So many of the first documents are tried for a limit.
_ENTRIES_A_DOCUMENT = 16  # A probe is tried only where the index would read this much more.


@dataclass(frozen=True)
class Access:
    """Index lookups and the filter left to pass. With `backwards` set, results come sorted.

    Without lookups, it reads `everything` in natural order, a few documents at first.
    """

    lookups: tuple[Lookup, ...]
    rest: Filter
    backwards: bool | None = None
    is_ordered: bool = False  # Its index is in natural order.
    everything: range = range(0)

    @property
    def is_one_key(self) -> bool:
        """Then its entries are in natural order already."""
        return len(self.lookups) == 1 and self.lookups[0].fixed == len(self.lookups[0].index.paths)

    def count(self, at_most: int) -> int:
        count = 0
        for lookup in self.lookups:
            count += lookup.count(at_most - count)
        return count

    def numbers(self) -> Iterator[int]:
        if not self.lookups:
            return iter(self.everything)
        if isinstance(self.rest, FoundByBranch):
            return self.rest.numbers()
        if self.backwards is not None or self.is_one_key or self.is_ordered:
            [first] = self.lookups
            walk = first.index.entries.walk(first.spans, backwards=bool(self.backwards))
            return _each_once(walk, first.index.collection.last_number)
        return iter(sorted({number for each in self.lookups for number in each.numbers()}))


def _each_once(numbers: Iterator[int], last_number: int) -> Iterator[int]:
    """A document that is changed while a cursor is idle may move to a later place in the index."""
    seen = bytearray(last_number // 8 + 1)
    for number in numbers:
        if number <= last_number and not seen[number >> 3] & (bit := 1 << (number & 7)):
            seen[number >> 3] |= bit
            yield number


def choose_access(
    collection: Collection, query: Filter, sort: Sort, hint: str | Document | None, wanted: int = 0
) -> Access | None:
    """None means reading the whole collection. Only the first `wanted` matter, unless it is 0."""
    is_natural = sort.backwards or hint in ({"$natural": 1}, {"$natural": -1})
    if is_natural or not (hint or sort.paths or query.conjuncts()):
        return None
    indexes = Index.all_of(collection)
    if hint:
        indexes = [_hinted(indexes, hint)]
    candidates = list(_access_paths(indexes, query, sort, is_forced=bool(hint)))
    if len(candidates) == 1 and (
        hint or candidates[0].backwards is not None or candidates[0].is_one_key
    ):
        return candidates[0]
    if wanted and candidates and not sort.paths:
        candidates = list(map(_noting_order, candidates))
        exact = (
            access for access in candidates if access.is_ordered and not access.rest.conjuncts()
        )
        if early := next(exact, None) or _from_the_start(collection, query, candidates, wanted):
            return early
    # A scan would test each document by every branch of an `$or`.
    branches = max((len(access.lookups) for access in candidates), default=0)
    best, least = None, max(_MANY, int(collection.count * _LARGE_SHARE), 4 * branches)
    # Those that come sorted go first, and so win a tie.
    for access in sorted(candidates, key=lambda access: access.backwards is None):
        if (
            all(each.is_bounded for each in access.lookups)
            and (count := access.count(least)) < least
        ):
            best, least = access, count
    return best or next((access for access in candidates if access.backwards is not None), None)


def _noting_order(access: Access) -> Access:
    first, *others = access.lookups
    if others or first.is_by_ids:
        return access
    entries = first.index.entries
    return replace(access, is_ordered=ordering.is_ordered(entries.file, entries.table))


def _from_the_start(
    collection: Collection, query: Filter, candidates: list[Access], wanted: int
) -> Access | None:
    """A scan, if the first few documents hold enough matches and the indexes hold far more."""
    if not all(isinstance(each, Clause) for each in query.conjuncts()):
        return None
    sql = f"SELECT number FROM {collection.table} ORDER BY number LIMIT ?"
    for size in (size for size in _PROBES if size >= wanted):
        many = size * _ENTRIES_A_DOCUMENT
        if any(access.count(many) < many for access in candidates):
            break
        numbers = [number for (number,) in collection.select(sql, (size,))]
        batches = read_numbered(collection, numbers, query.fields)
        if sum(len(query.apply(batch).chosen) for batch in batches) >= wanted:
            return Access((), query, everything=range(numbers[0], collection.last_number + 1))
    return None


def _hinted(indexes: list[Index], hint: str | Document) -> Index:
    for index in indexes:
        if sort_key(hint) in (sort_key(index.name), sort_key(index.spec["key"])):
            return index
    raise Error(ErrorCode.BadValue, f"the hint {brief(hint)} names no index")


def _access_paths(
    indexes: list[Index], query: Filter, sort: Sort, is_forced: bool
) -> Iterator[Access]:
    conjuncts = query.conjuncts()
    for index in indexes:
        if is_forced or has_every_match(index, conjuncts):
            lookup = lookup_in(index, conjuncts)
            backwards = False if is_forced and not sort.paths else _direction(lookup, sort)
            if lookup.is_bounded or backwards is not None or is_forced:
                rest = [each for each in conjuncts if all(each is not c for c in lookup.covered)]
                yield Access((lookup,), All(tuple(rest)), backwards)
    for either in () if is_forced else conjuncts:
        if isinstance(either, Either):
            lookups = [_first_bounded(indexes, part.conjuncts()) for part in either.parts]
            if lookups and all(lookups):
                found = tuple(filter(None, lookups))
                by_branch = FoundByBranch(tuple(conjuncts), either=either, lookups=found)
                yield Access(found, by_branch if len(found) > _MANY_BRANCHES else query)


def _first_bounded(indexes: list[Index], conjuncts: Sequence[Filter]) -> Lookup | None:
    lookups = (lookup_in(each, conjuncts) for each in indexes if has_every_match(each, conjuncts))
    return next((lookup for lookup in lookups if lookup.is_bounded), None)


def _direction(lookup: Lookup, sort: Sort) -> bool | None:
    """Whether the index gives the sort's order backwards; None if it does not give it at all."""
    if not sort.paths or lookup.index.is_multikey:
        return None
    for skipped in range(lookup.fixed + 1):
        own = lookup.index.paths[skipped : skipped + len(sort.paths)]
        if [path for path, _ in own] == [path for path, _ in sort.paths]:
            flips = {ours != theirs for (_, ours), (_, theirs) in zip(own, sort.paths, strict=True)}
            return flips.pop() if len(flips) == 1 else None
    return None
