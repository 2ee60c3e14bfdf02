"""Messages as bytes: OP_MSG, and the OP_QUERY with which drivers open a connection."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import bson
import google_crc32c
from bson import Code
from bson.codec_options import CodecOptions, DatetimeConversion
from bson.errors import BSONError
from bson.raw_bson import RawBSONDocument
from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.depth import TOO_DEEP
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document

MAX_MESSAGE_BYTES = 48_000_000
_MAX_REPLY_BYTES = MAX_DOCUMENT_BYTES + 16 * 1024  # The largest document, and its wrapping.

_HEADER = struct.Struct("<iiii")  # Length, identifier, the identifier answered, operation.
_OP_REPLY, _OP_QUERY, _OP_MSG = 1, 2004, 2013
_HAS_CHECKSUM, _MORE_TO_COME, _REQUIRED_FLAGS = 1, 2, 0xFFFF
_BODY, _SEQUENCE = 0, 1
_QUERY_FAILED = 2
_CODEC: CodecOptions[Document] = CodecOptions(datetime_conversion=DatetimeConversion.DATETIME_AUTO)
_RAW_CODEC = _CODEC.with_options(document_class=RawBSONDocument)


class Malformed(Exception):
    """Bytes that are no message, after which nothing on the connection can be trusted."""


class Message(Struct, frozen=True):
    identifier: int
    command: Document | None  # None for an OP_QUERY that reads a collection.
    is_legacy: bool = False
    wants_reply: bool = True
    refusal: Error | None = None  # Why a sound message could not be read.

    def reply(self, document: Document) -> bytes:
        data = encoded(document)
        if len(data) > _MAX_REPLY_BYTES:
            raise Error(
                ErrorCode.BSONObjectTooLarge,
                f"a reply may take 16 MB, and this one takes {len(data) / 2**20:.1f} MB;"
                " write the rows to a collection, or read them through a cursor",
            )
        if self.is_legacy:
            flags = _QUERY_FAILED if "$err" in document else 0
            operation, start = _OP_REPLY, struct.pack("<iqii", flags, 0, 0, 1)
        else:
            operation, start = _OP_MSG, struct.pack("<IB", 0, _BODY)
        length = _HEADER.size + len(start) + len(data)
        return _HEADER.pack(length, 0, self.identifier, operation) + start + data


def encoded(document: Document) -> bytes:
    try:
        # Encoded as a field, since bson moves the `_id` of an outermost document to the front.
        return bson.encode({"": document})[6:-1]
    except BSONError as error:
        raise Error(ErrorCode.BadValue, f"the reply cannot be sent as BSON: {error}") from None


def read_message(receive: Callable[[int], bytes], limit: int) -> Message:
    header = receive(_HEADER.size)
    length, identifier, _, operation = _HEADER.unpack(header)
    if not _HEADER.size < length <= limit or operation not in (_OP_MSG, _OP_QUERY):
        raise Malformed
    data = header + receive(length - _HEADER.size)
    try:
        return _message(identifier, data) if operation == _OP_MSG else _query(identifier, data)
    except (BSONError, ValueError, RecursionError, struct.error) as error:
        if "recursion" not in str(error):  # bson keeps only the text of a RecursionError.
            raise Malformed from error
    is_legacy = operation == _OP_QUERY
    refusal = Error(ErrorCode.Overflow, TOO_DEEP)
    wants_reply = is_legacy or not data[_HEADER.size] & _MORE_TO_COME
    return Message(identifier, None, is_legacy, wants_reply, refusal)


def _message(identifier: int, data: bytes) -> Message:
    (flags,) = struct.unpack_from("<I", data, _HEADER.size)
    if flags & _REQUIRED_FLAGS & ~(_HAS_CHECKSUM | _MORE_TO_COME):
        raise Malformed
    if flags & _HAS_CHECKSUM:
        data, checksum = data[:-4], int.from_bytes(data[-4:], "little")
        if google_crc32c.value(data) != checksum:
            raise Malformed
    bodies: list[Document] = []
    sequences: Document = {}
    place = _HEADER.size + 4
    while place < len(data):
        kind, section = data[place], _sized(data, place + 1)
        place += 1 + len(section)
        if kind == _BODY:
            bodies += _decoded(section)
            continue
        name, documents = section[4:].split(b"\0", 1)
        if kind != _SEQUENCE or name.decode() in sequences:
            raise Malformed
        sequences[name.decode()] = _decoded(documents)
    if len(bodies) != 1 or bodies[0].keys() & sequences.keys():
        raise Malformed
    return Message(identifier, bodies[0] | sequences, wants_reply=not flags & _MORE_TO_COME)


def _query(identifier: int, data: bytes) -> Message:
    namespace, rest = data[_HEADER.size + 4 :].split(b"\0", 1)
    database, _, collection = namespace.decode().partition(".")
    [query] = _decoded(_sized(rest, 8))  # After the numbers to skip and to return.
    command = query.get("$query", query)
    if type(command) is not dict:
        raise Malformed
    is_command = collection == "$cmd"
    return Message(identifier, command | {"$db": database} if is_command else None, is_legacy=True)


def _decoded(data: bytes) -> list[Document]:
    # bson reads a document with `$ref` and `$id` as a DBRef, which reorders and drops fields.
    if b"$ref\0" in data:
        return [_plain(each) for each in bson.decode_all(data, _RAW_CODEC)]
    return bson.decode_all(data, _CODEC)


def _plain(value: Any) -> Any:
    if isinstance(value, RawBSONDocument):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, Code) and value.scope is not None:
        return Code(str(value), _plain(value.scope))
    return list(map(_plain, value)) if type(value) is list else value


def _sized(data: bytes, start: int) -> bytes:
    """The part at `start`, which begins with its own length."""
    (size,) = struct.unpack_from("<i", data, start)
    if not 4 < size <= len(data) - start:
        raise Malformed
    return data[start : start + size]
