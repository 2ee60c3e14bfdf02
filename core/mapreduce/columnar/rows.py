"""The rows on which a term is evaluated: documents, or the items of their arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from msgspec import Struct

from mapfold.core.columnar.frame import MOST_ROWS, owners_of
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.store.columns.building import constant, merged
from mapfold.core.store.columns.column import Array, Column, Kind, joined
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.paths import Path

# A value for each row, as the columns of the paths within it. The empty path is the value itself.
Source = Callable[[Path], Column]


@dataclass(frozen=True)
class RowContext:
    """Each row's document, and its variables. All rows of a frame share `failed`, by document."""

    documents: Array
    variables: Mapping[Term, Source]
    failed: Array

    def __len__(self) -> int:
        return len(self.documents)

    def take(self, places: Array) -> RowContext:
        variables = {name: taken(source, places) for name, source in self.variables.items()}
        return RowContext(self.documents[places], variables, self.failed)

    def within(self, items: Items, variable: Term) -> RowContext:
        """A row for each item, which the variable holds."""
        outer = self.take(items.owners)
        return replace(outer, variables={**outer.variables, variable: items.source})

    def fail(self, which: Array) -> None:
        """Leave the documents of these rows to QuickJS. Their values no longer matter."""
        self.failed[self.documents[which]] = True


class Items(Struct, frozen=True):
    """The items of an array in each row, in order. `owners` has each one's row."""

    owners: Array
    source: Source

    def take(self, places: Array) -> Items:
        return Items(self.owners[places], taken(self.source, places))


def taken(source: Source, places: Array) -> Source:
    return cache(lambda path: source(path).take(places))


def combined(parts: Sequence[tuple[Array, Source]]) -> Source:
    """One source of several, each with the rows that it fills."""
    filled = [(places, source) for places, source in parts if len(places)]
    if len(filled) <= 1:
        return filled[0][1] if filled else lambda path: constant(Kind.MISSING, 0)
    return cache(lambda path: merged([(places, source(path)) for places, source in filled]))


def concatenated(parts: Sequence[Items]) -> Items:
    """For each row, its items of the first part, then those of the second, and so on."""
    parts = [part for part in parts if len(part.owners)]
    if len(parts) <= 1:
        return parts[0] if parts else Items(np.arange(0), combined([]))
    if sum(len(part.owners) for part in parts) > MOST_ROWS:
        raise UnsuitedError
    owners = np.concatenate([part.owners for part in parts])
    whole = Items(owners, lambda path: joined([part.source(path) for part in parts]))
    return whole.take(np.argsort(owners, kind="stable"))


def items_of(source: Source, is_array: Array) -> Items:
    """Those of the stored arrays in these rows."""
    places, arrays = np.flatnonzero(is_array), source(())

    @cache
    def within(path: Path) -> Column:
        column = source(path)
        return column.entries.items_of(column.codes[places])

    return Items(owners_of(places, arrays.entries.lengths[arrays.codes[places]]), within)
