"""Documents as a grid: which columns they make, and what each cell says."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from bson import Decimal128, Int64, ObjectId

from mapfold.core.field_order import merged_order
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.types import MISSING, Document, iso_text, type_name
from mapfold.core.wording import shortened

Column = tuple[str, ...]

MOST_COLUMNS = 200
# An object with more fields than this is likely a table of its own, keyed by data.
_WIDEST_SPREAD = 24
_DEEPEST_SPREAD = 4
_CELL_LENGTH = 200
_VISIBLE = str.maketrans({"\n": "↵", "\r": "␍", "\t": "⇥", "\0": "␀"})


def columns_of(
    documents: Sequence[Document], prefix: Column = (), most: int = MOST_COLUMNS
) -> list[Column]:
    """A path for each field, in the documents' own order, with nested objects spread out."""
    fields: dict[str, list[Any]] = {}
    for document in documents:
        for name, value in islice(document.items(), most):
            fields.setdefault(name, []).append(value)
    columns: list[Column] = []
    kept = set(islice(fields, most))
    for name in filter(kept.__contains__, merged_order(islice(each, most) for each in documents)):
        path, values = (*prefix, name), fields[name]
        objects = [value for value in values if type(value) is dict and value]
        inner = columns_of(objects, path) if len(path) < _DEEPEST_SPREAD else []
        if not inner or len(inner) > _WIDEST_SPREAD:
            columns.append(path)
        else:
            columns += inner if len(objects) == len(values) else [path, *inner]
    return columns


def value_at(document: Document, column: Column) -> Any:
    value: Any = document
    for name in column:
        value = value.get(name, MISSING) if type(value) is dict else MISSING
    return value


def is_blank(value: Any) -> bool:
    """Whether the cell's text is a sign for the lack of a value."""
    return value is MISSING or value is None or (type(value) is str and not value)


def tip_text(value: Any) -> str:
    if value is MISSING:
        return "This document has no such field"
    return f"{type_name(value)}: {excerpt(value, 1000)}"


def cell_text(value: Any) -> str:
    if value is MISSING:
        return "–"
    return (plain_text(value, _CELL_LENGTH) or '""').translate(_VISIBLE)


def plain_text(value: Any, limit: int) -> str:
    """A value without the shell's wrappers and quotes, cut off after `limit` characters."""
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        text = f"{value:.0f}"
    elif type(value) is Int64:
        text = str(int(value))
    elif type(value) in (str, Decimal128, ObjectId):
        text = str(value)
    elif type(value) is datetime:
        text = iso_text(value)
    else:
        return excerpt(value, limit)
    return shortened(text, limit)


def excerpt(value: Any, limit: int, indent: str | None = None) -> str:
    """The start of a value's shell text, at a cost that does not grow with the value."""
    return shortened(shell_text(_pruned(value, limit, iter(range(limit))), indent=indent), limit)


def _pruned(value: Any, limit: int, budget: Iterator[int]) -> Any:
    if type(value) is list:
        return [_pruned(item, limit, budget) for item, _ in zip(value, budget, strict=False)]
    if type(value) is dict:
        fields = zip(value.items(), budget, strict=False)
        return {name: _pruned(item, limit, budget) for (name, item), _ in fields}
    return value[:limit] if isinstance(value, str | bytes) and len(value) > limit else value
