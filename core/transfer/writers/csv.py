"""CSV and TSV for spreadsheets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import IO

from mapfold.core.transfer.tables.cells import FieldPath
from mapfold.core.transfer.tables.formulas import guarded, is_guarded, quoted, signed_header
from mapfold.core.transfer.writers.batch import RowBatch
from mapfold.core.transfer.writers.caveats import ExportNotes
from mapfold.core.transfer.writers.csv_cells import CsvCells
from mapfold.core.transfer.writers.flattening import flattened_for_text
from mapfold.core.transfer.writers.pending_table import (
    EXCEL_COLUMNS,
    EXCEL_ROWS,
    PendingTable,
    TablePart,
)
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.watch import Watch

_Piece = tuple[list[TablePart[bytes]], CsvCells]


def encode_csv(batch: RowBatch, shape: ExportProjection, separator: str = ",") -> _Piece:
    """Finished lines, which stay as they are unless other rows bring other columns."""
    seen, parts = CsvCells(), []
    for height, columns in flattened_for_text(batch, shape):
        cells = list(map(seen.cells, columns))
        lines = _lines(zip(*(_fields(each, separator) for each in cells), strict=True), separator)
        parts.append(TablePart.of(height, columns, cells, lines))
    return parts, seen


def write_csv(
    pieces: Iterable[_Piece],
    stream: IO[bytes],
    shape: ExportProjection,
    watch: Watch,
    separator: str = ",",
) -> ExportNotes:
    seen = CsvCells()
    table: PendingTable[bytes] = PendingTable(shape)
    for parts, seen_there in pieces:
        seen.merge(seen_there)
        for part in parts:
            table.add(part)
    headers = table.columns()
    wanted = list(headers)
    stream.write(_header(list(map(guarded, headers.values())), seen, separator))
    for height, paths, lines in table.parts(watch):
        if paths == wanted and len(wanted) > 1:
            stream.write(lines)
        else:
            rows = _rearranged(lines.decode(), height, paths, wanted, separator)
            stream.writelines(_lines([row], separator) for row in rows)
    is_large = table.height >= EXCEL_ROWS or len(headers) > EXCEL_COLUMNS
    size = [f"Excel shows only {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns"] * is_large
    return seen.notes(headers, [*size, *table.notes])


def _header(names: list[str], seen: CsvCells, separator: str) -> bytes:
    if seen.has_guards or any(map(is_guarded, names)):
        return signed_header(names, separator).encode()
    # A quoted header shows that a cell's tabbed lines are no rows of their own.
    is_quoted = seen.has_tabbed_lines or len(names) == 1
    fields = list(map(quoted, names)) if is_quoted else _fields(names, separator)
    return _lines([fields], separator) if names else b""


def _fields(cells: list[str], separator: str) -> list[str]:
    """The cells, with quotes around those that need them."""
    marks, together = f'{separator}"\r\n', "".join(cells)
    if not any(mark in together for mark in marks):
        return cells
    needs_quotes = re.compile(f"[{marks}]").search
    return [quoted(cell) if needs_quotes(cell) else cell for cell in cells]


def _lines(rows: Iterable[Iterable[str]], separator: str) -> bytes:
    return "\r\n".join([*map(separator.join, rows), ""]).encode()


def _rearranged(
    lines: str, height: int, paths: list[FieldPath], wanted: list[FieldPath], separator: str
) -> Iterator[Iterable[str]]:
    """The fields of each line, moved from the columns `paths` to those `wanted`."""
    fields = re.findall(rf'((?:"[^"]*+")++|[^{separator}\r]*+)(?:{separator}|\r\n)', lines)
    own = {path: fields[at :: len(paths)] for at, path in enumerate(paths)}
    empty = [""] * height
    columns = [own.get(path, empty) for path in wanted] or [empty]
    if len(wanted) == 1:  # With no separator to see, any other in the text could pass for it.
        columns = [[each if each[:1] == '"' else quoted(each) for each in columns[0]]]
    return zip(*columns, strict=True)
