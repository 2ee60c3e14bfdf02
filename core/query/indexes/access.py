"""Choosing the indexes through which a query reads least."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query.filters import All, Clause, Either, Filter
from mapfold.core.query.indexes.bounds import BEYOND, Bounds, bounds_of, overlap
from mapfold.core.query.indexes.index import Index
from mapfold.core.query.sorting import Sort
from mapfold.core.store.collection import Collection
from mapfold.core.store.entries import Span
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, array_position
from mapfold.core.values.types import Document

_MOST_SPANS = 10_000
# Past this many documents and this share of all, reading cached columns beats fetching each.
_MANY, _LARGE_SHARE = 20_000, 0.25


@dataclass(frozen=True)
class Lookup:
    """The `spans` of an index that hold every match, with one value in the first `fixed` fields."""

    index: Index
    spans: list[Span]
    covered: tuple[Filter, ...]
    fixed: int = 0
    is_bounded: bool = True


@dataclass(frozen=True)
class Access:
    """Index lookups and the filter left to pass. With `backwards` set, results come sorted."""

    lookups: tuple[Lookup, ...]
    rest: Filter
    backwards: bool | None = None

    @property
    def is_one_key(self) -> bool:
        """Then its entries are in natural order already."""
        first, *others = self.lookups
        return not others and first.fixed == len(first.index.paths)

    def count(self, at_most: int) -> int:
        return sum(each.index.entries.count(each.spans, at_most) for each in self.lookups)

    def numbers(self) -> Iterator[int]:
        if self.backwards is not None or self.is_one_key:
            [first] = self.lookups
            walk = first.index.entries.walk(first.spans, backwards=bool(self.backwards))
            return _each_once(walk, first.index.collection.last_number)
        found = {each for one in self.lookups for each in one.index.entries.numbers(one.spans)}
        return iter(sorted(found))


def _each_once(numbers: Iterator[int], last_number: int) -> Iterator[int]:
    """A document that is changed while a cursor rests may move to a later place in the index."""
    seen = bytearray(last_number // 8 + 1)
    for number in numbers:
        if number <= last_number and not seen[number >> 3] & (bit := 1 << (number & 7)):
            seen[number >> 3] |= bit
            yield number


def choose_access(
    collection: Collection, query: Filter, sort: Sort, hint: str | Document | None
) -> Access | None:
    """None means reading the whole collection."""
    is_natural = sort.backwards or hint in ({"$natural": 1}, {"$natural": -1})
    if is_natural or not (hint or sort.paths or query.conjuncts()):
        return None
    indexes = Index.all_of(collection)
    if hint:
        indexes = [_hinted(indexes, hint)]
    ways = list(_ways(indexes, query, sort, is_forced=bool(hint)))
    if len(ways) == 1 and (hint or ways[0].backwards is not None or ways[0].is_one_key):
        return ways[0]
    best, least = None, max(_MANY, int(collection.count * _LARGE_SHARE))
    # Those that come sorted go first, and so win a tie.
    for way in sorted(ways, key=lambda way: way.backwards is None):
        if all(each.is_bounded for each in way.lookups) and (count := way.count(least)) < least:
            best, least = way, count
    return best or next((way for way in ways if way.backwards is not None), None)


def _hinted(indexes: list[Index], hint: str | Document) -> Index:
    for index in indexes:
        if sort_key(hint) in (sort_key(index.name), sort_key(index.spec["key"])):
            return index
    raise Error(ErrorCode.BadValue, f"the hint {brief(hint)} names no index")


def _ways(indexes: list[Index], query: Filter, sort: Sort, is_forced: bool) -> Iterator[Access]:
    conjuncts = query.conjuncts()
    for index in indexes:
        if is_forced or _has_every_match(index, conjuncts):
            lookup = _lookup(index, conjuncts)
            backwards = False if is_forced and not sort.paths else _direction(lookup, sort)
            if lookup.is_bounded or backwards is not None or is_forced:
                rest = [each for each in conjuncts if all(each is not c for c in lookup.covered)]
                yield Access((lookup,), All(tuple(rest)), backwards)
    for either in () if is_forced else conjuncts:
        if isinstance(either, Either):
            lookups = [_first_bounded(indexes, part.conjuncts()) for part in either.parts]
            if lookups and all(lookups):
                yield Access(tuple(filter(None, lookups)), query)


def _first_bounded(indexes: list[Index], conjuncts: Sequence[Filter]) -> Lookup | None:
    lookups = (_lookup(each, conjuncts) for each in indexes if _has_every_match(each, conjuncts))
    return next((lookup for lookup in lookups if lookup.is_bounded), None)


def _has_every_match(index: Index, conjuncts: Sequence[Filter]) -> bool:
    if index.spec.get("sparse"):
        return any(_is_present(path, conjuncts) for path, _ in index.paths)
    return "partialFilterExpression" not in index.spec or _implies(conjuncts, index.partial)


def _lookup(index: Index, conjuncts: Sequence[Filter]) -> Lookup:
    prefixes, spans, fixed = [b""], [(b"", BEYOND)], 0
    covered: list[Filter] = []
    for place, (path, descends) in enumerate(index.paths):
        found = _bounds_on(path, conjuncts)
        if index.is_multikey:
            # Each clause may be met by another element, so the clauses cannot be combined.
            shares_array = any(path[0] == earlier[0] for earlier, _ in index.paths[:place])
            found = [] if shares_array else sorted(found, key=lambda f: not f[1].is_points)[:1]
        own = functools.reduce(overlap, (_spans(b, descends) for _, b in found), [(b"", BEYOND)])
        if not found or (place and len(prefixes) * len(own) > _MOST_SPANS):
            return Lookup(index, spans, tuple(covered), fixed, is_bounded=place > 0)
        covered += [clause for clause, bounds in found if bounds.is_exact]
        spans = [(prefix + start, prefix + end) for prefix in prefixes for start, end in own]
        if not any(bounds.is_points for _, bounds in found):
            break
        prefixes = [start for start, _ in spans]
        fixed += fixed == place and len(own) == 1
    return Lookup(index, spans, tuple(covered), fixed)


def _spans(bounds: Bounds, descends: bool) -> list[Span]:
    return sorted((each.descending() if descends else each).span for each in bounds.intervals)


def _bounds_on(path: Path, conjuncts: Sequence[Filter]) -> list[tuple[Clause, Bounds]]:
    if any(array_position(name) is not None for name in path[1:]):
        return []
    clauses = [each for each in conjuncts if isinstance(each, Clause)]
    clauses += [implied for each in clauses for implied in each.implies]
    on_path = (clause for clause in clauses if clause.path == path)
    return [(clause, bounds) for clause in on_path if (bounds := bounds_of(clause))]


def _is_present(path: Path, conjuncts: Sequence[Filter]) -> bool:
    return any(not bounds.admits_missing for _, bounds in _bounds_on(path, conjuncts))


def _implies(conjuncts: Sequence[Filter], wanted: Filter) -> bool:
    if isinstance(wanted, All | Either):
        holds = all if isinstance(wanted, All) else any
        return holds(_implies(conjuncts, part) for part in wanted.parts)
    assert isinstance(wanted, Clause)
    if any(isinstance(each, Clause) and each.is_same(wanted) for each in conjuncts):
        return True
    if wanted.operator == "$exists":
        return _is_present(wanted.path, conjuncts)
    outer = bounds_of(wanted)
    inner = (bounds for _, bounds in _bounds_on(wanted.path, conjuncts) if bounds.is_exact)
    return bool(outer and outer.is_exact and any(each.lies_within(outer) for each in inner))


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
