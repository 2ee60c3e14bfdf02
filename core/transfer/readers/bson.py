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
from mapfold.core.transfer.readers.bson_elements import (
    ARRAY,
    DOCUMENT,
    REGEX,
    SCOPED_CODE,
    elements_of,
    length_at,
)
from mapfold.core.transfer.readers.buckets import measurements_in
from mapfold.core.transfer.readers.dump import dumped_series
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.values.depth import TOO_DEEP
from mapfold.core.values.extended import DEPRECATED, from_extended
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document

PIECE_BYTES = 2 << 20

_CODEC: CodecOptions[Document] = CodecOptions(datetime_conversion=DatetimeConversion.DATETIME_AUTO)
_DEPRECATED = {6: "$undefined", 12: "$dbPointer", 14: "$symbol"}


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
    """Each document's place and bytes. A time series' measurements have their bucket's place."""
    if not (series := dumped_series(source.path)):
        yield from _stored(source)
        return
    source.note("the measurements of this time series became ordinary documents")
    with closing(_stored(source)) as buckets:
        for offset, bucket in buckets:
            try:
                yield from ((offset, each) for each in measurements_in(bucket, series))
            except (ValueError, LookupError, OverflowError, RecursionError):
                raise source.error("this bucket of measurements is damaged", offset) from None


def _stored(source: ImportSource) -> Generator[tuple[int, bytes], None, None]:
    source.unit = "byte"
    offset = 0
    with source.binary() as stream:
        while head := stream.read(4):
            size = length_at(head, 0)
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


def _document(data: bytes, note: Callable[[str], None]) -> Document:
    pairs = list(_elements(data, note))
    if len(document := dict(pairs)) < len(pairs):
        raise repeated_field(pairs)
    return document


def _elements(data: bytes, note: Callable[[str], None]) -> Iterator[tuple[str, Any]]:
    return ((name.decode(), _value(*value, note)) for name, value in elements_of(data))


def _value(kind: int, data: bytes, note: Callable[[str], None]) -> Any:
    if kind == DOCUMENT:
        return _document(data, note)
    if kind == ARRAY:
        return [item for _, item in _elements(data, note)]
    if kind == SCOPED_CODE:
        scope = 8 + length_at(data, 4)
        return bson.Code(data[8 : scope - 1].decode(), _document(data[scope:], note))
    if kind == REGEX:
        pattern, options, _ = data.decode().split("\0")
        return from_extended({"$regularExpression": {"pattern": pattern, "options": options}})
    if name := _DEPRECATED.get(kind):
        note(f"the deprecated type {name} became {DEPRECATED[name]}")
    alone = (len(data) + 7).to_bytes(4, "little") + bytes([kind, 0]) + data + b"\0"
    return bson.decode(alone, _CODEC)[""]
