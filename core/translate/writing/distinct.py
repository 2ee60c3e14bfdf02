"""Unions whose order does not show, and which MongoDB's sets can therefore compute."""

from __future__ import annotations

from mapfold.core.javascript.ir.inference import kinds_of
from mapfold.core.javascript.ir.rules.building import bare, make, rebuilt
from mapfold.core.javascript.ir.terms import EMPTY, Term

# Where an operation's items come from.
_ITEMS = {"map": slice(2, 3), "cond": slice(1, 3)} | dict.fromkeys(
    ("array", "concat", "flat"), slice(None)
)


def unordered(term: Term) -> Term:
    if term.is_literal:
        return term
    is_sorted = (
        term.op == "sort" and len(term.args) == 3 and term[1] in (term[2], *term[2].args[:1])
    )
    is_sorted = is_sorted and term[2].op in ("var", "text")
    if (term.op == "length" or is_sorted) and term[0].op == "union" and term[0][0] == EMPTY:
        distinct = make("distinct", unordered(term[0][1]), value=term.op)
        return make(term.op, distinct, *term.args[1:], value=term.value).at(term.where)
    return rebuilt(term, unordered)


def identities(term: Term) -> Term:
    """JSON texts that are only counted need not be written: their values differ as they do."""
    if term.op in ("tojson", "json"):
        value = term[0]
        # Whole numbers of different types are equal in a pipeline without being converted.
        is_unwrapping = value.op == "cond" and bare(value[1]) == value[2]
        if is_unwrapping and "decimal" not in kinds_of(value[2]):
            value = value[2]
        return make("identity", value)
    sources = term.args[_ITEMS[term.op]] if term.op in _ITEMS else ()
    return rebuilt(term, lambda arg: identities(arg) if arg in sources else arg)
