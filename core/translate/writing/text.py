"""Text, as expressions."""

from __future__ import annotations

import math
import re
from typing import Any

from mapfold.core.javascript.ir.inference import kinds_of
from mapfold.core.javascript.ir.operations import NULLISH
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import make
from mapfold.core.javascript.ir.terms import BLANK, Term, const, is_number, is_text
from mapfold.core.translate.writing.writer import (
    ExpressionWriter,
    choice,
    let,
    operand,
    reduced,
    writes,
)

_TRIMS = {"both": "$trim", "start": "$ltrim", "end": "$rtrim"}
# What tojson puts before and after a value's text, and what it replaces within that.
_QUOTED = {
    "string": ('"', '"', {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}),
    "date": ('ISODate("', '")', {".000": ""}),
    "decimal": ('NumberDecimal("', '")', {}),
    "objectId": ('ObjectId("', '")', {}),
}
TO_THE_END = 2**31 - 1


def literal(value: Any) -> Any:
    return {"$literal": value} if type(value) is str and value.startswith("$") else value


@writes("text", "to_string")
def _text(w: ExpressionWriter, term: Term) -> Any:
    value, kinds = w(term[0]), w.kinds(term[0])
    if kinds == {"array"}:
        return w(make("join", term[0], const(",")))
    if kinds - NULLISH == {"date"}:
        raise NoRuleError("a date as text has no translation; try toISOString()")
    if kinds - NULLISH == {"object"}:
        raise NoRuleError("an object as text has no translation; try JSON.stringify()")
    written = value if kinds - NULLISH == {"string"} else {"$toString": operand(value)}
    if term.op == "to_string" and kinds == {"objectId"}:
        return {"$concat": ['ObjectId("', written, '")']}
    if absent := sorted(kinds & NULLISH):
        name = choice({"$eq": [value, None]}, *absent) if len(absent) > 1 else absent[0]
        return {"$ifNull": [written, name]}
    return written


@writes("tojson")
def _json_text(w: ExpressionWriter, term: Term) -> Any:
    kinds = kinds_of(term[0])
    if not kinds <= {"number", "long", "boolean", *_QUOTED}:
        raise NoRuleError(
            "the JSON text of such a value has a translation only where distinct values are counted"
        )
    w.assume("JSON text is written only for the types in this data.")

    def write(value: Any) -> Any:
        written = plain = {"$toString": operand(value)}
        for kind in sorted(kinds & _QUOTED.keys()):
            opening, closing, escapes = _QUOTED[kind]
            text: Any = plain
            for find, replacement in escapes.items():
                text = {"$replaceAll": {"input": text, "find": find, "replacement": replacement}}
            is_kind = {"$eq": [{"$type": operand(value)}, kind]}
            written = choice(is_kind, {"$concat": [opening, text, closing]}, written)
        return written

    return w.once(term[0], write)


@writes("join")
def _join(w: ExpressionWriter, term: Term) -> Any:
    items, separator = term.args
    is_text_only = w.kinds(make("index", items, Term("var", value=("at", 0)))) == {"string"}
    item = (
        "$$this" if is_text_only else {"$ifNull": [{"$toString": w.from_item(items, "$$this")}, ""]}
    )
    if separator == BLANK:
        return reduced(w(items), "", {"$concat": ["$$value", item]})
    if not is_text(separator):
        raise NoRuleError("join() has a translation only with a constant separator")
    step = choice({"$eq": ["$$value", None]}, item, {"$concat": ["$$value", w(separator), item]})
    return {"$ifNull": [reduced(w(items), None, step), ""]}


@writes("case")
def _case(w: ExpressionWriter, term: Term) -> Any:
    change = str.lower if term.value == "lower" else str.upper
    name = f"$to{term.value.title()}"
    pairs = [
        [each, change(each)]
        for each in sorted(w.letters)
        if not each.isascii() and change(each) != each
    ]
    if w.is_plain or not pairs:
        w.assume(f"{name} changes only the letters A to Z.")
        return {name: w(term[0])}
    w.assume(f"{name} changes only A to Z, so the pipeline lists the other letters in this data.")
    find, replacement = {"$first": "$$this"}, {"$last": "$$this"}
    step = {"$replaceAll": {"input": "$$value", "find": find, "replacement": replacement}}
    return reduced(pairs, {name: w(term[0])}, step)


@writes("trim")
def _trim(w: ExpressionWriter, term: Term) -> Any:
    return {_TRIMS[term.value]: {"input": w(term[0])}}


