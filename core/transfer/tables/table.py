"""Rows as documents, in two passes: the first decides each column's type, the second converts."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import compress, islice

from mapfold.core.advice import Advice, Note
from mapfold.core.batching import in_batches
from mapfold.core.errors import ErrorCode
from mapfold.core.transfer.options import ColumnType, settled_by
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.transfer.tables.columns import Column, shared_conventions
from mapfold.core.transfer.tables.comments import has_comments, is_comment
from mapfold.core.transfer.tables.grid import Grid, TableRow, head_of
from mapfold.core.transfer.tables.header import column_names, find_header, last_heading_line
from mapfold.core.transfer.tables.nesting import Nesting
from mapfold.core.transfer.tables.totals import TAIL_ROWS, Footer, find_footer
from mapfold.core.transfer.tables.typed_header import split_types

_BLOCK_ROWS = 2000
_BLOCK_CHARACTERS = 1 << 19


class Table:
    """A table's reader. Making one is the first pass, for `types`; `records` is the second."""

    def __init__(self, source: ImportSource, grid: Grid) -> None:
        self._source = source
        self._grid = grid
        with closing(grid.rows()) as rows:
            head = head_of(rows, _size)
        self.header = find_header(source, head)
        self._last_heading_line = last_heading_line(source, head, self.header)
        plain, self._declared = split_types(self.header)
        self._names = column_names(source, plain)
        for name, option in source.options.named_fields.items():
            if name not in self._names:
                fault = f" names {name}, but the columns are {', '.join(self._names)}"
                reason = Note(Advice(option), fault)
                raise source.error(reason, self.header.line or None, ErrorCode.BadValue)
        self._kept = [name not in source.options.omit for name in self._names]
        self._fields = self._field_names()
        self._shape = Nesting(self._fields)
        self._has_comments = has_comments(head, self.header) and grid.separator is not None
        self._footer = self._known_footer()
        columns = self._surveyed_columns()
        if self._footer and self._footer.subtotals:  # Only the last rows revealed them.
            columns = self._surveyed_columns()
        conventions = shared_conventions(columns)
        self._converters = [column.converter(conventions, grid.separator) for column in columns]
        self.types: dict[str, ColumnType] = {column.name: column.type for column in columns}
        if self.header.line:
            self._drop_margins(columns)
        renamed = source.options.rename
        source.column_types = {renamed.get(name, name): kind for name, kind in self.types.items()}

    def records(self) -> Generator[Record, None, None]:
        build, converters = self._shape.builder(), self._converters
        for line, cells in self._body():
            kept = compress(cells, self._kept)
            values = [convert(cell) for convert, cell in zip(converters, kept, strict=True)]
            yield Record(line, len(cells) + sum(map(len, cells)), build(values))

    @property
    def names(self) -> list[str]:
        """The columns as the file has them, with those that the options leave out."""
        return [
            name for name in self._names if name in self.types or name in self._source.options.omit
        ]

    def _field_names(self) -> list[str]:
        fields: dict[str, str] = {}
        for name in compress(self._names, self._kept):
            field = self._source.options.rename.get(name) or name
            if (other := fields.setdefault(field, name)) != name:
                error = self._source.error(f"two columns would be called {field}")
                raise settled_by("rename", error, other if name == field else name)
        if not fields:
            raise settled_by("omit", self._source.error("every column is left out"))
        return list(fields)

    def _known_footer(self) -> Footer | None:
        """A table that starts with `_id` is a collection, in which `Total` is a key like others."""
        rows = self._source.options.footer_rows
        if rows is None and self._names[0].partition(".")[0] != "_id":
            return None
        return Footer(rows or 0)

    def _surveyed_columns(self) -> list[Column]:
        is_sheet = self._grid.separator is None
        kept = compress(zip(self._names, self._declared, strict=True), self._kept)
        columns = [Column(name, self._source, declared, is_sheet) for name, declared in kept]
        height = 0
        for lines, cells in self._blocks():
            self._source.advance("reading")
            height += len(lines)
            self._shape.see(cells)
            for column, own in zip(columns, cells, strict=True):
                column.see(lines, own)
        if not height:
            self._source.note("the file has a header and no rows")
        return columns

    def _blocks(self) -> Iterator[tuple[Sequence[int], list[Sequence[str]]]]:
        """One pass over the data, as the lines and the kept columns of some rows at a time."""
        for rows in in_batches(self._body(), _BLOCK_CHARACTERS, _size, _BLOCK_ROWS):
            lines, cells = zip(*rows, strict=True)
            yield lines, list(compress(zip(*cells, strict=True), self._kept))

    def _drop_margins(self, columns: list[Column]) -> None:
        """A column with neither a name nor a value is no column."""
        headings = compress(self.header.cells, self._kept)
        for index, (column, heading) in enumerate(zip(columns, headings, strict=True)):
            if heading.strip():
                continue
            if column.is_empty:
                self._converters[index] = lambda cell: None
                del self.types[column.name]
            else:
                self._source.note(f"a column without a name became {column.name}", self.header.line)

    def _body(self) -> Iterator[TableRow]:
        """One pass over the rows of data, each as wide as the header."""
        held: deque[TableRow] = deque()
        footer = self._footer or Footer(TAIL_ROWS)
        for row in self._below_header():
            if row.line not in footer.subtotals:
                held.append(row)
            if len(held) > footer.rows:
                yield self._fitted(held.popleft())
        if self._footer is None:
            self._footer = find_footer(self._source, list(held), self._below_header)
            yield from map(self._fitted, islice(held, len(held) - self._footer.rows))

    def _below_header(self) -> Iterator[TableRow]:
        names = self.header.cells
        for row in self._grid.rows():
            if row.line <= self._last_heading_line:
                continue
            if len(names) > 1 and row.cells[1:] == names[1:] and _same_start(row, self.header):
                self._source.note("the header comes again, and was left out", row.line)
            elif self._has_comments and is_comment(row, self.header):
                self._source.note("lines that start with # were left out as comments", row.line)
            else:
                yield row

    def _fitted(self, row: TableRow) -> TableRow:
        line, cells = row
        width = len(self._names)
        if len(cells) > width and any(map(str.strip, cells[width:])):
            fault = f"this row has {len(cells)} cells and the header has {width}; "
            quoting = f"put quotes around cells that hold {self._grid.separator!r}, or use "
            reason = Note(fault, quoting, Advice("separator"), " or ", Advice("header_row"))
            raise self._source.error(reason, line)
        if len(cells) < width and any(map(str.strip, self.header.cells[len(cells) :])):
            self._source.note("a row has fewer cells than the header; is it cut short?", line)
        if missing := self._source.options.missing:
            cells = ["" if cell.strip() in missing else cell for cell in cells]
        return TableRow(line, cells[:width] + [""] * (width - len(cells)))


def _size(row: TableRow) -> int:
    return 8 * len(row.cells) + len("".join(row.cells))


def _same_start(row: TableRow, header: TableRow) -> bool:
    # Files that were joined end to end have a byte order mark before each header.
    return row.cells[0].lstrip("\ufeff").strip('"') == header.cells[0]
