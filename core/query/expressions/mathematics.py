"""Powers, logarithms and trigonometry."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from bson import Decimal128, Int64

from mapfold.core.errors import Error, unsupported
from mapfold.core.query.expressions.arithmetic import of_number
from mapfold.core.query.expressions.operands import any_null, wrong
from mapfold.core.query.expressions.table import positional
from mapfold.core.values.numbers import DECIMALS, as_decimal, as_double, decimal128, fitted, is_nan
from mapfold.core.values.types import exact, is_number

_PI = Decimal("3.141592653589793238462643383279503")
_Domain = tuple[int, str, Callable[[Any], bool]]
_FINITE: _Domain = (50989, "a finite number", lambda number: abs(number) != math.inf)
_UNIT: _Domain = (50989, "a number from -1 to 1", lambda number: -1 <= number <= 1)


def _function(
    name: str,
    on_double: Callable[[float], float],
    on_decimal: Callable[[Decimal], Decimal] | None = None,
    domain: _Domain | None = None,
) -> None:
    def calculate(number: Any) -> Any:
        if is_nan(number):
            return number
        if domain and not domain[2](exact(number)):
            raise wrong(domain[0], name, domain[1], number)
        if type(number) is Decimal128:
            if not on_decimal:
                raise unsupported(f"{name} of a decimal; convert it with $toDouble")
            return decimal128(on_decimal(number.to_decimal()))
        try:
            return on_double(float(number))
        except OverflowError:
            return math.copysign(math.inf, on_double(math.copysign(1, number)))

    of_number(name, calculate)


def _atanh(number: float) -> float:
    return number * math.inf if abs(number) == 1 else math.atanh(number)


def _scaling(factor: Decimal) -> Callable[[Decimal], Decimal]:
    return lambda number: DECIMALS.multiply(number, factor)


_function("$sqrt", math.sqrt, DECIMALS.sqrt, (28714, "0 or more", lambda number: number >= 0))
_function("$ln", math.log, DECIMALS.ln, (28766, "more than 0", lambda number: number > 0))
_function("$log10", math.log10, DECIMALS.log10, (28761, "more than 0", lambda number: number > 0))
_function("$exp", math.exp, DECIMALS.exp)
_function("$sin", math.sin, domain=_FINITE)
_function("$cos", math.cos, domain=_FINITE)
_function("$tan", math.tan, domain=_FINITE)
_function("$asin", math.asin, domain=_UNIT)
_function("$acos", math.acos, domain=_UNIT)
_function("$atan", math.atan)
_function("$sinh", math.sinh)
_function("$cosh", math.cosh)
_function("$tanh", math.tanh)
_function("$asinh", math.asinh)
_function("$acosh", math.acosh, domain=(50989, "1 or more", lambda number: number >= 1))
_function("$atanh", _atanh, domain=_UNIT)
_function("$degreesToRadians", math.radians, _scaling(DECIMALS.divide(_PI, 180)))
_function("$radiansToDegrees", math.degrees, _scaling(DECIMALS.divide(180, _PI)))


def _check_numbers(name: str, *operands: tuple[Any, int]) -> None:
    for value, code in operands:
        if not is_number(value):
            raise wrong(code, name, "numbers", value)


@positional("$atan2")
def _atan2(rise: Any, run: Any) -> Any:
    if any_null(rise, run):
        return None
    _check_numbers("$atan2", (rise, 51044), (run, 51045))
    if Decimal128 in (type(rise), type(run)):
        raise unsupported("$atan2 of a decimal; convert it with $toDouble")
    return math.atan2(rise, run)


@positional("$log")
def _log(number: Any, base: Any) -> Any:
    if any_null(number, base):
        return None
    _check_numbers("$log", (number, 28756), (base, 28757))
    if as_double(number) <= 0:
        raise wrong(28758, "$log", "more than 0", number)
    if as_double(base) <= 0 or as_double(base) == 1:
        raise wrong(28759, "$log", "a base above 0 other than 1", base)
    if is_nan(number) or is_nan(base):
        return math.nan
    if Decimal128 in (type(number), type(base)):
        logarithms = (DECIMALS.ln(as_decimal(each)) for each in (number, base))
        return decimal128(DECIMALS.divide(*logarithms))
    return math.log(number) / math.log(base)


@positional("$pow")
def _pow(base: Any, exponent: Any) -> Any:
    if any_null(base, exponent):
        return None
    _check_numbers("$pow", (base, 28762), (exponent, 28763))
    if as_double(base) == 0 and as_double(exponent) < 0:
        raise Error(28764, "$pow cannot raise 0 to a negative power")
    kinds = type(base), type(exponent)
    if Decimal128 in kinds:
        power = DECIMALS.power(as_decimal(base), as_decimal(exponent)) if exact(exponent) else 1
        return decimal128(Decimal(power))
    if float not in kinds and (abs(base) <= 1 or 0 <= exponent < 64):
        return fitted(int(base ** abs(exponent)), is_long=Int64 in kinds)
    try:
        return math.pow(base, exponent)
    except ValueError:
        return math.nan
    except OverflowError:
        return -math.inf if base < 0 and exponent % 2 else math.inf
