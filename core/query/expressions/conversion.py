"""A value's type, and conversion to another."""

from __future__ import annotations

import decimal
import functools
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from bson import Decimal128, Int64, ObjectId
from bson.errors import InvalidId

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.notation import brief
from mapfold.core.query.expressions import clock
from mapfold.core.query.expressions.compiled import Expression, Variables, applied, combined
from mapfold.core.query.expressions.date_reading import read_date
from mapfold.core.query.expressions.date_text import iso_date
from mapfold.core.query.expressions.operands import is_null, wrong
from mapfold.core.query.expressions.table import Form, Scope, operator, positional
from mapfold.core.values.numbers import as_decimal, decimal128, is_finite
from mapfold.core.values.types import (
    DATES,
    INT32,
    INT64,
    TYPE_NUMBERS,
    TYPES_BY_NUMBER,
    Document,
    date_at,
    exact,
    is_number,
    is_true,
    milliseconds,
    type_name,
    whole,
)

_CONVERT = Form(9, 9, {"input": 9, "to": 9}, ["onError", "onNull", "format"])
_INTEGER = re.compile(r"[+-]?[0-9]+")
_REAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)", re.I | re.ASCII)

positional("$type")(type_name)
positional("$isNumber")(is_number)


def _number(value: Any, spelling: re.Pattern[str]) -> Any:
    """What a value stands for, as a Python number. Each converter raises ValueError to refuse."""
    if type(value) is str and spelling.fullmatch(value):
        return Decimal(value)
    if type(value) in DATES:
        return milliseconds(value)
    if is_number(value) or type(value) is bool:
        return exact(value)
    raise ValueError(value)


def _integer(value: Any, bounds: range) -> int:
    number = Decimal(_number(value, _INTEGER))
    if not number.is_finite() or not bounds.start - 1 < number < bounds.stop:
        raise ValueError(value)
    return int(number)


def _to_int(value: Any) -> int:
    if type(value) in DATES:
        raise ValueError(value)
    return _integer(value, INT32)


def _to_double(value: Any) -> float:
    number = _number(value, _REAL)
    result = float(number)
    if (math.isinf(result) or not result) and result != number:
        raise ValueError(value)
    return result


def _to_decimal(value: Any) -> Decimal128:
    number = as_decimal(value) if type(value) is float else Decimal(_number(value, _REAL))
    result = decimal128(number)
    if number.is_finite() and number and not (is_finite(result) and exact(result)):
        raise ValueError(value)
    return result


def _to_date(value: Any) -> Any:
    if type(value) is str:
        return read_date(value)
    if type(value) in clock.DATE_LIKE:
        return date_at(clock.moment_of(value, "$toDate"))
    if type(value) in (int, bool):
        raise ValueError(value)
    return date_at(_integer(value, INT64))


def _to_object_id(value: Any) -> ObjectId:
    if type(value) not in (str, ObjectId):
        raise ValueError(value)
    return ObjectId(value)


def _double_text(number: float) -> str:
    if math.isfinite(number):
        return repr(number).removesuffix(".0")
    return str(Decimal(number))


_TEXTS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("string", "decimal", "objectId"), str),
    **dict.fromkeys(("int", "long"), lambda number: str(int(number))),
    "double": _double_text,
    "bool": lambda flag: "true" if flag else "false",
    "date": iso_date,
}


def _to_text(value: Any) -> str:
    if isinstance(value, bytes):
        raise unsupported("converting binary data to text")
    return _TEXTS[type_name(value)](value)


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "bool": is_true,
    "int": _to_int,
    "long": lambda value: Int64(_integer(value, INT64)),
    "double": _to_double,
    "decimal": _to_decimal,
    "date": _to_date,
    "objectId": _to_object_id,
    "string": _to_text,
}


def _converted(target: str, value: Any) -> Any:
    if is_null(value):
        return None
    try:
        return _CONVERTERS[target](value)
    except (decimal.InvalidOperation, InvalidId, KeyError, ValueError):
        message = f"{brief(value, 60)} ({type_name(value)}) cannot be converted to {target}"
        raise Error(ErrorCode.ConversionFailure, message) from None


def _shorthand(target: str) -> None:
    @operator(name := f"$to{target[0].upper()}{target[1:]}")
    def build(spec: Any, scope: Scope) -> Expression:
        if len(operands := scope.operands(name, spec)) != 1:
            raise Error(50723, f"{name} takes 1 operand, not {len(operands)}")
        return applied(functools.partial(_converted, target), *operands)


for _name in _CONVERTERS:
    _shorthand(_name)


def _target(to: Any) -> str | None:
    to = to.get("type", to) if type(to) is dict else to
    if is_null(to):
        return None
    name = to if type(to) is str else TYPES_BY_NUMBER.get(whole(to) or 0)
    if name not in TYPE_NUMBERS:
        code = ErrorCode.BadValue if type(to) is str else ErrorCode.FailedToParse
        raise wrong(code, "$convert", "the name or number of a type", to)
    if name == "binData":
        raise unsupported("$convert to binData")
    return name


@operator("$convert")
def _convert(spec: Any, scope: Scope) -> Expression:
    if "format" in _CONVERT.checked("$convert", spec):
        raise unsupported("`format` in $convert")
    parts = {field: scope.parse(each) for field, each in ({"onNull": None} | spec).items()}

    def evaluate(document: Document, variables: Variables) -> Any:
        target = _target(parts["to"].evaluate(document, variables))
        if is_null(value := parts["input"].evaluate(document, variables)):
            return parts["onNull"].evaluate(document, variables)
        try:
            return _converted(target, value) if target else None
        except Error as error:
            if error.code != ErrorCode.ConversionFailure or "onError" not in parts:
                raise
            return parts["onError"].evaluate(document, variables)

    return combined(evaluate, *parts.values())
