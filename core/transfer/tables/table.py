"""Rows as documents, in two passes: the first decides each column's type, the second converts."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import compress

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import ErrorCode
from mapfold.core.transfer.encoded import EncodedRecords
from mapfold.core.transfer.options import ColumnType, settled_by
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.transfer.tables.body import Body
from mapfold.core.transfer.tables.columns import ColumnInference
from mapfold.core.transfer.tables.conventions import shared_conventions
from mapfold.core.transfer.tables.documents import DocumentBuilder
from mapfold.core.transfer.tables.grid import Grid, TableRow, head_of
from mapfold.core.transfer.tables.header import column_names, find_header
from mapfold.core.transfer.tables.nesting import Nesting
from mapfold.core.transfer.tables.spool import Columns, ParsedBlocks
from mapfold.core.transfer.tables.totals import Footer
from mapfold.core.transfer.tables.typed_header import split_types


class Table:
    """A table's reader. Making one is the first pass, for `types`; `records` is the second.

    With a `spool`, `encoded` reads that instead of the file, and workers can share it out.
    """

    def __init__(self, source: ImportSource, grid: Grid, spool: ParsedBlocks | None = None) -> None:
        self._spool = spool
        if spool:
            source.start_workers(DocumentBuilder.__module__)
        self._source = source
        self._grid = grid
        with closing(grid.blocks()) as blocks:
            head = head_of((row for block in blocks for row in block.rows()), _size)
        self.header = find_header(source, head)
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
        self._body = Body(source, grid, head, self.header, self._known_footer())
        columns = self._surveyed_columns()
        if self._body.footer and self._body.footer.subtotals:  # Only the last rows revealed them.
            self._spool = None
            columns = self._surveyed_columns()
        conventions = shared_conventions(columns)
        self._conversions = [column.conversion(conventions, grid.separator) for column in columns]
        self.types: dict[str, ColumnType] = {column.name: column.type for column in columns}
        if self.header.line:
            self._drop_margins(columns)
        self._builder = DocumentBuilder(self._fields, self._shape, self._conversions)
        renamed = source.options.rename
        source.column_types = {renamed.get(name, name): kind for name, kind in self.types.items()}

    def records(self) -> Generator[Record, None, None]:
        for block in self._parsed():
            yield from self._builder.records(self._source, block)

    def encoded(self) -> Generator[EncodedRecords, None, None]:
        """`records` in the stored form."""
        if self._spool and self._spool.is_whole:
            yield from self._source.mapped(self._builder.encoded_from_spool, self._spool.pieces())
        else:
            yield from (self._builder.encoded(self._source, block) for block in self._parsed())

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

    def _surveyed_columns(self) -> list[ColumnInference]:
        is_sheet = self._grid.separator is None
        kept = compress(zip(self._names, self._declared, strict=True), self._kept)
        columns = [
            ColumnInference(name, self._source, declared, is_sheet) for name, declared in kept
        ]
        height = 0
        for lines, cells in self._parsed():
            self._source.advance("reading")
            if self._spool:
                self._spool.add(lines, cells)
            height += len(lines)
            self._shape.see(cells)
            for column, own in zip(columns, cells, strict=True):
                column.see(lines, own)
        if not height:
            self._source.note("the file has a header and no rows")
        return columns

    def _parsed(self) -> Iterator[Columns]:
        """One pass over the data, as the lines and the kept columns of some rows at a time."""
        for lines, cells in self._body.blocks():
            yield lines, list(compress(zip(*cells, strict=True), self._kept))

    def _drop_margins(self, columns: list[ColumnInference]) -> None:
        """A column with neither a name nor a value is no column."""
        headings = compress(self.header.cells, self._kept)
        for index, (column, heading) in enumerate(zip(columns, headings, strict=True)):
            if heading.strip():
                continue
            if column.is_empty:
                self._conversions[index] = replace(self._conversions[index], is_left_out=True)
                del self.types[column.name]
            else:
                self._source.note(f"a column without a name became {column.name}", self.header.line)


def _size(row: TableRow) -> int:
    return len(row.cells) + sum(map(len, row.cells))
