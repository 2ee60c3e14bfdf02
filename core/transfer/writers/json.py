"""Extended JSON that is easy to read and keeps every type: as an array, or a document a line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import IO, Any

import orjson
from bson import Code

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.json_values import is_legacy_regex
from mapfold.core.transfer.writers.caveats import ExportNotes
from mapfold.core.values.extended import WRAPPERS, to_extended
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


def write_json(documents: Iterable[Document], stream: IO[bytes], watch: Watch) -> ExportNotes:
    lead = b"["
    for text in _texts(documents, orjson.OPT_INDENT_2):
        stream.write(lead + (b"\n" + text).replace(b"\n", b"\n  "))
        lead = b","
    stream.write(b"[]\n" if lead == b"[" else b"\n]\n")
    return ExportNotes()


def write_json_lines(documents: Iterable[Document], stream: IO[bytes], watch: Watch) -> ExportNotes:
    stream.writelines(_texts(documents, orjson.OPT_APPEND_NEWLINE))
    return ExportNotes()


def _texts(documents: Iterable[Document], style: int) -> Iterator[bytes]:
    for number, document in enumerate(documents, 1):
        text = orjson.dumps(to_extended(document), option=style)
        if b'"$' in text and (name := _reserved_name(document)):
            raise Error(
                ErrorCode.DollarPrefixedFieldName,
                f"document {number:,} has a field called {name}, which would come back from "
                "JSON as a value of another type; export to .bson, which keeps it",
            )
        yield text


def _reserved_name(value: Any) -> str | None:
    if type(value) is Code:
        value = value.scope or {}
    if type(value) is dict:
        if is_legacy_regex(value):
            return "$regex"
        if not WRAPPERS.isdisjoint(value):
            return min(WRAPPERS.intersection(value))
        value = value.values()
    for item in value:
        if type(item) in (dict, list, Code) and (name := _reserved_name(item)):
            return name
    return None
