"""CSV and TSV."""

from __future__ import annotations

from collections.abc import Generator
from functools import partial

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import ErrorCode
from mapfold.core.transfer.readers.csv_layout import find_layout
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.transfer.tables.grid import Grid
from mapfold.core.transfer.tables.table import Table


def read_csv(source: ImportSource) -> Generator[Record, None, None]:
    yield from Table(source, csv_grid(source)).records()


def csv_grid(source: ImportSource) -> Grid:
    if source.options.sheet is not None:
        reason = Note("only a workbook has sheets; leave out ", Advice("sheet"))
        raise source.error(reason, code=ErrorCode.BadValue)
    layout = find_layout(source)
    return Grid(partial(layout.blocks, source), layout.separator)
