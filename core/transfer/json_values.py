"""The numbers and objects of a JSON file as BSON values, with a note of each one that changes."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from decimal import Decimal, DecimalException
from typing import Any

from bson import Decimal128

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.extended import DEPRECATED, WRAPPERS, from_extended
from mapfold.core.values.types import INT64, Document

_SPECIAL = WRAPPERS | {"$regex"}
_FINE_TIME = re.compile(r"\.\d{3}0*[1-9]")


def is_legacy_regex(document: Document) -> bool:
    return document.keys() == {"$regex", "$options"} and type(document["$regex"]) is str


def repeated_field(pairs: list[tuple[str, Any]]) -> Error:
    name = Counter(name for name, _ in pairs).most_common(1)[0][0]
    return Error(ErrorCode.FailedToParse, f"this document gives the field {name} twice")


def keeps_digits(double: float, written: Decimal) -> bool:
    """Whether `double` prints as `written` again, at its shortest or with as many digits."""
    places = len(written.as_tuple().digits) - 1
    return written in (Decimal(repr(double)), Decimal(f"{double:.{places}e}"))


class JsonValues:
    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note

    def decoder(self) -> json.JSONDecoder:
        return json.JSONDecoder(
            object_pairs_hook=self.object, parse_int=self.integer, parse_float=self.double
        )

    def object(self, pairs: list[tuple[str, Any]]) -> Any:
        document = dict(pairs)
        if len(document) < len(pairs):
            raise repeated_field(pairs)
        return document if _SPECIAL.isdisjoint(document) else self.wrapped(document)

    def wrapped(self, document: Document) -> Any:
        if "$regex" in document and is_legacy_regex(document):
            parts = {"pattern": document["$regex"], "options": document["$options"]}
            return from_extended({"$regularExpression": parts})
        value = from_extended(document)
        for name, item in document.items():
            if name in DEPRECATED:
                self._note(f"the deprecated type {name} became {DEPRECATED[name]}")
            elif name == "$date" and type(item) is str and _FINE_TIME.search(item):
                self._note("times were cut to whole milliseconds, as BSON's are")
        return value

    def integer(self, digits: str) -> int | Decimal128:
        if len(digits) < 19 or (len(digits) < 21 and int(digits) in INT64):
            return int(digits)
        return self._decimal(digits)

    def double(self, digits: str) -> float | Decimal128:
        number = float(digits)
        if math.isinf(number) or (not number and re.match(r"[-0.]*[1-9]", digits)):
            return self._decimal(digits)
        if 17 < len(digits) < 36 and not keeps_digits(number, Decimal(digits)):
            return self._decimal(digits)
        return number

    def _decimal(self, digits: str) -> Decimal128:
        try:
            number = Decimal128(digits)
        except DecimalException:
            reason = f"no type of number can hold {digits[:50]}; put it in quotes"
            raise Error(ErrorCode.Overflow, reason) from None
        self._note("numbers that fit no long or double became decimals")
        return number
