"""CSV and TSV for spreadsheets. Rows wait in a temporary file until every column is known."""

from __future__ import annotations

import csv
import re
import tempfile
from collections.abc import Iterable
from typing import IO, Any

import orjson

from mapfold.core.transfer.cells import FieldPath, cell_text, column_order, leaves
from mapfold.core.transfer.formulas import guarded
from mapfold.core.values.types import Document, is_number
from mapfold.core.watch import Watch

_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL = 32_767
_LONG_NUMBER = re.compile(r"-?\d{16,}")
_CODE = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+|\d{1,2}[-/]\d{1,2}")


def write_csv(
    documents: Iterable[Document], stream: IO[str], watch: Watch, separator: str = ","
) -> list[str]:
    sheet = _Sheet()
    with tempfile.TemporaryFile() as spool:
        for document in documents:
            spool.write(orjson.dumps(sheet.row(document), option=orjson.OPT_APPEND_NEWLINE))
        spool.seek(0)
        columns = sheet.columns()
        # With one column there is no separator to see, so any other in the text could pass for it.
        writer = csv.writer(
            stream,
            delimiter=separator,
            quoting=csv.QUOTE_ALL if len(columns) == 1 else csv.QUOTE_MINIMAL,
        )
        if columns:
            writer.writerow(guarded(".".join(path)) for path in columns)
        for done, line in enumerate(spool):
            if done % 1000 == 0:
                watch.progress("writing", done, sheet.height)
                watch.check()
            cells = dict(orjson.loads(line))
            writer.writerow([cells.get(index, "") for index in columns.values()])
    return sheet.notes()


class _Sheet:
    """Numbers the columns as they appear, and remembers what a table will not keep."""

    def __init__(self) -> None:
        self.height = 0
        self._indexes: dict[FieldPath, int] = {}
        self._filled: set[FieldPath] = set()
        self._has_blanks = False
        self._fragile: dict[FieldPath, str] = {}

    def row(self, document: Document) -> list[tuple[int, str]]:
        self.height += 1
        return [
            (self._indexes.setdefault(path, len(self._indexes)), self._cell(path, value))
            for path, value in leaves(document)
        ]

    def _cell(self, path: FieldPath, value: Any) -> str:
        text = cell_text(value)
        if not text:
            self._has_blanks = True
            return text
        self._filled.add(path)
        number = is_number(value)
        if (_LONG_NUMBER if number else _CODE).fullmatch(text) or len(text) > _EXCEL_CELL:
            self._fragile.setdefault(path, text if len(text) < 30 else text[:29] + "…")
        return text if number else guarded(text)

    def columns(self) -> dict[FieldPath, int]:
        """An empty array needs no column of its own beside those of the arrays with elements."""
        parents = {path[:end] for path in self._indexes for end in range(1, len(path))}
        return {
            path: self._indexes[path]
            for path in column_order(list(self._indexes))
            if path in self._filled or path not in parents
        }

    def notes(self) -> list[str]:
        notes = []
        if self._fragile:
            examples = [f"{'.'.join(path)} ({text})" for path, text in self._fragile.items()]
            listed = ", ".join(examples[:5] + ["others"] * (len(examples) > 5))
            notes.append(
                f"Excel will change values in {listed} if it opens this file directly; "
                "use its Data > From Text/CSV and make such columns text"
            )
        if self.height >= _EXCEL_ROWS or len(self._indexes) > _EXCEL_COLUMNS:
            notes.append(f"Excel shows only {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns")
        if self._has_blanks:
            notes.append('null, "", [] and {} are all empty cells in a table; JSON keeps them')
        return notes
