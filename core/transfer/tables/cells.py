"""Documents as the rows of a table, with a column for every path that holds a plain value."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

import orjson
from bson import Code, Decimal128, Int64, ObjectId

from mapfold.core.field_order import FieldOrder
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.types import Missing, iso_text

FieldPath = tuple[str, ...]


def column_order(
    paths: Iterable[FieldPath], orders: Mapping[FieldPath, FieldOrder[str]]
) -> list[FieldPath]:
    """Paths with one parent stay together, in the order that `orders` has for that parent."""
    ranks = {
        (*parent, name): rank
        for parent, order in orders.items()
        for rank, name in enumerate(order.merged())
    }
    return sorted(paths, key=lambda path: [ranks[path[: end + 1]] for end in range(len(path))])


def cell_text(value: Any) -> str:
    return _TEXTS.get(type(value), shell_text)(value)


def cell_texts(values: list[Any], types: set[type]) -> list[str]:
    """`cell_text` of each value, given all their types."""
    if types == {str}:
        return values
    if types == {float} and math.isfinite(sum(values)):
        return _doubles(values)
    text_of = _TEXTS.get(type(values[0]), shell_text) if len(types) == 1 else cell_text
    return list(map(text_of, values))


def object_id_texts(digits: Iterable[str]) -> list[str]:
    return [f"ObjectId({each})" for each in digits]  # as mongoexport writes it


def _doubles(numbers: list[float]) -> list[str]:
    """Of finite numbers. orjson finds the same digits sooner, but has its own use of exponents."""
    text = orjson.dumps(numbers).decode()
    if "e" in text or "0.0000" in text:
        return list(map(_double, numbers))
    return f"{text[1:-1]},".replace(".0,", ",").split(",")[:-1]


def _double(number: float) -> str:
    return repr(number).removesuffix(".0") if math.isfinite(number) else shell_text(number)


_TEXTS: dict[type, Callable[[Any], str]] = {
    **dict.fromkeys((str, int, Code, Decimal128), str),
    **dict.fromkeys((type(None), Missing, dict, list), lambda _: ""),
    Int64: lambda number: str(int(number)),
    float: _double,
    datetime: iso_text,
    ObjectId: lambda identifier: object_id_texts([identifier.binary.hex()])[0],
}
