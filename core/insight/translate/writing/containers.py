"""Constants, objects and arrays, as expressions."""

from __future__ import annotations

from typing import Any

from mapfold.core.insight.translate.building import make
from mapfold.core.insight.translate.inference import kinds_of
from mapfold.core.insight.translate.terms import ONE, ZERO, Term, is_number
from mapfold.core.insight.translate.writing.text import by_kind, literal, position, span
from mapfold.core.insight.translate.writing.writer import (
    Writer,
    choice,
    is_plain_name,
    is_reference,
    operand,
    writes,
)
from mapfold.core.values.types import MISSING, integer

_ARRAY_INDEX = "^(0|[1-9][0-9]{0,8})$"


def data_of(term: Term) -> Any:
    """The value of a literal."""
    if term.op == "object":
        return {name: data_of(value) for name, value in term.fields.items()}
    if term.op == "array":
        return list(map(data_of, term.args))
    if term.value is MISSING:
        return None
    return integer(term.value) if type(term.value) is int else term.value


@writes("const")
def _const(w: Writer, term: Term) -> Any:
    return "$$REMOVE" if term.value is MISSING else literal(data_of(term))


@writes("array")
def _array(w: Writer, term: Term) -> Any:
    return w.each(term)


@writes("object")
def _object(w: Writer, term: Term) -> Any:
    if all(map(is_plain_name, term.value)):
        return {name: w(value) for name, value in term.fields.items()}
    if term.is_literal:
        return {"$literal": data_of(term)}
    return {"$arrayToObject": [[[literal(name), w(value)] for name, value in term.fields.items()]]}


@writes("get")
def _get(w: Writer, term: Term) -> Any:
    owner, name = w(term[0]), term.value
    # A path would go on into an array's items, where JavaScript finds nothing.
    if is_reference(owner) and is_plain_name(name) and "array" not in kinds_of(term[0]):
        return f"${name}" if owner == "$$ROOT" else f"{owner}.{name}"
    return {"$getField": {"field": literal(name), "input": owner}}


@writes("index")
def _index(w: Writer, term: Term) -> Any:
    owner, key = term.args
    kinds = kinds_of(owner)
    if "object" in kinds or (kinds_of(key) == {"string"} and "array" not in kinds):
        return {"$getField": {"field": w(make("text", key)), "input": w(owner)}}
    if kinds <= {"array"} and (key == ZERO or key == make("sub", make("length", owner), ONE)):
        return {"$first" if key == ZERO else "$last": operand(w(owner))}
    at = w(make("to_number", key))
    found = by_kind(w, owner, {"$arrayElemAt": [w(owner), at]}, {"$substrCP": [w(owner), at, 1]})
    if is_number(key) and key.value < 0:
        return "$$REMOVE"
    may_be_negative = not w.is_plain and key.op not in ("const", "var")
    return choice({"$gte": [at, 0]}, found, "$$REMOVE") if may_be_negative else found


@writes("has")
def _has(w: Writer, term: Term) -> Any:
    return {"$ne": [{"$type": w(make("index", *term.args))}, "missing"]}


@writes("put")
def _put(w: Writer, term: Term) -> Any:
    owner, name, value = w.each(term)
    added = {"$arrayToObject": [[[name, value]]]}
    return {"$mergeObjects": [owner, added]} if owner else added


@writes("assign")
def _assign(w: Writer, term: Term) -> Any:
    return {"$mergeObjects": w.each(term)}


@writes("merged")
def _merged(w: Writer, term: Term) -> Any:
    step = {"$mergeObjects": ["$$value", "$$this"]}
    return {"$reduce": {"input": w(term[0]), "initialValue": {}, "in": step}}


@writes("entries")
def _entries(w: Writer, term: Term) -> Any:
    return {"$objectToArray": w(term[0])}


@writes("from_entries")
def _from_entries(w: Writer, term: Term) -> Any:
    return {"$arrayToObject": operand(w(term[0]))}


@writes("key_order")
def _key_order(w: Writer, term: Term) -> Any:
    if w.is_plain:
        w.assume("Names stay in the order they came; JavaScript lists whole numbers first.")
        return w(term[0])
    is_index = {"$regexMatch": {"input": "$$this", "regex": _ARRAY_INDEX}}
    indexes = {"$filter": {"input": "$$names", "cond": is_index}}
    ascending = {
        "$sortArray": {
            "input": {"$map": {"input": indexes, "in": {"$toInt": "$$this"}}},
            "sortBy": 1,
        }
    }
    others = {"$filter": {"input": "$$names", "cond": {"$not": [is_index]}}}
    ordered = {
        "$concatArrays": [{"$map": {"input": ascending, "in": {"$toString": "$$this"}}}, others]
    }
    return {"$let": {"vars": {"names": w(term[0])}, "in": ordered}}


