"""The classes of values that an expression's operator cannot tell apart."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from mapfold.core.columnar.ranks import identity_labels
from mapfold.core.query.expressions.clock import DAY, HOUR, MINUTE, SECOND
from mapfold.core.query.expressions.date_parts import PARTS
from mapfold.core.store.columns.column import Array, Column, Kind
from mapfold.core.values.types import Document

_DATE_PARTS = frozenset(f"${name}" for name in PARTS)
_CLOCK_UNITS = {"millisecond": 1, "second": SECOND, "minute": MINUTE, "hour": HOUR}
_CLOCK_SPECIFIERS = {"%L": 1, "%S": SECOND, "%M": MINUTE, "%H": HOUR}


def labeller(outline: Any) -> Callable[[Column], Array]:
    """What the operator cannot tell apart: values of one type, or dates of one day or hour."""
    name, operand = next(iter(outline.items())) if type(outline) is dict else ("", None)
    options = operand if type(operand) is dict else {"date": operand}
    if name in ("$type", "$isNumber", "$isArray"):
        return lambda column: _labels(column, column.kinds != Kind.OTHER, column.kinds)
    dates = [options.get(each) for each in ("date", "startDate", "endDate")]
    step = _step(name, options) if "$v0" in dates or ["$v0"] in dates else 1
    if step == 1:
        return identity_labels

    def by_step(column: Column) -> Array:
        is_date = column.kinds == Kind.DATE
        steps = np.where(is_date, column.numbers, 0).astype(np.int64) // step
        return _labels(column, is_date, steps - steps[is_date].min(initial=2**62))

    return by_step


def _step(name: str, options: Document) -> int:
    """The milliseconds within which the result stays the same, counted from 1970 in UTC."""
    if options.get("timezone", "UTC") != "UTC" or "$v1" in repr(options):
        return 1
    if name in _DATE_PARTS:
        return _CLOCK_UNITS.get(name[1:], DAY)
    if (
        name in ("$dateTrunc", "$dateDiff")
        and type(unit := options["unit"]) is str
        and unit[:1] != "$"
    ):
        return _CLOCK_UNITS.get(unit, DAY)
    if name == "$dateToString" and type(text := options.get("format")) is str and text[:1] != "$":
        return min([DAY, *(_CLOCK_SPECIFIERS.get(each, DAY) for each in re.findall("%.", text))])
    return 1


def _labels(column: Column, is_labelled: Array, labels: Array) -> Array:
    """These labels where they apply, and one for each entry elsewhere."""
    return np.where(is_labelled, np.add(labels, len(column.entries), dtype=np.intp), column.codes)
