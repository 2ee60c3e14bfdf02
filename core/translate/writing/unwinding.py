"""The stages that turn each document into one for every emit."""

from __future__ import annotations

from dataclasses import dataclass

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NULLISH
from mapfold.core.javascript.ir.refusal import SourceLine
from mapfold.core.javascript.ir.rules.building import applied, cond, conjuncts, get, make, unless
from mapfold.core.javascript.ir.terms import EMPTY, TRUE, ZERO, Term, array, record, variable
from mapfold.core.translate.writing.matching import path_of, query_for
from mapfold.core.translate.writing.sharing import Unifier
from mapfold.core.translate.writing.stages import StageWriter

_EMIT = "emit"

Step = tuple[Term | None, Term]  # An item and its list, or None and a test.


@dataclass(frozen=True)
class EmitPlan:
    """The `steps` from a `document` to each emit, and the terms of its `key` and `value`."""

    document: Term
    steps: list[Step]
    key: Term
    value: Term


def emits_of(document: Term, emitted: Term) -> EmitPlan:
    steps, pair = _steps(emitted)
    key, value = (get(pair, name).at(pair.where or SourceLine("map")) for name in ("key", "value"))
    return EmitPlan(document, steps, key, value)


def unwind(out: StageWriter, emits: EmitPlan, wanted: list[Term], unify: Unifier) -> None:
    """Write the stages that give a document for each emit, of which `wanted` is then computed."""
    document, steps = emits.document, [(item, unify(term)) for item, term in emits.steps]
    out.writer = out.writer.knowing(document, "$$ROOT")
    terms = [*(term for _, term in steps), *wanted]
    is_whole_used = any(_uses_whole(each, document) for each in terms[1:] or terms)
    for at, (item, term) in enumerate(steps):
        later = terms[at + 1 :]
        if not item:
            next_list = later[0] if at + 1 < len(steps) and steps[at + 1][0] else None
            _match(out, _needed(term, next_list), later, shares=not is_whole_used)
            continue
        source = _unwindable(term)
        if out.writer.known[document] == "$$ROOT" and is_whole_used:
            out.add({"$replaceWith": {"document": "$$ROOT"}})
            out.writer = out.writer.knowing(document, "$document")
        out.share([source], later)
        path = path_of(out.writer, source)
        if not path or any(_uses_whole(each, *_owners(source)) for each in later):
            path = out.new_field(source, item.value[0])
        out.add({"$unwind": f"${path}"})
        out.writer = out.writer.knowing(item, f"${path}").with_item(item)
    # A new field would show in the document itself.
    if out.writer.known[document] != "$$ROOT" or not any(_uses_whole(t, document) for t in wanted):
        out.share(wanted)


def _match(out: StageWriter, test: Term, later: list[Term], *, shares: bool) -> None:
    """What a query can say comes first, so that an index can serve it."""
    query, rest = query_for(out.writer, test)
    if query:
        out.add({"$match": query})
    count = len(out.stages)
    if shares:
        out.share([rest], later)
    is_adjacent = bool(query) and len(out.stages) == count
    more, rest = ({}, rest) if is_adjacent else query_for(out.writer, rest)
    if rest != TRUE:
        more["$expr"] = out.writer.whole(rest)
    if is_adjacent:
        query |= more
    elif more:
        out.add({"$match": more})


def _steps(items: Term, name: str = _EMIT) -> tuple[list[Step], Term]:
    """How to reach each item of a list, and that item."""
    if items.op == "array" and len(items.args) == 1:
        return [], items[0]
    if found := unless(items, EMPTY):
        if _unwindable(items) == items:
            steps, item = _steps(found[1], name)
            return _joined([(None, found[0])], steps), item
    elif items.op in ("map", "filter"):
        steps, item = _steps(items[0], items[1].value[0].replace(_EMIT, "item"))
        if items.op == "map":
            return steps, applied(items, item)
        return _joined(steps, [(None, applied(items, item))]), item
    elif items.op == "flat":
        steps, inner = _steps(items[0], "list")
        more, item = _steps(inner, name)
        return _joined(steps, more), item
    elif name == _EMIT and (same := _same_value(items)):
        key = variable("key", shape_of(keys := _keys(items)).item)
        return [(key, keys)], record({"key": key, "value": same})
    item = variable(name, shape_of(items).item)
    return [(item, items)], item


def _pairs(items: Term) -> list[Term]:
    """Those of emits that are in no loop. Any other list stands for its own."""
    if items.op in ("concat", "cond"):
        return [pair for arg in items.args[items.op == "cond" :] for pair in _pairs(arg)]
    return list(items.args) if items.op == "array" else [items]


def _same_value(items: Term) -> Term | None:
    """The value of several emits that differ only in their keys."""
    values = {pair[1] if pair.op == "object" else None for pair in _pairs(items)}
    value = values.pop() if len(values) == 1 else None
    return value if value and (items.op == "array" or value.is_literal) else None


def _keys(items: Term) -> Term:
    if items.op == "array":
        return array(*(pair[0] for pair in items.args))
    if items.op == "cond":
        return cond(items[0], _keys(items[1]), _keys(items[2]))
    return make("concat", *map(_keys, items.args))


def _joined(first: list[Step], second: list[Step]) -> list[Step]:
    if first and second and not first[-1][0] and not second[0][0]:
        return [*first[:-1], (None, make("and", first[-1][1], second[0][1])), *second[1:]]
    return first + second


def _unwindable(items: Term) -> Term:
    """`$unwind` itself takes null for no items, and a lone value for one."""
    if items.op == "listed":
        return _unwindable(items[0])
    found = unless(items, EMPTY)
    return found[1] if found and _needed(found[0], found[1]) == TRUE else items


def _needed(test: Term, items: Term | None) -> Term:
    """Without the tests that only make sure that there are `items`."""
    if not items:
        return test
    implied = [
        make("not", make("is", items, value=NULLISH)),
        make("gt", make("length", items), ZERO),
    ]
    implied += [make("truthy", items)] if kinds_of(items) <= {"array"} else []
    return make("and", *(each for each in conjuncts(test) if each not in implied))


def _owners(path: Term) -> list[Term]:
    return [path, *_owners(path[0])] if path.op == "get" else [path]


def _uses_whole(term: Term, first: Term, *owners: Term) -> bool:
    """Whether `term` needs `first`, or one of `owners`, for more than another of its fields."""
    if term == first or term in owners:
        return True
    if term.op == "get" and term[0] in (owners or (first,)):
        return False
    return not term.is_literal and any(_uses_whole(arg, first, *owners) for arg in term.args)
