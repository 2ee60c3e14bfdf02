"""The window operators that follow the sort order: ranks, shifts, fills and rates."""

from __future__ import annotations

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate, groupby, pairwise
from typing import Any

from bson import Decimal128, Int64

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.expressions.compiled import Expression
from mapfold.core.query.expressions.date_arithmetic import UNITS, check_unit
from mapfold.core.query.expressions.operands import is_null, or_null, wrong
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.windows.frames import Partition, check_place
from mapfold.core.query.pipeline.windows.operator import (
    MALFORMED,
    WindowCall,
    WindowOperator,
    window_operator,
)
from mapfold.core.query.pipeline.windows.sums import Sums
from mapfold.core.values import numbers
from mapfold.core.values.numbers import DECIMALS, add, as_decimal, divide, multiply, subtract
from mapfold.core.values.order import compare
from mapfold.core.values.types import DATES, MISSING, exact, is_number, milliseconds, whole


@window_operator("$rank", "$denseRank", "$documentNumber")
def _rank(call: WindowCall) -> WindowOperator:
    call.refuse_window(5371601)
    if call.operand != {}:
        raise wrong(5371603, call.name, "{}", call.operand)
    call.require_order(5371602, is_single=True)

    def compute(keys: list[Any], partition: Partition) -> Iterator[int]:
        number = 1
        for dense, (_, ties) in enumerate(groupby(keys), 1):
            rank = number
            for _ in ties:
                yield {"$rank": rank, "$denseRank": dense, "$documentNumber": number}[call.name]
                number += 1

    return WindowOperator(Expression(lambda document, _: call.order.key(document)), compute)


@window_operator("$shift")
def _shift(call: WindowCall) -> WindowOperator:
    call.refuse_window()
    spec = call.options("output by", "default")
    if (by := whole(spec["by"])) is None:
        raise wrong(MALFORMED, "$shift", "a whole number as by", spec["by"])
    if not (default := call.expression(spec.get("default"))).is_constant:
        raise wrong(MALFORMED, "$shift", "a constant default", spec["default"])
    call.require_order()

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        for index in range(by, len(values) + by):
            value = values[index] if 0 <= index < len(values) else MISSING
            yield or_null(default.value) if value is MISSING else value

    return WindowOperator(call.expression(spec["output"]), compute)


@window_operator("$expMovingAvg")
def _exponential_mean(call: WindowCall) -> WindowOperator:
    call.refuse_window()
    if len(spec := call.options("input", "N alpha")) != 2:
        raise Error(MALFORMED, "$expMovingAvg needs either N or alpha")
    if "N" in spec:
        weight = DECIMALS.divide(2, arguments.count(spec["N"], MALFORMED, "N", least=1) + 1)
    elif is_number(spec["alpha"]) and 0 < numbers.as_double(spec["alpha"]) < 1:
        weight = as_decimal(spec["alpha"])
    else:
        raise wrong(MALFORMED, "$expMovingAvg", "an alpha between 0 and 1", spec["alpha"])
    call.require_order()

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        mean: Decimal | None = None
        is_decimal = False
        for value in values:
            if is_number(value):
                is_decimal |= type(value) is Decimal128
                new = as_decimal(value)
                if mean is not None:
                    rest = DECIMALS.multiply(mean, DECIMALS.subtract(1, weight))
                    new = DECIMALS.add(DECIMALS.multiply(new, weight), rest)
                mean = new
            yield None if mean is None else numbers.decimal128(mean) if is_decimal else float(mean)

    return WindowOperator(call.expression(spec["input"]), compute)


@window_operator("$locf")
def _last_observation(call: WindowCall) -> WindowOperator:
    call.refuse_window()
    return WindowOperator(
        call.expression(call.operand),
        lambda values, _: accumulate(map(or_null, values), lambda a, b: a if b is None else b),
    )


