"""CSV and TSV for spreadsheets."""

from __future__ import annotations

import codecs
import csv
import re
import tempfile
from collections.abc import Iterable
from functools import partial
from typing import IO, Any

from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.tables.cells import FieldPath, cell_text
from mapfold.core.transfer.tables.formulas import guarded
from mapfold.core.transfer.tables.spellings import Spelling, spellings
from mapfold.core.transfer.writers.caveats import Caveats, listed
from mapfold.core.transfer.writers.pending_table import (
    EXCEL_CELL,
    EXCEL_COLUMNS,
    EXCEL_ROWS,
    PendingTable,
)
from mapfold.core.values.types import Document, is_number
from mapfold.core.watch import Watch

_SPELLINGS = spellings(None, ImportOptions())
_LONG_NUMBER = re.compile(r"-?\d{16,}")
_CODE = re.compile(
    r"""
      0\d+ | \d{12,} | \d+[eE]\d+ | \d+\.\d*0     # 00501, 1.23E+11, 5E92, version 1.10
    | \d{1,2}[-/]\d{1,2}                          # a score
    | (?i:jan|feb|mar|march|apr|may|jun|jul|aug|sept?|oct|nov|dec)-?\d{1,2}  # the gene SEPT2
    """,
    re.VERBOSE,
)


def write_csv(
    documents: Iterable[Document], stream: IO[bytes], watch: Watch, separator: str = ","
) -> Caveats:
    fragile: dict[str, str] = {}
    lookalikes: dict[FieldPath, list[Spelling]] = {}
    with tempfile.TemporaryFile() as file:
        table = PendingTable(file, partial(_cell, fragile, lookalikes))
        for document in documents:
            table.add(document)
        columns = table.columns()
        # With one column there is no separator to see, so any other in the text could pass for it.
        writer = csv.writer(
            codecs.getwriter("utf-8")(stream),
            delimiter=separator,
            quoting=csv.QUOTE_ALL if len(columns) == 1 else csv.QUOTE_MINIMAL,
        )
        if columns:
            writer.writerow(guarded(".".join(path)) for path in columns)
        writer.writerows(table.rows(watch))
    notes = []
    if fragile:
        examples = listed([f"{name} ({text})" for name, text in fragile.items()])
        notes.append(f"Excel will change values in {examples}; export to .xlsx to keep them")
    if table.height >= EXCEL_ROWS or len(columns) > EXCEL_COLUMNS:
        notes.append(f"Excel shows only {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns")
    notes.extend(table.notes)
    if retyped := [".".join(path) for path, fitting in lookalikes.items() if fitting]:
        notes.append(
            f"an import may read the text in {listed(retyped)} as numbers, dates, booleans or "
            "ids; --type NAME=text keeps it, and so do .xlsx and JSON"
        )
    return Caveats(tuple(notes), tuple(fragile))


def _cell(
    fragile: dict[str, str],
    lookalikes: dict[FieldPath, list[Spelling]],
    path: FieldPath,
    value: Any,
) -> str:
    """Also puts an example in `fragile` for each column that Excel would change.

    `lookalikes` keeps, for each column, the spellings of other types that fit all its texts.
    """
    text = cell_text(value)
    number = is_number(value)
    if (_LONG_NUMBER if number else _CODE).fullmatch(text) or len(text) > EXCEL_CELL:
        fragile.setdefault(".".join(path), text if len(text) < 30 else text[:29] + "…")
    cell = text if number else guarded(text)
    if isinstance(value, str) and (fitting := lookalikes.get(path, _SPELLINGS)) and cell.strip():
        lookalikes[path] = [way for way in fitting if way.read(cell.strip()) is not None]
    return cell
