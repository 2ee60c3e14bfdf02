"""Values as a CSV file's cells, and what a spreadsheet or an import would make of those."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partial

from bson import ObjectId

from mapfold.core.advice import Advice, Note
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.tables.cells import FieldPath, cell_texts
from mapfold.core.transfer.tables.formulas import RISKY, guarded
from mapfold.core.transfer.tables.spellings import spellings
from mapfold.core.transfer.writers.caveats import ExportNotes, listed
from mapfold.core.transfer.writers.flattening import FlatColumn
from mapfold.core.transfer.writers.pending_table import EXCEL_CELL
from mapfold.core.values.types import NUMBERS, is_number

_spellings = cache(partial(spellings, None, ImportOptions()))
_LONG_NUMBER = re.compile(r"-?\d{16,}")
_CODE = re.compile(
    r"0\d+|\d{12,}|\d+[eE]\d+|\d+\.\d*0"  # 00501, 1.23E+11, 5E92, version 1.10
    r"|\d{1,2}[-/]\d{1,2}"  # a score
    r"|(?i:jan|feb|mar|march|apr|may|jun|jul|aug|sept?|oct|nov|dec)-?\d{1,2}"  # the gene SEPT2
)
# Each of these clears a whole column in one search of its texts, with a NUL around each. Every code
# starts with a digit or a month, and the first test saves trying the others.
_ANY_LONG_NUMBER = re.compile(rf"\0{_LONG_NUMBER.pattern}\0")
_WHOLE_CODE = rf"(?=\d|[^\0\d]{{3,6}}+\d)(?:{_CODE.pattern})\0"
_ANY_CODE = re.compile(rf"\0{_WHOLE_CODE}")
_ANY_RISKY = re.compile(rf"\0{RISKY.pattern}")
_ANY_CODE_OR_RISK = re.compile(rf"\0(?:{_WHOLE_CODE}|(?=\W){RISKY.pattern})")


@dataclass
class CsvCells:
    """Makes cells, and keeps what it saw among them.

    `fragile` has an example for each column that Excel would change. `lookalikes` has, for each
    column, the numbers of the spellings of other types that fit all its texts.
    """

    fragile: dict[FieldPath, str] = field(default_factory=dict)
    lookalikes: dict[FieldPath, set[int]] = field(default_factory=dict)
    has_guards: bool = False
    has_tabbed_lines: bool = False

    def cells(self, column: FlatColumn) -> list[str]:
        values = column.values
        cells = texts = cell_texts(values, column.types)
        if column.is_finished or column.types == {ObjectId}:  # Nothing below applies to those.
            return cells
        together = "\0".join(["", *texts, ""])
        has_numbers, has_others = not column.types.isdisjoint(NUMBERS), column.types - NUMBERS
        is_suspect = has_others and _ANY_CODE_OR_RISK.search(together)
        if (
            (has_numbers and _ANY_LONG_NUMBER.search(together))
            or (is_suspect and _ANY_CODE.search(together))
            or (len(together) > EXCEL_CELL and max(map(len, texts)) > EXCEL_CELL)
        ):
            self._find_fragile(column, texts)
        if is_suspect and _ANY_RISKY.search(together):
            pairs = zip(values, texts, strict=True)
            cells = [text if is_number(value) else guarded(text) for value, text in pairs]
            self.has_guards |= cells != texts
        if "\t" in together:
            self.has_tabbed_lines |= any("\t" in t and ("\n" in t or "\r" in t) for t in texts)
        if any(issubclass(each, str) for each in column.types):
            self._find_lookalikes(column, cells)
        return cells

    def merge(self, later: CsvCells) -> None:
        for path, example in later.fragile.items():
            self.fragile.setdefault(path, example)
        for path, fitting in later.lookalikes.items():
            self.lookalikes[path] = self.lookalikes.get(path, fitting) & fitting
        self.has_guards |= later.has_guards
        self.has_tabbed_lines |= later.has_tabbed_lines

    def notes(self, headers: Mapping[FieldPath, str], others: list[str]) -> ExportNotes:
        fragile = {headers[path]: self.fragile[path] for path in headers if path in self.fragile}
        notes = []
        if fragile:
            examples = listed([f"{name} ({text})" for name, text in fragile.items()])
            notes.append(f"Excel will change values in {examples}; export to .xlsx to keep them")
        notes += others
        if retyped := [header for path, header in headers.items() if self.lookalikes.get(path)]:
            kinds = "numbers, dates, booleans or ids"
            risk = f"an import may read the text in {listed(retyped)} as {kinds}"
            as_text = Advice("types", "text", column="NAME")
            notes.append(Note(risk, "; ", as_text, " keeps it, and so do .xlsx and JSON"))
        return ExportNotes(tuple(notes), tuple(fragile))

    def _find_fragile(self, column: FlatColumn, texts: list[str]) -> None:
        for value, text in zip(column.values, texts, strict=True):
            pattern = _LONG_NUMBER if is_number(value) else _CODE
            if pattern.fullmatch(text) or len(text) > EXCEL_CELL:
                self.fragile.setdefault(column.path, text if len(text) < 30 else text[:29] + "…")
                return

    def _find_lookalikes(self, column: FlatColumn, cells: list[str]) -> None:
        fitting = self.lookalikes.get(column.path, set(range(len(_spellings()))))
        tried = {""}
        for value, cell in zip(column.values, cells, strict=True):
            if isinstance(value, str) and (text := cell.strip()) not in tried:
                tried.add(text)
                fitting = {n for n in fitting if _spellings()[n].read(text) is not None}
                self.lookalikes[column.path] = fitting
                if not fitting:
                    return