@window_operator("$linearFill")
def _linear_fill(call: WindowCall) -> WindowOperator:
    call.refuse_window()
    call.require_order(605001, is_single=True)

    def compute(values: list[Any], partition: Partition) -> list[Any]:
        places = partition.places
        for value, place in zip(values, places, strict=True):
            if not is_null(value) and not is_number(value):
                raise wrong(ErrorCode.TypeMismatch, "$linearFill", "numbers or nulls", value)
            if not _is_measurable(place) or is_number(place) != is_number(places[0]):
                wanted = "a sortBy of numbers or of dates"
                raise wrong(ErrorCode.TypeMismatch, "$linearFill", wanted, place)
        if any(compare(left, right) == 0 for left, right in pairwise(places)):
            raise Error(6050106, "$linearFill needs a sortBy whose values do not repeat")
        xs, filled = list(map(_measure, places)), list(map(or_null, values))
        for start, end in pairwise([at for at, each in enumerate(filled) if each is not None]):
            slope = divide(subtract(values[end], values[start]), subtract(xs[end], xs[start]))
            for index in range(start + 1, end):
                filled[index] = add(values[start], multiply(slope, subtract(xs[index], xs[start])))
        return filled

    return WindowOperator(call.expression(call.operand), compute)


@window_operator("$derivative")
def _derivative(call: WindowCall) -> WindowOperator:
    argument, unit = _input_and_unit(call)
    if not call.window:
        raise Error(MALFORMED, "$derivative needs a window")

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        for frame in call.bounds.frames(partition):
            if not frame:
                yield None
                continue
            ends = frame[-1], frame[0]
            run = subtract(*(_place(partition.places[end], call, unit, 5624900) for end in ends))
            for end in ends:
                if not _is_measurable(values[end]):
                    code = 5624903 if is_null(values[end]) else ErrorCode.TypeMismatch
                    raise wrong(code, "$derivative", "an input of numbers or dates", values[end])
            rise = subtract(*(_measure(values[end]) for end in ends))
            slope = divide(rise, run) if exact(run) else None
            yield multiply(slope, Int64(unit)) if unit and slope is not None else slope

    return WindowOperator(argument, compute)


@window_operator("$integral")
def _integral(call: WindowCall) -> WindowOperator:
    argument, unit = _input_and_unit(call)

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        points = []
        for place, value in zip(partition.places, values, strict=True):
            if not is_number(value) or not _is_measurable(place):
                wanted = "an input of numbers, and a sortBy of numbers or dates"
                raise wrong(5423900, "$integral", wanted, place if is_number(value) else value)
            points.append((_place(place, call, unit, 5423901), value))
        areas = Sums(
            [
                divide(multiply(add(y, next_y), subtract(next_x, x)), 2)
                for (x, y), (next_x, next_y) in pairwise(points)
            ]
        )
        for frame in call.bounds.frames(partition):
            if len(frame) == 1 and any(map(numbers.is_nan, points[frame.start])):
                yield math.nan
            else:
                area = areas.total(frame[:-1]) if frame else None
                yield divide(area, unit) if unit and frame else area

    return WindowOperator(argument, compute)


def _input_and_unit(call: WindowCall) -> tuple[Expression, int | None]:
    """The unit is in milliseconds."""
    spec = call.options("input", "unit")
    if "unit" in spec:
        check_unit(spec["unit"], call.name, MALFORMED)
        if UNITS[spec["unit"]] > UNITS["week"]:
            raise wrong(5490710, call.name, "a unit of a week or less", spec["unit"])
    call.require_order(is_single=True)
    return call.expression(spec["input"]), UNITS.get(spec.get("unit", ""))


def _place(place: Any, call: WindowCall, unit: int | None, code: int) -> Any:
    """A sort value as a number. `code` is the first of MongoDB's codes for a wrong one."""
    check_place(place, call.name, bool(unit), (code, code + 1, code + 2))
    return _measure(place)


def _is_measurable(value: Any) -> bool:
    return is_number(value) or type(value) in DATES


def _measure(value: Any) -> Any:
    return Int64(milliseconds(value)) if type(value) in DATES else value
