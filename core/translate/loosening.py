"""Passes that give up a distinction which pipelines lack, or which nobody would write in one."""

from __future__ import annotations

from functools import cache

from mapfold.core.javascript.ir.rules.building import (
    is_kind,
    make,
    negated,
    rebuilt,
    rewrites,
)
from mapfold.core.javascript.ir.terms import (
    NEGATIVE_ZERO,
    NULL,
    ONE,
    ZERO,
    Term,
    array,
    const,
)
from mapfold.core.translate.date_formats import one_format, padded_part


@rewrites("const")
def _unsigned_zero(term: Term) -> Term | None:
    return ZERO if term == NEGATIVE_ZERO else None


@rewrites("add")
def _added_zero(term: Term) -> Term | None:
    if ZERO in term.args:
        return term[term[0] == ZERO]
    # With the constant last, one that is added and one that is taken away can meet.
    return make("add", term[1], term[0]) if term[0].op == "const" and term[1].op == "sub" else None


@rewrites("sum")
def _sum_as_count(term: Term) -> Term | None:
    return make("length", term[0][0]) if term[0].op == "map" and term[0][2] == ONE else None


@rewrites("math")
def _round_as_floor(term: Term) -> Term | None:
    """`$round` takes a half to the even number."""
    if term.value != "round":
        return None
    return make("math", make("add", term[0], const(0.5)), value="floor")


@rewrites("boxed")
def _unboxed(term: Term) -> Term:
    return term[0]


@rewrites("or", "and")
def _one_of(term: Term) -> Term | None:
    """Comparing one value with several constants is a search among them."""
    tests = [each if term.op == "or" else negated(each) for each in term.args]
    if not all(test.op == "eq" and test[0] == tests[0][0] and test[1].is_literal for test in tests):
        return None
    found = make("includes", array(*(test[1] for test in tests)), tests[0][0])
    return found if term.op == "or" else negated(found)


@rewrites("cond")
def _null_for_null(term: Term) -> Term | None:
    test, then, otherwise = term.args
    return otherwise if then == NULL and test == is_kind(otherwise, "null") else None


LOOSENINGS = (
    *(_unsigned_zero, _added_zero, _sum_as_count, _round_as_floor),
    *(_unboxed, _one_of, _null_for_null, padded_part, one_format),
)


def loosened(whole: Term) -> Term:
    @cache
    def visit(term: Term) -> Term:
        term = rebuilt(term, lambda part: part if (new := visit(part)) == part else new)
        found = (rule.apply(term) for rule in LOOSENINGS if term.op in rule.ops)
        return next(filter(None, found), term).at(term.where).labelled(term.label)

    return visit(whole)
