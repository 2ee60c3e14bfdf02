"""What a person can say about a file. Whatever is left as None is worked out from the file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from mapfold.core.errors import Error
from mapfold.core.transfer.declaration import refusal

ColumnType = Literal["text", "number", "decimal", "date", "boolean", "objectId"]
OnDuplicate = Literal["fail", "skip", "replace"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]

_MOST_ROWS = 1_000_000_000


@dataclass(frozen=True)
class ImportOptions:
    """How to read a file. All but the first three options are about tables.

    `header_row` is the header's line, or 0 if there is none. `footer_rows` is the number of rows
    to leave out at the end. `missing` lists the texts that mean an empty cell, such as `n/a`.
    """

    format: str | None = None
    encoding: str | None = None
    on_duplicate: OnDuplicate = "fail"
    separator: str | None = None
    header_row: int | None = None
    footer_rows: int | None = None
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    all_text: bool = False
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None

    def __post_init__(self) -> None:
        for option, count in (("header_row", self.header_row), ("footer_rows", self.footer_rows)):
            if count is not None and not (type(count) is int and 0 <= count <= _MOST_ROWS):
                raise refusal(option, f"a whole number from 0 to {_MOST_ROWS:,}", count)
        choices = [
            ("on_duplicate", self.on_duplicate, OnDuplicate),
            ("decimal", self.decimal, DecimalMark),
            ("date_order", self.date_order, DateOrder),
            *(("types", kind, ColumnType) for kind in self.types.values()),
        ]
        for option, value, known in choices:
            if value is not None and value not in get_args(known):
                raise refusal(option, f"one of {', '.join(get_args(known))}", value)


def settled_by(option: str, error: Error) -> Error:
    """The error, with the field of `ImportOptions` that settles it in `details["option"]`."""
    error.details["option"] = option
    return error
