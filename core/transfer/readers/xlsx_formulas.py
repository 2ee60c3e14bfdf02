"""Formulas that were never calculated, as in a workbook that a script wrote."""

from __future__ import annotations

import re
from itertools import chain

from mapfold.core.transfer.readers.xlsx_archive import WorkbookArchive

_ANY_FORMULA = re.compile(rb"f[\s/>](?:(?<=<f.)|(?<=:f.))", re.DOTALL)
_FORMULA = re.compile(
    rb"<(?:\w+:)?c(?P<cell>\s[^<>]*+)?>\s*+<(?:\w+:)?f\b[^<>]*+(?:(?<=/)>|>[^<]*+</[\w:]+>)\s*+"
    rb"(?:<(?:\w+:)?(?P<tag>v|is)\b[^<>]*+>(?P<result>[^<]*+))?"
)
_PLACE = re.compile(rb"""\sr=["']([A-Z]+)(\d{1,10})["']""")
_TEXT = re.compile(rb"""\st=["'](?:str|inlineStr)["']""")
_RECALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


def require_results(archive: WorkbookArchive, sheet: str) -> None:
    """Some writers leave a result out. Others put 0 for all, and ask Excel to calculate them."""
    if (cell := _uncalculated(archive, sheet)) is not None:
        place = _PLACE.search(cell)
        which = f"the formula in {(place[1] + place[2]).decode()}" if place else "a formula"
        reason = f"{which} was never calculated; open the workbook in a spreadsheet, and save it"
        raise archive.source.error(reason, int(place[2]) if place else None)


def _uncalculated(archive: WorkbookArchive, sheet: str) -> bytes | None:
    """The attributes of the first such cell."""
    zeros_count = bool(_RECALCULATED.search(archive.read("xl/workbook.xml")))
    header_row, first_zero = archive.source.options.header_row or 0, None
    pieces = filter(_ANY_FORMULA.search, archive.sheet_pieces(sheet))
    for formula in chain.from_iterable(map(_FORMULA.finditer, pieces)):
        cell, result = formula["cell"] or b"", (formula["result"] or b"").strip()
        if (place := _PLACE.search(cell)) and int(place[2]) < header_row:
            continue
        if not result and not (formula["tag"] and _TEXT.search(cell)):
            return cell
        zeros_count &= result == b"0"
        first_zero = cell if first_zero is None else first_zero
    return first_zero if zeros_count else None
