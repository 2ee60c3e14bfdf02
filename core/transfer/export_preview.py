"""What an export would make of its first documents."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from mapfold.core.batching import in_batches
from mapfold.core.javascript.notation import shell_text
from mapfold.core.transfer.export_options import ExportOptions
from mapfold.core.transfer.exporting import FORMATS, export_stream
from mapfold.core.transfer.tables.cells import FieldPath, cell_texts
from mapfold.core.transfer.writers.csv_cells import CsvCells
from mapfold.core.transfer.writers.flattening import FlatColumn, flattened
from mapfold.core.transfer.writers.pending_table import PendingTable, TablePart, rows_of
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import shortened

_SAMPLE_DOCUMENTS = 1000
_SAMPLE_CHARACTERS = 2**20
_SHOWN_ROWS = 50
_SHOWN_CHARACTERS = 20_000


class ExportSample(Struct, frozen=True):
    """The first documents, with the fields to choose from and the paths of their arrays."""

    documents: list[Document]
    fields: list[FieldPath]
    arrays: list[str]

    @classmethod
    def of(cls, documents: Iterable[Document]) -> ExportSample:
        batches = in_batches(
            documents, _SAMPLE_CHARACTERS, lambda d: len(str(d)), _SAMPLE_DOCUMENTS
        )
        first = next(batches, [])
        fields = _table(
            first, ExportProjection(ExportOptions(arrays="joined"), is_table=True)
        ).paths()
        return cls(first, fields, list(dict.fromkeys(_arrays(first, ()))))


class ExportPreview(Struct, frozen=True):
    """A table's `headers` and first `rows`, or else the start of the file as `text`."""

    headers: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    text: str = ""


def preview_export(
    sample: ExportSample, format: str, options: ExportOptions, watch: Watch
) -> ExportPreview:
    """BSON is shown in the shell's syntax."""
    shape = ExportProjection(options, is_table=FORMATS[format].is_table)
    rows = list(islice(shape.apply(sample.documents), _SAMPLE_DOCUMENTS))
    if FORMATS[format].is_table:
        table = _table(rows, shape, CsvCells().cells if FORMATS[format].is_text else _texts)
        shown = tuple(islice(rows_of(table, watch), _SHOWN_ROWS))
        return ExportPreview(tuple(table.columns().values()), shown)
    if format == "bson":
        text = "\n".join(shell_text(row, indent="") for row in rows[:_SHOWN_ROWS])
    else:
        export_stream(rows[:_SHOWN_ROWS], stream := io.BytesIO(), format, watch)
        text = stream.getvalue().decode()
    return ExportPreview(text=shortened(text, _SHOWN_CHARACTERS))


def _texts(column: FlatColumn) -> list[str]:
    return cell_texts(column.values, column.types)


def _table(
    rows: list[Document],
    shape: ExportProjection,
    cells_of: Callable[[FlatColumn], list[str]] = _texts,
) -> PendingTable[list[list[Any]]]:
    table: PendingTable[list[list[Any]]] = PendingTable(shape)
    for height, columns in flattened(rows, shape):
        cells = list(map(cells_of, columns))
        table.add(TablePart.of(height, columns, cells, cells))
    return table


def _arrays(items: Iterable[Any], path: FieldPath) -> Iterator[str]:
    for item in items:
        for name, value in item.items() if type(item) is dict else ():
            if type(value) is list:
                yield ".".join((*path, name))
            if type(value) in (dict, list):
                yield from _arrays(value if type(value) is list else [value], (*path, name))
