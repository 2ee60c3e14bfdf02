"""JSON Lines into the stored form without a walk through each value, where that is the same.

For most values, the stored form is what orjson writes after reading them. Each way in which the
two could differ shows in the text, and leaves all of it to the scanner:

- a repeated name, which orjson drops, and with it some quotes;
- a number that may be a long, a decimal or `-0`;
- a name that is stored otherwise (`$…`, all digits) or refused (NUL), and deep nesting.

The scanner's own rules convert the commonest Extended JSON, such as `{"$date": "…"}`, in the text.
"""

from __future__ import annotations

import re
from datetime import datetime
from itertools import repeat

import orjson

from mapfold.core.errors import Error
from mapfold.core.transfer.encoded import EncodedRecords, id_first, texts_of
from mapfold.core.transfer.json_values import JsonValues
from mapfold.core.values.extended import USUAL_DATE
from mapfold.core.values.stored import encode
from mapfold.core.values.types import MAX_DEPTH

_SLICE_CHARACTERS = 1 << 17  # Its many passes are far quicker while it fits the processor's cache.
# In an outline, each digit is 0, and whatever may stand before a number is a colon.
_OUTLINE = bytes.maketrans(b"123456789,[E", b"000000000::e")
_OPENERS = bytes.maketrans(b"[", b"{")
_NO_OPENERS = bytes(set(range(256)) - set(b"{[\n"))
_UNUSUAL_NUMBER = re.compile(rb":0(?:0{9}|[0.]{16}|[0.]*e)")
_MINUS_ZERO = re.compile(rb"-0[\s,\]}]")
_NUMERIC_NAME = re.compile(r'"[0-9]+":')
_OBJECT_ID = re.compile(r'\{"\$oid":"[0-9a-f]{24}"\}')
_USUAL_DATES = re.compile(f'(?:{USUAL_DATE.pattern}")*+', re.ASCII)
_WRAPPER = re.compile(
    r'\{"(\$(?:date|numberLong|numberInt|numberDouble|numberDecimal))":"([^"\\]*)"\}'
)


def encode_lines(text: str, first_line: int, values: JsonValues) -> EncodedRecords | None:
    """None unless each line is one document, in which nothing is unusual."""
    lines: list[int] = []
    keys, bodies = [], []
    start, line, last = 0, first_line, len(text.rstrip())
    while start < len(text):
        end = text.find("\n", start + _SLICE_CHARACTERS, last) + 1 or len(text)
        part = _encode_slice(text[start:end], line, values)
        if part is None:
            return None
        lines += part.lines
        keys += part.keys
        bodies += part.bodies
        line += text.count("\n", start, end)
        start = end
    return EncodedRecords(lines, keys, bodies)


def _encode_slice(text: str, first_line: int, values: JsonValues) -> EncodedRecords | None:
    data = text.encode(errors="surrogatepass")
    outline = data.translate(_OUTLINE, b"- \t\r")
    if _UNUSUAL_NUMBER.search(outline) or _MINUS_ZERO.search(data) or _has_odd_escape(data):
        return None
    try:
        documents = list(map(orjson.loads, _lines(data)))
        if set(map(type, documents)) != {dict}:
            return None
        documents = list(map(id_first, documents))
        written = "\n".join(texts_of(documents))
        if written.count('"') != data.count(b'"') or _NUMERIC_NAME.search(written):
            return None
        bodies = _converted(written, values)
        if bodies is None or _may_be_deep(data):
            return None
        lines = range(first_line, first_line + len(bodies))
        return EncodedRecords.of_texts(lines, documents, bodies)
    except (Error, ValueError, orjson.JSONEncodeError):
        return None


def _lines(data: bytes) -> list[bytes]:
    """An array may have a document on each line too."""
    lines = data.rstrip().split(b"\n")
    return list(map(bytes.removesuffix, lines, repeat(b","))) if lines[0][-1:] == b"," else lines


def _has_odd_escape(data: bytes) -> bool:
    return b"\\" in data and (b"\\u0000" in data or b"\\u0022" in data)


def _converted(text: str, values: JsonValues) -> list[str] | None:
    """The documents' texts, unless a `$` starts any name or text but those known here."""
    if not (dollars := text.count('"$')):
        return text.split("\n")
    if text.startswith('{"$') or '\n{"$' in text:
        return None
    parts = _WRAPPER.split(text)
    if dollars != len(parts) // 3 + len(_OBJECT_ID.findall(text)):
        return None
    parts[1::3] = _stored(parts[1::3], parts[2::3], values)
    del parts[2::3]
    return "".join(parts).split("\n")


def _stored(wrappers: list[str], texts: list[str], values: JsonValues) -> list[str]:
    if set(wrappers) == {"$date"} and _USUAL_DATES.fullmatch('"'.join([*texts, ""])):
        return _stored_dates(texts)
    return [
        _stored_dates([text])[0]
        if wrapper == "$date" and USUAL_DATE.fullmatch(text)
        else encode(values.wrapped({wrapper: text}))
        for wrapper, text in zip(wrappers, texts, strict=True)
    ]


def _stored_dates(texts: list[str]) -> list[str]:
    seconds = map(datetime.timestamp, map(datetime.fromisoformat, texts))
    return [f'{{"$date":{round(each * 1000)}}}' for each in seconds]


def _may_be_deep(data: bytes) -> bool:
    """Whether a line opens as many brackets as a document may have levels."""
    return b"{" * MAX_DEPTH in data.translate(_OPENERS, _NO_OPENERS)
