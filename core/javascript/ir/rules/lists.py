"""Arrays."""

from __future__ import annotations

import re

from mapfold.core.javascript.ir.inference import is_filled, shape_of
from mapfold.core.javascript.ir.rules.building import (
    applied,
    cond,
    flattened,
    make,
    over,
    simplifies,
    substitute,
    unless,
)
from mapfold.core.javascript.ir.terms import (
    BLANK,
    EMPTY,
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Term,
    array,
    const,
    is_number,
    is_text,
    variable,
)

_CLASS = re.compile(r"(\\[sSwWdD]|\[(?:[^\]\\]|\\.)+\])\+?")


@simplifies("concat")
def _concat(term: Term) -> Term:
    lists: list[Term] = []
    for part in flattened(term):
        if lists and part.op == lists[-1].op == "array":
            lists[-1] = array(*lists[-1].args, *part.args)
        elif part != EMPTY:
            lists.append(part)
    return Term("concat", tuple(lists)) if len(lists) > 1 else lists[0] if lists else EMPTY


@simplifies("length")
def _length(term: Term) -> Term | None:
    [value] = term.args
    if is_text(value):
        return const(len(value.value.encode("utf-16-le", "surrogatepass")) // 2)
    if value.op == "key_order":
        return make("length", value[0])
    return const(len(value.args)) if value.op == "array" else None


@simplifies("map")
def _map(term: Term) -> Term | None:
    source, item, body = term.args
    if body == item:
        return source
    if source.op == "array":
        return array(*(applied(term, each) for each in source.args))
    if source.op == "map":
        return over("map", source[0], lambda x: applied(term, applied(source, x)), _name(source))
    return None


@simplifies("map")
def _map_past_a_change(term: Term) -> Term | None:
    """A change to a list's first item is nothing to a body that does not read that part."""
    source, item, body = term.args
    if source.op != "concat" or len(source.args) != 2:
        return None
    head, rest = source.args
    if head.op != "array" or rest.op != "slice" or rest.args[1:] != (ONE,):
        return None
    was = applied(term, make("index", rest[0], ZERO))
    is_same = is_filled(rest[0]) and [applied(term, each) for each in head.args] == [was]
    return make("map", rest[0], item, body) if is_same else None


@simplifies("filter")
def _filter(term: Term) -> Term | None:
    source, _, test = term.args
    if test == TRUE or source == EMPTY:
        return source
    found = source.op == "pieces" and _CLASS.fullmatch(source[1].value[0])
    if not found or applied(term, BLANK) != FALSE:
        return None
    # The pieces between separators, other than empty ones, are the runs of anything else.
    runs = Term("regex", value=(_complement(found[1]) + "+", source[1].value[1]))
    rest = substitute(test, dict.fromkeys(_tests_of_text(term[1]), TRUE))
    return make("filter", make("matches", source[0], runs), term[1], rest)


def _tests_of_text(item: Term) -> list[Term]:
    is_long = make("gt", make("length", item), ZERO)
    return [make("truthy", item), is_long, make("not", make("eq", item, BLANK))]


def _complement(letters: str) -> str:
    if letters.startswith("\\"):
        return letters.swapcase()
    return "[" + letters[2:] if letters.startswith("[^") else "[^" + letters[1:]


@simplifies("flat")
def _flat(term: Term) -> Term | None:
    [lists] = term.args
    if lists.op == "array":
        return make("concat", *lists.args)
    if lists.op != "map":
        return None
    source, item, body = lists.args
    if found := unless(body, EMPTY):
        return make("flat", make("map", make("filter", source, item, found[0]), item, found[1]))
    return (
        make("map", source, item, body[0]) if body.op == "array" and len(body.args) == 1 else None
    )


@simplifies("union")
def _union(term: Term) -> Term | None:
    start, more = term.args
    if more == EMPTY:
        return start
    if start.op == "union":
        return make("union", start[0], make("concat", start[1], more))
    return more if start == EMPTY and more.op == "union" and more[0] == EMPTY else None


@simplifies("slice")
def _slice(term: Term) -> Term | None:
    source, *bounds = term.args
    if bounds == [ZERO]:
        return source
    if source.op == "array" and all(type(bound.value) is int for bound in bounds):
        return array(*source.args[slice(*[*(bound.value for bound in bounds), None][:2])])
    if source.op == "concat" and source[0].op == "array" and bounds == [const(len(source[0].args))]:
        return make("concat", *source.args[1:])
    if source.op == "map":
        return make("map", make("slice", source[0], *bounds), *source.args[1:])
    return None


@simplifies("put_item")
def _put_item(term: Term) -> Term | None:
    items, at, value = term.args
    if items.op != "array" or not is_number(at) or at.value not in range(len(items.args) + 1):
        return None
    return array(*items.args[: int(at.value)], value, *items.args[int(at.value) + 1 :])


@simplifies("split")
def _split(term: Term) -> Term | None:
    is_known = all(is_text(arg) and arg.value.isascii() for arg in term.args) and term[1] != BLANK
    return const(str(term[0].value).split(term[1].value)) if is_known else None


@simplifies("sort", "includes")
def _in_any_order(term: Term) -> Term | None:
    source, *rest = term.args
    return make(term.op, source[0], *rest, value=term.value) if source.op == "key_order" else None


@simplifies("fold")
def _fold_of_map(term: Term) -> Term | None:
    source, item, state, start, step = term.args
    if source.op != "map":
        return None
    inner = variable(_name(source), shape_of(source[0]).item)
    step = substitute(step, {item: applied(source, inner)})
    return make("fold", source[0], inner, state, start, step)


def last_of(items: Term) -> Term:
    return make("index", items, make("sub", make("length", items), ONE))


def unless_empty(items: Term, value: Term, otherwise: Term) -> Term:
    return cond(make("gt", make("length", items), ZERO), value, otherwise)


def _name(binder: Term) -> str:
    return str(binder[1].value[0])
