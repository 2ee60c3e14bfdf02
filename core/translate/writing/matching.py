"""Tests as a `$match`: in the query language where that means the same, so that indexes serve."""

from __future__ import annotations

from collections.abc import Callable

from mapfold.core.javascript.ir.inference import certain_kind, kinds_of
from mapfold.core.javascript.ir.operations import NULLISH
from mapfold.core.javascript.ir.rules.building import conjuncts, is_kind, make, negated
from mapfold.core.javascript.ir.terms import ZERO, Term
from mapfold.core.translate.writing.containers import constant_of
from mapfold.core.translate.writing.logic import (
    COMPARISONS,
    falsy_values,
    is_any_number,
    type_names,
)
from mapfold.core.translate.writing.patterns import pattern_of
from mapfold.core.translate.writing.writer import ExpressionWriter, is_reference
from mapfold.core.values.types import Document

_OPPOSITES = {"$eq": "$ne", "$ne": "$eq", "$in": "$nin", "$nin": "$in"}
_CONSTANTS = ("const", "parameter")
_COMPARABLE = ("number", "string", "date", "boolean")

Condition = tuple[Term, Document] | None


def query_for(w: ExpressionWriter, test: Term) -> tuple[Document, Term]:
    """A query for as much of a test as has one, and the rest of the test."""
    query: Document = {}
    rest: list[Term] = []
    tests = list(map(_as_more_than_none, conjuncts(test)))
    filled = [each[0][0] for each in tests if each.op == "gt" and _by_length(w, each)]
    implied = [t for x in filled for t in (make("truthy", x), negated(is_kind(x, *NULLISH)))]
    for each in tests:
        path, condition = _on_path(w, each) or ("", {})
        if path and condition.keys().isdisjoint(query.get(path, {})):
            query[path] = query.get(path, {}) | condition
        elif each not in implied:
            rest.append(each)
    query = {path: test["$eq"] if list(test) == ["$eq"] else test for path, test in query.items()}
    return query, make("and", *rest)


def _as_more_than_none(test: Term) -> Term:
    is_empty = test.op == "not" and test[0].op == "eq" and test[0][1] == ZERO
    return make("gt", *test[0].args) if is_empty and test[0][0].op == "length" else test


def path_of(w: ExpressionWriter, term: Term) -> str | None:
    """The dotted path of a field of the stage's document."""
    if term.op not in ("get", "var") and term not in w.known:
        return None
    written = w(term)
    return written[1:] if is_reference(written) and not written.startswith("$$") else None


def _on_path(w: ExpressionWriter, test: Term) -> tuple[str, Document] | None:
    if test in w.known:
        return (path, {"$eq": True}) if (path := path_of(w, test)) else None
    if by_length := _by_length(w, test):
        return by_length
    if test.op == "not":
        path, condition = _on_path(w, test[0]) or ("", {})
        return (path, _opposite(condition)) if path else None
    found = _CONDITIONS[test.op](w, test) if test.op in _CONDITIONS else None
    if not found or not (path := path_of(w, found[0]) or ""):
        return None
    # A query looks inside an array, and JavaScript does not.
    is_for_arrays = test.op == "includes" and found[0] == test[0]
    is_for_arrays |= found[1] == {"$type": "array"}
    return (path, found[1]) if is_for_arrays or "array" not in kinds_of(found[0]) else None


def _by_length(w: ExpressionWriter, test: Term) -> tuple[str, Document] | None:
    """A test of an array's length, as one of whether it has an item at some position."""
    if test.op not in ("gt", "ge", "eq") or test[0].op != "length" or test[0] in w.known:
        return None
    items, count = test[0][0], test[1].value
    path = path_of(w, items) if kinds_of(items) == {"array"} else None
    if not path or type(count) is not int or count < (test.op == "ge"):
        return None
    if test.op == "eq":
        return path, {"$size": count}
    return f"{path}.{count - (test.op == 'ge')}", {"$exists": True}


def _opposite(condition: Document) -> Document:
    name, value = next(iter(condition.items()))
    if name == "$exists":
        return {name: not value}
    return {_OPPOSITES[name]: value} if name in _OPPOSITES else {"$not": condition}


def _compared(w: ExpressionWriter, test: Term) -> Condition:
    left, right = test.args
    if right.op not in _CONSTANTS or certain_kind(right) not in _COMPARABLE:
        return None
    is_alike = w.kinds(left) - {"undefined", "long"} <= {certain_kind(right)}
    is_mostly_alike = w.is_plain and certain_kind(right) in kinds_of(left)
    if test.op == "eq" or is_alike or is_mostly_alike:
        return left, {COMPARISONS[test.op]: constant_of(w, right)}
    return None


def _kind(w: ExpressionWriter, test: Term) -> Condition:
    if test.value == NULLISH:
        return test[0], {"$eq": None}
    if "undefined" in test.value:
        return (test[0], {"$exists": False}) if len(test.value) == 1 else None
    names = ["number"] if is_any_number(test) else type_names(test.value)
    return test[0], {"$type": names[0] if len(names) == 1 else names}


def _truthy(w: ExpressionWriter, test: Term) -> Condition:
    falsy = falsy_values(test[0])
    return test[0], {"$nin": [None, *falsy]} if falsy else {"$ne": None}


def _includes(w: ExpressionWriter, test: Term) -> Condition:
    items, sought = test.args
    listed = items[0] if items.op == "parameter" else items
    if listed.op == "array" and all(certain_kind(each) in _COMPARABLE for each in listed.args):
        return (sought, {"$in": constant_of(w, items)}) if listed.is_literal else None
    if certain_kind(sought) in ("string", "number") and sought.op in _CONSTANTS:
        return (items, {"$eq": constant_of(w, sought)}) if kinds_of(items) == {"array"} else None
    return None


def _regex(w: ExpressionWriter, test: Term) -> Condition:
    subject = test[0][0] if test[0].op == "text" else test[0]
    source, options = pattern_of(test[1])
    condition = {"$regex": source} | ({"$options": options} if options else {})
    return (subject, condition) if w.kinds(subject) == {"string"} else None


_CONDITIONS: dict[str, Callable[[ExpressionWriter, Term], Condition]] = {
    **dict.fromkeys(COMPARISONS, _compared),
    "is": _kind,
    "truthy": _truthy,
    "includes": _includes,
    "test": _regex,
}
