"""The stages that turn each document into one for every emit."""

from __future__ import annotations

from dataclasses import dataclass

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NULLISH
from mapfold.core.javascript.ir.rules.building import (
    applied,
    conjuncts,
    get,
    make,
    unless,
)
from mapfold.core.javascript.ir.terms import EMPTY, TRUE, ZERO, Term, variable
from mapfold.core.translate.writing.matching import match_stage, path_of
from mapfold.core.translate.writing.writer import ExpressionWriter
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import Document
from mapfold.core.wording import unused_name


@dataclass(frozen=True)
class Emits:
    """The stages that give a document for each emit, and the terms of its `key` and `value`."""

    stages: list[Document]
    writer: ExpressionWriter
    key: Term
    value: Term


def unwound(w: ExpressionWriter, document: Term, emitted: Term) -> Emits:
    steps, pair = _steps(emitted)
    stages: list[Document] = []
    w = w.knowing(document, "$$ROOT")
    taken = {"_id", *shape_of(document).fields, *(p.value for p in emitted.walk() if p.op == "get")}
    for at, (item, term) in enumerate(steps):
        later = [*(each for _, each in steps[at + 1 :]), pair]
        if not item:
            next_list = later[0] if at + 1 < len(steps) and steps[at + 1][0] else None
            if (test := _needed(term, next_list)) != TRUE:
                stages.append(match_stage(w, test))
            continue
        source = _unwindable(term)
        if w.known[document] == "$$ROOT" and any(_uses_whole(each, document) for each in later):
            stages.append({"$replaceWith": {"document": "$$ROOT"}})
            w = w.knowing(document, "$document")
        path = path_of(w, source)
        if not path or any(_uses_whole(each, *_owners(source)) for each in later):
            wish = item.value[0]
            path = unused_name(wish if is_plain_name(wish) else "item", taken, "")
            taken.add(path)
            stages.append({"$set": {path: w.whole(source)}})
        stages.append({"$unwind": f"${path}"})
        w = w.knowing(item, f"${path}")
    return Emits(stages, w, get(pair, "key").at(pair.where), get(pair, "value").at(pair.where))


Step = tuple[Term | None, Term]  # An item and its list, or None and a test.


def _steps(items: Term, name: str = "emit") -> tuple[list[Step], Term]:
    """How to reach each item of a list, and that item."""
    if items.op == "array" and len(items.args) == 1:
        return [], items[0]
    if found := unless(items, EMPTY):
        if _unwindable(items) == items:
            steps, item = _steps(found[1], name)
            return _joined([(None, found[0])], steps), item
    elif items.op in ("map", "filter"):
        steps, item = _steps(items[0], items[1].value[0])
        if items.op == "map":
            return steps, applied(items, item)
        return _joined(steps, [(None, applied(items, item))]), item
    elif items.op == "flat":
        steps, inner = _steps(items[0], name)
        more, item = _steps(inner, name)
        return _joined(steps, more), item
    item = variable(name, shape_of(items).item)
    return [(item, items)], item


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
