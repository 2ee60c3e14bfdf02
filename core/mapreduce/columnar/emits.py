"""What map emits for a frame of documents."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from mapfold.core.columnar.frame import Frame, owners_of
from mapfold.core.columnar.ranks import classes, ranks
from mapfold.core.columnar.values import replaced
from mapfold.core.errors import Error
from mapfold.core.javascript.effects.fields import OWN_TEST
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.mapreduce.columnar.evaluation import items, truths
from mapfold.core.mapreduce.columnar.kinds import is_of, is_unusual, object_shape
from mapfold.core.mapreduce.columnar.planning import LEAF_KINDS, MapTerms
from mapfold.core.mapreduce.columnar.rows import RowContext
from mapfold.core.store.columns.cache import OUTLINE
from mapfold.core.store.columns.column import Array, Column, Kind, offsets_of, spans
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.paths import Path

TermsFor = Callable[[Shape], MapTerms | None]

_RARE_SHARES = (
    0.0001,
    0.1,
)  # If rare kinds leave map without a term, their documents fail instead.


class Emits(Struct, frozen=True):
    """Calls of `emit`, in order: a column for each leaf of the key and of the value."""

    leaves: Mapping[Path, Column]

    def __len__(self) -> int:
        return len(next(iter(self.leaves.values())))

    def take(self, rows: Array | slice) -> Emits:
        return Emits({path: column.take(rows) for path, column in self.leaves.items()})

    @property
    def key_leaves(self) -> list[Column]:
        """As they are stored, with null for undefined."""
        keys = [column for path, column in self.leaves.items() if path[0] == "key"]
        return [replaced(column, Kind.MISSING, Kind.NULL) for column in keys]

    def groups(self, *, keeps_spellings: bool) -> tuple[Array, Array]:
        """The number of each emit's key, and each key's first emit.

        Keys are equal as in BSON, except that it may keep 1 and NumberLong(1), or 0 and -0, apart.
        """
        keys = self.key_leaves
        labels = [ranks(column, is_ordered=False) for column in keys]
        if keeps_spellings:
            labels += [is_of(each, {"long"}) * 2 + np.signbit(each.numbers) for each in keys]
        return classes(labels, len(self))


class MappedFrame(NamedTuple):
    """The emits, the row of each, and which rows failed. The emits of those mean nothing."""

    emits: Emits
    rows: Array
    failed: Array

    def counts(self, rows: Array) -> Array:
        counts: Array = self.rows.searchsorted(rows, "right") - self.rows.searchsorted(rows)
        return counts

    def emits_of(self, rows: Array) -> Emits:
        return self.emits.take(spans(self.rows.searchsorted(rows), self.counts(rows)))


def map_frame(frame: Frame, paths: tuple[Path, ...], terms_for: TermsFor) -> MappedFrame | None:
    """None if columns cannot do what map does with these values."""
    evaluate = _by_outline if paths == (OUTLINE,) else _by_document
    for rarity in _RARE_SHARES:
        with suppress(UnsuitedError, Error, RecursionError):
            return evaluate(frame, paths, terms_for, rarity)
    return None


def _by_document(
    frame: Frame, paths: tuple[Path, ...], terms_for: TermsFor, rarity: float
) -> MappedFrame:
    rows = RowContext(np.arange(len(frame)), {}, np.zeros(len(frame), bool))
    if not (terms := terms_for(object_shape(rows, frame.column, paths, rarity))):
        raise UnsuitedError
    rows = replace(rows, variables={terms.document: frame.column})
    if terms.tests_fields:
        rows.fail(frame.column((OWN_TEST,)).kinds != Kind.MISSING)
    rows.fail(~truths(terms.guard, rows))
    rows = rows.take(np.flatnonzero(~rows.failed)) if rows.failed.any() else rows
    found = items(terms.emitted, rows)
    leaves = {path: found.source(path) for path in terms.leaves}
    for column in leaves.values():
        rows.fail(found.owners[~is_of(column, LEAF_KINDS) | is_unusual(column)])
    return MappedFrame(Emits(leaves), rows.documents[found.owners], rows.failed)


def _by_outline(
    frame: Frame, paths: tuple[Path, ...], terms_for: TermsFor, rarity: float
) -> MappedFrame:
    """Once for each outline, since they are few and each gives many emits."""
    outlines = frame.column(OUTLINE)
    used, places = outlines.used()

    def fetch(path: Path) -> Column:
        if path != OUTLINE:
            raise UnsuitedError
        return Column(used, outlines.entries)

    mapped = _by_document(Frame(used, fetch), paths, terms_for, rarity)
    counts = mapped.counts(np.arange(len(used)))
    rows = owners_of(np.arange(len(frame)), counts[places])
    emits = mapped.emits.take(spans(offsets_of(counts)[places], counts[places]))
    return MappedFrame(emits, rows, mapped.failed[places])
