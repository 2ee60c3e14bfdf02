"""Literals, and the fields of objects, as expressions."""

from __future__ import annotations

from typing import Any

from mapfold.core.javascript.ir.inference import kinds_of
from mapfold.core.javascript.ir.rules.building import make
from mapfold.core.javascript.ir.terms import ONE, ZERO, Term, const, is_number, is_text
from mapfold.core.translate.parameters import Parameter, is_free_name
from mapfold.core.translate.writing.patterns import group_of
from mapfold.core.translate.writing.text import by_kind, literal
from mapfold.core.translate.writing.writer import (
    ExpressionWriter,
    choice,
    is_reference,
    let,
    mapped,
    operand,
    writes,
)
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import MISSING

_ARRAY_INDEX = "^(0|[1-9][0-9]{0,8})$"
_TABLE_SIZE = 5


def data_of(term: Term) -> Any:
    """The value of a literal."""
    if term.op == "object":
        return {name: data_of(value) for name, value in term.fields.items()}
    if term.op == "array":
        return list(map(data_of, term.args))
    if term.value is MISSING:
        return None
    is_wide = type(term.value) is int and abs(term.value) >= 2**31
    return float(term.value) if is_wide else term.value


def constant_of(w: ExpressionWriter, term: Term) -> Any:
    """A literal's value, or a parameter."""
    if term.op != "parameter":
        return data_of(term)
    name, *path = term.value.split(".")
    return Parameter(name, data_of(const(w.variables[name])), tuple(path))


@writes("parameter")
def _parameter(w: ExpressionWriter, term: Term) -> Any:
    return _quoted(constant_of(w, term), term[0])


def _quoted(parameter: Parameter, value: Term) -> Any:
    """As it is, unless an expression would take some of it for a field or an operator."""
    is_ambiguous = any(
        not all(map(is_plain_name, part.value))
        if part.op == "object"
        else is_text(part) and part.value.startswith("$")
        for part in _literal_parts(value)
    )
    return {"$literal": parameter} if is_ambiguous else parameter


def _literal_parts(term: Term) -> list[Term]:
    return [term, *(part for arg in term.args for part in _literal_parts(arg))]


def _table(term: Term) -> Any:
    """A long literal that the job keeps in a variable is kept in one by the script too."""
    is_varied = term.is_literal and len(set(term.args)) > 1 and len(term.args) >= _TABLE_SIZE
    if not (is_varied and is_free_name(term.label)):
        return None
    return _quoted(Parameter(term.label, data_of(term)), term)


@writes("const")
def _const(w: ExpressionWriter, term: Term) -> Any:
    return "$$REMOVE" if term.value is MISSING else literal(data_of(term))


@writes("array")
def _array(w: ExpressionWriter, term: Term) -> Any:
    if term.is_literal and len(term.args) > _TABLE_SIZE and len(set(term.args)) == 1:
        return mapped({"$range": [0, len(term.args)]}, w.as_item(term[0]))
    return _table(term) or list(map(w.as_item, term.args))


@writes("object")
def _object(w: ExpressionWriter, term: Term) -> Any:
    if table := _table(term):
        return table
    if all(map(is_plain_name, term.value)):
        return {name: w(value) for name, value in term.fields.items()}
    if term.is_literal:
        return {"$literal": data_of(term)}
    return {"$arrayToObject": [[[literal(name), w(value)] for name, value in term.fields.items()]]}


@writes("get")
def _get(w: ExpressionWriter, term: Term) -> Any:
    owner, name = w(term[0]), term.value
    # A path would go on into an array's items, where JavaScript finds nothing.
    if is_reference(owner) and is_plain_name(name) and "array" not in kinds_of(term[0]):
        return f"${name}" if owner == "$$ROOT" else f"{owner}.{name}"
    return {"$getField": {"field": literal(name), "input": owner}}


@writes("index")
def _index(w: ExpressionWriter, term: Term) -> Any:
    owner, key = term.args
    kinds = kinds_of(owner)
    if "object" in kinds or (kinds_of(key) == {"string"} and "array" not in kinds):
        return {"$getField": {"field": w(make("text", key)), "input": w(owner)}}
    if owner.op == "match" and owner not in w.known and type(key.value) is int and key.value >= 0:
        return group_of(w, owner, key.value)
    if kinds <= {"array"} and (key == ZERO or key == make("sub", make("length", owner), ONE)):
        return w.from_item(owner, {"$first" if key == ZERO else "$last": operand(w(owner))})
    at = w(make("to_number", key))
    item = w.from_item(owner, {"$arrayElemAt": [w(owner), at]})
    found = by_kind(w, owner, item, {"$substrCP": [w(owner), at, 1]})
    if is_number(key) and key.value < 0:
        return "$$REMOVE"
    may_be_negative = not w.is_plain and key.op not in ("const", "var")
    return choice({"$gte": [at, 0]}, found, "$$REMOVE") if may_be_negative else found


@writes("has")
def _has(w: ExpressionWriter, term: Term) -> Any:
    return {"$ne": [{"$type": w(make("index", *term.args))}, "missing"]}


@writes("put")
def _put(w: ExpressionWriter, term: Term) -> Any:
    owner, name, value = w.each(term)
    added = {"$arrayToObject": [[{"k": name, "v": value}]]}
    if is_text(term[1]) and is_plain_name(term[1].value):
        added = {term[1].value: value}
    if not owner:
        return added
    earlier = owner.get("$mergeObjects") if type(owner) is dict else None
    return {"$mergeObjects": [*(earlier or [owner]), added]}


@writes("without")
def _without(w: ExpressionWriter, term: Term) -> Any:
    owner, name = w.each(term)
    if is_text(term[1]):
        return {"$unsetField": {"field": name, "input": owner}}
    _, entry = w.naming(term, "entry")
    others = {"input": {"$objectToArray": owner}, "as": entry}
    return {"$arrayToObject": {"$filter": others | {"cond": {"$ne": [f"$${entry}.k", name]}}}}


@writes("key_order")
def _key_order(w: ExpressionWriter, term: Term) -> Any:
    if w.is_plain:
        w.assume("Names stay in the order they came; JavaScript lists whole numbers first.")
        return w(term[0])
    is_index = {"$regexMatch": {"input": "$$this", "regex": _ARRAY_INDEX}}
    indexes = {"$filter": {"input": "$$names", "cond": is_index}}
    ascending = {"$sortArray": {"input": mapped(indexes, {"$toInt": "$$this"}), "sortBy": 1}}
    others = {"$filter": {"input": "$$names", "cond": {"$not": [is_index]}}}
    ordered = {"$concatArrays": [mapped(ascending, {"$toString": "$$this"}), others]}
    return let({"names": w(term[0])}, ordered)


@writes("identity")
def _identity(w: ExpressionWriter, term: Term) -> Any:
    """Equal for two values exactly when their JSON texts are."""
    if w.is_plain or "decimal" not in kinds_of(term[0]):
        return w(term[0])
    return w.once(
        term[0],
        lambda x: choice({"$eq": [{"$type": x}, "decimal"]}, {"decimal": {"$toString": x}}, x),
    )
