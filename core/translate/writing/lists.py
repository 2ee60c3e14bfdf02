"""What is done to arrays, as expressions."""

from __future__ import annotations

from typing import Any

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NULLISH, NUMERIC
from mapfold.core.javascript.ir.rules.building import bare, is_kind, make
from mapfold.core.javascript.ir.terms import ONE, Term
from mapfold.core.translate.writing.text import TO_THE_END, position, span
from mapfold.core.translate.writing.writer import (
    ExpressionWriter,
    choice,
    is_reference,
    let,
    mapped,
    operand,
    reduced,
    writes,
)


@writes("listed")
def _listed(w: ExpressionWriter, term: Term) -> Any:
    if w.kinds(term[0]) == {"array"}:
        return w(term[0])
    return w.once(term[0], lambda x: choice({"$isArray": x}, x, [x]))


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
    items, inner = w(source), inner.with_item(item)
    if term.op == "filter":
        return {"$filter": {"input": items, "as": name, "cond": inner.whole(body)}}
    written = inner.as_item(body)
    # A path through an array lists a field of its items, but skips the items that lack it.
    is_field = is_reference(items) and str(written).startswith(f"$${name}.")
    if is_field and "undefined" not in shape_of(bare(body)).kinds:
        return items + written.removeprefix(f"$${name}")
    return mapped(items, written, name)


@writes("put_item")
def _put_item(w: ExpressionWriter, term: Term) -> Any:
    inner, slot = w.naming(term, "slot")
    items, at, value = term.args
    is_even = items.is_literal and len(set(items.args)) == 1

    def changed(slots: Any) -> Any:
        size = len(items.args) if items.op == "array" else {"$size": operand(slots)}
        old = w(items[0]) if is_even else {"$arrayElemAt": [slots, f"$${slot}"]}
        if not w.is_plain:
            size = {"$max": [size, {"$add": [inner(at), 1]}]}
            old = {"$arrayElemAt": [slots, f"$${slot}"]}
        item = choice({"$eq": [f"$${slot}", inner(at)]}, inner.as_item(value), old)
        return mapped({"$range": [0, size]}, item, slot)

    if w.is_plain:
        w.assume("An assignment past the end of an array is lost.")
    return changed(w(items)) if items.is_literal else inner.once(items, changed, "slots")


@writes("union")
def _union(w: ExpressionWriter, term: Term) -> Any:
    # $setUnion would lose the order in which the items came.
    step = choice(
        {"$in": ["$$this", "$$value"]}, "$$value", {"$concatArrays": ["$$value", ["$$this"]]}
    )
    return reduced(w(term[1]), w(term[0]), step)


@writes("fold")
def _fold(w: ExpressionWriter, term: Term) -> Any:
    source, item, state, start, step = term.args
    # $reduce's variables have fixed names, which one inside it would hide.
    source_items, start_value, w = w(source), w(start), w.with_item(item)
    is_nested = any(_hides(part, item, state) for part in step.walk())
    if is_nested:
        inner, total = w.naming(state, "total")
        inner, name = inner.naming(item, item.value[0])
        body = let({total: "$$value", name: "$$this"}, inner.whole(step))
    else:
        body = w.knowing(state, "$$value").knowing(item, "$$this").whole(step)
    return reduced(source_items, start_value, body)


def _hides(part: Term, *variables: Term) -> bool:
    """Whether it is a `$reduce` whose own step uses one of these."""
    is_reduce = part.op in ("fold", "replace_matches")
    return is_reduce and not part.args[-1].free.isdisjoint(variables)


def _is_sparse_number(key: Term) -> bool:
    return bool(shape_of(key).kinds & NULLISH) and kinds_of(key) <= NUMERIC | {"date"}


@writes("sort")
def _sort(w: ExpressionWriter, term: Term) -> Any:
    source, item, *keys = term.args
    if not w.is_plain:  # A comparison converts null, which MongoDB would put before all numbers.
        keys = [make("number", key) if _is_sparse_number(key) else key for key in keys]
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
    inner, directions = inner.with_item(item), term.value
    if item in inner.items:  # Undefined goes last, whatever the comparison.
        keys, directions = [is_kind(item, "undefined"), *keys], (1, *directions)
    labelled = {f"key{n}": inner(key) for n, key in enumerate(keys, 1)}
    order = dict(zip(labelled, directions, strict=True)) | {"at": 1}
    row = {**labelled, "at": f"$${at}", "item": f"$${name}"}
    body = let({name: {"$arrayElemAt": [f"$${items}", f"$${at}"]}}, row)
    rows = mapped({"$range": [0, {"$size": f"$${items}"}]}, body, at)
    ordered = mapped({"$sortArray": {"input": rows, "sortBy": order}}, "$$this.item")
    return let({items: w(source)}, ordered)
