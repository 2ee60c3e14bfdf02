"""The kinds of value that can be typed plainly, and how each is read and written."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from decimal import DecimalException
from typing import Any

from bson import Decimal128, Int64, ObjectId
from bson.errors import BSONError
from msgspec import Struct

from mapfold.core.editing.ambiguity import AmbiguityError
from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.transfer.options import ColumnType, ImportOptions
from mapfold.core.transfer.tables.spellings import spellings
from mapfold.core.values.extended import parse_date
from mapfold.core.values.types import INT64, integer, is_number, type_name

UNREADABLE = (BSONError, DecimalException, Error, KeyError, ValueError)


def _number(text: str, like: Any) -> Any:
    """A number keeps the type of the one before it, unless that type cannot hold it."""
    if type(like) is Decimal128:
        return Decimal128(text.strip())
    if type(like) is float or not text.strip().lstrip("+-").isdecimal():
        return float(text)
    if (number := int(text)) not in INT64:
        raise ValueError(text)
    return Int64(number) if type(like) is Int64 else integer(number)


def _date_text(date: datetime) -> str:
    text = date.isoformat(" ", "milliseconds" if date.microsecond else "seconds")
    return text.removesuffix(" 00:00:00")


_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class ValueKind(Struct, frozen=True):
    """`column_type` names the further spellings that it takes: those that Convert type knows."""

    caption: str
    example: str
    read_plain: Callable[[str, Any], Any]
    write: Callable[[Any], str]
    column_type: ColumnType | None = None

    def read(self, text: str, like: Any) -> Any:
        """Raises one of `UNREADABLE`, which is an `AmbiguityError` if there are two readings."""
        try:
            return self.read_plain(text, like)
        except UNREADABLE:
            if not (readings := self._readings(text.strip())):
                raise
        if len(readings) > 1:
            raise AmbiguityError.of(text, readings.values())
        return self.read_plain(next(iter(readings)), like)

    def _readings(self, text: str) -> dict[str, Any]:
        """The values that the text may spell, by their plain texts."""
        known = spellings(self.column_type, ImportOptions()) if self.column_type and text else []
        values = (spelling.read(text) for spelling in known)
        return {self.write(value): value for value in values if value is not None}


KINDS = {
    "string": ValueKind("Text", "text", lambda text, _: text, str),
    "number": ValueKind(
        "Number", "a number, such as 12.5", _number, lambda number: f"{number}", "number"
    ),
    "date": ValueKind(
        "Date",
        "a date, such as 2025-01-31 14:30",
        lambda text, _: parse_date(text.strip().replace(" ", "T", 1)),
        _date_text,
        "date",
    ),
    "bool": ValueKind(
        "True/false",
        "true or false",
        lambda text, _: _TRUTHS[text.strip().lower()],
        shell_text,
        "boolean",
    ),
    "objectId": ValueKind(
        "ObjectId", "24 hexadecimal digits", lambda text, _: ObjectId(text.strip()), str, "objectId"
    ),
    "null": ValueKind("Null", "null", lambda text, _: None, lambda _: ""),
    "other": ValueKind(
        "Other", "a value in shell syntax", lambda t, _: parse_literal(t), shell_text
    ),
}


def kind_of(value: Any) -> str:
    """Which editor suits a value. Text that one line cannot show is written with escapes."""
    if is_number(value):
        return "number"
    name = type_name(value)
    is_odd = (name == "string" and not value.isprintable()) or (
        name == "date" and not isinstance(value, datetime)
    )
    return name if name in KINDS and not is_odd else "other"


def reads_like(text: str, like: Any, *, plainly: bool = False) -> bool:
    """Whether the text spells a value of the same kind as `like`, if only ambiguously."""
    kind = KINDS[kind_of(like)]
    try:
        (kind.read_plain if plainly else kind.read)(text, like)
    except UNREADABLE as error:
        return isinstance(error, AmbiguityError)
    return True
