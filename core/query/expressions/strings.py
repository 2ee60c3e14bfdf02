"""Operators on text. As in MongoDB, letter case is that of ASCII alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from bson import Code, Timestamp

from mapfold.core.errors import Error
from mapfold.core.query.expressions.date_text import iso_date
from mapfold.core.query.expressions.operands import (
    MOST_CHARACTERS,
    any_null,
    check_fits_long,
    check_length,
    int32,
    is_null,
    search_position,
    text,
    wrong,
)
from mapfold.core.query.expressions.table import Form, named, positional
from mapfold.core.values.numbers import as_double
from mapfold.core.values.order import compare
from mapfold.core.values.types import DATES, is_number

_BLANKS = "\0 \t\n\v\f\r\xa0\u1680" + "".join(map(chr, range(0x2000, 0x200B)))
_REPLACE = Form(51751, 51750, {"input": 51749, "find": 51748, "replacement": 51747})


def _coerced(value: Any, name: str) -> str:
    """The older operators take numbers and dates for text too."""
    if type(value) is str:
        return value
    if is_null(value):
        return ""
    if type(value) is float:
        return f"{value:g}"
    if is_number(value) or type(value) is Code:
        return str(int(value) if isinstance(value, int) else value)
    if type(value) in DATES:
        return iso_date(value)
    if type(value) is Timestamp:
        moment = value.as_datetime()
        return f"{moment:%b} {moment.day:2} {moment:%H:%M:%S}:{value.inc}"
    raise wrong(16007, name, "text", value)


positional("$toLower")(lambda value: _coerced(value, "$toLower").encode().lower().decode())
positional("$toUpper")(lambda value: _coerced(value, "$toUpper").encode().upper().decode())
positional("$strLenCP")(lambda value: len(text(value, 34471, "$strLenCP")))
positional("$strLenBytes")(lambda value: len(text(value, 34473, "$strLenBytes").encode()))


@positional("$strcasecmp")
def _compare_caseless(left: Any, right: Any) -> int:
    return compare(
        *(_coerced(each, "$strcasecmp").encode().upper().decode() for each in (left, right))
    )


@positional("$concat", until_null=True)
def _concat(*values: Any) -> str | None:
    for value in values:
        if is_null(value):
            return None
        text(value, 16702, "$concat")
    check_length(sum(map(len, values)), MOST_CHARACTERS, "$concat")
    return "".join(values)


def _byte_count(number: Any) -> int:
    check_fits_long(number, "$substrBytes")
    return int(size) if abs(size := as_double(number)) <= 2**63 else -1


@positional("$substr")
@positional("$substrBytes")
def _substring_bytes(value: Any, start: Any, length: Any) -> str:
    data = _coerced(value, "$substrBytes").encode()
    for number, code in ((start, 16034), (length, 16035)):
        if not is_number(number):
            raise wrong(code, "$substrBytes", "numbers", number)
    first, count = _byte_count(start), _byte_count(length)
    if first < 0:
        raise wrong(50752, "$substrBytes", "a start of 0 or more", start)
    end = len(data) if count < 0 else first + count
    for position, code in ((first, 28656), (end, 28657)):
        if position < len(data) and data[position] & 0xC0 == 0x80:
            raise Error(code, "$substrBytes would cut a character in two; use $substrCP")
    return data[first:end].decode()


@positional("$substrCP")
def _substring(value: Any, start: Any, length: Any) -> str:
    value = _coerced(value, "$substrCP")
    first = int32(start, 34451 if is_number(start) else 34450, "$substrCP")
    count = int32(length, 34453 if is_number(length) else 34452, "$substrCP")
    if count < 0:
        raise wrong(34454, "$substrCP", "a length of 0 or more", length)
    if first < 0:
        raise wrong(34455, "$substrCP", "a start of 0 or more", start)
    return str(value[first : first + count])


def _search(
    name: str, not_text: int, not_token: int, find: Callable[[str, str, int, int], int]
) -> None:

    @positional(name, until_null=True)
    def search(value: Any, token: Any, start: Any = 0, end: Any = 2**31 - 1) -> Any:
        if is_null(value):
            return None
        value, token = text(value, not_text, name), text(token, not_token, name)
        return find(value, token, search_position(start, name), search_position(end, name))


def _find_bytes(value: str, token: str, start: int, end: int) -> int:
    return value.encode().find(token.encode(), start, end)


def _find_characters(value: str, token: str, start: int, end: int) -> int:
    """Here a match need only begin before `end`."""
    found = value.find(token, start)
    return found if not value or found < min(end, len(value)) else -1


_search("$indexOfBytes", 40091, 40092, _find_bytes)
_search("$indexOfCP", 40093, 40094, _find_characters)


@positional("$split")
def _split(value: Any, separator: Any) -> list[str] | None:
    if any_null(value, separator):
        return None
    value = text(value, 40085, "$split")
    if not text(separator, 40086, "$split"):
        raise Error(40087, "$split needs a separator that is not empty")
    return list(value.split(separator))


def _trimming(name: str, strip: Callable[[str, str], str]) -> None:
    @named(name, Form(50696, 50694, {"input": 50695}, ["chars"]))
    def trim(value: Any, characters: Any = _BLANKS) -> str | None:
        if is_null(value):
            return None
        text(value, 50699, name)
        if is_null(characters):
            return None
        return strip(value, text(characters, 50700, name))


_trimming("$trim", str.strip)
_trimming("$ltrim", str.lstrip)
_trimming("$rtrim", str.rstrip)


def _replacing(name: str, most: int) -> None:
    @named(name, _REPLACE)
    def replace(value: Any, old: Any, new: Any) -> Any:
        for each, code in ((value, 51746), (old, 51745), (new, 51744)):
            if not is_null(each):
                text(each, code, name)
        if any_null(value, old, new):
            return None
        count = value.count(old) if most < 0 else most
        check_length(len(value) + count * (len(new) - len(old)), MOST_CHARACTERS, name)
        return value.replace(old, new, most)


_replacing("$replaceOne", 1)
_replacing("$replaceAll", -1)
