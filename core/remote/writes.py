"""Inserts, updates and deletes of any length, cut into commands that a server accepts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import bson
from bson.binary import UuidRepresentation
from bson.codec_options import CodecOptions
from bson.errors import BSONError
from bson.raw_bson import RawBSONDocument

from mapfold.core.command_options import Options
from mapfold.core.errors import Error, ErrorCode, ignoring
from mapfold.core.values.stored import encode_document
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document
from mapfold.core.watch import Watch

STATEMENTS = {"insert": "documents", "update": "updates", "delete": "deletes"}
# A field for mapfold's own writes, with which a server that can keeps an empty timestamp.
VERBATIM = "$verbatim"

_EMPTY_TIMESTAMP = re.compile(rb"\x11[^\0]{0,1024}\0{9}")  # In BSON. A false match is harmless.
_BATCH_BYTES = 8 * 2**20
# A server blanks its messages once a reply's errors pass a megabyte, and must fit the rest in 16.
_BATCH_STATEMENTS = 10_000
_CODEC: CodecOptions[Document] = CodecOptions(uuid_representation=UuidRepresentation.STANDARD)

Send = Callable[[Document, Watch], Document]


def write(send: Send, command: Options, watch: Watch) -> Document:
    field, is_ordered = STATEMENTS[command.owner], command.flag("ordered", True)
    total: Document = {"n": 0}
    for start, batch in _batches(command.batch(field), is_stored=command.owner == "insert"):
        if isinstance(batch, Error):
            reply = {"writeErrors": [{"index": 0, "code": batch.code, "errmsg": batch.message}]}
        else:
            reply = _send_batch(send, {**command.fields, field: batch}, batch, watch)
        _add(total, reply, start)
        if is_ordered and "writeErrors" in reply:
            break
    return total | {"ok": 1.0}


def _send_batch(
    send: Send, command: Document, batch: list[RawBSONDocument], watch: Watch
) -> Document:
    """Unless told otherwise, a server puts the time in place of a top-level `Timestamp(0, 0)`."""
    if command.pop(VERBATIM, False) and any(_EMPTY_TIMESTAMP.search(each.raw) for each in batch):
        with ignoring(ErrorCode.IDLUnknownField):  # Older servers cannot be told.
            return send(command | {"bypassEmptyTsReplacement": True}, watch)
    return send(command, watch)


def _batches(
    statements: Sequence[Mapping[str, Any]], *, is_stored: bool
) -> Iterator[tuple[int, list[RawBSONDocument] | Error]]:
    """Each run of statements, or the error of a single one, with its position."""
    batch: list[RawBSONDocument] = []
    start = size = 0
    for place, statement in enumerate(statements):
        data = _encoded(statement, is_stored)
        if batch and (
            isinstance(data, Error)
            or size + len(data) > _BATCH_BYTES
            or len(batch) == _BATCH_STATEMENTS
        ):
            yield start, batch
            batch, start, size = [], place, 0
        if isinstance(data, Error):
            yield place, data
            start = place + 1
        else:
            batch.append(RawBSONDocument(data))
            size += len(data)
    if batch:
        yield start, batch


def _encoded(statement: Mapping[str, Any], is_stored: bool) -> bytes | Error:
    try:
        data = bson.encode(statement, codec_options=_CODEC)
        if len(data) <= MAX_DOCUMENT_BYTES or not is_stored:
            return data
        reason = "it is too large"
    except (BSONError, ValueError, OverflowError, RecursionError) as error:
        reason = str(error)
    try:
        encode_document(statement)  # For the words and the code that a workspace has.
    except Error as error:
        return error
    return Error(ErrorCode.BadValue, f"this document cannot be stored: {reason}")


def _add(total: Document, reply: Document, start: int) -> None:
    for name, value in reply.items():
        if name in ("n", "nModified"):
            total[name] = total.get(name, 0) + value
        elif name in ("writeErrors", "upserted"):
            moved = (each | {"index": each["index"] + start} for each in value)
            total.setdefault(name, []).extend(moved)
        elif name != "ok":
            total.setdefault(name, value)
