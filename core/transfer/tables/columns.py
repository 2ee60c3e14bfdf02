"""A column's type, decided from all its cells: the one spelling that fits them, or else text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import compress
from typing import Any

from mapfold.core.advice import Advice, Note
from mapfold.core.javascript.notation import brief
from mapfold.core.transfer.options import ColumnType, settled_by
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.tables.conversion import CellConversion, as_decimal, as_double_if_exact
from mapfold.core.transfer.tables.dotted_codes import DottedCodes
from mapfold.core.transfer.tables.grid import SheetCell
from mapfold.core.transfer.tables.grouping import DigitGroups
from mapfold.core.transfer.tables.near_misses import NAME_IT, Cell, near_miss
from mapfold.core.transfer.tables.numbers import looks_rounded
from mapfold.core.transfer.tables.spellings import EMPTY_MARKERS, Spelling, spellings
from mapfold.core.transfer.tables.typed_header import Declared

_SAMPLE_CELLS = 100
_REMEMBERED_CELLS = 1 << 15
OTHER_MARK = {"point": "comma", "comma": "point"}
_FOOTNOTE = re.compile(r"\[\d{1,3}\]|\[\[\d{1,3}\]\]")
_POINT_CURRENCIES = ("$", "£", "¥", "₹")


class ColumnInference:
    """A column's type inference. It must `see` every cell before `conversion` sets `type`."""

    def __init__(self, name: str, source: ImportSource, declared: Declared, is_sheet: bool) -> None:
        options = replace(source.options, date_order=source.options.date_order or declared.order)
        self.name = name
        self.type: ColumnType = "text"
        self._source, self._options = source, options
        self._has_own_types = is_sheet
        self._wanted = options.types.get(name, "text" if options.all_text else declared.type)
        self._cast = None if name in options.types else declared.cast
        self._marker: Cell | None = None
        self._seen: set[str] = set()
        self._fitting = spellings(self._wanted, options)
        self._misfits: dict[Spelling, Cell] = {}
        self._disputed: Cell | None = None
        self._sample: list[Cell] = []
        self._kinds: dict[Spelling, set[type]] = {spelling: set() for spelling in self._fitting}
        self._has_figures = False
        self._proves_json = False
        self._stored_as_text = True
        self._grouping = DigitGroups()
        self._dotted = DottedCodes()

    @property
    def is_empty(self) -> bool:
        return not self._sample and not self._marker

    @property
    def convention(self) -> str | None:
        """The decimal mark or the order of day and month, if these cells prove it."""
        return self._fitting[0].convention if len(self._fitting) == 1 and self._sample else None

    @property
    def has_fractions(self) -> bool:
        return any(self._kinds[spelling] & {float, Decimal} for spelling in self._fitting)

    @property
    def proves_spaces(self) -> bool:
        return self.is_number and self._grouping.proves_spaces

    @property
    def is_number(self) -> bool:
        """Whether the cells so far, taken alone, would be converted to numbers."""
        fits = bool(self._fitting) and self._fitting[0].type == "number"
        return fits and bool(self._wanted or not self._stored_as_text)

    def rule_out_code(self, spaces_proven: bool) -> None:
        example = self._grouping.example
        if self.is_number and example and self._grouping.is_code(spaces_proven):
            self._keep_text(Cell(*example), "looks like a code")
        if self.is_number and (clash := self._dotted.clash):
            line, text, earlier = clash
            self._keep_text(Cell(line, text), f"would become the same number as {earlier}")

    def rule_out_mark(self, mark: str) -> None:
        if self.is_number and self.convention == mark:
            other = OTHER_MARK[mark]
            cell = max(c for spelling, c in self._misfits.items() if spelling.convention == other)
            self._keep_text(cell, f"does not fit the decimal {other} of other columns")

    def _keep_text(self, cell: Cell, cause: str) -> None:
        if not self._wanted:
            self._note_text(cell, cause, "number", "reads it as a number")
            self._wanted, self._fitting = "text", []

    def see(self, lines: Sequence[int], cells: Sequence[str]) -> None:
        """A cell that has been seen before, or one more of plain text, teaches nothing."""
        if len(self._sample) < _SAMPLE_CELLS or self._has_own_types:
            for line, cell in zip(lines, cells, strict=True):
                self._see(line, cell)
        elif self._fitting or "E+" in "".join(cells):
            fresh = set(cells) - self._seen
            if len(self._seen) < _REMEMBERED_CELLS:
                self._seen.update(cell for cell in fresh if len(cell) < 40)
            for line, cell in compress(
                zip(lines, cells, strict=True), map(fresh.__contains__, cells)
            ):
                self._see(line, cell)

    def _see(self, line: int, cell: str) -> None:
        if not (text := cell.strip()):
            return
        if text in EMPTY_MARKERS:
            self._marker = self._marker or Cell(line, text)
            return
        if len(self._sample) < _SAMPLE_CELLS:
            self._sample.append(Cell(line, text[:100]))
        if self._wanted not in ("number", "decimal") and looks_rounded(cell):
            self._source.note(
                f"the column {self.name} has numbers that Excel may have rounded; if they are "
                "ids, their last digits are lost, so get them again from their source, as text",
                line,
            )
        if not self._fitting:
            return
        if isinstance(cell, SheetCell):
            values = [spelling.take(cell) for spelling in self._fitting]
            self._stored_as_text &= cell.type == "text"
        else:
            values = [spelling.read(text) for spelling in self._fitting]
            self._stored_as_text = False
        if None in values:
            values = self._eliminate(Cell(line, text), values)
        for spelling, value in zip(self._fitting, values, strict=True):
            self._kinds[spelling].add(type(value))
        if values and self._fitting[0].type == "number":
            self._grouping.see(line, text)
            self._dotted.see(line, text)
        if values and self._fitting[0].type == "json" and not _FOOTNOTE.fullmatch(text):
            self._proves_json = True
        if values and not text[-1].isalpha():
            self._has_figures = True
        if values and values[0] != values[-1] and text.lower() != "nan" and not self._disputed:
            self._disputed = Cell(line, text)

    def _eliminate(self, cell: Cell, values: list[Any]) -> list[Any]:
        for spelling, value in zip(self._fitting, values, strict=True):
            if value is None:
                self._misfits[spelling] = cell
        self._fitting = [spelling for spelling in self._fitting if spelling not in self._misfits]
        if self._wanted and not self._fitting:
            fault = f"{brief(cell.text, 40)} in the column {self.name} is no {self._wanted}"
            reason = Note(fault, ", or is spelled unlike those above it; ", NAME_IT)
            raise settled_by("types", self._source.error(reason, cell.line), self.name)
        return [value for value in values if value is not None]

    def conversion(self, conventions: set[str], separator: str | None) -> CellConversion:
        """`conventions` are those that the file's other columns prove."""
        spelling = self._settle(conventions, separator)
        if spelling is None:
            return CellConversion(self.name, self._options)
        finish = self._finish(spelling)
        has_decimals = self._wanted == "decimal" or Decimal in self._kinds[spelling]
        self.type = "decimal" if has_decimals else spelling.type
        self._note_conversion(spelling)
        return CellConversion(self.name, self._options, self._wanted, spelling.key, finish)

    def _note_conversion(self, spelling: Spelling) -> None:
        keep = Note("; ", Advice("types", "text", column=self.name), " keeps the text")
        if spelling.unit:
            effect = (
                "became fractions: 45% is 0.45" if spelling.unit == "%" else "became plain numbers"
            )
            self._source.note(
                Note(f"amounts in {spelling.unit} in the column {self.name} {effect}", keep)
            )
        if self._marker:
            line, text = self._marker
            self._source.note(
                Note(f"{text} in the column {self.name} was read as empty", keep), line
            )

    def _settle(self, conventions: set[str], separator: str | None) -> Spelling | None:
        if not self._fitting:
            if (
                not self._wanted
                and self._sample
                and (miss := near_miss(self._sample, self._misfits))
            ):
                self._note_text(miss[0], *miss[1])
            return None
        is_number = self._fitting[0].type == "number"
        if not self._wanted and (not self._sample or (is_number and not self._has_figures)):
            return None  # With no numbers beside them, spaces, NaN and Inf are text.
        if not self._wanted and self._stored_as_text and self._fitting[0].type != "objectId":
            kind = self._fitting[0].type
            self._note_text(self._sample[0], "is text in the workbook", kind, "converts it")
            return None
        if not self._wanted and self._fitting[0].type == "json" and not self._proves_json:
            self._note_text(self._sample[0], "looks like a footnote mark", "json", "converts it")
            return None
        if not self._disputed:
            return self._fitting[0]
        line, text = self._disputed
        if is_number and self._implies_point(text, conventions, separator):
            conventions = conventions | {"point"}
        if not is_number and re.match(r"\d+\.", text):  # Nobody writes month.day.year.
            conventions = conventions | {"day-first"}
        likely = [spelling for spelling in self._fitting if spelling.convention in conventions]
        if len(likely) == 1:
            return likely[0]
        if is_number:
            point, comma = (spelling.read(text) for spelling in self._fitting)
            doubt = f"{text} in the column {self.name} could be {point} or {comma}; use "
            reason = Note(doubt, Advice("decimal", "point"), " or ", Advice("decimal", "comma"))
            raise self._source.error(reason, line)
        orders = Advice("date_order", "day-first", "month-first")
        doubt = Note("could be either of two dates; use ", orders)
        if self._wanted:
            raise self._source.error(Note(f"{text} in the column {self.name} ", doubt), line)
        self._note_text(self._disputed, doubt)
        return None

    def _implies_point(self, text: str, conventions: set[str], separator: str | None) -> bool:
        """Whether custom decides. Money seldom has three decimals, so `$1.200` stays in doubt."""
        unit = self._fitting[0].unit
        if "." in text:
            return separator == "," and unit in ("", "%")
        return unit in _POINT_CURRENCIES and "comma" not in conventions

    def _finish(self, spelling: Spelling) -> Callable[[Any], Any] | None:
        kinds = self._kinds[spelling]
        if self._cast and kinds <= self._cast.takes:
            return self._cast.make
        if Decimal in kinds and self._wanted != "decimal":
            self._source.note(f"the column {self.name} holds decimals; doubles would lose digits")
        if Decimal in kinds or self._wanted == "decimal":
            return as_decimal
        return as_double_if_exact if float in kinds else None

    def _note_text(self, cell: Cell, cause: str, kind: str = "", effect: str = "") -> None:
        """`kind` is a type to advise, which has that `effect`."""
        advice = Note("; ", Advice("types", kind, column=self.name), f" {effect}") if kind else ""
        start = f"the column {self.name} stays text, because {brief(cell.text, 40)} "
        self._source.note(Note(start, cause, advice), cell.line)
