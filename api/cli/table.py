"""Rows in aligned columns, for a person at a terminal."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from mapfold.core.field_order import FieldOrder
from mapfold.core.javascript.notation import shell_text
from mapfold.core.transfer.tables.cells import FieldPath, cell_text, column_order
from mapfold.core.values.types import MISSING, Document, is_number
from mapfold.core.watch import Watch

_PAGE_ROWS = 1000
_WIDEST_CELL = 60

_Orders = defaultdict[FieldPath, FieldOrder[str]]


def write_table(documents: Iterable[Document], stream: IO[str], watch: Watch) -> None:
    """Each page has its own header, so that rows appear before the last one has been read."""
    orders: _Orders = defaultdict(FieldOrder)
    rows = (dict(_fields(document, orders)) for document in documents)
    gap = ""
    while page := list(islice(rows, _PAGE_ROWS)):
        watch.check()
        paths = column_order({path for row in page for path in row}, orders)
        columns = [_column(path, [row.get(path, MISSING) for row in page]) for path in paths]
        stream.write(gap)
        stream.writelines("  ".join(cells).rstrip() + "\n" for cells in zip(*columns, strict=True))
        gap = "\n"
        orders.clear()
    if not gap:
        stream.write("(no rows)\n")


def _fields(
    document: Document, orders: _Orders, path: FieldPath = ()
) -> Iterator[tuple[FieldPath, Any]]:
    """Arrays stay in one cell, since a screen has no room for a column per element."""
    orders[path].update(FieldOrder([document]))
    for name, value in document.items():
        if type(value) is dict and value:
            yield from _fields(value, orders, (*path, name))
        else:
            yield (*path, name), value


def _column(path: FieldPath, values: list[Any]) -> list[str]:
    texts = [_text(value) for value in (".".join(path), *values)]
    width = max(map(_width, texts))
    texts.insert(1, "-" * width)
    if all(is_number(value) or value in (MISSING, None) for value in values):
        return [" " * (width - _width(text)) + text for text in texts]
    return [text + " " * (width - _width(text)) for text in texts]


def _text(value: Any) -> str:
    text = "" if value is MISSING else cell_text(value) or shell_text(value)
    if len(text) > _WIDEST_CELL:
        text = text[: _WIDEST_CELL - 1] + "…"
    if text.isprintable():
        return text
    # A control character would break the row, or give the terminal orders.
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # Its tables are slow to load.

    return wcswidth(text)
