"""JSON arrays, JSON Lines and documents one after another, in any kind of Extended JSON.

The standard decoder takes one document at a time from a sliding window of text. Unlike orjson
and ijson, it shows repeated names and oversized numbers to the caller, and it reads NaN.
"""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Generator
from decimal import DecimalException
from typing import IO, Any

from bson import Decimal128

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.source import Record, Source
from mapfold.core.values.extended import DEPRECATED, WRAPPERS, from_extended
from mapfold.core.values.types import INT64, MAX_DEPTH, MAX_DOCUMENT_BYTES, Document

_CHUNK = 1 << 18
_LONGEST_DOCUMENT = 8 * MAX_DOCUMENT_BYTES  # Escapes and indentation make text longer than BSON.
_LONGEST_TOKEN = 16  # An error this near the window's end may only mean that a token is cut.
_GAP = re.compile(r"[\s,\ufeff]*")
_SPECIAL = WRAPPERS | {"$regex"}

_CAUSES = {
    r"//|/\*|#": "JSON has no comments",
    r"```": "this is a Markdown code fence; remove it",
    r"['“”‘’]": 'JSON needs straight double quotes (")',  # noqa: RUF001
    r"(new )?[A-Z][\w.]*\(": 'this is the shell\'s syntax; JSON has {"$oid": …} and the like',
    r",?\s*[}\]]": "a bracket does not match, or follows a comma",
}
_DECODER_CAUSES = {
    "Expecting ','": "a comma or a closing bracket is missing",
    "Expecting ':'": "a colon is missing",
    "Expecting property": "a field name in double quotes is expected",
    "Expecting value": "a value is expected; text needs double quotes",
    "Invalid control": "a text lacks its closing quote, or holds a raw line break or tab",
    "Invalid \\": "a backslash in a text must be doubled",
}


def read_json(source: Source) -> Generator[Record, None, None]:
    with source.text() as stream:
        yield from _Scanner(source, stream).records()


def is_legacy_regex(document: Document) -> bool:
    return document.keys() == {"$regex", "$options"} and type(document["$regex"]) is str


class _Scanner:
    def __init__(self, source: Source, stream: IO[str]) -> None:
        self._source = source
        self._stream = stream
        self._window = ""
        self._at = 0
        self._line = 1
        self._decode = json.JSONDecoder(
            object_pairs_hook=self._object, parse_int=self._integer, parse_float=self._double
        ).raw_decode

    def records(self) -> Generator[Record, None, None]:
        array_line = 0
        while character := self._next_character():
            if character == "{":
                yield self._record()
            elif character == ("]" if array_line else "["):
                array_line = 0 if array_line else self._line
                self._at += 1
            else:
                raise self._syntax_error(self._at, "a document, {…}, is expected")
        if array_line:
            reason = f"the file ends before the array from line {array_line} does; is it cut short?"
            raise self._source.error(reason, self._line)

    def _next_character(self) -> str:
        while True:
            gap = _GAP.match(self._window, self._at)
            assert gap
            self._move(gap.end())
            if self._at < len(self._window) or not self._extend():
                return self._window[self._at : self._at + 1]

    def _move(self, to: int) -> None:
        self._line += self._window.count("\n", self._at, to)
        self._at = to

    def _extend(self) -> bool:
        pending = len(self._window) - self._at
        if pending > _LONGEST_DOCUMENT:
            reason = "a document may take 16 MB, and this one takes more"
            raise self._source.error(reason, self._line, ErrorCode.BSONObjectTooLarge)
        more = self._stream.read(max(_CHUNK, pending))
        self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def _record(self) -> Record:
        while True:
            try:
                document, end = self._decode(self._window, self._at)
                break
            except json.JSONDecodeError as error:
                self._extend_or_refuse(error)
            except RecursionError:
                reason = f"a document may nest at most {MAX_DEPTH} levels deep"
                raise self._source.error(reason, self._line, ErrorCode.Overflow) from None
            except Error as error:
                raise self._source.error(error.message, self._line, error.code) from None
        if type(document) is not dict:
            raise self._syntax_error(self._at, "this is a single value, not a document")
        record = Record(self._line, end - self._at, document)
        self._move(end)
        return record

    def _extend_or_refuse(self, error: json.JSONDecodeError) -> None:
        offset = error.pos - self._at
        open_text = error.msg.startswith("Unterminated")
        if (open_text or len(self._window) - error.pos < _LONGEST_TOKEN) and self._extend():
            return
        position = self._at + offset
        if open_text or not self._window[position:].strip():
            reason = "the file ends in the middle of this document; is it cut short?"
            raise self._source.error(reason, self._line) from None
        causes = (text for start, text in _DECODER_CAUSES.items() if error.msg.startswith(start))
        raise self._syntax_error(position, next(causes, error.msg)) from None

    def _syntax_error(self, position: int, otherwise: str) -> Error:
        line = self._line + self._window.count("\n", self._at, position)
        found = self._window[position : position + 30].partition("\n")[0]
        cause = next((text for sign, text in _CAUSES.items() if re.match(sign, found)), otherwise)
        place = f", at {found}" if found else ""
        start = f" (in the document from line {self._line})" if line != self._line else ""
        return self._source.error(cause + place + start, line)

    def _object(self, pairs: list[tuple[str, Any]]) -> Any:
        document = dict(pairs)
        if len(document) < len(pairs):
            name = Counter(name for name, _ in pairs).most_common(1)[0][0]
            raise Error(ErrorCode.FailedToParse, f"this document gives the field {name} twice")
        return document if _SPECIAL.isdisjoint(document) else self._wrapped(document)

    def _wrapped(self, document: Document) -> Any:
        if is_legacy_regex(document):
            parts = {"pattern": document["$regex"], "options": document["$options"]}
            return from_extended({"$regularExpression": parts})
        for name in DEPRECATED.keys() & document:
            self._source.note(f"the deprecated type {name} became {DEPRECATED[name]}", self._line)
        if type(date := document.get("$date")) is str and re.search(r"\.\d{3}0*[1-9]", date):
            self._source.note("times were cut to whole milliseconds, as BSON's are", self._line)
        return from_extended(document)

    def _integer(self, digits: str) -> int | Decimal128:
        if len(digits) < 19 or (len(digits) < 21 and int(digits) in INT64):
            return int(digits)
        return self._decimal(digits)

    def _double(self, digits: str) -> float | Decimal128:
        number = float(digits)
        if math.isinf(number) or (not number and re.match(r"[-0.]*[1-9]", digits)):
            return self._decimal(digits)
        return number

    def _decimal(self, digits: str) -> Decimal128:
        try:
            number = Decimal128(digits)
        except DecimalException:
            reason = f"no type of number can hold {digits[:50]}; put it in quotes"
            raise Error(ErrorCode.Overflow, reason) from None
        self._source.note("numbers that fit no long or double became decimals", self._line)
        return number
