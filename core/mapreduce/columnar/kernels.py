"""The few operations that run on whole columns, each on the operands where it is plainly exact.

A kernel gives a result for every row, and says for which rows that result holds.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mapfold.core.columnar.values import booleans
from mapfold.core.javascript.ir.operations import ANY, BOOLEAN, NULLISH, NUMBER, SCALAR, STRING
from mapfold.core.mapreduce.columnar.kinds import is_of
from mapfold.core.store.columns.building import EXACT, of_numbers, of_values
from mapfold.core.store.columns.column import Array, Column, Kind

Result = tuple[Column, Array]

_COUNTABLE = SCALAR - STRING  # Their conversion to a number needs no parsing.
_TYPES = ("object", "undefined", "number", "string", "boolean")
_MATH: dict[str, Callable[[Array], Array]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": lambda x: np.copysign(np.floor(x) + (x - np.floor(x) >= 0.5), x),
}


def numbers_of(column: Column) -> Array:
    """What `Number` makes of each row that is a scalar other than text."""
    entries = column.entries
    if Kind.MISSING not in entries.present:
        return column.numbers
    return np.where(entries.kinds == Kind.MISSING, np.nan, entries.numbers).take(column.codes)


def sums(groups: Array, numbers: Array, size: int) -> Array:
    """Each group's, added in order from -0, which only a sum of nothing else keeps."""
    totals = np.bincount(groups, numbers, size)
    if totals.all():
        return totals
    has_others = np.bincount(groups, (numbers != 0) | ~np.signbit(numbers), size)
    return np.where(has_others, totals, -0.0)


def _numeric(function: Callable[..., Array], kinds: frozenset[str]) -> Callable[..., Result]:
    def kernel(*operands: Column) -> Result:
        with np.errstate(all="ignore"):
            found = function(*map(numbers_of, operands))
        column = booleans(found) if found.dtype == bool else of_numbers(Kind.DOUBLE, found)
        return column, np.logical_and.reduce([is_of(each, kinds) for each in operands])

    return kernel


def _math(name: str, operand: Column) -> Result:
    return _numeric(_MATH.get(name, np.abs), NUMBER if name in _MATH else frozenset())(operand)


def _parse(form: str, operand: Column) -> Result:
    """A number's text has no sign for zero, and an exponent only if it is tiny or huge."""
    numbers, holds = operand.numbers + 0.0, is_of(operand, NUMBER)
    if form == "int":
        sizes = np.abs(numbers)
        holds &= (sizes < EXACT) & ((sizes >= 1e-6) | (sizes == 0))
        numbers = np.trunc(numbers)
    return of_numbers(Kind.DOUBLE, numbers), holds


def _truthy(operand: Column) -> Result:
    entries = operand.entries
    each = Column(np.arange(len(entries)), entries)
    is_false = is_of(each, NUMBER | BOOLEAN | NULLISH) & ~(np.abs(entries.numbers) > 0)
    is_false |= is_of(each, STRING) & (np.diff(entries.text_offsets) == 1)
    return booleans(~is_false).take(operand.codes), is_of(operand, ANY)


def _is_ascii(column: Column) -> Array:
    entries, is_text = column.entries, is_of(column, STRING)
    if entries.text.isascii():
        return is_text
    largest = np.maximum.reduceat(np.frombuffer(entries.text, np.uint8), entries.text_offsets[:-1])
    found: Array = is_text & (largest < 128).take(column.codes)
    return found


def _length(operand: Column) -> Result:
    entries = operand.entries
    lengths = np.where(entries.kinds == Kind.STRING, np.diff(entries.text_offsets) - 1, 0)
    column = of_numbers(Kind.DOUBLE, lengths + entries.lengths).take(operand.codes)
    return column, is_of(operand, {"array"}) | _is_ascii(operand)


def _case(which: str, operand: Column) -> Result:
    text = operand.entries.text
    entries = replace(operand.entries, text=text.lower() if which == "lower" else text.upper())
    return Column(operand.codes, entries), _is_ascii(operand)


def _typeof(operand: Column) -> Result:
    names = np.zeros(len(operand), np.intp)
    for code, name in enumerate(_TYPES[1:], 1):
        names[is_of(operand, {name})] = code
    return of_values([*_TYPES]).take(names), is_of(operand, ANY)


_ON_NUMBERS: dict[str, Any] = {
    "add": np.add,
    "plus": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "mod": np.fmod,
    "eq": np.equal,
    "is_nan": np.isnan,
    "is_finite": np.isfinite,
    "is_integer": lambda x: np.isfinite(x) & (np.floor(x) == x),
}
_COMPARISONS = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}

# Like the IR's meanings, each takes its term's `value` first, if that has one.
KERNELS: dict[str, Callable[..., Result]] = {
    **{name: _numeric(function, NUMBER) for name, function in _ON_NUMBERS.items()},
    **{name: _numeric(function, _COUNTABLE) for name, function in _COMPARISONS.items()},
    **dict.fromkeys(("number", "to_number"), _numeric(np.asarray, _COUNTABLE)),
    **dict.fromkeys(("text", "to_string"), lambda x: (x, is_of(x, STRING))),
    "not": _numeric(np.logical_not, BOOLEAN),
    "no_throw": lambda x: (x, is_of(x, BOOLEAN)),
    "is": lambda kinds, x: (booleans(is_of(x, kinds)), is_of(x, ANY)),
    "truthy": _truthy,
    "typeof": _typeof,
    "math": _math,
    "parse": _parse,
    "length": _length,
    "case": _case,
}
