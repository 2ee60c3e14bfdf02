"""Passes that give up a distinction which pipelines lack, or which nobody would write in one."""

from __future__ import annotations

from functools import cache

from mapfold.core.javascript.ir.rules.building import make, rebuilt, rewrites
from mapfold.core.javascript.ir.terms import NEGATIVE_ZERO, ONE, ZERO, Term, const


@rewrites("const")
def _unsigned_zero(term: Term) -> Term | None:
    return ZERO if term == NEGATIVE_ZERO else None


@rewrites("add")
def _added_zero(term: Term) -> Term | None:
    return term[term[0] == ZERO] if ZERO in term.args else None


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


LOOSENINGS = (_unsigned_zero, _added_zero, _sum_as_count, _round_as_floor, _unboxed)


def loosened(whole: Term) -> Term:
    @cache
    def visit(term: Term) -> Term:
        term = rebuilt(term, lambda part: part if (new := visit(part)) == part else new)
        found = (rule.apply(term) for rule in LOOSENINGS if term.op in rule.ops)
        return next(filter(None, found), term).at(term.where)

    return visit(whole)
