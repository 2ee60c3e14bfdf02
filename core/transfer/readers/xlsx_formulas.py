"""Formulas that were never calculated, as in a workbook that a script wrote."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing
from zipfile import ZipFile, is_zipfile

from mapfold.core.transfer.readers.xlsx_extent import sheet_chunks
from mapfold.core.transfer.source import ImportSource

_LONGEST_CELL = 1 << 17
_ANY_FORMULA = re.compile(rb"f[\s/>](?:(?<=<f.)|(?<=:f.))", re.DOTALL)
_FORMULA = re.compile(
    rb"<(?:\w+:)?c(?P<cell>\s[^<>]*+)?>\s*+<(?:\w+:)?f\b[^<>]*+(?:(?<=/)>|>[^<]*+</[\w:]+>)\s*+"
    rb"(?:<(?:\w+:)?(?P<tag>v|is)\b[^<>]*+>(?P<result>[^<]*+))?"
)
_PLACE = re.compile(rb"""\sr=["']([A-Z]+)(\d{1,10})["']""")
_TEXT = re.compile(rb"""\st=["'](?:str|inlineStr)["']""")
_RECALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


def require_results(source: ImportSource, sheet: str) -> None:
    """Some writers leave a result out. Others put 0 for all, and ask Excel to calculate them."""
    with source.binary() as stream:
        if not is_zipfile(stream):
            return
        with ZipFile(stream) as archive:
            books = [name for name in archive.namelist() if name.lower() == "xl/workbook.xml"]
            asks = any(_RECALCULATED.search(archive.read(name)) for name in books)
        with closing(sheet_chunks(stream, sheet)) as xml:
            cell = _uncalculated(source, xml, zeros_count=asks)
    if cell is not None:
        place = _PLACE.search(cell)
        which = f"the formula in {(place[1] + place[2]).decode()}" if place else "a formula"
        reason = f"{which} was never calculated; open the workbook in a spreadsheet, and save it"
        raise source.error(reason, int(place[2]) if place else None)


def _uncalculated(source: ImportSource, xml: Iterator[bytes], *, zeros_count: bool) -> bytes | None:
    """The attributes of the first such cell."""
    first_zero = None
    for formula in _formulas(source, xml):
        cell, result = formula["cell"] or b"", (formula["result"] or b"").strip()
        if (place := _PLACE.search(cell)) and int(place[2]) < (source.options.header_row or 0):
            continue
        if not result and not (formula["tag"] and _TEXT.search(cell)):
            return cell
        zeros_count &= result == b"0"
        first_zero = cell if first_zero is None else first_zero
    return first_zero if zeros_count else None


def _formulas(source: ImportSource, xml: Iterator[bytes]) -> Iterator[re.Match[bytes]]:
    rest = b""
    for chunk in xml:
        source.advance("reading")
        text = rest + chunk
        end = max(text.rfind(b"</c>"), text.rfind(b":c>"), 0)
        if _ANY_FORMULA.search(text, 0, end):
            yield from _FORMULA.finditer(text, 0, end)
        rest = text[end:][-_LONGEST_CELL:]
