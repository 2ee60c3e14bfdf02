"""Tests and choices, as expressions."""

from __future__ import annotations

import math
from typing import Any

from mapfold.core.javascript.ir.inference import certain_kind, kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NULLISH, NUMERIC
from mapfold.core.javascript.ir.rules.building import bare, make
from mapfold.core.javascript.ir.terms import BLANK, FALSE, NAN, UNDEFINED, ZERO, Term
from mapfold.core.translate.writing.writer import ExpressionWriter, choice, operand, writes

COMPARISONS = {"lt": "$lt", "le": "$lte", "gt": "$gt", "ge": "$gte", "eq": "$eq"}
_OPPOSITES = {
    "$eq": "$ne",
    "$ne": "$eq",
    "$lte": "$gt",
    "$gt": "$lte",
    "$lt": "$gte",
    "$gte": "$lt",
}
_TYPES = {"number": ["double", "int"], "boolean": ["bool"], "undefined": ["missing"]}
_FALSY: dict[str, list[Any]] = {"string": [""], "number": [0, math.nan], "boolean": [False]}
_FALSY_TERMS = (BLANK, ZERO, NAN, FALSE)
_TYPEOF = ("string", "number", "boolean", "undefined")


def type_names(kinds: frozenset[str]) -> list[str]:
    return [name for kind in sorted(kinds) for name in _TYPES.get(kind, [kind])]


def is_any_number(test: Term) -> bool:
    """Whether a test of kinds is, on this data, MongoDB's test for a number."""
    left_out = NUMERIC - test.value
    return "number" in test.value <= NUMERIC and left_out.isdisjoint(shape_of(test[0]).kinds)


def falsy_values(term: Term) -> list[Any]:
    """Those that it may have, beside null."""
    table = term[0] if term.op == "index" else UNDEFINED
    table = table[0] if table.op == "parameter" else table
    if table.is_literal and table.args:
        return [each.value for each in dict.fromkeys(table.args) if each in _FALSY_TERMS]
    kinds = kinds_of(term) or _FALSY.keys()
    return [value for kind in _FALSY if kind in kinds for value in _FALSY[kind]]


def condition(w: ExpressionWriter, test: Term) -> Any:
    """A test, where any value will do for one. MongoDB takes "" and NaN as true."""
    if test.op != "truthy" or test in w.known:
        return w(test)
    falsy = falsy_values(test[0])
    differs = "" in falsy or (not w.is_plain and any(each != each for each in falsy))
    return w(test if differs else test[0])


@writes("and", "or")
def _connective(w: ExpressionWriter, term: Term) -> Any:
    return {f"${term.op}": [condition(w, test) for test in term.args]}


@writes("not")
def _not(w: ExpressionWriter, term: Term) -> Any:
    test = w(term[0])
    if term[0].op == "truthy" and (value := condition(w, term[0])) != test:
        return {"$not": [value]}
    name, operands = next(iter(test.items())) if type(test) is dict else ("", [])
    if name in _OPPOSITES:
        return {_OPPOSITES[name]: operands}
    return operands[0] if name == "$not" else {"$not": [test]}


@writes("truthy")
def _truthy(w: ExpressionWriter, term: Term) -> Any:
    value, falsy = w(term[0]), falsy_values(term[0])
    if not falsy:
        return {"$gt": [value, None]}
    if len(falsy) == 1:
        return {"$ne": [{"$ifNull": [value, falsy[0]]}, falsy[0]]}
    return {"$not": [{"$in": [{"$ifNull": [value, falsy[0]]}, falsy]}]}


@writes("is")
def _is(w: ExpressionWriter, term: Term) -> Any:
    value = w(term[0])
    if term.value == NULLISH:
        return {"$lte": [value, None]}  # Only a missing value sorts before null.
    if term.value == {"null"}:
        return {"$eq": [value, None]}
    if term.value == {"array"}:
        return {"$isArray": operand(value)}
    if is_any_number(term):
        return {"$isNumber": operand(value)}
    names, actual = type_names(term.value), {"$type": operand(value)}
    return {"$in": [actual, names]} if len(names) != 1 else {"$eq": [actual, names[0]]}


@writes("typeof")
def _typeof(w: ExpressionWriter, term: Term) -> Any:
    tests = {kind: w(Term("is", term.args, frozenset({kind}))) for kind in _TYPEOF}
    branches = [{"case": test, "then": kind} for kind, test in tests.items()]
    return {"$switch": {"branches": branches, "default": "object"}}


@writes("lt", "le", "gt", "ge")
def _ordered(w: ExpressionWriter, term: Term) -> Any:
    name, kinds = COMPARISONS[term.op], [w.kinds(arg) for arg in term.args]
    as_is = {name: w.each(term)}
    is_alike = kinds[0] == kinds[1] and kinds[0] in ({"string"}, {"date"}, {"objectId"})
    if is_alike or (w.is_plain and not (kinds[0] and kinds[1] and kinds[0].isdisjoint(kinds[1]))):
        return as_is
    numbers = [make("to_number", arg) for arg in term.args]
    lesser = numbers[0 if term.op in ("lt", "le") else 1]
    by_number: Any = {name: [w(each) for each in numbers]}
    if lesser.op not in ("const", "length", "date_part") and not w.is_plain:
        by_number = {"$and": [{"$ne": [w(lesser), math.nan]}, by_number]}  # NaN sorts first.
    if not all("string" in each for each in kinds):
        return by_number
    are_text = make("and", *(make("is", arg, value=frozenset({"string"})) for arg in term.args))
    return choice(w(are_text), as_is, by_number)


@writes("cond")
def _cond(w: ExpressionWriter, term: Term) -> Any:
    test, then, otherwise = term.args
    if test.op == "is" and test.value == NULLISH and test[0] == otherwise and then != UNDEFINED:
        return {"$ifNull": [w(otherwise), w(then)]}
    if test.op == "truthy" and test[0] == then and _is_only_null_replaced(w, then, otherwise):
        return {"$ifNull": [w(then), w(otherwise)]}
    branches: list[Any] = []
    while term.op == "cond" and term not in w.known:
        branches.append({"case": condition(w, term[0]), "then": w.whole(term[1])})
        term = term[2]
        if term.op == "cond" and term[0].args[:1] in ((term[1],), (term[2],)):
            break  # It may be an $ifNull.
    if len(branches) > 1:
        return {"$switch": {"branches": branches, "default": w.whole(term)}}
    return choice(branches[0]["case"], branches[0]["then"], w.whole(term))


def _is_only_null_replaced(w: ExpressionWriter, value: Term, default: Term) -> bool:
    """Whether `value || default` is `value ?? default`."""
    if not falsy_values(value):
        return default != UNDEFINED
    kinds = kinds_of(value) or {certain_kind(default)}
    own = {"string": BLANK, "boolean": FALSE} | ({"number": ZERO} if w.is_plain else {})
    is_same = all(kind not in _FALSY or own.get(kind or "") == bare(default) for kind in kinds)
    return is_same and default != UNDEFINED
