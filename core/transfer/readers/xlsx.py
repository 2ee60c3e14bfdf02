"""A sheet of an Excel workbook."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from mapfold.core.advice import Advice, Note
from mapfold.core.batching import in_batches
from mapfold.core.errors import ErrorCode
from mapfold.core.transfer.options import settled_by
from mapfold.core.transfer.readers.xlsx_archive import open_archive
from mapfold.core.transfer.readers.xlsx_codes import Codes, shown_codes
from mapfold.core.transfer.readers.xlsx_extent import check_extent
from mapfold.core.transfer.readers.xlsx_formulas import require_results
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.tables.grid import Block, Grid, SheetCell, TableRow
from mapfold.core.values.types import iso_text

_BLOCK_CELLS = 20_000
_EXACT_INTEGERS = 2**53


def xlsx_grid(source: ImportSource) -> Grid:
    source.check_workbook()
    try:
        with source.binary() as stream, CalamineWorkbook.from_filelike(stream) as book:
            tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
            sheet = _chosen_sheet(source, tabs, partial(_load, source, book))
    except CalamineError as error:
        raise source.error(f"this workbook is damaged or too large, or is none ({error})") from None
    codes = cache(partial(_inspect, source, sheet.name))  # Listing the sheets needs none of it.
    return Grid(lambda: _blocks(source, sheet, codes()), sheets=tuple(tab.name for tab in tabs))


def _inspect(source: ImportSource, sheet: str) -> Codes:
    """Look for what calamine does not see."""
    with open_archive(source) as archive:
        require_results(archive, sheet)
        return shown_codes(archive, sheet)


def _load(source: ImportSource, book: CalamineWorkbook, name: str) -> CalamineSheet:
    with open_archive(source) as archive:
        check_extent(archive, name)
    return book.get_sheet_by_name(name, load_merged_cells=True)


def _chosen_sheet(
    source: ImportSource, tabs: list[SheetMetadata], load: Callable[[str], CalamineSheet]
) -> CalamineSheet:
    wanted = source.options.sheet
    names = [tab.name for tab in tabs]
    visible = [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
    matching = visible if wanted is None else [n for n in names if n.lower() == wanted.lower()]
    if wanted is not None and not matching:
        known = f" {wanted}; the sheets are {', '.join(names)}"
        raise source.error(Note("there is no ", Advice("sheet"), known), code=ErrorCode.BadValue)
    sheet = _first_table(map(load, matching))
    if sheet is None:
        reason = f"the sheet {wanted} is empty" if wanted else "every visible sheet is empty"
        raise settled_by("sheet", source.error(reason))
    if wanted is None and (others := [name for name in names if name != sheet.name]):
        choice = Note(Advice("sheet"), f" chooses {' or '.join(others)}")
        source.note(Note(f"only the sheet {sheet.name} was read; ", choice))
    return sheet


def _first_table(sheets: Iterable[CalamineSheet]) -> CalamineSheet | None:
    """A single row or column may be a cover sheet, so it has to do only if nothing else does."""
    narrow = None
    for sheet in sheets:
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if sheet.start and narrow is None:
            narrow = sheet
    return narrow


def _blocks(
    source: ImportSource, sheet: CalamineSheet, codes: Codes
) -> Generator[Block, None, None]:
    rows = _rows(source, sheet, codes)
    yield from map(Block.of, in_batches(rows, _BLOCK_CELLS, lambda row: len(row.cells)))


def _rows(
    source: ImportSource, sheet: CalamineSheet, codes: Codes
) -> Generator[TableRow, None, None]:
    """Rows keep the sheet's numbers. Cells start at its first column with something in it."""
    _, margin = sheet.start or (0, 0)
    merges: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if bottom > top and 0 <= left - margin < sheet.width:
            merges[top].append((left - margin, bottom))
    spanning: dict[int, tuple[int, str]] = {}
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        if index % 500 == 0:
            source.advance("reading")
        spanning = {column: span for column, span in spanning.items() if index <= span[0]}
        if not spanning and values.count("") == len(values):
            continue
        cells = [_cell(source, index + 1, value) for value in values]
        for column, texts in codes.items():
            if index in texts:
                cells[column - margin] = SheetCell(texts[index])
        for column, (_, cell) in spanning.items():
            if cell:
                cells[column] = cell
                source.note("a cell merged over several rows was given to each of them", index + 1)
        spanning.update(
            (column, (bottom, cells[column])) for column, bottom in merges.get(index, ())
        )
        if index + 1 >= (source.options.header_row or 0) and any(map(str.strip, cells)):
            yield TableRow(index + 1, cells)


def _cell(source: ImportSource, line: int, value: Any) -> str:
    if isinstance(value, CellError):
        if source.options.all_text:
            return SheetCell(value.value)
        source.note(f"cells with the error {value.value} were read as empty", line)
        return ""
    return _CELLS[type(value)](value)


def _number(number: float) -> SheetCell:
    """A workbook has only doubles."""
    value = int(number) if abs(number) <= _EXACT_INTEGERS and number % 1 == 0 else number
    return SheetCell(repr(value), "number", value)


def _duration(span: timedelta) -> SheetCell:
    hours, rest = divmod(abs(span), timedelta(hours=1))
    sign = "-" if span < timedelta() else ""
    return SheetCell(f"{sign}{hours}{str(rest).removeprefix('0')}")


_CELLS: dict[type, Callable[[Any], SheetCell]] = {
    str: SheetCell,
    int: _number,
    float: _number,
    bool: lambda truth: SheetCell(str(truth).upper(), "boolean", truth),
    date: lambda day: SheetCell(day.isoformat(), "date", datetime.combine(day, time())),
    datetime: lambda moment: SheetCell(iso_text(moment), "date", moment),
    time: lambda clock: SheetCell(clock.isoformat()),
    timedelta: _duration,
}
