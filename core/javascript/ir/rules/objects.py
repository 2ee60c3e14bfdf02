"""Fields, read and written."""

from __future__ import annotations

from mapfold.core.javascript.ir.inference import kinds_of
from mapfold.core.javascript.ir.rules.building import cond, get, make, opened, over, simplifies
from mapfold.core.javascript.ir.terms import (
    EMPTY,
    NULL,
    UNDEFINED,
    Term,
    array,
    const,
    is_text,
    record,
)

NOTHING = record({})
OTHER_FIELDS = "(others)"  # In a record, this field stands for any that it does not name.


def entry(name: Term, value: Term) -> Term:
    return record({"k": make("text", name), "v": value})


def keys_of(owner: Term) -> Term:
    if owner.op == "from_entries":
        names = over("map", owner[0], lambda pair: get(pair, "k"))
        return make("key_order", make("union", EMPTY, names))
    return over("map", make("entries", owner), lambda pair: get(pair, "k"), "entry")


def pairs_of(owner: Term) -> Term:
    return over("map", make("entries", owner), lambda p: array(get(p, "k"), get(p, "v")), "entry")


@simplifies("from_entries")
def _from_entries(term: Term) -> Term | None:
    pairs = term[0]
    if pairs.op == "map" and pairs[2] == entry(get(pairs[1], "k"), get(pairs[1], "v")):
        return pairs[0][0] if pairs[0].op == "entries" else None
    return None


@simplifies("get")
def _get(term: Term) -> Term | None:
    [owner], name = term.args, term.value
    if owner.op == "object":
        others = owner.fields.get(OTHER_FIELDS)
        return owner.fields.get(name) or (get(others, name) if others else UNDEFINED)
    if owner.op == "const":
        return UNDEFINED
    if owner.op == "parameter" and owner[0].op == "object" and name in owner[0].fields:
        is_spelled = name.isascii() and name.isidentifier()
        path = f"{owner.value}.{name}"
        return make("parameter", owner[0].fields[name], value=path) if is_spelled else None
    if owner.op == "without" and is_text(owner[1]):
        return UNDEFINED if owner[1].value == name else get(owner[0], name)
    if owner.op == "put" and is_text(owner[1]):
        return owner[2] if owner[1].value == name else get(owner[0], name)
    if owner.op == "cond" and any(each.op in ("object", "const", "put") for each in owner.args[1:]):
        return cond(owner[0], get(owner[1], name), get(owner[2], name))
    return None


@simplifies("index")
def _index(term: Term) -> Term | None:
    owner, key = term.args
    if owner.op == "put" and owner[1] == make("text", key):
        return owner[2]
    if owner.op == "cond" and any(_puts(each, make("text", key)) for each in owner.args[1:]):
        return cond(owner[0], *(make("index", each, key) for each in owner.args[1:]))
    if key.op == "text" and kinds_of(key[0]) == {"number"}:
        return make("index", owner, key[0])
    if owner.op == "object" and is_text(name := make("text", key)):
        return get(owner, name.value)
    if owner.op == "array" and key.op == "const" and type(key.value) is int:
        return owner[key.value] if 0 <= key.value < len(owner.args) else UNDEFINED
    return get(owner, key.value) if is_text(key) and not key.value.isdigit() else None


@simplifies("put")
def _put(term: Term) -> Term | None:
    owner, name, value = opened(term[0]), term[1], term[2]
    if owner.op == "object" and is_text(name):
        return record({**owner.fields, name.value: value})
    if owner.op == "cond" and is_text(name):
        return cond(owner[0], *(make("put", each, name, value) for each in owner.args[1:]))
    if owner.op == "cond":  # The field was given a first value, which this one replaces.
        [first, second] = (each[0] if _puts(each, name) else each for each in owner.args[1:])
        return make("put", first, name, value) if first == second else None
    return make("put", owner[0], name, value) if _puts(owner, name) else None


def _puts(term: Term, name: Term) -> bool:
    return term.op == "put" and term[1] == name


@simplifies("cond")
def _choice_of_fields(term: Term) -> Term | None:
    test, then, otherwise = term.args
    if then.op != "put" or not _puts(otherwise, then[1]) or then[0] != otherwise[0]:
        return None
    return make("put", then[0], then[1], cond(test, then[2], otherwise[2]))


@simplifies("without")
def _without(term: Term) -> Term | None:
    owner, name = opened(term[0]), term[1]
    if owner.op == "cond" and is_text(name):
        return cond(owner[0], *(make("without", each, name) for each in owner.args[1:]))
    if owner.op != "object" or not is_text(name):
        return None
    return record({each: value for each, value in owner.fields.items() if each != name.value})


@simplifies("assign")
def _assign(term: Term) -> Term | None:
    first, second = map(opened, term.args)
    if first.op == second.op == "object":
        return record(first.fields | second.fields)
    return term[1] if first == NOTHING else first if second in (NULL, UNDEFINED) else None


@simplifies("entries")
def _entries(term: Term) -> Term | None:
    owner = opened(term[0])
    if owner.op != "object":
        return None
    return array(*(entry(const(name), value) for name, value in owner.fields.items()))


@simplifies("has")
def _has(term: Term) -> Term | None:
    owner, name = opened(term[0]), term[1]
    if owner.op == "cond" and is_text(name) and "object" in (owner[1].op, owner[2].op):
        return cond(owner[0], *(make("has", each, name) for each in owner.args[1:]))
    if owner.op != "object":
        return None
    if is_text(name):
        return const(name.value in owner.fields)
    return make("includes", const(list(owner.fields)), name)
