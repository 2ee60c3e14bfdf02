"""What an import would make of a file, without storing anything."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

from msgspec import Struct

from mapfold.core.transfer.options import ColumnType, ImportOptions
from mapfold.core.transfer.readers.formats import GRIDS, kind_of_file, records_in
from mapfold.core.transfer.readers.json_shape import only_object, record_paths
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.transfer.tables.table import Table
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_SHOWN_DOCUMENTS = 50
_CHECKED_CHARACTERS = 8 << 20


class PreviewColumn(Struct, frozen=True):
    name: str
    type: ColumnType


class ImportPreview(Struct, frozen=True):
    """A file's first documents, its notes and, of a table, its layout. `header_row` 0 is none."""

    documents: tuple[Document, ...]
    columns: tuple[PreviewColumn, ...] = ()
    is_table: bool = False
    separator: str | None = None
    header_row: int | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def preview_file(path: Path, options: ImportOptions, watch: Watch | None = None) -> ImportPreview:
    """Raises what reading the file would: anywhere in a table, or in the first 8 MB of any other.

    Where an option would settle the error, `details["option"]` names that field of `options`.
    """
    source = ImportSource(path, options, watch or Watch())
    kind = kind_of_file(source)
    if kind not in GRIDS:
        with closing(records_in(source)) as records:
            documents = _first(records)
            _check_more(source, records)
        if options.rename or options.omit:  # Its fields are shown as the file has them.
            plain = ImportSource(path, replace(options, rename={}, omit=()), watch or Watch())
            with closing(records_in(plain)) as records:
                documents = _first(records)
        return ImportPreview(documents, notes=source.notes)
    grid = GRIDS[kind](source)
    table = Table(source, grid)
    with closing(table.records()) as records:
        documents = _first(records)
    return ImportPreview(
        documents,
        columns=tuple(PreviewColumn(name, table.types.get(name, "text")) for name in table.names),
        is_table=True,
        separator=grid.separator,
        header_row=table.header.line,
        sheets=grid.sheets,
        notes=source.notes,
    )


def likely_records(path: Path, options: ImportOptions, watch: Watch) -> list[str]:
    """The values of `records` that suit a JSON file that is one object, the likeliest first."""
    source = ImportSource(path, options, watch)
    return record_paths(only_object(source)) if kind_of_file(source) == "json" else []


def _first(records: Generator[Record, None, None]) -> tuple[Document, ...]:
    return tuple(canonical(record.document) for record in islice(records, _SHOWN_DOCUMENTS))


def _check_more(source: ImportSource, records: Generator[Record, None, None]) -> None:
    checked = 0
    for count, record in enumerate(records):
        if count % 2000 == 0:
            source.advance("reading")
        checked += record.size
        if checked > _CHECKED_CHARACTERS:
            return
