"""Documents as a table's columns. A column is handled as a whole, not value by value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, repeat
from operator import itemgetter
from typing import Any

import orjson
from msgspec import Struct

from mapfold.core.field_order import FieldOrder, merged_order
from mapfold.core.transfer.tables.cells import FieldPath, cell_text, object_id_texts
from mapfold.core.transfer.writers.batch import RowBatch
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.transfer.writers.stored_dates import iso_texts
from mapfold.core.values.extended import to_extended
from mapfold.core.values.reviving import NESTED
from mapfold.core.values.stored import decode, to_tagged
from mapfold.core.values.types import MISSING, Document, Missing

Orders = tuple[FieldOrder[str], ...]

_MOST_CELLS = 2**19
_NO_FIELDS: Document = {}


class FlatColumn(Struct, frozen=True):
    """A path's value in each row: a plain one, an empty array or object, or `MISSING`.

    `mimics_array` says that the path leads through a nested object's field called 0.
    `orders` has, for each name of the path, the order of that name and its siblings.
    `is_finished` says that the values are the texts of ids or dates, which need no checks.
    """

    path: FieldPath
    values: list[Any]
    types: set[type]
    orders: Orders
    mimics_array: bool
    is_finished: bool = False


Runs = Iterator[tuple[int, list[FlatColumn]]]


def flattened(documents: list[Document], shape: ExportProjection) -> Runs:
    """Runs of rows, as their height and columns. The wider they are, the fewer rows they have."""
    return _runs(documents, lambda rows: _fields(rows, (), (), shape, False))


def flattened_for_text(batch: RowBatch, shape: ExportProjection) -> Runs:
    """`flattened`, but a column of stored ids or dates may come as its cells' texts."""
    if not isinstance(batch.rows, str):
        return flattened(batch.rows, shape)
    return _runs(orjson.loads(batch.rows), lambda rows: _stored_fields(rows, shape))


def _runs(rows: list[Document], flatten: Callable[[list[Document]], Iterator[FlatColumn]]) -> Runs:
    if not (height := len(rows)):
        return
    widest = _MOST_CELLS // height + 1 if height > 1 else None
    columns = list(islice(flatten(rows), widest))
    if len(columns) != widest:
        yield height, columns
        return
    del columns
    for half in (rows[: height // 2], rows[height // 2 :]):
        yield from _runs(half, flatten)


def _stored_fields(rows: list[Document], shape: ExportProjection) -> Iterator[FlatColumn]:
    """`_fields` of rows that are still tagged. Only the columns that need it are decoded."""
    labels = FieldOrder(rows)
    orders = (labels.renamed(lambda label: label.removeprefix("$")),)
    for label, values in _by_name(rows, labels):
        path, types = (label.removeprefix("$"),), set(map(type, values))
        if types.isdisjoint(NESTED):
            yield FlatColumn(path, values, types, orders, False)
        elif types == {dict} and (texts := _tagged_texts(values)):
            yield FlatColumn(path, texts, {str}, orders, False, is_finished=True)
        else:
            text = orjson.dumps(values, default=lambda missing: to_tagged(missing, 1))
            values = decode(text.decode()) if b'"$' in text else values
            yield from _columns(values, path, orders, shape)


def _tagged_texts(tagged: list[Document]) -> list[str] | None:
    with suppress(KeyError):
        return object_id_texts(map(itemgetter("$oid"), tagged))
    with suppress(KeyError):
        return iso_texts(list(map(itemgetter("$date"), tagged)))
    return None


def _by_name(objects: list[Document], order: FieldOrder[str]) -> Iterator[tuple[str, list[Any]]]:
    for name in order.merged():
        yield name, list(map(dict.get, objects, repeat(name), repeat(MISSING)))


def _fields(
    objects: list[Document],
    path: FieldPath,
    orders: Orders,
    shape: ExportProjection,
    mimics: bool,
    has_zero: bool = False,
) -> Iterator[FlatColumn]:
    orders = (*orders, FieldOrder(objects))
    for name, values in _by_name(objects, orders[-1]):
        is_mimic = mimics or (has_zero and name == "0")
        yield from _columns(values, (*path, name), orders, shape, is_mimic)


def _columns(
    values: list[Any],
    path: FieldPath,
    orders: Orders,
    shape: ExportProjection,
    mimics: bool = False,
) -> Iterator[FlatColumn]:
    types = set(map(type, values))
    if dict not in types and list not in types:
        yield FlatColumn(path, values, types, orders, mimics)
        return
    has_zero = dict in types and any(type(each) is dict and "0" in each for each in values)
    if list in types:
        values = [_array(each, path, shape) if type(each) is list else each for each in values]
    own = [MISSING if type(each) is dict and each else each for each in values]
    if (types := set(map(type, own))) != {Missing}:
        yield FlatColumn(path, own, types, orders, mimics)
    objects = [each if type(each) is dict else _NO_FIELDS for each in values]
    yield from _fields(objects, path, orders, shape, mimics, has_zero)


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
        names = merged_order(objects)
        return {name: [each.get(name) for each in objects] for name in names}
    if way == "json":
        return _json(items)
    texts = (_json(item) if type(item) in (dict, list) else cell_text(item) for item in items)
    return shape.options.join_with.join(texts)


def _json(value: Any) -> str:
    return orjson.dumps(to_extended(value)).decode()