@writes("identity")
def _identity(w: Writer, term: Term) -> Any:
    """Equal for two values exactly when their JSON texts are."""
    if w.is_plain or "decimal" not in kinds_of(term[0]):
        return w(term[0])
    return w.once(
        term[0],
        lambda x: choice({"$eq": [{"$type": x}, "decimal"]}, {"decimal": {"$toString": x}}, x),
    )


@writes("listed")
def _listed(w: Writer, term: Term) -> Any:
    if w.kinds(term[0]) == {"array"}:
        return w(term[0])
    return w.once(term[0], lambda x: choice({"$isArray": x}, x, [x]))


@writes("concat")
def _concat(w: Writer, term: Term) -> Any:
    return {"$concatArrays": w.each(term)}


@writes("reverse")
def _reverse(w: Writer, term: Term) -> Any:
    return {"$reverseArray": operand(w(term[0]))}


@writes("range")
def _range(w: Writer, term: Term) -> Any:
    return {"$range": w.each(term)[: 2 if term[2] == ONE else 3]}


@writes("slice")
def _slice(w: Writer, term: Term) -> Any:
    bounds = [bound.value if type(bound.value) is int else None for bound in term.args[1:]]
    match bounds:
        case [0, int(count)] if count >= 0:
            return {"$slice": [w(term[0]), count]}
        case [int(start)]:
            return {"$slice": [w(term[0]), start, 2**31 - 1]}

    def cut(items: Any) -> Any:
        start, *end = (position(w, bound, {"$size": items}) for bound in term.args[1:])
        count = span(start, end[0] if end else {"$size": items})
        return choice({"$gt": [count, 0]}, {"$slice": [items, start, {"$max": [1, count]}]}, [])

    return w.once(term[0], cut, "items")


@writes("map", "filter")
def _each(w: Writer, term: Term) -> Any:
    source, item, body = term.args
    inner, name = w.naming(item, item.value[0])
    label = "in" if term.op == "map" else "cond"
    return {f"${term.op}": {"input": w(source), "as": name, label: inner.whole(body)}}


@writes("flat")
def _flat(w: Writer, term: Term) -> Any:
    step = {"$concatArrays": ["$$value", "$$this"]}
    return {"$reduce": {"input": w(term[0]), "initialValue": [], "in": step}}


@writes("union")
def _union(w: Writer, term: Term) -> Any:
    # $setUnion would lose the order in which the items came.
    step = choice(
        {"$in": ["$$this", "$$value"]}, "$$value", {"$concatArrays": ["$$value", ["$$this"]]}
    )
    return {"$reduce": {"input": w(term[1]), "initialValue": w(term[0]), "in": step}}


@writes("distinct")
def _distinct(w: Writer, term: Term) -> Any:
    return {"$setUnion": [w(term[0])]}


@writes("fold")
def _fold(w: Writer, term: Term) -> Any:
    source, item, state, start, step = term.args
    # $reduce's variables have fixed names, which one inside it would hide.
    is_nested = any(part.op == "fold" for part in step.walk())
    if is_nested:
        inner, total = w.naming(state, "total")
        inner, name = inner.naming(item, item.value[0])
        body = {"$let": {"vars": {total: "$$value", name: "$$this"}, "in": inner.whole(step)}}
    else:
        body = w.knowing(state, "$$value").knowing(item, "$$this").whole(step)
    return {"$reduce": {"input": w(source), "initialValue": w(start), "in": body}}


@writes("sort")
def _sort(w: Writer, term: Term) -> Any:
    source, item, *keys = term.args
    first = keys[0]
    is_own_key = first == item or (
        first.op == "text" and first[0] == item and w.kinds(item) == {"string"}
    )
    if len(keys) == 1 and is_own_key:
        return {"$sortArray": {"input": w(source), "sortBy": term.value[0]}}
    # JavaScript's sort is stable and $sortArray is not, so the position is the last key.
    inner, name = w.naming(item, "item")
    inner, at = inner.naming(Term("var", value=("at", item)), "at")
    inner, items = inner.naming(Term("var", value=("items", item)), "items")
    labelled = {f"key{n}": inner(key) for n, key in enumerate(keys, 1)}
    order = dict(zip(labelled, term.value, strict=True)) | {"at": 1}
    row = {**labelled, "at": f"$${at}", "item": f"$${name}"}
    body = {"$let": {"vars": {name: {"$arrayElemAt": [f"$${items}", f"$${at}"]}}, "in": row}}
    rows = {"$map": {"input": {"$range": [0, {"$size": f"$${items}"}]}, "as": at, "in": body}}
    ordered = {
        "$map": {"input": {"$sortArray": {"input": rows, "sortBy": order}}, "in": "$$this.item"}
    }
    return {"$let": {"vars": {items: w(source)}, "in": ordered}}
