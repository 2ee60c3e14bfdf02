"""Loops that ask only for the names and types of a document's fields, which its outline has."""

from __future__ import annotations

from dataclasses import replace

from mapfold.core.javascript.ir.operations import NULLISH, OPERATIONS
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.terms import Term, is_text
from mapfold.core.store.columns.cache import OUTLINE


def by_named_fields(term: Term, document: Term, entries: frozenset[Term] = frozenset()) -> Term:
    """The term, using the document only by `get`, with its outline as one of its fields.

    `entries` are the variables that hold an entry of the outline. Any other use is refused.
    """
    if term.free.isdisjoint({document, *entries}):
        return term
    match term.op, term.args:
        case "get", (owner,) if owner == document or (owner in entries and term.value == "k"):
            return term
        case "typeof" | "is", (field,) if field.op == "get" and field[0] in entries:
            return term
        case "has", (owner, name) if owner == document and is_text(name):
            # No stored value is undefined.
            field = Term("get", (document,), name.value)
            return Term("not", (Term("is", (field,), frozenset({"undefined"})),))
        case "var", _:
            raise NoRuleError
        case "length" | "map" | "fold", (listed, *_) if _lists_entries(listed, document):
            inner = entries | {*term.bound[:1]}
            return _loop(term, _outlined(listed, document, entries), document, inner)
    return replace(term, args=tuple(by_named_fields(x, document, entries) for x in term.args))


def _outlined(listed: Term, document: Term, entries: frozenset[Term]) -> Term:
    if listed.op == "entries":
        return replace(listed, args=(Term("get", (document,), OUTLINE[0]),))
    return _loop(listed, _outlined(listed[0], document, entries), document, entries | {listed[1]})


def _loop(term: Term, listed: Term, document: Term, entries: frozenset[Term]) -> Term:
    rest = term.args[1 + OPERATIONS[term.op].binds :]
    bodies = (by_named_fields(each, document, entries) for each in rest)
    return replace(term, args=(listed, *term.bound, *bodies))


def _lists_entries(term: Term, document: Term) -> bool:
    if term.op != "entries":
        return term.op == "filter" and _lists_entries(term[0], document)
    owner = term[0]
    is_defaulted = owner.op == "cond" and owner[0] == Term("is", (document,), NULLISH)
    return (owner[2] if is_defaulted else owner) == document
