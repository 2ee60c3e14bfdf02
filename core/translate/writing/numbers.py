"""Arithmetic, as expressions."""

from __future__ import annotations

import math
from typing import Any

from mapfold.core.javascript.ir.inference import kinds_of
from mapfold.core.javascript.ir.operations import NULLISH, NUMERIC
from mapfold.core.javascript.ir.rules.building import cond, is_kind, make
from mapfold.core.javascript.ir.shapes import of_kind
from mapfold.core.javascript.ir.terms import Term, variable
from mapfold.core.translate.style import Style
from mapfold.core.translate.writing.dates import dates_of
from mapfold.core.translate.writing.writer import ExpressionWriter, choice, operand, writes

SKIPS = "$sum, $avg, $min and $max skip missing values, where JavaScript may give NaN."
COUNT = variable("count", of_kind("number"))  # Of a key's values, so never zero.
_OPERATORS = {"sub": "$subtract", "pow": "$pow", "atan2": "$atan2", "compare": "$cmp"}
_DOMAINS = {"sqrt": ("$gte", math.nan), "log": ("$gt", -math.inf), "log10": ("$gt", -math.inf)}
_LEADING = {"int": r"^\s*([+-]?\d+)", "float": r"^\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"}


@writes(*_OPERATORS)
def _binary(w: ExpressionWriter, term: Term) -> Any:
    if term.op == "sub" and (dates := dates_of(w, term.args)):
        return {"$subtract": dates}
    if term.op == "compare":
        w.assume("Text is ordered by code point; localeCompare may order new text otherwise.")
    return {_OPERATORS[term.op]: w.each(term)}


@writes("add", "mul")
def _chain(w: ExpressionWriter, term: Term) -> Any:
    name, (left, right) = "$add" if term.op == "add" else "$multiply", w.each(term)
    is_chained = w.is_plain and type(left) is dict and name in left
    return {name: [*left[name], right] if is_chained else [left, right]}


@writes("div", "mod")
def _division(w: ExpressionWriter, term: Term) -> Any:
    name, divisor = "$divide" if term.op == "div" else "$mod", term[1]
    if (divisor.op == "const" and divisor.value) or divisor == COUNT:
        return {name: w.each(term)}
    if w.is_plain:
        w.assume("A divisor of zero stops the pipeline, where JavaScript gives Infinity or NaN.")
        return {name: w.each(term)}
    by_zero = {"$multiply": [w(term[0]), math.inf]} if term.op == "div" else math.nan
    return choice({"$eq": [w(divisor), 0]}, by_zero, {name: w.each(term)})


@writes("plus")
def _plus(w: ExpressionWriter, term: Term) -> Any:
    is_text = make("or", *(is_kind(arg, "string") for arg in term.args))
    joined = make("concat_text", *(make("text", arg) for arg in term.args))
    return w(cond(is_text, joined, make("add", *(make("number", arg) for arg in term.args))))


@writes("math")
def _math(w: ExpressionWriter, term: Term) -> Any:
    def computed(value: Any) -> Any:
        if term.value == "log2":
            return {"$log": [value, 2]}
        return {"$ln" if term.value == "log" else f"${term.value}": value}

    if w.is_plain or term.value not in _DOMAINS:
        return computed(w(term[0]))
    test, at_zero = _DOMAINS[term.value]
    return w.once(
        term[0],
        lambda x: choice({test: [x, 0]}, computed(x), choice({"$eq": [x, 0]}, at_zero, math.nan)),
    )


@writes("rounded")
def _rounded(w: ExpressionWriter, term: Term) -> Any:
    digits = term[1].value
    if w.is_plain:
        w.assume("$round takes an exact half to the even digit, and toFixed() away from zero.")
        return {"$round": [w(term[0]), digits]}

    def away_from_zero(x: Any) -> Any:
        is_half = {"$eq": [{"$mod": [{"$abs": {"$multiply": [x, 2 ** (digits + 1)]}}, 2]}, 1]}
        return {"$round": [choice(is_half, {"$multiply": [x, 1 + 2**-51]}, x), digits]}

    return w.once(term[0], away_from_zero)


@writes("double")
def _double(w: ExpressionWriter, term: Term) -> Any:
    return {"$toDouble": w(term[0])} if "decimal" in kinds_of(term[0]) else w(term[0])


@writes("number", "to_number")
def _number(w: ExpressionWriter, term: Term) -> Any:
    value, kinds = w(term[0]), w.kinds(term[0])
    if kinds <= NUMERIC or (w.style is Style.PLAIN and term.op == "number" and kinds & NUMERIC):
        return value
    if w.is_plain and len(kinds) == 1 and "string" not in kinds:
        return {"$toDouble": operand(value)}
    if kinds <= NUMERIC | NULLISH and not kinds >= NULLISH:
        return {"$ifNull": [value, 0 if "null" in kinds else math.nan]}
    on_null: Any = 0 if "null" in kinds else math.nan
    if kinds >= NULLISH:
        on_null = choice({"$eq": [value, None]}, 0, math.nan)
    if "string" in kinds and not w.is_plain:
        trimmed = {"$trim": {"input": value}}
        spelled = choice({"$eq": [trimmed, ""]}, 0, trimmed)
        value = choice({"$eq": [{"$type": value}, "string"]}, spelled, value)
    return {"$convert": {"input": value, "to": "double", "onError": math.nan, "onNull": on_null}}


@writes("parse")
def _parse(w: ExpressionWriter, term: Term) -> Any:
    if w.kinds(term[0]) <= {"number"}:
        return {"$trunc": w(term[0])} if term.value == "int" else w(term[0])
    if w.is_plain:
        w.assume("Text that is read as a number must hold nothing but that number.")
        return {"$toLong" if term.value == "int" else "$toDouble": w(term[0])}
    found = {"$regexFind": {"input": w(make("text", term[0])), "regex": _LEADING[term.value]}}
    digits = {"$first": {"$getField": {"field": "captures", "input": found}}}
    return {"$ifNull": [{"$toDouble": digits}, math.nan]}


@writes("sum")
def _sum(w: ExpressionWriter, term: Term) -> Any:
    w.assume(SKIPS)
    return {"$sum": w(term[0])}


@writes("extreme", "minmax")
def _extreme(w: ExpressionWriter, term: Term) -> Any:
    values = w(term[0]) if term.op == "extreme" else w.each(term)
    if w.style < Style.EXACT or "number" not in kinds_of(term):
        return {f"${term.value}": values}
    return choice({"$in": [math.nan, values]}, math.nan, {f"${term.value}": values})
