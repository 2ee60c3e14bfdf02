"""Extended JSON that is easy to read and keeps every type: as an array, or a document a line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import IO, Any

import orjson

from mapfold.core.transfer.json_reader import is_legacy_regex
from mapfold.core.values.extended import WRAPPERS, to_extended
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


def write_json(documents: Iterable[Document], stream: IO[str], watch: Watch) -> list[str]:
    notes: list[str] = []
    lead = "["
    for text in _texts(documents, notes, orjson.OPT_INDENT_2):
        stream.write(lead + f"\n{text}".replace("\n", "\n  "))
        lead = ","
    stream.write("[]\n" if lead == "[" else "\n]\n")
    return notes


def write_json_lines(documents: Iterable[Document], stream: IO[str], watch: Watch) -> list[str]:
    notes: list[str] = []
    stream.writelines(_texts(documents, notes, orjson.OPT_APPEND_NEWLINE))
    return notes


def _texts(documents: Iterable[Document], notes: list[str], style: int) -> Iterator[str]:
    for number, document in enumerate(documents, 1):
        text = orjson.dumps(to_extended(document), option=style).decode()
        if not notes and '"$' in text and (name := _reserved_name(document)):
            notes.append(
                f"document {number} has a field called {name}, which an import will take for "
                "one of Extended JSON's types"
            )
        yield text


def _reserved_name(value: Any) -> str | None:
    if type(value) is dict:
        if is_legacy_regex(value):
            return "$regex"
        if not WRAPPERS.isdisjoint(value):
            return min(WRAPPERS.intersection(value))
        value = value.values()
    for item in value:
        if type(item) in (dict, list) and (name := _reserved_name(item)):
            return name
    return None
