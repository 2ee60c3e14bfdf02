"""The kinds of a column's values as JavaScript sees them, and the shape of a frame's documents."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mapfold.core.javascript.effects.fields import OWN_TEST
from mapfold.core.javascript.ir.operations import ARRAY, OBJECT
from mapfold.core.javascript.ir.shapes import UNKNOWN, Shape
from mapfold.core.mapreduce.columnar.rows import RowContext, Source, items_of, taken
from mapfold.core.store.columns.column import Array, Column, Kind
from mapfold.core.values.paths import Path

_LATEST_DATE = 8.64e15
_DEEPEST_ARRAY = 2
_UNUSUAL_NAME_ENDS = ('$ref"', f'{OWN_TEST}"')  # A field of the second name hides the method.
_NAMES = {
    Kind.MISSING: "undefined",
    Kind.NULL: "null",
    Kind.INT: "number",
    Kind.LONG: "long",
    Kind.DOUBLE: "number",
    Kind.STRING: "string",
    Kind.OBJECT: "object",
    Kind.ARRAY: "array",
    Kind.OBJECT_ID: "objectId",
    Kind.BOOL: "boolean",
    Kind.DATE: "date",
}


def is_of(column: Column, names: Collection[str]) -> Array:
    """Which rows are of one of these kinds of the IR's."""
    table = np.array([_NAMES.get(kind) in names for kind in Kind])
    if len(answers := {bool(table[kind]) for kind in column.entries.present}) == 1:
        return np.full(len(column), answers.pop())
    return table.take(column.kinds)


def is_unusual(column: Column) -> Array:
    """Which rows JavaScript may see otherwise than their kind suggests, such as a DBRef."""
    entries = column.entries
    unusual = entries.kinds >= Kind.OTHER
    if Kind.DATE in entries.present:
        unusual |= (entries.kinds == Kind.DATE) & (np.abs(entries.numbers) > _LATEST_DATE)
    for mark in _UNUSUAL_NAME_ENDS if Kind.OBJECT in entries.present else ():
        if mark.encode() in entries.text:
            unusual |= (entries.kinds == Kind.OBJECT) & [mark in text for text in entries.all_texts]
    return unusual.take(column.codes) if unusual.any() else np.zeros(len(column), bool)


def inside(source: Source, name: str, path: Path) -> Column:
    return source((name, *path))


def object_shape(rows: RowContext, source: Source, paths: Sequence[Path], rarity: float) -> Shape:
    """A shape that knows of just these paths. The rows that lack it fail.

    It leaves out each kind, other than null and undefined, with a share of `rarity` or less.
    """
    fields = {}
    for name in dict.fromkeys(path[0] for path in paths if path):
        within = [path[1:] for path in paths if path[:1] == (name,)]
        fields[name] = _shape(rows, partial(inside, source, name), within, rarity, _DEEPEST_ARRAY)
    return Shape(OBJECT, fields, UNKNOWN)


def _shape(
    rows: RowContext, source: Source, paths: Sequence[Path], rarity: float, depth: int
) -> Shape:
    column = source(())
    present = column.entries.present & _NAMES.keys()
    if len(present) > 1:
        counts = np.bincount(column.kinds, minlength=len(Kind))
        least = rarity * counts[Kind.NULL + 1 :].sum()
        present -= {kind for kind in present if counts[kind] <= least and kind > Kind.NULL}
    kinds = frozenset(_NAMES[kind] for kind in present)
    if not kinds or depth < 0:
        return UNKNOWN
    rows.fail(~is_of(column, kinds) | is_unusual(column))
    shape = Shape(kinds)
    if "array" in kinds:
        items = items_of(source, is_of(column, ARRAY))
        element = _shape(rows.take(items.owners), items.source, paths, rarity, depth - 1)
        shape = replace(shape, element=element)
    if "object" in kinds:
        places = np.flatnonzero(is_of(column, OBJECT))
        objects = object_shape(rows.take(places), taken(source, places), paths, rarity)
        shape = replace(objects, kinds=kinds)
    return shape
