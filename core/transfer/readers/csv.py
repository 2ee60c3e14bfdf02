"""CSV and TSV."""

from __future__ import annotations

from functools import partial

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import ErrorCode
from mapfold.core.transfer.readers.csv_layout import find_layout
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.tables.grid import Grid


def csv_grid(source: ImportSource) -> Grid:
    if source.options.sheet is not None:
        reason = Note("only a workbook has sheets; leave out ", Advice("sheet"))
        raise source.error(reason, code=ErrorCode.BadValue)
    layout = find_layout(source)
    return Grid(partial(layout.blocks, source), layout.separator)
