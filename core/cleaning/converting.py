"""Converting values to one type. Text is read with the spellings that an import knows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any, get_args

from bson import Decimal128, Int64, ObjectId

from mapfold.core.cleaning.cleaner import Cleaner, Failure
from mapfold.core.editing.ambiguity import AmbiguityError
from mapfold.core.javascript.notation import brief
from mapfold.core.transfer.options import ColumnType, ImportOptions
from mapfold.core.transfer.tables.cells import cell_text
from mapfold.core.transfer.tables.conversion import as_decimal, as_double_if_exact
from mapfold.core.transfer.tables.spellings import EMPTY_MARKERS, Spelling, spellings
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import MISSING, integer, is_number, type_name
from mapfold.core.watch import Watch

_NOUNS = {
    "text": "text",
    "number": "a number",
    "decimal": "a number",
    "date": "a date",
    "boolean": "true or false",
    "objectId": "an ObjectId",
    "json": "a JSON array or object",
}
_KEPT: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "number": (int, Int64, float),
    "decimal": (Decimal128,),
    "date": (datetime,),
    "boolean": (bool,),
    "objectId": (ObjectId,),
    "json": (dict,),
}
_WITH_TEXT = (int, Int64, float, Decimal128, datetime, bool, ObjectId)
_CONVENTIONS = {
    "point": "with a decimal point",
    "comma": "with a decimal comma",
    "day-first": "day first",
    "month-first": "month first",
}
_LIKELY: tuple[ColumnType, ...] = ("number", "date", "boolean", "objectId", "json")
_SPELLINGS = {kind: spellings(kind, ImportOptions()) for kind in get_args(ColumnType)}


class Convert(Cleaner):
    """`convention` is a decimal mark or an order of day and month, if the user has named one."""

    def __init__(self, wanted: ColumnType, convention: str = "") -> None:
        self._wanted, self._convention = wanted, convention
        self._by_unit: dict[str, list[Spelling]] = {}
        for spelling in _SPELLINGS[wanted]:
            if not convention or spelling.convention == convention:
                self._by_unit.setdefault(spelling.unit, []).append(spelling)
        self._readings: dict[str, tuple[str, dict[str, Any]]] = {}
        self._currency = ""
        self._has_fractions = False

    def survey(self, values: Iterable[Any], watch: Watch) -> None:
        proofs: dict[str, str] = {}
        currencies: Counter[str] = Counter()
        disputed = ""
        for value in values if self._by_unit else ():
            self._has_fractions |= type(value) is float
            if type(value) is not str or not (text := value.strip()) or text in self._readings:
                continue
            watch.check()
            unit, readings = self._readings[text] = self._read(text)
            if len(readings) == 1:
                proofs.setdefault(next(iter(readings)), text)
            elif readings and not disputed and len(set(map(repr, readings.values()))) > 1:
                disputed = text
            if readings and unit not in ("", "%"):
                currencies[unit] += 1
        self._currency = max(currencies, key=currencies.__getitem__, default="")
        if disputed:
            self._settle(disputed, proofs)
        self._has_fractions |= any(type(self._chosen(text)) is float for text in self._readings)

    def clean(self, value: Any) -> Any:
        if value is MISSING or value is None or type(value) in _KEPT[self._wanted]:
            return value
        if type(value) is str:
            text = value.strip()
            return None if not text or text in EMPTY_MARKERS else self._finished(self._chosen(text))
        if type(value) not in _WITH_TEXT:
            return Failure(f"of the type {type_name(value)}")
        text = str(value) if type(value) is ObjectId else cell_text(value)
        if self._wanted == "text":
            return text.lower() if type(value) is bool else text
        # A number's own text has a decimal point, whatever the column's text has.
        if is_number(value) and self._wanted == "decimal":
            return as_decimal(text)
        return self._finished(_SPELLINGS[self._wanted][0].read(text))

    def _read(self, text: str) -> tuple[str, dict[str, Any]]:
        """The text's unit, and its value under each convention that it fits."""
        unit = next((unit for unit in self._by_unit if unit and unit in text), "")
        values = {spelling.convention: spelling.read(text) for spelling in self._by_unit[unit]}
        return unit, {name: value for name, value in values.items() if value is not None}

    def _settle(self, disputed: str, proofs: dict[str, str]) -> None:
        if len(proofs) != 1:
            raise AmbiguityError.of(disputed, self._readings[disputed][1].values())
        [(self._convention, proof)] = proofs.items()
        self.note = f"Read {_CONVENTIONS[self._convention]}, as {brief(proof, 40)} must be."

    def _chosen(self, text: str) -> Any:
        unit, readings = self._readings[text]
        if readings and unit not in ("", "%", self._currency):
            return Failure(f"in {unit}, while other amounts are in {self._currency}")
        return readings.get(self._convention, next(iter(readings.values()), None))

    def _finished(self, value: Any) -> Any:
        if value is None:
            return Failure(f"not {_NOUNS[self._wanted]}")
        if type(value) is Failure:
            return value
        if type(value) is datetime:
            return value.replace(microsecond=value.microsecond // 1000 * 1000)
        if type(value) is Decimal or self._wanted == "decimal":
            return as_decimal(value)
        if type(value) is int:
            return as_double_if_exact(integer(value)) if self._has_fractions else integer(value)
        return canonical(value) if self._wanted == "json" else value


def likely_type(values: list[Any]) -> ColumnType:
    """The type that fits most of these values: one to offer first. With no text, that is text."""
    texts = [text for value in values if type(value) is str and (text := value.strip())]
    if not texts:
        return "text"

    def fitting(kind: ColumnType) -> int:
        return sum(any(each.read(text) is not None for each in _SPELLINGS[kind]) for text in texts)

    return max(_LIKELY, key=fitting)
