"""mongoimport's typed header, as in `name.string(),age.int32(),born.date(2006-01-02)`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from bson import Int64
from msgspec import Struct

from mapfold.core.transfer.options import ColumnType, DateOrder
from mapfold.core.transfer.tables.grid import TableRow


class Cast(NamedTuple):
    """`make` gives a number its declared type, where the column has only those that it `takes`."""

    takes: frozenset[type]
    make: Callable[[Any], Any]


class Declared(Struct, frozen=True):
    """What a header says about a column's type."""

    type: ColumnType | None = None
    cast: Cast | None = None
    order: DateOrder | None = None


_TYPES = {
    "auto": Declared(),
    **dict.fromkeys(("string", "binary"), Declared("text")),
    "int32": Declared("number"),
    "int64": Declared("number", Cast(frozenset({int}), Int64)),
    "double": Declared("number", Cast(frozenset({int, float}), float)),
    "decimal": Declared("decimal"),
    "boolean": Declared("boolean"),
}
_TYPED = re.compile(rf"\s*(.+)\.({'|'.join(_TYPES)}|date(?:_go|_ms|_oracle)?)\((.*)\)\s*", re.I)


def split_types(header: TableRow) -> tuple[TableRow, list[Declared]]:
    """The header without its types, and each column's type."""
    matches = [_TYPED.fullmatch(cell) for cell in header.cells]
    names = [match[1] if match else cell for match, cell in zip(matches, header.cells, strict=True)]
    types = [_declared(match[2].lower(), match[3]) if match else Declared() for match in matches]
    return TableRow(header.line, names), types


def _declared(kind: str, layout: str) -> Declared:
    """A layout is Go's, in which the day is 2, or has a `d` for it."""
    if kind in _TYPES:
        return _TYPES[kind]
    is_day_first = re.match(r"[0_]?2\D|[dD]", layout)
    return Declared("date", order="day-first" if is_day_first else "month-first")
