"""What a person can say about a file. Whatever is left as None is worked out from the file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from mapfold.core.errors import Error
from mapfold.core.transfer.declaration import (
    OneOf,
    PerField,
    Repeated,
    Switch,
    Text,
    WholeNumber,
    check_choices,
    option,
)

ColumnType = Literal["text", "number", "decimal", "date", "boolean", "objectId", "json"]
OnDuplicate = Literal["fail", "skip", "replace"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]

TYPES = {
    "text": "Text",
    "number": "Number",
    "decimal": "Decimal",
    "date": "Date",
    "boolean": "Boolean",
    "objectId": "ObjectId",
    "json": "JSON",
}
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
TABLE_OPTIONS = ("separator", "header_row", "footer_rows", "all_text", "missing", "sheet")

_SEPARATOR_WORDS = {word.lower(): mark for mark, word in SEPARATORS.items()}
_SEPARATOR_WORDS |= {"\\t": "\t", "pipe": "|"}
_FORMATS = {
    "json": "JSON or shell text",
    "jsonl": "JSON Lines",
    "ndjson": "NDJSON",
    "csv": "CSV",
    "tsv": "TSV",
    "xlsx": "Excel workbook",
    "bson": "BSON",
}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
}


def _separator(text: str) -> str:
    return _SEPARATOR_WORDS.get(text.lower(), text)


@dataclass(frozen=True)
class ImportOptions:
    """How to read a file. `types`, `rename` and `omit` call a field by its name in the file."""

    format: str | None = option(
        None, OneOf("Format", "default: by the file's content and suffix", _FORMATS)
    )
    encoding: str | None = option(
        None, Text("Encoding", "such as utf-8, utf-16, cp1251 or shift_jis", "NAME", _ENCODINGS)
    )
    on_duplicate: OnDuplicate = option(
        "fail",
        OneOf(
            "If an _id exists",
            "what to do with a document whose _id is taken (default: fail)",
            {
                "fail": "Import nothing",
                "skip": "Skip the new one",
                "replace": "Replace the old one",
            },
        ),
    )
    separator: str | None = option(
        None, Text("Separator", "a character, or the word tab", "CHAR", SEPARATORS, _separator)
    )
    header_row: int | None = option(
        None, WholeNumber("Header row", "the header's line; 0 if there is none", "LINE", "None")
    )
    footer_rows: int | None = option(
        None, WholeNumber("Rows to leave out at the end", "how many last rows to leave out", "N")
    )
    types: Mapping[str, ColumnType] = option(
        {},
        PerField("Type", f"a field's type: {', '.join(TYPES)}", "FIELD=TYPE", TYPES, flag="--type"),
    )
    all_text: bool = option(
        False, Switch("Keep columns as text", "keep columns as text, unless --type names them")
    )
    decimal: DecimalMark | None = option(
        None,
        OneOf(
            "Decimal mark",
            "the mark before a number's fraction",
            {"point": "Point (1,234.5)", "comma": "Comma (1.234,5)"},
        ),
    )
    date_order: DateOrder | None = option(
        None,
        OneOf(
            "Date order",
            "how to read 01/02/2024",
            {"day-first": "Day first (31/12)", "month-first": "Month first (12/31)"},
        ),
    )
    missing: tuple[str, ...] = option(
        (), Repeated("Text that means empty", "a text that stands for an empty cell", "TEXT")
    )
    sheet: str | None = option(
        None, Text("Sheet", "a workbook's sheet (default: the first with a table)", "NAME", {})
    )
    records: str | None = option(
        None,
        Text(
            "Documents",
            "the JSON array or id-keyed object that holds the documents; . is the top",
            "PATH",
            {"": "The whole file"},
        ),
    )
    rename: Mapping[str, str] = option({}, PerField("Name", "a field's new name", "FIELD=NAME"))
    omit: tuple[str, ...] = option((), Repeated("Leave out", "a field to leave out", "FIELD"))
    trim: bool = option(False, Switch("Trim spaces around text", "take spaces off a text's ends"))

    def __post_init__(self) -> None:
        check_choices(self)

    @property
    def named_fields(self) -> dict[str, str]:
        """Each field that an option names, with that option."""
        return {name: each for each in ("omit", "rename", "types") for name in getattr(self, each)}


def settled_by(option: str, error: Error, column: str | None = None) -> Error:
    """The error, with the field of `ImportOptions` that settles it in `details["option"]`."""
    error.details |= {"option": option, "column": column}
    return error
