"""BSON documents one after another, as mongodump writes them.

pymongo decodes and validates, but it converts deprecated types, drops a repeated name and
reorders a DBRef without a word. So a document that does not encode back to its own bytes is
read again, element by element.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any

import bson
from bson.codec_options import CodecOptions, DatetimeConversion
from bson.errors import BSONError

from mapfold.core.batching import in_batches
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.encoded import EncodedRecords
from mapfold.core.transfer.json_values import repeated_field
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.values.depth import TOO_DEEP
from mapfold.core.values.extended import DEPRECATED, from_extended
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document

PIECE_BYTES = 2 << 20

_CODEC: CodecOptions[Document] = CodecOptions(datetime_conversion=DatetimeConversion.DATETIME_AUTO)
_DOCUMENT, _ARRAY, _REGEX, _SCOPED_CODE = 3, 4, 11, 15
_DEPRECATED = {6: "$undefined", 12: "$dbPointer", 14: "$symbol"}
_FIXED_SIZES = {1: 8, 6: 0, 7: 12, 8: 1, 9: 8, 10: 0, 16: 4, 17: 8, 18: 8, 19: 16, 127: 0, 255: 0}
_UNCOUNTED_BYTES = {2: 4, 3: 0, 4: 0, 5: 5, 12: 16, 13: 4, 14: 4, 15: 0}


def read_bson(source: ImportSource) -> Generator[Record, None, None]:
    with closing(_framed(source)) as frames:
        yield from (_record(source, *frame) for frame in frames)


def encode_bson(source: ImportSource) -> Generator[EncodedRecords, None, None]:
    source.unit = "byte"
    faults: list[Error] = []

    def frames() -> Generator[tuple[int, bytes], None, None]:
        try:
            yield from _framed(source)
        except Error as error:  # A document before it may be damaged, and be the cause.
            faults.append(error)

    with closing(frames()) as sound:
        pieces = in_batches(sound, PIECE_BYTES, lambda frame: len(frame[1]) + 100)
        yield from source.mapped(_encode, pieces)
    if faults:
        raise faults[0]


def _encode(source: ImportSource, frames: list[tuple[int, bytes]]) -> EncodedRecords:
    return EncodedRecords.of(source, (_record(source, *frame) for frame in frames))


def _framed(source: ImportSource) -> Generator[tuple[int, bytes], None, None]:
    """Each document's place and bytes."""
    source.unit = "byte"
    offset = 0
    with source.binary() as stream:
        while head := stream.read(4):
            size = _length(head, 0)
            if len(head) == 4 and not 5 <= size <= MAX_DOCUMENT_BYTES:
                reason = f"a document takes 5 bytes to 16 MB, and this one claims {size:,} bytes"
                raise source.error(f"{reason}; is this BSON?", offset)
            if len(head) < 4 or len(data := head + stream.read(size - 4)) < size:
                reason = "the file ends in the middle of this document; is it cut short?"
                raise source.error(reason, offset)
            yield offset, data
            offset += size


def _record(source: ImportSource, offset: int, data: bytes) -> Record:
    try:
        document = bson.decode(data, _CODEC)
        if bson.encode(document) != data:
            document = _document(data, lambda text: source.note(text, offset))
    except (BSONError, RecursionError, ValueError) as error:
        if "recursion" not in str(error):  # bson keeps only the text of a RecursionError.
            raise source.error(f"this document is damaged: {error}", offset) from None
        raise source.error(TOO_DEEP, offset, ErrorCode.Overflow) from None
    except Error as error:
        raise source.error(error.message, offset, error.code) from None
    return Record(offset, len(data), document)


def _length(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little", signed=True)


def _document(data: bytes, note: Callable[[str], None]) -> Document:
    pairs = list(_elements(data, note))
    if len(document := dict(pairs)) < len(pairs):
        raise repeated_field(pairs)
    return document


def _elements(data: bytes, note: Callable[[str], None]) -> Iterator[tuple[str, Any]]:
    at = 4
    while kind := data[at]:
        start = data.index(0, at + 1) + 1
        if kind == _REGEX:
            end = data.index(0, data.index(0, start) + 1) + 1
        elif kind in _FIXED_SIZES:
            end = start + _FIXED_SIZES[kind]
        else:
            end = start + _length(data, start) + _UNCOUNTED_BYTES.get(kind, 0)
        if not start <= end < len(data):
            raise ValueError("a value runs past its end")
        yield data[at + 1 : start - 1].decode(), _value(kind, data[start:end], note)
        at = end


def _value(kind: int, data: bytes, note: Callable[[str], None]) -> Any:
    if kind == _DOCUMENT:
        return _document(data, note)
    if kind == _ARRAY:
        return [item for _, item in _elements(data, note)]
    if kind == _SCOPED_CODE:
        scope = 8 + _length(data, 4)
        return bson.Code(data[8 : scope - 1].decode(), _document(data[scope:], note))
    if kind == _REGEX:
        pattern, options, _ = data.decode().split("\0")
        return from_extended({"$regularExpression": {"pattern": pattern, "options": options}})
    if name := _DEPRECATED.get(kind):
        note(f"the deprecated type {name} became {DEPRECATED[name]}")
    alone = (len(data) + 7).to_bytes(4, "little") + bytes([kind, 0]) + data + b"\0"
    return bson.decode(alone, _CODEC)[""]
