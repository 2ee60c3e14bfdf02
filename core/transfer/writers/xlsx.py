"""An Excel workbook of one sheet, in which whatever Excel would round is text."""

from __future__ import annotations

import math
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import IO, Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.store.replacement import own_name_in
from mapfold.core.transfer.tables.cells import FieldPath, cell_text
from mapfold.core.transfer.writers.batch import RowBatch
from mapfold.core.transfer.writers.caveats import ExportNotes, listed
from mapfold.core.transfer.writers.flattening import flattened
from mapfold.core.transfer.writers.pending_table import (
    EXCEL_CELL,
    EXCEL_COLUMNS,
    EXCEL_ROWS,
    PendingTable,
    TablePart,
    rows_of,
)
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.values.types import DATES, exact, is_number
from mapfold.core.watch import Watch

_FIRST_DATE = datetime(1900, 3, 1)  # Before it, Excel counts a leap day that never was.
_WIDTHS = range(12, 51)


_Cells = list[list[Any]]  # Column by column.
_Piece = tuple[list[TablePart[_Cells]], set[FieldPath]]


def encode_xlsx(batch: RowBatch, shape: ExportProjection) -> _Piece:
    """With the columns in which a number or a date had to become text."""
    as_text: set[FieldPath] = set()
    parts = []
    for height, columns in flattened(batch.documents(), shape):
        cells = [list(map(partial(_cell, as_text, each.path), each.values)) for each in columns]
        parts.append(TablePart.of(height, columns, cells, cells))
    return parts, as_text


def write_xlsx(
    pieces: Iterable[_Piece], stream: IO[bytes], shape: ExportProjection, watch: Watch
) -> ExportNotes:
    as_text: set[FieldPath] = set()
    prefix = own_name_in(Path(tempfile.gettempdir())).name
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        table: PendingTable[_Cells] = PendingTable(shape)
        for parts, paths in pieces:
            as_text |= paths
            for part in parts:
                table.add(part)
            _check_size(table.height, table.filled_columns)
        headers = table.columns()
        _check_size(table.height, len(headers))
        path = Path(folder, "book.xlsx")
        _save(table, path, watch)
        with path.open("rb") as book:
            shutil.copyfileobj(book, stream)
    names = [header for column, header in headers.items() if column in as_text]
    note = f"{listed(names)}: numbers and dates that Excel cannot hold exactly are text"
    return ExportNotes((note, *table.notes) if as_text else table.notes)


def _check_size(height: int, width: int) -> None:
    if height >= EXCEL_ROWS:
        raise _too_large(f"a sheet holds {EXCEL_ROWS - 1:,} rows below its header")
    if width > EXCEL_COLUMNS:
        raise _too_large(f"a sheet holds {EXCEL_COLUMNS:,} columns")


def _too_large(limit: str) -> Error:
    return Error(ErrorCode.Overflow, f"{limit}, and this needs more; export to CSV or JSON instead")


def _cell(as_text: set[FieldPath], path: FieldPath, value: Any) -> Any:
    """Also puts in `as_text` each column with a number or a date that had to become text."""
    if type(value) is bool or (type(value) is datetime and value >= _FIRST_DATE):
        return value
    if is_number(value) and _fits(value):
        return float(exact(value))
    if is_number(value) or type(value) in DATES:
        as_text.add(path)
    return _checked(cell_text(value), path)


def _checked(text: str, path: FieldPath) -> str:
    if len(text) * 2 > EXCEL_CELL and len(text.encode("utf-16-le")) > EXCEL_CELL * 2:
        raise _too_large(f"a cell of {'.'.join(path):.100} holds {EXCEL_CELL:,} characters")
    return text


def _fits(number: Any) -> bool:
    """Excel keeps any finite double, but only 15 digits of a number that it shows or is typed."""
    if type(number) is float:
        return math.isfinite(number)
    value = Decimal(exact(number))
    return value.is_finite() and abs(value) < 10**15 and Decimal(f"{float(value):.15g}") == value


def _save(table: PendingTable[_Cells], path: Path, watch: Watch) -> None:
    import xlsxwriter  # Importing it takes longer than most other exports do.

    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    book = xlsxwriter.Workbook(str(path), options)
    sheet = _Sheet(book)
    with closing(sheet):
        sheet.write_header([_checked(header, (header,)) for header in table.columns().values()])
        for row, cells in enumerate(rows_of(table, watch), 1):
            sheet.write_row(row, cells)
        sheet.fit_columns()
        book.close()


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._sheet = book.add_worksheet()
        self._widths: list[int] = []
        self._bold = book.add_format({"bold": True, "num_format": "@"})
        self._text, self._whole, self._day, self._moment = (
            book.add_format({"num_format": style})
            for style in ("@", "0", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        )

    def write_header(self, names: list[str]) -> None:
        self._widths = [max(len(name) + 2, _WIDTHS.start) for name in names]
        self._sheet.freeze_panes(1, 0)
        for column, name in enumerate(names):
            self._write_text(0, column, name, self._bold)

    def write_row(self, row: int, cells: Iterable[Any]) -> None:
        for column, cell in enumerate(cells):
            if type(cell) is float:
                # The General style would show 123456789012 as 1.23E+11.
                style = self._whole if 1e11 <= abs(cell) < 1e15 and cell.is_integer() else None
                self._sheet.write_number(row, column, _Double(cell), style)
            elif type(cell) is datetime:
                style = self._day if cell.time() == time() else self._moment
                self._sheet.write_datetime(row, column, cell, style)
            elif type(cell) is bool:
                self._sheet.write_boolean(row, column, cell)
            elif cell:
                self._write_text(row, column, cell, self._text)
            self._widths[column] = max(self._widths[column], len(str(cell)) + 1)

    def fit_columns(self) -> None:
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(width, _WIDTHS[-1]))

    def close(self) -> None:
        """A workbook that is abandoned leaves its file of rows open."""
        self._sheet.row_data_fh.close()

    def _write_text(self, row: int, column: int, text: str, style: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for XML.
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
        else:
            self._sheet.write_string(row, column, text, style)


class _Double(float):
    """A double that is written with 17 digits, where XlsxWriter would format 16."""

    def __format__(self, specification: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()
