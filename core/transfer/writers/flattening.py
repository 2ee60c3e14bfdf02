"""Documents as a table's columns. A column is handled as a whole, not value by value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any

import orjson

from mapfold.core.transfer.tables.cells import FieldPath, cell_text
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.values.extended import to_extended
from mapfold.core.values.types import MISSING, Document, Missing

_MOST_CELLS = 2**19
_NO_FIELDS: Document = {}


@dataclass(frozen=True)
class FlatColumn:
    """A path's value in each row: a plain one, an empty array or object, or `MISSING`.

    `mimics_array` says that the path leads through a nested object's field called 0.
    """

    path: FieldPath
    values: list[Any]
    types: set[type]
    mimics_array: bool


def flattened(
    documents: list[Document], shape: ExportProjection
) -> Iterator[tuple[int, list[FlatColumn]]]:
    """Runs of rows, as their height and columns. The wider they are, the fewer rows they have."""
    if not (height := len(documents)):
        return
    widest = _MOST_CELLS // height + 1 if height > 1 else None
    columns = list(islice(_fields(documents, (), shape, False), widest))
    if len(columns) != widest:
        yield height, columns
        return
    del columns
    for half in (documents[: height // 2], documents[height // 2 :]):
        yield from flattened(half, shape)


def _fields(
    objects: list[Document],
    path: FieldPath,
    shape: ExportProjection,
    mimics: bool,
    has_zero: bool = False,
) -> Iterator[FlatColumn]:
    for name in dict.fromkeys(chain.from_iterable(objects)):
        values = list(map(dict.get, objects, repeat(name), repeat(MISSING)))
        yield from _columns(values, (*path, name), shape, mimics or (has_zero and name == "0"))


def _columns(
    values: list[Any], path: FieldPath, shape: ExportProjection, mimics: bool
) -> Iterator[FlatColumn]:
    types = set(map(type, values))
    if dict not in types and list not in types:
        yield FlatColumn(path, values, types, mimics)
        return
    has_zero = dict in types and any(type(each) is dict and "0" in each for each in values)
    if list in types:
        values = [_array(each, path, shape) if type(each) is list else each for each in values]
    own = [MISSING if type(each) is dict and each else each for each in values]
    if (types := set(map(type, own))) != {Missing}:
        yield FlatColumn(path, own, types, mimics)
    objects = [each if type(each) is dict else _NO_FIELDS for each in values]
    yield from _fields(objects, path, shape, mimics, has_zero)


def _array(items: list[Any], path: FieldPath, shape: ExportProjection) -> Any:
    """An array as one cell's text, or as an object whose fields make several cells."""
    way = shape.options.arrays
    if not items:
        return items
    if way == "columns":
        return {str(position): item for position, item in enumerate(items)}
    are_objects = dict in (types := set(map(type, items))) and types <= {dict, type(None)}
    if are_objects and (way == "joined" or shape.lists_within(path)):
        objects = [item or _NO_FIELDS for item in items]
        names = dict.fromkeys(chain.from_iterable(objects))
        return {name: [each.get(name) for each in objects] for name in names}
    if way == "json":
        return _json(items)
    texts = (_json(item) if type(item) in (dict, list) else cell_text(item) for item in items)
    return shape.options.join_with.join(texts)


def _json(value: Any) -> str:
    return orjson.dumps(to_extended(value)).decode()
