"""Which reader a file needs."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import fields
from pathlib import Path

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import ErrorCode
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.readers.bson import read_bson
from mapfold.core.transfer.readers.csv import read_csv
from mapfold.core.transfer.readers.json import read_json
from mapfold.core.transfer.readers.shell_text import starts_with_document
from mapfold.core.transfer.readers.xlsx import read_xlsx
from mapfold.core.transfer.source import ImportSource, Record

Reader = Callable[[ImportSource], Generator[Record, None, None]]

READERS: dict[str, Reader] = {
    **dict.fromkeys(("json", "jsonl", "ndjson"), read_json),
    **dict.fromkeys(("csv", "tsv"), read_csv),
    "bson": read_bson,
    "xlsx": read_xlsx,
}
IMPORT_SUFFIXES = (*(f".{name}" for name in READERS), ".txt", ".gz")

_FOREIGN = {
    b"\x6d\xe2\x99\x81": "a mongodump archive; dump to a folder, without --archive",
    b"PK\x03\x04": "a workbook or a zip archive; name it .xlsx, save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"SQLite format 3\0": "a database, not a file of documents",
    b"%PDF-": "a PDF file, not a file of documents",
}


def unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def reader_for(source: ImportSource) -> Reader:
    reader = _by_content(source)
    if reader in (read_json, read_bson):
        plain = ImportOptions()
        for option in fields(plain)[3:]:
            if getattr(source.options, option.name) != getattr(plain, option.name):
                fault = " is for tables, and this file's values have their own types"
                raise source.error(Note(Advice(option.name), fault), code=ErrorCode.InvalidOptions)
    return reader


def _by_content(source: ImportSource) -> Reader:
    sample = source.sample()
    name = source.options.format or unpacked(source.path).suffix.lower().removeprefix(".")
    if name == "xlsx" and sample.startswith(b"PK"):
        return read_xlsx
    for signature, kind in _FOREIGN.items():
        if sample.startswith(signature):
            raise source.error(f"this is {kind}", code=ErrorCode.CommandNotSupported)
    if source.options.format and name not in READERS:
        reason = f"mapfold cannot import {name}; it reads {', '.join(READERS)}"
        raise source.error(reason, code=ErrorCode.CommandNotSupported)
    if name == "bson":  # An empty collection is dumped as an empty file.
        return read_bson
    with source.text() as stream:
        start = stream.read(1 << 16).lstrip()
    if not start:
        raise source.error("the file is empty")
    return READERS.get(name, read_json if starts_with_document(start) else read_csv)
