"""Dates, as expressions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mapfold.core.javascript.ir.inference import kinds_of
from mapfold.core.javascript.ir.operations import NUMERIC
from mapfold.core.javascript.ir.rules.building import bare
from mapfold.core.javascript.ir.terms import ZERO, Term
from mapfold.core.translate.writing.writer import ExpressionWriter, choice, writes
from mapfold.core.values.types import date_at

_UNITS = {
    "FullYear": "year",
    "Month": "month",
    "Date": "day",
    "Hours": "hour",
    "Minutes": "minute",
    "Seconds": "second",
    "Milliseconds": "millisecond",
}
_GETTERS = {part: f"${unit}" for part, unit in _UNITS.items()}
_GETTERS |= {"Date": "$dayOfMonth", "Day": "$dayOfWeek"}


def dates_of(w: ExpressionWriter, numbers: Sequence[Term]) -> list[Any] | None:
    """The two dates whose times these are. The second may have been worked out to a number."""
    first, second = map(bare, numbers)
    if w.kinds(first) != {"date"}:
        return None
    if w.kinds(second) == {"date"}:
        return [w(first), w(second)]
    is_time = type(second.value) is int and 10**11 < second.value < 10**13
    return [w(first), date_at(second.value)] if is_time else None


@writes("date")
def _date(w: ExpressionWriter, term: Term) -> Any:
    [time], kinds = term.args, kinds_of(term[0])
    if "null" in w.kinds(time):  # A missing value gives null, which stands for an invalid date.
        return choice({"$eq": [w(time), None]}, date_at(0), {"$toDate": w(time)})
    if kinds == {"date"}:
        return w(time)
    if time.op in ("add", "sub") and w.kinds(bare(time[0])) == {"date"}:
        return {"$add" if time.op == "add" else "$subtract": [w(bare(time[0])), w(time[1])]}
    return {"$toDate": {"$toLong": w(time)} if kinds <= NUMERIC and kinds else w(time)}


@writes("date_part")
def _date_part(w: ExpressionWriter, term: Term) -> Any:
    return {_GETTERS[term.value]: w(term[0])}


@writes("date_from")
def _date_from(w: ExpressionWriter, term: Term) -> Any:
    parts = zip(_UNITS.values(), term.args, strict=False)
    given = {unit: w(part) for at, (unit, part) in enumerate(parts) if at < 3 or part != ZERO}
    return {"$dateFromParts": given}


@writes("date_start")
def _date_start(w: ExpressionWriter, term: Term) -> Any:
    return {"$dateTrunc": {"date": w(term[0]), "unit": _UNITS[term.value]}}


@writes("date_text")
def _date_text(w: ExpressionWriter, term: Term) -> Any:
    return {"$dateToString": {"format": term.value, "date": w(term[0])}}
