"""Arithmetic on BSON numbers.

A result has the wider type of its operands, in the order int, long, double, decimal. An int that
overflows becomes a long, and a long that overflows a double.
"""

from __future__ import annotations

import decimal
import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from bson import Decimal128, Int64

from mapfold.core.values.types import exact

DECIMALS = decimal.Context(prec=34, Emin=-6143, Emax=6144, clamp=1, traps=[])

_FIFTEEN_DIGITS = decimal.Context(prec=15)


def as_double(number: Any) -> float:
    return math.nan if is_nan(number) else float(exact(number))


def as_decimal(number: Any) -> Decimal:
    """A double is taken to exactly 15 digits, all that it is sure to hold."""
    if type(number) is not float or not number or not math.isfinite(number):
        return Decimal(exact(number))
    return _FIFTEEN_DIGITS.create_decimal(f"{number:.14e}")


def decimal128(number: Decimal) -> Decimal128:
    return Decimal128("NaN" if number.is_nan() else DECIMALS.create_decimal(number))


def is_nan(number: Any) -> bool:
    return number.to_decimal().is_nan() if type(number) is Decimal128 else number != number


def is_finite(number: Any) -> bool:
    return number.to_decimal().is_finite() if type(number) is Decimal128 else math.isfinite(number)


def fitted(number: int, *, is_long: bool = False) -> Any:
    """An integer in the narrowest type that holds it."""
    if not is_long and -0x8000_0000 <= number <= 0x7FFF_FFFF:
        return number
    return Int64(number) if -(2**63) <= number < 2**63 else float(number)


def _widening(
    on_integers: Callable[[int, int], int],
    on_doubles: Callable[[float, float], float],
    on_decimals: Callable[[Decimal, Decimal], Decimal],
) -> Callable[[Any, Any], Any]:
    def calculate(left: Any, right: Any) -> Any:
        kinds = type(left), type(right)
        if Decimal128 in kinds:
            return decimal128(on_decimals(as_decimal(left), as_decimal(right)))
        if float in kinds:
            return on_doubles(left, right)
        return fitted(on_integers(left, right), is_long=Int64 in kinds)

    return calculate


def _decimal_remainder(left: Decimal, right: Decimal) -> Decimal:
    # The quotient on the way may have as many digits as the whole range of exponents.
    return decimal.Context(prec=13_000, traps=[]).remainder(left, right)


add = _widening(operator.add, operator.add, DECIMALS.add)
subtract = _widening(operator.sub, operator.sub, DECIMALS.subtract)
multiply = _widening(operator.mul, operator.mul, DECIMALS.multiply)
# It has the sign of the dividend, as in C. The divisor must not be zero.
remainder = _widening(
    lambda left, right: abs(left) % abs(right) * (-1 if left < 0 else 1),
    lambda left, right: math.nan if math.isinf(left) else math.fmod(left, right),
    _decimal_remainder,
)


def divide(left: Any, right: Any) -> Any:
    """A double or a decimal. The divisor must not be zero."""
    if type(left) is Decimal128 or type(right) is Decimal128:
        return decimal128(DECIMALS.divide(as_decimal(left), as_decimal(right)))
    return float(left) / float(right)


def total(numbers: Iterable[Any]) -> Any:
    """The sum, rounded once at the end. The sum of nothing is 0."""
    numbers = list(numbers)
    kinds = set(map(type, numbers))
    if Decimal128 in kinds:
        decimals = (each.to_decimal() for each in numbers if type(each) is Decimal128)
        others = _compensated([each for each in numbers if type(each) is not Decimal128])
        parts = [functools.reduce(DECIMALS.add, decimals, Decimal(0)), *map(_all_digits, others)]
        return decimal128(DECIMALS.add(parts[0], DECIMALS.add(*parts[1:])))
    if float not in kinds:
        return fitted(sum(numbers), is_long=Int64 in kinds)
    return _compensated(numbers)[0] if Int64 in kinds else _rounded_sum(numbers)


def mean(numbers: Sequence[Any]) -> Any:
    """A double or a decimal; None for no numbers."""
    return divide(total(numbers), len(numbers)) if numbers else None


def deviation(numbers: Sequence[Any], *, is_sample: bool) -> float | None:
    """The standard deviation, by Welford's method; None for too few numbers."""
    if len(numbers) <= is_sample:
        return None
    centre = squares = 0.0
    for count, number in enumerate(map(as_double, numbers), 1):
        if distance := number - centre:
            centre += distance / count
            squares += distance * (number - centre)
    return math.sqrt(squares / (len(numbers) - is_sample)) if squares >= 0 else math.nan


def _all_digits(number: float) -> Decimal:
    return DECIMALS.create_decimal_from_float(number)


def _rounded_sum(numbers: list[Any]) -> float:
    try:
        return math.fsum(numbers) + 0.0
    except (OverflowError, ValueError):  # fsum refuses to answer with an infinity or NaN.
        return float(sum(numbers))


def _compensated(numbers: list[Any]) -> tuple[float, float]:
    """The nearest double to the sum, and what that leaves out."""
    integers = sum(each for each in numbers if type(each) is not float)
    parts = [each for each in numbers if type(each) is float]
    parts += [float(integers), integers - int(float(integers))]
    nearest = _rounded_sum(parts)
    return nearest, _rounded_sum([*parts, -nearest]) if math.isfinite(nearest) else 0.0
