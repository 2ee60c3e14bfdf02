"""Documents as the rows of a table, with a column for every path that holds a plain value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from bson import Code, Decimal128, Int64, ObjectId

from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.types import iso_text

FieldPath = tuple[str, ...]


def leaves(value: Any, path: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """Each plain value, empty array and empty document within a document, with its path."""
    for name, item in value.items() if type(value) is dict else enumerate(value):
        if type(item) in (dict, list) and item:
            yield from leaves(item, (*path, str(name)))
        else:
            yield (*path, str(name)), item


def column_order(paths: list[FieldPath]) -> list[FieldPath]:
    """The paths in the order they were met, except that those with one parent stay together."""
    ranks: dict[FieldPath, int] = {}

    def place(path: FieldPath) -> list[int]:
        return [ranks.setdefault(path[: end + 1], len(ranks)) for end in range(len(path))]

    return sorted(paths, key=place)


def cell_text(value: Any) -> str:
    return _TEXTS.get(type(value), shell_text)(value)


def _double(number: float) -> str:
    return shell_text(number).removesuffix(".0")


_TEXTS: dict[type, Callable[[Any], str]] = {
    **dict.fromkeys((str, int, Code, Decimal128), str),
    **dict.fromkeys((type(None), dict, list), lambda _: ""),
    Int64: lambda number: str(int(number)),
    float: _double,
    datetime: iso_text,
    ObjectId: lambda identifier: f"ObjectId({identifier})",  # as mongoexport writes it
}
