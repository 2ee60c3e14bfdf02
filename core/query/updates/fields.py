"""The operators that change one value."""

from __future__ import annotations

import itertools
import operator
import time
from collections.abc import Callable
from typing import Any

from bson import Int64, Timestamp

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query.context import Context
from mapfold.core.query.operators import bad
from mapfold.core.query.updates.edit import Edit, Location, Operator, described
from mapfold.core.values import numbers
from mapfold.core.values.order import compare
from mapfold.core.values.paths import Path, at
from mapfold.core.values.types import MISSING, date_at, exact, is_number

_INTEGERS = (int, Int64)
_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_ticks = itertools.count(1)


def _arithmetic(name: str, calculate: Callable[[Any, Any], Any]) -> Operator:
    def build(operand: Any, context: Context) -> Edit:
        if not is_number(operand):
            raise Error(ErrorCode.TypeMismatch, f"{name} needs a number, not {described(operand)}")

        def edit(old: Any, place: Location) -> Any:
            if old is MISSING:
                return operand if name == "$inc" else calculate(operand, 0)
            if not is_number(old):
                raise place.mismatch(ErrorCode.TypeMismatch, name, "a number", old)
            new = calculate(old, operand)
            if type(new) is float and type(old) in _INTEGERS and type(operand) in _INTEGERS:
                raise place.error(ErrorCode.BadValue, f"{name} takes {place} beyond 64 bits")
            place.target.counts_as_changed |= numbers.is_nan(new)
            return old if type(new) is type(old) and exact(new) == exact(old) else new

        return edit

    return build


def _extreme(side: int) -> Operator:
    return lambda value, context: (
        lambda old, place: value if old is MISSING or compare(value, old) == side else old
    )


def _bit(steps: Any, context: Context) -> Edit:
    if (
        type(steps) is not dict
        or not steps
        or not all(name in _BITWISE and type(mask) in _INTEGERS for name, mask in steps.items())
    ):
        raise bad(f"$bit needs {{and | or | xor: an int or a long}}, not {brief(steps)}")

    def edit(old: Any, place: Location) -> Any:
        value = 0 if old is MISSING else old
        if type(value) not in _INTEGERS:
            raise place.mismatch(ErrorCode.BadValue, "$bit", "an int or a long", old)
        for name, mask in steps.items():
            is_long = Int64 in (type(value), type(mask))
            value = numbers.fitted(_BITWISE[name](value, mask), is_long=is_long)
        return value

    return edit


def _current_date(kind: Any, context: Context) -> Edit:
    if type(kind) is bool or kind == {"$type": "date"}:
        return lambda old, place: date_at(time.time_ns() // 1_000_000)
    if kind == {"$type": "timestamp"}:
        return lambda old, place: Timestamp(int(time.time()), next(_ticks) % 2**32)
    raise bad(f'$currentDate needs true or {{$type: "date" | "timestamp"}}, not {brief(kind)}')


def moved_from(source: Path) -> Edit:
    """The edit that `$rename` makes at the new name."""

    def edit(old: Any, place: Location) -> Any:
        document = place.target.document
        holders = [at(document, source[:depth]) for depth in range(len(source))]
        value = at(document, source)
        if value is MISSING:
            _check_way(source, holders, place)
            return old
        if place.is_in_array or list in map(type, holders):
            raise place.error(ErrorCode.BadValue, "$rename cannot move into or out of an array")
        return holders[-1].pop(source[-1])

    return edit


def _check_way(source: Path, holders: list[Any], place: Location) -> None:
    for name, holder in zip(source, holders, strict=True):
        is_element = type(holder) is list and name.isdecimal()
        if holder is not MISSING and type(holder) is not dict and not is_element:
            message = f"cannot reach {'.'.join(source)}: {described(holder)} is in the way"
            raise place.error(ErrorCode.PathNotViable, message)


FIELD_OPERATORS: dict[str, Operator] = {
    "$set": lambda value, context: lambda old, place: value,
    "$setOnInsert": lambda value, context: lambda old, place: value if place.target.is_new else old,
    "$unset": lambda ignored, context: lambda old, place: MISSING,
    "$inc": _arithmetic("$inc", numbers.add),
    "$mul": _arithmetic("$mul", numbers.multiply),
    "$min": _extreme(-1),
    "$max": _extreme(1),
    "$bit": _bit,
    "$currentDate": _current_date,
    # This only claims the old name, so that nothing else may change it; see `moved_from`.
    "$rename": lambda new_name, context: lambda old, place: old,
}
