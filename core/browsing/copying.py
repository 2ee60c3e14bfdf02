"""Cells as the tab-separated text that spreadsheets paste."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from mapfold.core.browsing.cells import Column, plain_text, value_at
from mapfold.core.browsing.pages import Pages
from mapfold.core.transfer.tables.formulas import guarded, quoted
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch

_NEEDS_QUOTES = re.compile(r'^"|[\t\r\n]')


class CellRange(Struct, frozen=True):
    """A rectangle of selected cells."""

    rows: range
    sections: range


def whole_text(value: Any) -> str:
    return "" if value is MISSING else plain_text(value, sys.maxsize)


def sheet_text(rows: Iterable[Iterable[Any]]) -> str:
    return "\n".join("\t".join(map(_sheet_cell, row)) for row in rows)


def _sheet_cell(value: Any) -> str:
    text = guarded(value) if type(value) is str else whole_text(value)
    return quoted(text) if _NEEDS_QUOTES.search(text) else text


def selected_values(
    pages: Pages, columns: list[Column], blocks: list[CellRange], watch: Watch
) -> Iterator[list[Any]]:
    """A gap in the selection is an empty cell, so that columns stay in line."""
    sections = sorted({section for block in blocks for section in block.sections})
    reached = 0
    for span in sorted((block.rows for block in blocks), key=lambda span: span.start):
        rows = range(max(reached, span.start), span.stop)
        reached = max(reached, span.stop)
        for row, document in zip(rows, pages.scan(rows.start, watch), strict=False):
            chosen = {n for block in blocks if row in block.rows for n in block.sections}
            yield [value_at(document, columns[n]) if n in chosen else MISSING for n in sections]
