"""`to_tagged` for many values at once.

Documents that stand together tend to be alike, so each field is examined in one pass, and what is
stored as it is, as most values are, is neither visited by Python code nor copied.
"""

from __future__ import annotations

import math
from datetime import datetime, timedelta
from itertools import chain, islice, repeat
from typing import Any

from bson import ObjectId

from mapfold.core.values.stored import stored_name, to_tagged
from mapfold.core.values.types import Document

FEW = 16  # Fewer values are quicker one by one.
_SPARSEST = 3  # A pass for each name is wasted on documents that share few of them.
_MOST_ITEMS = 2**16  # Of arrays taken together. Those that contain themselves multiply.
_PLAIN = frozenset({str, bool, type(None)})
_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)


def all_tagged(column: list[Any], depth: int) -> list[Any]:
    """The tagged forms, which share what is unchanged; `column` itself if that is everything."""
    kinds = set(map(type, column))
    if kinds <= _PLAIN:
        return column
    if not depth:
        return list(map(to_tagged, column, repeat(depth)))
    if len(kinds) == 1:
        return _of_one_kind(kinds.pop(), column, depth)
    tagged = column
    for kind in kinds - _PLAIN:
        alike = [value for value in column if type(value) is kind]
        if (changed := all_tagged(alike, depth)) is not alike:
            new = iter(changed)
            pairs = zip(column, tagged, strict=True)
            tagged = [next(new) if type(value) is kind else kept for value, kept in pairs]
    return tagged


def _of_one_kind(kind: type, column: list[Any], depth: int) -> list[Any]:
    if kind is int and min(column) >= -(2**31) and max(column) < 2**31:
        return column
    if kind is float and math.isfinite(sum(column)):
        return column
    if kind is ObjectId:
        return [{"$oid": identifier.binary.hex()} for identifier in column]
    if kind is datetime and not any(date.tzinfo for date in column):
        return [{"$date": (date - _EPOCH) // _MILLISECOND} for date in column]
    if kind is list and sum(map(len, column)) <= _MOST_ITEMS:
        return _arrays(column, depth)
    if kind is dict and len(column) >= FEW:
        names = set().union(*column)
        is_dense = len(names) * len(column) <= _SPARSEST * sum(map(len, column))
        if is_dense and all(stored_name(name) == name for name in names):
            return _documents(column, names, depth)
    return list(map(to_tagged, column, repeat(depth)))


def _arrays(arrays: list[list[Any]], depth: int) -> list[list[Any]]:
    items = list(chain.from_iterable(arrays))
    if (changed := all_tagged(items, depth - 1)) is items:
        return arrays
    new = iter(changed)
    return [list(islice(new, len(array))) for array in arrays]


def _documents(documents: list[Document], names: set[str], depth: int) -> list[Document]:
    tagged = documents
    for name in names:
        values = list(map(dict.get, documents, repeat(name)))
        if (changed := all_tagged(values, depth - 1)) is not values:
            if tagged is documents:
                tagged = list(map(dict.copy, documents))
            for document, value in zip(tagged, changed, strict=True):
                if value is not None:
                    document[name] = value
    return tagged
