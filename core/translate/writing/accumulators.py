"""The accumulators of `$group`: what each gives, and what it skips."""

from __future__ import annotations

from dataclasses import dataclass, field

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NUMERIC
from mapfold.core.javascript.ir.rules.building import bare, conjuncts, unless
from mapfold.core.javascript.ir.shapes import Shape, array_of
from mapfold.core.javascript.ir.terms import NULL, UNDEFINED, ZERO, Term

ORDERED = ("$push", "$first", "$last")


@dataclass(frozen=True)
class GroupField:
    """A field of `$group`, and the variable that it is `held` in. `$top` has an `order`."""

    operator: str
    argument: Term
    order: tuple[tuple[Term, int], ...] = ()
    held: Term = field(default=UNDEFINED, compare=False)


def result_shape(operator: str, item: Shape) -> Shape:
    if operator in ("$push", "$addToSet"):
        return array_of(item)
    if operator in ("$sum", "$avg"):
        return shape_of(ZERO)
    return (
        item.without(frozenset({"undefined"})) | shape_of(NULL)
        if "undefined" in item.kinds
        else item
    )


def without_implied_tests(item: Term, operator: str) -> Term:
    """Without the tests for values that the accumulator skips by itself."""
    found = unless(item, ZERO if operator == "$sum" else NULL)
    if not found:
        return item
    test, value = found
    subject = bare(value)

    def is_implied(each: Term) -> bool:
        if each.op == "not":
            is_absent = each[0].op == "is" and each[0].value <= {"null", "undefined"}
            return (is_absent or each[0].op == "is_nan") and bare(each[0][0]) == subject
        if each.op != "is" or each[0] != subject:
            return False
        return (
            "number" in each.value <= NUMERIC
            if operator == "$sum"
            else kinds_of(subject) <= each.value
        )

    return value if all(map(is_implied, conjuncts(test))) else item
