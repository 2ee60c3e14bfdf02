"""What is done to arrays, as expressions."""

from __future__ import annotations

from typing import Any

from mapfold.core.javascript.ir.terms import ONE, Term
from mapfold.core.translate.writing.text import TO_THE_END, position, span
from mapfold.core.translate.writing.writer import (
    ExpressionWriter,
    choice,
    operand,
    writes,
)


@writes("listed")
def _listed(w: ExpressionWriter, term: Term) -> Any:
    if w.kinds(term[0]) == {"array"}:
        return w(term[0])
    return w.once(term[0], lambda x: choice({"$isArray": x}, x, [x]))


@writes("concat")
def _concat(w: ExpressionWriter, term: Term) -> Any:
    return {"$concatArrays": w.each(term)}


@writes("reverse")
def _reverse(w: ExpressionWriter, term: Term) -> Any:
    return {"$reverseArray": operand(w(term[0]))}


@writes("range")
def _range(w: ExpressionWriter, term: Term) -> Any:
    return {"$range": w.each(term)[: 2 if term[2] == ONE else 3]}


@writes("slice")
def _slice(w: ExpressionWriter, term: Term) -> Any:
    bounds = [bound.value if type(bound.value) is int else None for bound in term.args[1:]]
    match bounds:
        case [0, int(count)] if count >= 0:
            return {"$slice": [w(term[0]), count]}
        case [int(start)]:
            return {"$slice": [w(term[0]), start, TO_THE_END]}

    def cut(items: Any) -> Any:
        start, *end = (position(w, bound, {"$size": items}) for bound in term.args[1:])
        count = span(start, end[0] if end else {"$size": items})
        return choice({"$gt": [count, 0]}, {"$slice": [items, start, {"$max": [1, count]}]}, [])

    return w.once(term[0], cut, "items")


@writes("map", "filter")
def _each(w: ExpressionWriter, term: Term) -> Any:
    source, item, body = term.args
    inner, name = w.naming(item, item.value[0])
    label = "in" if term.op == "map" else "cond"
    return {f"${term.op}": {"input": w(source), "as": name, label: inner.whole(body)}}


@writes("flat")
def _flat(w: ExpressionWriter, term: Term) -> Any:
    step = {"$concatArrays": ["$$value", "$$this"]}
    return {"$reduce": {"input": w(term[0]), "initialValue": [], "in": step}}


@writes("union")
def _union(w: ExpressionWriter, term: Term) -> Any:
    # $setUnion would lose the order in which the items came.
    step = choice(
        {"$in": ["$$this", "$$value"]}, "$$value", {"$concatArrays": ["$$value", ["$$this"]]}
    )
    return {"$reduce": {"input": w(term[1]), "initialValue": w(term[0]), "in": step}}


@writes("distinct")
def _distinct(w: ExpressionWriter, term: Term) -> Any:
    return {"$setUnion": [w(term[0])]}


@writes("fold")
def _fold(w: ExpressionWriter, term: Term) -> Any:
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
def _sort(w: ExpressionWriter, term: Term) -> Any:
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
