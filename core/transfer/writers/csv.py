"""CSV and TSV for spreadsheets."""

from __future__ import annotations

import codecs
import csv
import re
import tempfile
from collections.abc import Iterable
from typing import IO, Any

from mapfold.core.advice import Advice, Note
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.tables.cells import FieldPath, cell_text
from mapfold.core.transfer.tables.formulas import guarded, is_guarded, signed_header
from mapfold.core.transfer.tables.spellings import Spelling, spellings
from mapfold.core.transfer.writers.caveats import ExportNotes, listed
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
) -> ExportNotes:
    cells = _Cells()
    with tempfile.TemporaryFile() as file:
        table = PendingTable(file, cells.text)
        for document in documents:
            table.add(document)
        columns = table.columns()
        names = [guarded(".".join(path)) for path in columns]
        text = codecs.getwriter("utf-8")(stream)
        minimal = csv.writer(text, delimiter=separator)
        quoting = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL)
        # With one column there is no separator to see, so any other in the text could pass for it.
        body = quoting if len(columns) == 1 else minimal
        if cells.has_guards or any(map(is_guarded, names)):
            text.write(signed_header(names, separator))
        elif columns:
            # A quoted header shows that such a cell's lines are no rows of their own.
            (quoting if cells.has_tabbed_lines else body).writerow(names)
        body.writerows(table.rows(watch))
    fragile, lookalikes = cells.fragile, cells.lookalikes
    notes = []
    if fragile:
        examples = listed([f"{name} ({text})" for name, text in fragile.items()])
        notes.append(f"Excel will change values in {examples}; export to .xlsx to keep them")
    if table.height >= EXCEL_ROWS or len(columns) > EXCEL_COLUMNS:
        notes.append(f"Excel shows only {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns")
    notes.extend(table.notes)
    if retyped := [".".join(path) for path, fitting in lookalikes.items() if fitting]:
        risk = (
            f"an import may read the text in {listed(retyped)} as numbers, dates, booleans or ids"
        )
        as_text = Advice("types", "text", column="NAME")
        notes.append(Note(risk, "; ", as_text, " keeps it, and so do .xlsx and JSON"))
    return ExportNotes(tuple(notes), tuple(fragile))


class _Cells:
    """Values as cells, and what was seen among them.

    `fragile` has an example for each column that Excel would change. `lookalikes` has, for each
    column, the spellings of other types that fit all its texts.
    """

    def __init__(self) -> None:
        self.fragile: dict[str, str] = {}
        self.lookalikes: dict[FieldPath, list[Spelling]] = {}
        self.has_guards = self.has_tabbed_lines = False

    def text(self, path: FieldPath, value: Any) -> str:
        text = cell_text(value)
        number = is_number(value)
        if (_LONG_NUMBER if number else _CODE).fullmatch(text) or len(text) > EXCEL_CELL:
            self.fragile.setdefault(".".join(path), text if len(text) < 30 else text[:29] + "…")
        cell = text if number else guarded(text)
        if cell is not text:
            self.has_guards = True
        if "\t" in text and ("\n" in text or "\r" in text):
            self.has_tabbed_lines = True
        fitting = isinstance(value, str) and self.lookalikes.get(path, _SPELLINGS)
        if fitting and cell.strip():
            self.lookalikes[path] = [way for way in fitting if way.read(cell.strip()) is not None]
        return cell
