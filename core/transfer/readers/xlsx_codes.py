"""Codes that a workbook stores as numbers, and gives their zeros with a format such as `00000`."""

from __future__ import annotations

import operator
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from xml.etree import ElementTree

from msgspec import Struct

from mapfold.core.transfer.readers.xlsx_archive import WorkbookArchive, column_number

Codes = dict[int, dict[int, str]]
"""The text that Excel shows, by column and then by row, both counted from 0."""

_PLACE = re.compile(r"([A-Z]+)(\d+)")
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.')
_CONDITION = re.compile(r"\[(<=?|>=?|=)(\d+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}
_PADDING = {"0": "0", "#": "", "?": ""}
_QUANTITY_MARKS = frozenset(".,%/@EeYyMmDdHhSs")


def shown_codes(archive: WorkbookArchive, sheet: str) -> Codes:
    """Parsing each cell is slow, so it is done only in workbooks with a format for codes."""
    formats = _code_formats(archive)
    codes: Codes = defaultdict(dict)
    for row, column, cell in _cells(archive, sheet) if formats else ():
        number_format = formats.get(int(cell.get("s") or 0))
        if number_format and cell.get("t", "n") == "n" and (digits := cell.findtext("{*}v")):
            number = int(digits) if digits.isdigit() else float(digits)
            if text := _code_text(number, number_format):
                codes[column - 1][row - 1] = text
    return codes


def _code_text(number: float, number_format: str) -> str | None:
    """What Excel shows, if the format is one that puts zeros in front."""
    if number < 0 or number % 1:
        return None
    whole = int(number)
    return next((part.show(whole) for part in _sections(number_format) if part.takes(whole)), None)


def _code_formats(archive: WorkbookArchive) -> dict[int, str]:
    """By the number of the style that has it. None of Excel's built-in formats is for codes."""
    formats = {
        entry.get("numFmtId"): entry["formatCode"]
        for entry in archive.attributes("xl/styles.xml", "{*}numFmts/{*}numFmt")
        if _sections(entry.get("formatCode", ""))
    }
    styles = archive.attributes("xl/styles.xml", "{*}cellXfs/{*}xf") if formats else []
    return {at: code for at, xf in enumerate(styles) if (code := formats.get(xf.get("numFmtId")))}


def _cells(archive: WorkbookArchive, sheet: str) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """Each with its row and column, from 1. One that does not name its place follows the last."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser()
    row = 0
    for xml in archive.sheet_pieces(sheet):
        parser.feed(xml)
        for element in (event[-1] for event in parser.read_events()):
            if isinstance(element, ElementTree.Element) and element.tag.endswith("}row"):
                row, column = int(element.get("r", row + 1)), 0
                for cell in element:
                    place = _PLACE.fullmatch(cell.get("r", ""))
                    column = column_number(place[1].encode()) if place else column + 1
                    yield int(place[2]) if place else row, column, cell
                element.clear()


class _Section(Struct, frozen=True):
    """One of the alternatives that semicolons separate in a format."""

    tokens: tuple[str, ...]

    @property
    def pads(self) -> bool:
        if _QUANTITY_MARKS.intersection(self.tokens) or not _PADDING.keys() & self.tokens:
            return False
        return re.match(r"\D*0", self.show(1)) is not None

    def takes(self, number: int) -> bool:
        conditions = filter(None, map(_CONDITION.fullmatch, self.tokens))
        return all(_COMPARISONS[test[1]](number, int(test[2])) for test in conditions)

    def show(self, number: int) -> str:
        """Digits fill the places from the right, and the first place takes all that are left."""
        places = [index for index, token in enumerate(self.tokens) if token in _PADDING]
        if not places:
            return str(number)
        shown = [_literal(token) for token in self.tokens]
        digits = str(number).lstrip("0")
        for index in reversed(places):
            cut = 0 if index == places[0] else -1
            digits, shown[index] = digits[:cut], digits[cut:] or _PADDING[self.tokens[index]]
        return "".join(shown).strip()


@lru_cache(maxsize=256)
def _sections(number_format: str) -> tuple[_Section, ...]:
    """The first, or all if conditions choose among them. None if the format is not for codes."""
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    chosen = parts if _CONDITION.search(number_format) else parts[:1]
    sections = tuple(_Section(tuple(tokens)) for tokens in chosen)
    return sections if any(section.pads for section in sections) else ()


def _literal(token: str) -> str:
    """Colours, conditions and spacing show nothing."""
    return "" if token[0] in "[_*" else token.strip('"').removeprefix("\\")
