"""The part of one index that holds every match of a query."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

from msgspec import Struct

from mapfold.core.query.filters import All, Clause, Either, Filter
from mapfold.core.query.indexes.bounds import BEYOND, Bounds, bounds_of, overlap
from mapfold.core.query.indexes.index import Index
from mapfold.core.store.entries import Span
from mapfold.core.values.paths import Path, has_position

_MOST_SPANS = 10_000
_KEYS_A_QUERY = 1000


class Lookup(Struct, frozen=True):
    """The `spans` of an index that hold every match, with one value in the first `fixed` fields."""

    index: Index
    spans: list[Span]
    covered: tuple[Filter, ...]
    fixed: int = 0
    is_bounded: bool = True
    is_points: bool = False  # Each span starts with a whole key, and holds no other.

    @property
    def is_by_ids(self) -> bool:
        return self.is_points and not self.index.stored

    def count(self, at_most: int) -> int:
        """How many entries it finds, roughly."""
        if self.is_by_ids:
            return min(len(self.spans), at_most)
        return self.index.entries.count(self.spans, at_most)

    def numbers(self) -> Iterator[int]:
        """In no particular order."""
        if not self.is_by_ids:
            yield from self.index.entries.walk(self.spans, backwards=False)
            return
        for start in range(0, len(self.spans), _KEYS_A_QUERY):
            keys = [key for key, _ in self.spans[start : start + _KEYS_A_QUERY]]
            yield from self.index.collection.numbers_with_keys(keys).values()


def has_every_match(index: Index, conjuncts: Sequence[Filter]) -> bool:
    if index.spec.get("sparse"):
        return any(_is_present(path, conjuncts) for path, _ in index.paths)
    return "partialFilterExpression" not in index.spec or _implies(conjuncts, index.partial)


def lookup_in(index: Index, conjuncts: Sequence[Filter]) -> Lookup:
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
            return Lookup(index, spans, tuple(covered), fixed)
        prefixes = [start for start, _ in spans]
        fixed += fixed == place and len(own) == 1
    return Lookup(index, spans, tuple(covered), fixed, is_points=True)


def _spans(bounds: Bounds, descends: bool) -> list[Span]:
    return sorted((each.descending() if descends else each).span for each in bounds.intervals)


def _bounds_on(path: Path, conjuncts: Sequence[Filter]) -> list[tuple[Clause, Bounds]]:
    if has_position(path):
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
