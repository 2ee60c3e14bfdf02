"""What was decided for a column, as plain data from which any process can make its converter."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from bson import Decimal128

from mapfold.core.transfer.options import ColumnType, ImportOptions
from mapfold.core.transfer.tables.converter import Converter
from mapfold.core.transfer.tables.grid import SheetCell, text_of
from mapfold.core.transfer.tables.spellings import EMPTY_MARKERS, spellings

Notify = Callable[[str], None]


@dataclass(frozen=True)
class CellConversion:
    """`spelling` is the `key` of one of those for the `wanted` type, or None for text.

    `finish` is applied to each value that is not a date.
    """

    name: str
    options: ImportOptions
    wanted: ColumnType | None = None
    spelling: tuple[str, ...] | None = None
    finish: Callable[[Any], Any] | None = None
    is_left_out: bool = False

    def converter(self, note: Notify) -> Converter:
        if self.is_left_out:
            return Converter(lambda cell: None)
        if self.spelling is None:
            return Converter(partial(self._text, note), keeps_text=not self.options.trim)
        known = spellings(self.wanted, self.options)
        spelling = next(each for each in known if each.key == self.spelling)
        finish = partial(self._whole_milliseconds, note) if spelling.type == "date" else self.finish

        def convert(cell: str) -> Any:
            if not (text := cell.strip()) or text in EMPTY_MARKERS:
                return None
            value = spelling.take(cell) if isinstance(cell, SheetCell) else spelling.read(text)
            return finish(value) if finish else value

        return Converter(convert)

    def _whole_milliseconds(self, note: Notify, moment: datetime) -> datetime:
        if extra := moment.microsecond % 1000:
            note(f"times in the column {self.name} were cut to whole milliseconds")
        return moment.replace(microsecond=moment.microsecond - extra) if extra else moment

    def _text(self, note: Notify, cell: str) -> str | None:
        if not (cell.strip() if self.options.trim else cell):
            return "" if self.options.all_text else None
        text = text_of(cell)
        if text != cell:
            note("the ' that keeps a spreadsheet from seeing a formula was taken off")
        return text.strip() if self.options.trim else text


def as_decimal(number: Any) -> Decimal128:
    return Decimal128(str(number))


def as_double_if_exact(number: Any) -> Any:
    return float(number) if float(number) == number else number
