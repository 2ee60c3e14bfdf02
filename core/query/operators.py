"""The query operators that test one value. Each turns its operand into that test."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from bson import Int64, MaxKey, MinKey, Regex

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query import patterns
from mapfold.core.query.filters import Test
from mapfold.core.values.order import NAN_KEY, ORDERINGS, sort_key
from mapfold.core.values.types import (
    INT32,
    INT64,
    MISSING,
    TYPE_NUMBERS,
    TYPES_BY_NUMBER,
    exact,
    is_number,
    regex_options,
    type_name,
    whole,
)

OPERATORS: dict[str, Callable[[Any], Test]] = {}

# Python compares these among themselves just as BSON does, NaN apart.
_PLAIN_NUMBERS = frozenset({int, Int64, float})
_PLAIN = frozenset({*_PLAIN_NUMBERS, str})


def operator(name: str) -> Callable[[Callable[[Any], Test]], Callable[[Any], Test]]:
    return lambda build: OPERATORS.setdefault(name, build)


def bad(message: str) -> Error:
    return Error(ErrorCode.BadValue, message)


def holds_operators(value: Any) -> bool:
    """Whether this is something like `{$gt: 1}`, rather than a value to compare with."""
    first = next(iter(value), "") if type(value) is dict else ""
    return first.startswith("$") and first not in ("$ref", "$id", "$db")


def query_key(value: Any) -> bytes:
    """A value's sort key in a query, where a missing field is null."""
    return sort_key(None if value is MISSING else value)


@operator("$eq")
def equal(wanted: Any) -> Test:
    if type(wanted) is str:
        return lambda value: type(value) is str and value == wanted
    return _among([wanted])


def _among(values: list[Any]) -> Test:
    keys = {sort_key(value) for value in values}
    plain = {value for value in values if type(value) in _PLAIN}
    if NAN_KEY in keys or any(type_name(value) == "decimal" for value in values):
        return lambda value: query_key(value) in keys
    return lambda value: value in plain if type(value) in _PLAIN else query_key(value) in keys


@operator("$in")
def one_of(values: Any) -> Test:
    if type(values) is not list:
        raise bad(f"$in and $nin need an array, not {brief(values)}")
    if any(map(holds_operators, values)):
        raise bad("$in and $nin take values, not operators")
    among = _among(values)
    if searches := [matching(value) for value in values if type(value) is Regex]:
        return lambda value: among(value) or any(search(value) for search in searches)
    return among


def _comparison(holds: Callable[[Any, Any], bool]) -> Callable[[Any], Test]:
    def build(bound: Any) -> Test:
        if type(bound) is Regex:
            raise bad("a regular expression cannot be the bound of a comparison")
        bound_key = sort_key(bound)
        spans_types = type(bound) in (MinKey, MaxKey)

        def by_key(value: Any) -> bool:
            key = query_key(value)
            if key[0] != bound_key[0] or (key == NAN_KEY) != (bound_key == NAN_KEY):
                return spans_types and holds(key, bound_key)
            return holds(key, bound_key)

        if type(bound) not in _PLAIN or bound_key == NAN_KEY:
            return by_key
        alike = {str} if type(bound) is str else _PLAIN_NUMBERS
        return lambda value: holds(value, bound) if type(value) in alike else by_key(value)

    return build


OPERATORS.update({name: _comparison(holds) for name, holds in ORDERINGS.items()})


@operator("$regex")
def matching(regex: Regex[str]) -> Test:
    pattern = patterns.compiled(regex.pattern, regex_options(regex))
    return lambda value: (
        patterns.occurs(pattern, value)
        if type(value) is str
        else type(value) is Regex and value == regex
    )


@operator("$type")
def of_type(wanted: Any) -> Test:
    if wanted == []:
        raise Error(ErrorCode.FailedToParse, "$type needs at least one type")
    names = {
        name for each in (wanted if type(wanted) is list else [wanted]) for name in _types(each)
    }
    return lambda value: type_name(value) in names


def _types(alias: Any) -> list[str]:
    if alias == "number":
        return ["int", "long", "double", "decimal"]
    if type(alias) is not str and not is_number(alias):
        raise Error(ErrorCode.TypeMismatch, f"$type needs a name or a number, not {brief(alias)}")
    name = alias if type(alias) is str else TYPES_BY_NUMBER.get(whole(alias) or 0)
    if name is None or name not in TYPE_NUMBERS:
        raise bad(f"there is no type {brief(alias)}; the types are {', '.join(TYPE_NUMBERS)}")
    return [name]


@operator("$size")
def size(length: Any) -> Test:
    wanted = whole(length)
    if wanted is None or wanted < 0 or wanted not in INT32:
        raise bad(f"$size needs a whole number of 0 or more, not {brief(length)}")
    return lambda value: type(value) is list and len(value) == wanted


@operator("$mod")
def modulo(operand: Any) -> Test:
    is_pair = type(operand) is list and len(operand) == 2
    divisor, remainder = map(_truncated, operand if is_pair else (None, None))
    if not divisor or remainder is None:
        raise bad(f"$mod needs [divisor, remainder] with a divisor other than 0: {brief(operand)}")

    def test(value: Any) -> bool:
        number = _truncated(value)
        # The remainder has the sign of the dividend, as in C.
        return number is not None and abs(number) % abs(divisor) * _sign(number) == remainder

    return test


def _sign(number: int) -> int:
    return -1 if number < 0 else 1


def _truncated(value: Any) -> int | None:
    if not is_number(value) or sort_key(value) == NAN_KEY or math.isinf(exact(value)):
        return None
    return number if (number := int(exact(value))) in INT64 else None


def _bit_test(holds: Callable[[Any], bool], wanted: int) -> Callable[[Any], Test]:
    def build(mask: Any) -> Test:
        positions = _bit_positions(mask)

        def test(value: Any) -> bool:
            number = whole(value)
            if isinstance(value, bytes):
                number = int.from_bytes(value, "little")
            elif number is None or number not in INT64:
                return False
            return holds(number >> position & 1 == wanted for position in positions)

        return test

    return build


def _bit_positions(mask: Any) -> list[int]:
    if type(mask) is list:
        positions = [whole(each) for each in mask]
        if any(each is None or each < 0 or each not in INT32 for each in positions):
            raise bad(f"bit positions must be whole numbers of 0 or more: {brief(mask)}")
        return [each or 0 for each in positions]
    number = int.from_bytes(mask, "little") if isinstance(mask, bytes) else whole(mask)
    if number is None or number < 0 or (is_number(mask) and number not in INT64):
        code = ErrorCode.FailedToParse if is_number(mask) else ErrorCode.BadValue
        raise Error(code, f"a bit mask is a whole number, positions or BinData, not {brief(mask)}")
    return [position for position in range(number.bit_length()) if number >> position & 1]


OPERATORS.update(
    {
        "$bitsAllSet": _bit_test(all, 1),
        "$bitsAllClear": _bit_test(all, 0),
        "$bitsAnySet": _bit_test(any, 1),
        "$bitsAnyClear": _bit_test(any, 0),
    }
)
