"""The ways in which a column's cells may spell values other than text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, get_args

from bson import ObjectId
from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.transfer.json_values import JsonValues
from mapfold.core.transfer.options import ColumnType, DateOrder, DecimalMark, ImportOptions
from mapfold.core.transfer.tables.dates import date_reader
from mapfold.core.transfer.tables.grid import SheetCell
from mapfold.core.transfer.tables.numbers import number_reader, with_unit

EMPTY_MARKERS = frozenset({"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N"})

_UNITS = "$€£¥₹%"
_JSON = JsonValues(lambda note: None).decoder()
_BOOLEANS = {"true": True, "false": False}
_ANSWERS = {**_BOOLEANS, "yes": True, "no": False, "y": True, "n": False, "1": True, "0": False}


class Spelling(Struct, frozen=True, eq=False):
    """One way to write a type's values. `read` gives None for a cell that is written otherwise.

    Spellings of one type differ in their `convention`, such as the decimal mark.
    """

    type: ColumnType
    read: Callable[[str], Any]
    convention: str = ""
    unit: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        return self.type, self.convention, self.unit

    def take(self, cell: SheetCell) -> Any:
        """A workbook's own number or date has no spelling to doubt."""
        return cell.value if cell.type == self.type else self.read(cell.strip())


def spellings(wanted: ColumnType | None, options: ImportOptions) -> list[Spelling]:
    """Those to try on a column. They are more lenient where the user has named its type."""
    insist = wanted is not None
    marks = [options.decimal] if options.decimal else get_args(DecimalMark)
    orders = [options.date_order] if options.date_order else get_args(DateOrder)
    numbers = {mark: number_reader(mark, insist=insist) for mark in marks}
    known = [
        *(Spelling("number", read, mark) for mark, read in numbers.items()),
        *(
            Spelling("number", with_unit(read, unit), mark, unit)
            for unit in _UNITS
            for mark, read in numbers.items()
        ),
        *(Spelling("date", date_reader(order, insist=insist), order) for order in orders),
        Spelling("boolean", lambda text: (_ANSWERS if insist else _BOOLEANS).get(text.lower())),
        Spelling("objectId", lambda text: _object_id(text, insist)),
        Spelling("json", _json),
    ]
    kind = "number" if wanted == "decimal" else wanted
    return [spelling for spelling in known if kind in (None, spelling.type)]


def _json(text: str) -> Any:
    """An array or an object, as mongoexport writes one in a cell."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        return _JSON.decode(text)
    except (Error, RecursionError, json.JSONDecodeError):
        return None


def _object_id(text: str, insist: bool) -> ObjectId | None:
    if wrapped := re.fullmatch(r"""ObjectId\((["']?)([0-9a-fA-F]{24})\1\)""", text):
        return ObjectId(wrapped[2])
    return ObjectId(text) if insist and re.fullmatch(r"[0-9a-fA-F]{24}", text) else None
