"""Numbers, text and dates."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from mapfold.core.javascript.ir.inference import ROUNDINGS, certain_kind, is_whole
from mapfold.core.javascript.ir.operations import DATE_PARTS
from mapfold.core.javascript.ir.rules.building import bare, flattened, make, simplifies
from mapfold.core.javascript.ir.terms import (
    BLANK,
    FALSE,
    NAN,
    NEGATIVE_ZERO,
    NULL,
    ONE,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    const,
    is_number,
    is_text,
)
from mapfold.core.values.types import date_at, milliseconds

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "mod": math.fmod,
    "pow": math.pow,
}
_AS_NUMBER = {UNDEFINED: NAN, NULL: ZERO, FALSE: ZERO, TRUE: ONE, BLANK: ZERO}
_AS_TEXT = {UNDEFINED: "undefined", NULL: "null", FALSE: "false", TRUE: "true"}
_UNSIGNED = ("length", "index_of", "date_part")  # These are never -0.
_FIRST_PARTS = (ZERO, ONE, ONE, ZERO, ZERO, ZERO, ZERO)
_DAY = const(86_400_000)
_WIDTHS = {"%Y": 4, "%L": 3}


@simplifies(*_ARITHMETIC)
def _arithmetic(term: Term) -> Term | None:
    left, right = term.args
    if is_number(left) and is_number(right) and (term.op != "pow" or math.isfinite(right.value)):
        with suppress(ArithmeticError, ValueError):
            return const(_ARITHMETIC[term.op](float(left.value), float(right.value)))
    neutral = {"add": NEGATIVE_ZERO, "sub": ZERO, "mul": ONE, "div": ONE}.get(term.op)
    if right == neutral:
        return left
    if term.op == "add" and ZERO in term.args and (other := term[left == ZERO]).op in _UNSIGNED:
        return other
    if left == neutral and term.op in ("add", "mul"):
        return right
    is_shifted = left.op in ("add", "sub") and left[0].op in ("date_part", "length")
    if is_shifted and term.op in ("add", "sub") and type(right.value) is type(left[1].value) is int:
        shift = make(term.op, make(left.op, ZERO, left[1]), right).value
        return make("add" if shift > 0 else "sub", left[0], const(abs(shift)))
    return None


@simplifies("number", "to_number", "double", "parse")
def _as_number(term: Term) -> Term | None:
    [value] = term.args
    if value.op == "fixed" and term.value != "int":
        return make("rounded", *value.args)
    if term.op == "parse":
        return None
    if certain_kind(value) == "number" or value.op == "boxed":
        return value[0] if value.op == "boxed" else value
    if value.op == "const" and type(value.value) is datetime:
        return const(float(milliseconds(value.value)))
    if value.op == "index" and value[1] == ONE and value[0].op == "split":
        written, separator = value[0].args
        if written.op == "to_string" and separator == const('"'):
            return Term("quoted_number", written.args)
    return _AS_NUMBER.get(value)


@simplifies("is_nan", "is_finite", "is_integer")
def _number_test(term: Term) -> Term | None:
    tests = {"is_nan": math.isnan, "is_finite": math.isfinite, "is_integer": float.is_integer}
    return const(tests[term.op](float(term[0].value))) if is_number(term[0]) else None


@simplifies("minmax")
def _minmax(term: Term) -> Term | None:
    if all(is_number(arg) and arg not in (NAN, NEGATIVE_ZERO) for arg in term.args):
        return const((min if term.value == "min" else max)(arg.value for arg in term.args))
    return term[0] if len(term.args) == 1 else None


@simplifies("text", "to_string")
def _as_text(term: Term) -> Term | None:
    [value] = term.args
    if value.op == "const" and type(value.value) is int:
        return const(str(value.value))
    if value in _AS_TEXT:
        return const(_AS_TEXT[value])
    return value if certain_kind(value) == "string" else None


@simplifies("concat_text")
def _concat_text(term: Term) -> Term:
    pieces: list[Term] = []
    for piece in flattened(term):
        if pieces and is_text(piece) and is_text(pieces[-1]):
            pieces[-1] = const(pieces[-1].value + piece.value)
        elif piece != BLANK:
            pieces.append(piece)
    return Term("concat_text", tuple(pieces)) if len(pieces) > 1 else pieces[0] if pieces else BLANK


@simplifies("case", "trim")
def _of_blank(term: Term) -> Term | None:
    return BLANK if term[0] == BLANK else None


@simplifies("date")
def _date(term: Term) -> Term | None:
    [value] = term.args
    if is_text(value):
        with suppress(ValueError):
            return const(date_at(milliseconds(datetime.fromisoformat(value.value))))
    if value.op == "const" and type(value.value) is int:
        return const(date_at(value.value))
    return bare(value) if certain_kind(bare(value)) == "date" else None


@simplifies("date_from")
def _date_from_another(term: Term) -> Term | None:
    """A date's own parts make the start of its year, month or day, or that date some days on."""
    if term[0].op != "date_part":
        return None
    date, parts = term[0][0], [*term.args, *_FIRST_PARTS[len(term.args) :]]
    own = [make("date_part", date, value=name) for name in DATE_PARTS]
    for count, name in enumerate(DATE_PARTS[:-1], 1):
        if parts == [*own[:count], *_FIRST_PARTS[count:]]:
            return make("date_start", date, value=name)
    day, parts[2] = parts[2], own[2]
    if parts != own or day.op not in ("add", "sub") or day[0] != own[2] or not is_whole(day[1]):
        return None
    return make("date", make(day.op, make("number", date), make("mul", day[1], _DAY)))


@simplifies("substring")
def _part_of_date_text(term: Term) -> Term | None:
    """Cutting an ISO date between its parts is a shorter format."""
    text, *bounds = term.args
    if text.op != "date_text" or not all(type(bound.value) is int for bound in bounds):
        return None
    starts, width = {}, 0
    for part in re.finditer("%?.", text.value):
        starts[width] = part.start()
        width += _WIDTHS.get(part[0], len(part[0]))
    starts[width] = len(text.value)
    start, end, _ = slice(*[*(bound.value for bound in bounds), None][:2]).indices(width)
    if start not in starts or end not in starts:
        return None
    return make("date_text", text[0], value=text.value[starts[start] : starts[end]])


@simplifies("index")
def _piece_of_date_text(term: Term) -> Term | None:
    pieces, position = term.args
    if pieces.op != "split" or pieces[0].op != "date_text" or type(position.value) is not int:
        return None
    if pieces[1] not in map(const, "T-:."):
        return None
    formats = dict(enumerate(pieces[0].value.split(pieces[1].value)))
    chosen = formats.get(position.value)
    return make("date_text", pieces[0][0], value=chosen) if chosen else None


@simplifies("math")
def _rounding(term: Term) -> Term | None:
    [value] = term.args
    if term.value not in ROUNDINGS:
        return None
    if is_number(value) and math.isfinite(value.value) and term.value != "round":
        return const(math.copysign(getattr(math, term.value)(value.value), value.value))
    return value if is_whole(value) else None


@simplifies("int32")
def _int32(term: Term) -> Term | None:
    value = term[0].value
    return term[0] if is_number(term[0]) and type(value) is int and abs(value) < 2**31 else None


@simplifies("compare")
def _compare(term: Term) -> Term | None:
    return make("sub", *term.args) if all(map(is_number, term.args)) else None
