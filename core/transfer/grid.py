"""A table's rows of cells, whether they come from a text file or from a workbook."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from mapfold.core.transfer.formulas import unguarded
from mapfold.core.transfer.options import ColumnType


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """Each call of `rows` is one pass over the rows that have something in them."""

    rows: Callable[[], Generator[Row, None, None]]
    separator: str | None = None
    sheets: tuple[str, ...] = ()


class SheetCell(str):
    """The text of a workbook's cell, with the type and the value that the workbook gives it."""

    type: ColumnType
    value: Any

    def __new__(cls, text: str, type: ColumnType = "text", value: Any = None) -> Self:
        cell = super().__new__(cls, text)
        cell.type, cell.value = type, value
        return cell


def text_of(cell: str) -> str:
    """A workbook tells text from formulas, so an apostrophe there is part of the text."""
    return str(cell) if isinstance(cell, SheetCell) else unguarded(cell)
