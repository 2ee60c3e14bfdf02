"""The four operations, remainders, rounding and bits."""

from __future__ import annotations

import decimal
import functools
import math
import operator as python
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from bson import Decimal128, Int64

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.expressions.operands import any_null, check_fits_long, int32, is_null, wrong
from mapfold.core.query.expressions.table import positional
from mapfold.core.values import numbers
from mapfold.core.values.numbers import DECIMALS, decimal128, fitted, is_finite
from mapfold.core.values.types import DATES, NUMBERS, date_at, exact, milliseconds

_MISMATCH = ErrorCode.TypeMismatch


@positional("$add", until_null=True)
def _add(*values: Any) -> Any:
    result: Any = 0
    for value in values:
        if type(value) in NUMBERS:
            result = _later(result, value) if type(result) in DATES else numbers.add(result, value)
        elif is_null(value):
            return None
        elif type(value) not in DATES:
            raise wrong(_MISMATCH, "$add", "numbers or a date", value)
        elif type(result) in DATES:
            raise Error(16612, "$add takes one date at most")
        else:
            result = _later(value, result)
    return _narrowed(result, values) if type(result) is Int64 else result


def _narrowed(result: int, operands: tuple[Any, ...]) -> Any:
    """Ints give an int if the result fits, even where a step on the way did not."""
    return fitted(int(result), is_long=Int64 in map(type, operands))


def _later(date: Any, amount: Any) -> Any:
    if is_finite(amount):
        ties = decimal.ROUND_HALF_UP if type(amount) is float else decimal.ROUND_HALF_EVEN
        moment = milliseconds(date) + int(Decimal(exact(amount)).to_integral_value(ties))
        if abs(moment) < 2**63:
            return date_at(moment)
    raise Error(ErrorCode.Overflow, "the result is beyond the range of dates")


@positional("$subtract")
def _subtract(left: Any, right: Any) -> Any:
    if type(left) in NUMBERS and type(right) in NUMBERS:
        return numbers.subtract(left, right)
    if any_null(left, right):
        return None
    if type(left) in DATES and type(right) in DATES:
        return fitted(milliseconds(left) - milliseconds(right), is_long=True)
    if type(left) in DATES and type(right) in NUMBERS:
        return _later(left, numbers.multiply(right, -1))
    culprit = right if type(left) in NUMBERS | DATES else left
    raise wrong(_MISMATCH, "$subtract", "numbers, or a date first", culprit)


@positional("$multiply", until_null=True)
def _multiply(*values: Any) -> Any:
    result: Any = 1
    for value in values:
        if type(value) in NUMBERS:
            result = numbers.multiply(result, value)
        elif is_null(value):
            return None
        else:
            raise wrong(_MISMATCH, "$multiply", "numbers", value)
    return _narrowed(result, values) if type(result) is Int64 else result


def _division(name: str, divide: Callable[[Any, Any], Any], not_number: int, by_zero: int) -> None:
    @positional(name)
    def calculate(left: Any, right: Any) -> Any:
        if type(left) in NUMBERS and type(right) in NUMBERS:
            if not exact(right):
                is_decimal = name == "$mod" and Decimal128 in (type(left), type(right))
                raise Error(5733415 if is_decimal else by_zero, f"{name} cannot divide by zero")
            return divide(left, right)
        if any_null(left, right):
            return None
        raise wrong(not_number, name, "numbers", right if type(left) in NUMBERS else left)


_division("$divide", numbers.divide, _MISMATCH, ErrorCode.BadValue)
_division("$mod", numbers.remainder, 16611, 16610)


def of_number(name: str, function: Callable[[Any], Any]) -> None:
    """Declare a function of one number, which is null for null."""

    @positional(name)
    def calculate(value: Any) -> Any:
        if type(value) in NUMBERS:
            return function(value)
        if is_null(value):
            return None
        raise wrong(28765, name, "a number", value)


def _absolute(number: Any) -> Any:
    if type(number) is Decimal128:
        return decimal128(number.to_decimal().copy_abs())
    if type(number) is float:
        return abs(number)
    if number == -(2**63):
        raise Error(28680, "the least long has no absolute value that is a long")
    return fitted(abs(number), is_long=type(number) is Int64)


def _to_whole(function: Callable[[float], int], rounding: str, number: Any) -> Any:
    if type(number) is Decimal128:
        return decimal128(number.to_decimal().quantize(Decimal(1), rounding, DECIMALS))
    if type(number) is float and math.isfinite(number):
        return math.copysign(function(number), number)
    return number


of_number("$abs", _absolute)
of_number("$ceil", functools.partial(_to_whole, math.ceil, decimal.ROUND_CEILING))
of_number("$floor", functools.partial(_to_whole, math.floor, decimal.ROUND_FLOOR))


def _rounding(name: str, rounding: str) -> None:
    @positional(name, until_null=True)
    def calculate(number: Any, place: Any = 0) -> Any:
        if is_null(number):
            return None
        if type(number) not in NUMBERS:
            raise wrong(51081, name, "a number", number)
        if is_null(place):
            return None
        digits = _place(place, name)
        if not is_finite(number) or (isinstance(number, int) and digits >= 0):
            return number
        precise = DECIMALS.create_decimal(exact(number))
        result = precise.quantize(Decimal(1).scaleb(-digits), rounding, DECIMALS)
        result = precise if result.is_nan() else result  # It has no digits as fine as that.
        if not isinstance(number, int):
            return float(result) if type(number) is float else decimal128(result)
        if abs(result) >= 2**63:
            raise Error(51080, f"the result of {name} does not fit in a long")
        return fitted(int(result), is_long=type(number) is Int64)


def _place(place: Any, name: str) -> int:
    wanted = "a whole number of places from -20 to 100"
    if type(place) not in NUMBERS:
        raise wrong(16004, name, wanted, place)
    check_fits_long(place, name)
    digits = int32(place, 51082, name)
    if not -20 <= digits <= 100:
        raise wrong(51083, name, wanted, place)
    return digits


_rounding("$round", decimal.ROUND_HALF_EVEN)
_rounding("$trunc", decimal.ROUND_DOWN)


def _bitwise(name: str, combine: Callable[[int, int], int], start: int) -> Callable[..., Any]:
    def calculate(*values: Any) -> Any:
        for value in values:
            if is_null(value):
                return None
            if type(value) not in (int, Int64):
                raise wrong(_MISMATCH, name, "ints or longs", value)
        return fitted(functools.reduce(combine, values, start), is_long=Int64 in map(type, values))

    return calculate


positional("$bitAnd")(_bitwise("$bitAnd", python.and_, -1))
positional("$bitOr")(_bitwise("$bitOr", python.or_, 0))
positional("$bitXor")(_bitwise("$bitXor", python.xor, 0))
of_number("$bitNot", _bitwise("$bitNot", python.xor, -1))
