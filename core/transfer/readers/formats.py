"""Which reader a file needs. Its content counts for more than its suffix."""

from __future__ import annotations

import re
from collections.abc import Generator
from contextlib import closing
from typing import Literal

import bson

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.encoded import EncodedRecords
from mapfold.core.transfer.fields import edited, edits_fields
from mapfold.core.transfer.options import TABLE_OPTIONS, ImportOptions
from mapfold.core.transfer.readers.bson import encode_bson, read_bson
from mapfold.core.transfer.readers.csv import csv_grid
from mapfold.core.transfer.readers.json import encode_json, read_json
from mapfold.core.transfer.readers.shell_text import starts_with_document
from mapfold.core.transfer.readers.xlsx import xlsx_grid
from mapfold.core.transfer.source import ImportSource, Record, batched
from mapfold.core.transfer.tables.spool import ParsedBlocks
from mapfold.core.transfer.tables.table import Table

Kind = Literal["json", "bson", "csv", "xlsx"]
KINDS: dict[str, Kind] = {
    **dict.fromkeys(("json", "jsonl", "ndjson", "geojson"), "json"),
    **dict.fromkeys(("csv", "tsv"), "csv"),
    "bson": "bson",
    "xlsx": "xlsx",
}
GRIDS = {"csv": csv_grid, "xlsx": xlsx_grid}

_SAVE = "save it as CSV or JSON"
_FOREIGN_BYTES = {
    rb"PK\x03\x04.{26}mimetype": "an OpenDocument file; save it as .xlsx or CSV",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook, old or with a password; save it as CSV or .xlsx",
    rb"SQLite format 3\0": "a database, not a file of documents",
    rb"%PDF-": "a PDF file, not a file of documents",
    rb"PAR1\x15": f"a Parquet file; {_SAVE}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image, not a file of documents",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "packed with 7-Zip, RAR or zstd; unpack it first",
}
_FOREIGN_TEXT = {
    r"(?is)(<\?xml.*?>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body|table|meta|div)[\s>]": (
        "HTML, not a table; open it in a spreadsheet and save it as CSV"
    ),
    r"(?s)<\?xml|<([\w:.-]+)(\s[^<>]*)?>\s*<.*</": f"XML; {_SAVE}",
    r"(?i)(?>--.*\s*|/\*(?s:.*?)\*/;?\s*)*+((create|drop) (table|database|schema) [^,\t\n]*[(;]"
    r"|insert into \S+\s*(\(|values)|(set|pragma|use|begin)\b[^,\t;\n]*;\s*\n(?s:.*)\binsert|"
    r"set \w+ = .*;\n)": "SQL; export the table from its database as CSV or JSON",
    r"(?>#.*\s*)*+(%YAML|---\s*\n(- |[\w-]+:\s)|(- )?[\w-]+:( [^,;\t\n]*)?\n\s*(- |[\w-]+:\s)"
    r"[^,;\t\n]*(\n[ -][^\n]*|\n[\w-]+:\s|\s*\Z))": f"YAML; {_SAVE}",
}
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_JSON_START = re.compile(r'(\[\s*)?\{\s*"[^"\n]*"\s*:')


def records_in(source: ImportSource) -> Generator[Record, None, None]:
    """The file's documents, as the options would have them."""
    if (kind := kind_of_file(source)) in GRIDS:
        yield from Table(source, GRIDS[kind](source)).records()
    else:
        yield from edited(source, read_json(source) if kind == "json" else read_bson(source))


def batches_in(
    source: ImportSource, *, may_encode: bool
) -> Generator[list[Record] | EncodedRecords, None, None]:
    """`records_in`, some at a time, and where that saves time in a workspace's stored form."""
    kind = kind_of_file(source)
    if may_encode and kind == "csv":
        with closing(ParsedBlocks(source)) as spool:
            yield from Table(source, csv_grid(source), spool).encoded()
    elif may_encode and kind in GRIDS:
        yield from Table(source, GRIDS[kind](source)).encoded()
    elif may_encode and not edits_fields(source):
        yield from encode_json(source) if kind == "json" else encode_bson(source)
    else:
        with closing(records_in(source)) as records:
            yield from batched(records)


def kind_of_file(source: ImportSource) -> Kind:
    kind = _by_content(source)
    foreign = dict.fromkeys(() if kind == "json" else ["records"], "JSON, and this file is none")
    if kind not in GRIDS:
        typed = "tables, and this file's values have their own types"
        foreign |= dict.fromkeys(TABLE_OPTIONS, typed)
    for option, purpose in foreign.items():
        if getattr(source.options, option) != getattr(ImportOptions, option):
            reason = Note(Advice(option), f" is for {purpose}")
            raise source.error(reason, code=ErrorCode.InvalidOptions)
    return kind


def _by_content(source: ImportSource) -> Kind:
    sample, name, is_forced = source.sample(), source.format, bool(source.options.format)
    for signature, kind in _FOREIGN_BYTES.items():
        if re.match(signature, sample, re.DOTALL):
            raise _foreign(source, kind)
    if sample.startswith(b"PK\x03\x04"):
        return "xlsx"
    if name == "bson" or _is_bson(sample):  # An empty collection is dumped as an empty file.
        return "bson"
    if not is_forced and not source.options.encoding and _is_binary(sample):
        raise _foreign(source, "a binary file, not a file of documents")
    with source.text() as stream:
        start = stream.read(1 << 16).lstrip()
    if not start:
        raise source.error("the file is empty")
    if is_forced:
        return KINDS[name]
    for pattern, kind in _FOREIGN_TEXT.items():
        if re.match(pattern, start):
            raise _foreign(source, kind)
    if _JSON_START.match(start):
        return "json"
    return KINDS.get(name, "json" if starts_with_document(start) else "csv")


def _is_bson(sample: bytes) -> bool:
    size = int.from_bytes(sample[:4], "little")
    return 5 <= size <= len(sample) and bson.is_valid(sample[:size])


def _is_binary(sample: bytes) -> bool:
    """Control characters are rare in text, unless it is UTF-16."""
    start = sample[:4096]
    is_wide = start[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0" in (start[:1], start[1:2])
    return not is_wide and len(_CONTROL.findall(start)) > 2 + len(start) // 50


def _foreign(source: ImportSource, kind: str) -> Error:
    return source.error(f"this is {kind}", code=ErrorCode.CommandNotSupported)
