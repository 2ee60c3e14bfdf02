"""Extended JSON that is easy to read and keeps every type: as an array, or a document a line."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import repeat
from typing import IO, Any

import orjson
from bson import Code

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.json_values import is_legacy_regex
from mapfold.core.transfer.writers.batch import RowBatch
from mapfold.core.transfer.writers.caveats import ExportNotes
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.transfer.writers.stored_dates import iso_texts
from mapfold.core.values.extended import WRAPPERS, to_extended
from mapfold.core.values.stored import decode
from mapfold.core.watch import Watch

# In stored text, a name that starts with $ is a tag or is escaped, and no string can hold `{"$`.
# The tag of an ObjectId is Extended JSON already, and these others hold one number or plain text.
_SCALARS = "date|long|double|decimal"
_SCALAR_TAG = re.compile(rf'(\{{"\$(?:{_SCALARS})":[^}}]*+\}})')
_OTHER_NAME = re.compile(rf'"\$(?!(?:oid|{_SCALARS})":)(?:[^"\\]|\\.)*+":')


def encode_json(batch: RowBatch, shape: ExportProjection) -> bytes:
    """The array's elements, each on a new line."""
    return orjson.dumps(_extended(batch), option=orjson.OPT_INDENT_2)[1:-2]


def write_json(
    pieces: Iterable[bytes], stream: IO[bytes], shape: ExportProjection, watch: Watch
) -> ExportNotes:
    lead = b"["
    for piece in pieces:
        stream.write(lead + piece)
        lead = b","
    stream.write(b"[]\n" if lead == b"[" else b"\n]\n")
    return ExportNotes()


def encode_json_lines(batch: RowBatch, shape: ExportProjection) -> bytes:
    return b"\n".join([*map(orjson.dumps, _extended(batch)), b""])


def _extended(batch: RowBatch) -> Any:
    """`to_extended` of the rows. Of stored text, only the tagged values are visited."""
    if isinstance(batch.rows, str) and not _OTHER_NAME.search(batch.rows):
        parts = _SCALAR_TAG.split(batch.rows)
        parts[1::2] = _extended_texts(parts[1::2])
        return orjson.loads("".join(parts))
    documents = batch.documents()
    for number, document in enumerate(documents, batch.before + 1):
        if name := _reserved_name(document):
            raise Error(
                ErrorCode.DollarPrefixedFieldName,
                f"document {number:,} has a field called {name}, which would come back from "
                "JSON as a value of another type; export to .bson, which keeps it",
            )
    return to_extended(documents)


def _extended_texts(tags: list[str]) -> Iterable[str]:
    array = f"[{','.join(tags)}]"
    if dates := iso_texts(list(map(dict.get, orjson.loads(array), repeat("$date")))):
        return [f'{{"$date":"{date}"}}' for date in dates]
    return map(bytes.decode, map(orjson.dumps, to_extended(decode(array))))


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
