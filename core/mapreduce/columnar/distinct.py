"""Any other operation: the reference evaluator's answer, once for each distinct set of operands."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mapfold.core.columnar.ranks import classes, ranks
from mapfold.core.columnar.values import replaced
from mapfold.core.javascript.ir.evaluator import UndefinedError, evaluate
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.mapreduce.columnar.kinds import is_of
from mapfold.core.mapreduce.columnar.rows import RowContext
from mapfold.core.query.expressions.clock import DAY, HOUR, MINUTE, SECOND
from mapfold.core.store.columns.building import of_numbers, of_values
from mapfold.core.store.columns.column import Array, Column, Kind
from mapfold.core.store.columns.segments import UnsuitedError

_OF_DATES = ("date_part", "date_start", "date_text")
_FEW = 1024
_DOCUMENTS_PER_CALL = 16  # QuickJS maps about so many while the evaluator is called once.
_UNITS = {"Hours": HOUR, "Minutes": MINUTE, "Seconds": SECOND, "Milliseconds": 1}
_UNITS |= dict.fromkeys(("FullYear", "Month", "Date", "Day"), DAY)
_UNITS |= {"%H": HOUR, "%M": MINUTE, "%S": SECOND} | dict.fromkeys(("%Y", "%m", "%d"), DAY)
_PERIODS = {"Hours": DAY, "Minutes": HOUR, "Seconds": MINUTE, "Milliseconds": SECOND}


def by_reference(term: Term, inputs: Mapping[Term, Column], rows: RowContext) -> Column:
    """A term's value, given its variables'. The rows on which it is not defined fail."""
    if term.ops & {"range", "fold"}:  # Nothing would bound the size of their results.
        raise UnsuitedError
    columns = [replaced(each, Kind.THROUGH, Kind.MISSING) for each in inputs.values()]
    columns = [_coarsened(term, column, rows) for column in columns]
    labels = [label for column in columns for label in _identity(term, column)]
    found, firsts = classes(labels, len(rows))
    if len(firsts) > max(_FEW, len(rows.failed) // _DOCUMENTS_PER_CALL):
        raise UnsuitedError
    operands = [_with_floats(column.take(firsts).values()) for column in columns]
    results, is_undefined = [], np.zeros(len(firsts), bool)
    for at in range(len(firsts)):
        try:
            results.append(
                evaluate(term, {v: x[at] for v, x in zip(inputs, operands, strict=True)})
            )
        except (UndefinedError, TypeError):  # Such as a sum of items that fail a guard.
            results.append(None)
            is_undefined[at] = True
    rows.fail(is_undefined.take(found))
    return of_values(results).take(found)


def _identity(term: Term, column: Column) -> list[Array]:
    """Labels that agree only where the term cannot tell two rows apart."""
    present = column.entries.present
    if term.op in _OF_DATES or present & {Kind.OBJECT, Kind.ARRAY, Kind.OTHER}:
        return [column.codes]
    signs = np.signbit(column.entries.numbers)
    return [ranks(column, is_ordered=False), (column.entries.kinds * 2 + signs).take(column.codes)]


def _coarsened(term: Term, column: Column, rows: RowContext) -> Column:
    """Dates lose the parts that the term ignores, which leaves few distinct ones."""
    if term.op not in _OF_DATES:
        return column
    rows.fail(~(is_date := is_of(column, {"date"})))
    parts = re.findall("%.", term.value) if term.op == "date_text" else [term.value]
    unit = min((_UNITS.get(part, 1) for part in parts), default=1)
    times = np.where(is_date, column.numbers, 0).astype(np.int64)
    if term.op == "date_part" and term.value in _PERIODS:
        times %= _PERIODS[term.value]
    steps = times // unit
    if len(steps) and (span := np.ptp(steps)) < len(steps):
        distinct, codes = np.arange(span + 1) + steps.min(), steps - steps.min()
    else:
        distinct, codes = np.unique(steps, return_inverse=True)
    return of_numbers(Kind.DATE, distinct * unit).take(codes)


def _with_floats(value: Any) -> Any:
    if type(value) is list:
        return list(map(_with_floats, value))
    if type(value) is dict:
        return {name: _with_floats(item) for name, item in value.items()}
    return float(value) if type(value) is int else value
