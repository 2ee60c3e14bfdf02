"""Codes that a workbook stores as numbers, and gives their zeros with a format such as `00000`."""

from __future__ import annotations

import operator
import re
import warnings
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from typing import IO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

from mapfold.core.transfer.source import ImportSource

Codes = dict[int, dict[int, str]]
"""The text that Excel shows, by column and then by row, both counted from 0."""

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


def shown_codes(source: ImportSource, sheet: str) -> Codes:
    """openpyxl sees formats but is slow, so it reads only workbooks with a format for codes."""
    try:
        with source.binary() as stream:
            return _read(source, stream, sheet) if _has_code_format(stream) else {}
    except (BadZipFile, ElementTree.ParseError, LookupError, TypeError, ValueError) as error:
        raise source.error(f"this workbook's number formats are damaged ({error})") from None


def _code_text(number: float, number_format: str) -> str | None:
    """What Excel shows, if the format is one that puts zeros in front."""
    if number < 0 or number % 1:
        return None
    whole = int(number)
    return next((part.show(whole) for part in _sections(number_format) if part.takes(whole)), None)


def _has_code_format(stream: IO[bytes]) -> bool:
    if not is_zipfile(stream):
        return False
    with ZipFile(stream) as archive:
        if "xl/styles.xml" not in archive.namelist():
            return False
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = styles.iterfind("{*}numFmts/{*}numFmt")
    return any(_sections(entry.get("formatCode", "")) for entry in formats)


def _read(source: ImportSource, stream: IO[bytes], name: str) -> Codes:
    import openpyxl  # Importing it takes a quarter of a second.

    codes: Codes = defaultdict(dict)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about parts that it would not save
        with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
            sheet = book[name]
            sheet.reset_dimensions()  # Some programs declare too small a size.
            for row, cells in enumerate(sheet.iter_rows()):
                if row % 500 == 0:
                    source.advance("reading")
                for column, cell in enumerate(cells):
                    number = cell.value
                    if isinstance(number, bool) or not isinstance(number, int | float):
                        continue
                    if text := _code_text(number, cell.number_format or ""):
                        codes[column][row] = text
    return codes


@dataclass(frozen=True)
class _Section:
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
