"""Passes that give up a distinction which pipelines lack, or which nobody would write in one."""

from __future__ import annotations

from functools import cache

from mapfold.core.javascript.ir.rules.building import Rewrite, is_kind, make, negated, rebuilt
from mapfold.core.javascript.ir.terms import NEGATIVE_ZERO, NULL, ONE, ZERO, Term, array, const
from mapfold.core.translate.date_formats import one_format, padded_part


def _added_zero(term: Term) -> Term | None:
    if ZERO in term.args:
        return term[term[0] == ZERO]
    # With the constant last, one that is added and one that is taken away can meet.
    return make("add", term[1], term[0]) if term[0].op == "const" and term[1].op == "sub" else None


def _sum_as_count(term: Term) -> Term | None:
    return make("length", term[0][0]) if term[0].op == "map" and term[0][2] == ONE else None


def _round_as_floor(term: Term) -> Term | None:
    """`$round` takes a half to the even number."""
    if term.value != "round":
        return None
    return make("math", make("add", term[0], const(0.5)), value="floor")


def _one_of(term: Term) -> Term | None:
    """Comparing one value with several constants is a search among them."""
    tests = [each if term.op == "or" else negated(each) for each in term.args]
    if not all(test.op == "eq" and test[0] == tests[0][0] and test[1].is_literal for test in tests):
        return None
    found = make("includes", array(*(test[1] for test in tests)), tests[0][0])
    return found if term.op == "or" else negated(found)


def _null_for_null(term: Term) -> Term | None:
    test, then, otherwise = term.args
    return otherwise if then == NULL and test == is_kind(otherwise, "null") else None


LOOSENINGS: dict[str, Rewrite] = {
    "const": lambda term: ZERO if term == NEGATIVE_ZERO else None,
    "boxed": lambda term: term[0],
    "add": _added_zero,
    "sum": _sum_as_count,
    "math": _round_as_floor,
    "cond": lambda term: _null_for_null(term) or padded_part(term),
    "concat_text": one_format,
    **dict.fromkeys(("or", "and"), _one_of),
    **dict.fromkeys(("substring", "pad", "text", "to_string"), padded_part),
}


def loosened(whole: Term) -> Term:
    @cache
    def visit(term: Term) -> Term:
        term = rebuilt(term, lambda part: part if (new := visit(part)) == part else new)
        found = LOOSENINGS[term.op](term) if term.op in LOOSENINGS else None
        return (found or term).at(term.where).labelled(term.label)

    return visit(whole)
