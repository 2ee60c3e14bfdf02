"""Rows as documents, in two passes: the first decides each column's type, the second converts."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain, compress

import orjson

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.encoded import EncodedRecords, id_first, texts_of
from mapfold.core.transfer.options import ColumnType, settled_by
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.transfer.tables.body import Body
from mapfold.core.transfer.tables.columns import ColumnInference
from mapfold.core.transfer.tables.conventions import shared_conventions
from mapfold.core.transfer.tables.converter import Converter
from mapfold.core.transfer.tables.grid import Grid, TableRow, head_of
from mapfold.core.transfer.tables.header import column_names, find_header
from mapfold.core.transfer.tables.nesting import Nesting
from mapfold.core.transfer.tables.spool import Columns, Spool
from mapfold.core.transfer.tables.totals import Footer
from mapfold.core.transfer.tables.typed_header import split_types
from mapfold.core.values.stored import stored_name
from mapfold.core.values.types import MAX_DEPTH


class Table:
    """A table's reader. Making one is the first pass, for `types`; `records` is the second.

    With a `spool`, the second pass reads that instead of the file.
    """

    def __init__(self, source: ImportSource, grid: Grid, spool: Spool | None = None) -> None:
        self._spool = spool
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
        self._converters = [column.converter(conventions, grid.separator) for column in columns]
        self.types: dict[str, ColumnType] = {column.name: column.type for column in columns}
        if self.header.line:
            self._drop_margins(columns)
        renamed = source.options.rename
        source.column_types = {renamed.get(name, name): kind for name, kind in self.types.items()}

    def records(self) -> Generator[Record, None, None]:
        for lines, columns in self._blocks():
            yield from self._records(lines, columns)

    def encoded(self) -> Generator[EncodedRecords, None, None]:
        """`records` in the stored form, into which each different cell is put only once."""
        depth = MAX_DEPTH - self._shape.depth
        has_ids = any(field.startswith("_id") for field in self._fields)
        for lines, columns in self._blocks():
            try:
                pairs = zip(self._converters, columns, strict=True)
                if self._shape.depth == 1 and not has_ids:
                    members = [
                        converter.members(field, cells, depth)
                        for field, (converter, cells) in zip(self._fields, pairs, strict=True)
                    ]
                    encoded = EncodedRecords.of_members(lines, chain.from_iterable(members))
                else:
                    values = [converter.stored(cells, depth) for converter, cells in pairs]
                    documents = self._shape.documents(values, stored_name)
                    documents = list(map(id_first, documents)) if has_ids else documents
                    encoded = EncodedRecords.of_texts(lines, documents, texts_of(documents))
            except (Error, orjson.JSONEncodeError):  # Row by row, the error gets its line.
                encoded = EncodedRecords.of(self._source, self._records(lines, columns))
            yield encoded

    def _records(self, lines: Sequence[int], columns: list[Sequence[str]]) -> Iterator[Record]:
        pairs = zip(self._converters, columns, strict=True)
        documents = self._shape.documents([converter.values(cells) for converter, cells in pairs])
        sizes = (len(cells) + sum(map(len, cells)) for cells in zip(*columns, strict=True))
        return map(Record, lines, sizes, documents)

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

    def _blocks(self) -> Iterator[Columns]:
        return self._spool.blocks() if self._spool and self._spool.is_whole else self._parsed()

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
                self._converters[index] = Converter(lambda cell: None)
                del self.types[column.name]
            else:
                self._source.note(f"a column without a name became {column.name}", self.header.line)


def _size(row: TableRow) -> int:
    return len(row.cells) + sum(map(len, row.cells))