def position(w: ExpressionWriter, bound: Term, length: Any) -> Any:
    """A bound of slice(), where a negative one counts from the end."""
    if is_number(bound):
        return (
            int(bound.value)
            if bound.value >= 0
            else {"$max": [0, {"$add": [length, int(bound.value)]}]}
        )
    if _least(bound) >= 0:
        return w(bound)
    from_end = {"$max": [0, {"$add": [length, w(bound)]}]}
    return choice({"$lt": [w(bound), 0]}, from_end, w(bound))


def _least(number: Term) -> float:
    """A value below which a number never is."""
    if number.op == "add" or (number.op == "minmax" and number.value == "max"):
        return (sum if number.op == "add" else max)(map(_least, number.args))
    floors = {"length": 0, "index_of": -1, "search": -1}
    return float(number.value if is_number(number) else floors.get(number.op, -math.inf))


def span(start: Any, end: Any) -> Any:
    if type(start) is type(end) is int:
        return max(0, end - start)
    return end if start == 0 else {"$max": [0, {"$subtract": [end, start]}]}


@writes("substring")
def _substring(w: ExpressionWriter, term: Term) -> Any:
    def cut(text: Any) -> Any:
        start, *end = (position(w, bound, {"$strLenCP": text}) for bound in term.args[1:])
        return {"$substrCP": [text, start, span(start, end[0]) if end else TO_THE_END]}

    is_from_start = all(is_number(bound) and bound.value >= 0 for bound in term.args[1:])
    return cut(w(term[0])) if is_from_start else w.once(term[0], cut, "text")


@writes("ends")
def _ends(w: ExpressionWriter, term: Term) -> Any:
    text, end = term.args
    if is_text(end) and re.fullmatch(r"[\w -]+", end.value):
        return {"$regexMatch": {"input": w(text), "regex": end.value + r"\z"}}
    start = make(
        "minmax", const(0), make("sub", make("length", text), make("length", end)), value="max"
    )
    return {"$eq": [w(make("substring", text, start)), w(end)]}


@writes("pad")
def _pad(w: ExpressionWriter, term: Term) -> Any:
    def padded(text: Any) -> Any:
        lacking = {"$max": [0, {"$subtract": [len(term[1].value), {"$strLenCP": text}]}]}
        pieces = [{"$substrCP": [w(term[1]), 0, lacking]}, text]
        return {"$concat": pieces if term.value == "start" else pieces[::-1]}

    return w.once(term[0], padded, "text")


@writes("fixed")
def _fixed(w: ExpressionWriter, term: Term) -> Any:
    value, digits = term[0], term[1].value
    scaled = {"$multiply": [{"$abs": w(make("rounded", *term.args))}, 10**digits]}
    units = {"$toString": {"$toLong": {"$trunc": {"$divide": ["$$scaled", 10**digits]}}}}
    padded = {"$toString": {"$add": [10**digits, {"$mod": ["$$scaled", 10**digits]}]}}
    fraction = [".", {"$substrCP": [padded, 1, digits]}] if digits else []
    written = {"$concat": [choice({"$lt": [w(value), 0]}, "-", ""), units, *fraction]}
    return let({"scaled": {"$toLong": {"$round": [scaled, 0]}}}, written)


def by_kind(w: ExpressionWriter, subject: Term, of_array: Any, of_text: Any) -> Any:
    """For what both arrays and text have."""
    kinds = kinds_of(subject)
    if kinds >= {"array", "string"}:
        return choice({"$isArray": operand(w(subject))}, of_array, of_text)
    return of_text if "string" in kinds else of_array


@writes("length")
def _length(w: ExpressionWriter, term: Term) -> Any:
    value = operand(w(term[0]))
    if "string" in kinds_of(term[0]):
        w.assume("$strLenCP counts an emoji as one character, and JavaScript as two.")
    return by_kind(w, term[0], {"$size": value}, {"$strLenCP": value})


@writes("index_of")
def _index_of(w: ExpressionWriter, term: Term) -> Any:
    return by_kind(
        w,
        term[0],
        {"$indexOfArray": [w(term[0]), *map(w.as_item, term.args[1:])]},
        {"$indexOfCP": w.each(term)},
    )


@writes("includes")
def _includes(w: ExpressionWriter, term: Term) -> Any:
    whole, sought = w.each(term)
    return by_kind(
        w,
        term[0],
        {"$in": [w.as_item(term[1]), whole]},
        {"$gte": [{"$indexOfCP": [whole, sought]}, 0]},
    )
