"""What a person can say about a file. Whatever is left as None is worked out from the file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mapfold.core.errors import Error

ColumnType = Literal["text", "number", "decimal", "date", "boolean", "objectId"]
OnDuplicate = Literal["fail", "skip", "replace"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class ImportOptions:
    """All but the first three are about tables.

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


def settled_by(option: str, error: Error) -> Error:
    """The error, with the field of `ImportOptions` that settles it in `details["option"]`."""
    error.details["option"] = option
    return error
