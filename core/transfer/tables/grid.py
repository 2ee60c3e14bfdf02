"""A table's rows of cells, whether they come from a text file or from a workbook."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeVar

from msgspec import Struct

from mapfold.core.batching import in_batches
from mapfold.core.transfer.options import ColumnType
from mapfold.core.transfer.tables.formulas import GuardedCell

T = TypeVar("T")

_HEAD_ROWS = 200
_HEAD_CHARACTERS = 4 << 20


class TableRow(NamedTuple):
    line: int
    cells: list[str]


class Block(NamedTuple):
    """Some rows, as their lines and their cells."""

    lines: Sequence[int]
    cells: list[list[str]]

    @classmethod
    def of(cls, rows: Iterable[TableRow]) -> Block:
        listed = list(rows)
        return cls([row.line for row in listed], [row.cells for row in listed])

    def rows(self) -> Iterator[TableRow]:
        return map(TableRow, self.lines, self.cells)


class Grid(Struct, frozen=True):
    """A table's cells. Each call of `blocks` is one pass over the rows that are not empty."""

    blocks: Callable[[], Generator[Block, None, None]]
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


def head_of(rows: Iterable[T], size: Callable[[T], int]) -> list[T]:
    """The first rows, from which a table's form is judged. If they are long, fewer have to do."""
    return next(in_batches(rows, _HEAD_CHARACTERS, size, _HEAD_ROWS), [])


def text_of(cell: str) -> str:
    return cell[1:] if isinstance(cell, GuardedCell) else str(cell)
