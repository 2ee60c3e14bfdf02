"""A filter, once parsed: a tree that can test one document, or whole columns at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mapfold.core.store.batches import Batch, Fields, union
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, array_position
from mapfold.core.values.types import MISSING, Document

Test = Callable[[Any], bool]


class Filter(ABC):
    @property
    @abstractmethod
    def fields(self) -> Fields: ...

    @abstractmethod
    def matches(self, document: Document) -> bool: ...

    @abstractmethod
    def narrow(self, batch: Batch, chosen: Sequence[int]) -> Sequence[int]:
        """Those of the `chosen` positions in a batch of columns that match, in order."""

    def conjuncts(self) -> Sequence[Filter]:
        """Filters that every match passes."""
        return (self,)

    def apply(self, batch: Batch) -> Batch:
        if batch.bodies is None:
            return replace(batch, chosen=self.narrow(batch, batch.chosen))
        if not self.conjuncts():
            return batch
        found = zip(batch.chosen, batch.documents(), strict=True)
        return replace(batch, chosen=[place for place, each in found if self.matches(each)])


@dataclass(frozen=True)
class Clause(Filter):
    """A `test` of the value at `path` or, if it `expands`, of the elements of an array there."""

    path: Path
    operator: str
    operand: Any
    test: Test
    expands: bool = True
    implies: tuple[Clause, ...] = ()  # Simpler clauses that hold whenever this one does.

    def is_same(self, other: Clause) -> bool:
        mine, theirs = ((each.path, each.operator, each.expands) for each in (self, other))
        return mine == theirs and sort_key(self.operand) == sort_key(other.operand)

    @cached_property
    def on_field(self) -> Test:
        """The test of the value that the first part of the path names."""
        return _through(self.path[1:], self.test, self.expands)

    @property
    def fields(self) -> Fields:
        return frozenset(self.path[:1])

    def matches(self, document: Document) -> bool:
        return self.on_field(document.get(self.path[0], MISSING))

    def narrow(self, batch: Batch, chosen: Sequence[int]) -> Sequence[int]:
        values, test = batch.column(self.path[0]), self.on_field
        if len(self.path) == 1 and list not in map(type, values):
            test = self.test
        return [position for position in chosen if test(values[position])]


@dataclass(frozen=True)
class _Compound(Filter):
    parts: tuple[Filter, ...] = ()

    @cached_property
    def fields(self) -> Fields:
        return union(*(part.fields for part in self.parts))


class All(_Compound):
    def conjuncts(self) -> Sequence[Filter]:
        return [each for part in self.parts for each in part.conjuncts()]

    def matches(self, document: Document) -> bool:
        return all(part.matches(document) for part in self.parts)

    def narrow(self, batch: Batch, chosen: Sequence[int]) -> Sequence[int]:
        for part in self.parts:
            chosen = chosen and part.narrow(batch, chosen)
        return chosen


class Either(_Compound):
    def conjuncts(self) -> Sequence[Filter]:
        return self.parts[0].conjuncts() if len(self.parts) == 1 else (self,)

    def matches(self, document: Document) -> bool:
        return any(part.matches(document) for part in self.parts)

    def narrow(self, batch: Batch, chosen: Sequence[int]) -> Sequence[int]:
        others = chosen
        for part in self.parts:
            others = _without(others, part.narrow(batch, others))
        return _without(chosen, others)


@dataclass(frozen=True)
class Not(Filter):
    part: Filter

    @property
    def fields(self) -> Fields:
        return self.part.fields

    def matches(self, document: Document) -> bool:
        return not self.part.matches(document)

    def narrow(self, batch: Batch, chosen: Sequence[int]) -> Sequence[int]:
        return _without(chosen, self.part.narrow(batch, chosen))


@dataclass(frozen=True)
class Computed(Filter):
    """A test of the document as a whole, such as `$where`."""

    test: Test
    reads: Fields = None
    expression: Any = MISSING  # That of an `$expr`.
    can_test_elements: bool = False  # Whether `$elemMatch` may hold it.

    @property
    def fields(self) -> Fields:
        return self.reads

    def matches(self, document: Document) -> bool:
        return self.test(document)

    def narrow(self, batch: Batch, chosen: Sequence[int]) -> Sequence[int]:
        documents = replace(batch, chosen=chosen).documents(self.reads)
        return [place for place, each in zip(chosen, documents, strict=True) if self.test(each)]


def _without(positions: Sequence[int], unwanted: Sequence[int]) -> Sequence[int]:
    gone = set(unwanted)
    return [position for position in positions if position not in gone]


def _through(path: Path, test: Test, expands: bool) -> Test:
    """Whether `test` holds anywhere along `path` from a value."""
    if not path:
        if not expands:
            return test
        return lambda value: test(value) or (type(value) is list and any(map(test, value)))
    name, position = path[0], array_position(path[0])
    deeper = _through(path[1:], test, expands)

    # An element picked by its position is never expanded, and a plain value is a dead end.
    by_position: Test = (
        test if len(path) == 1 else lambda item: type(item) in (dict, list) and deeper(item)
    )

    def step(value: Any) -> bool:
        if type(value) is dict:
            return deeper(value.get(name, MISSING))
        if type(value) is not list:
            return test(MISSING)
        for item in value:
            if type(item) is dict and deeper(item.get(name, MISSING)):
                return True
        return position is not None and position < len(value) and by_position(value[position])

    return step
