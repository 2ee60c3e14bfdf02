"""Comparisons, boolean operators and conditions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.query.expressions.compiled import Expression, Variables, combined
from mapfold.core.query.expressions.operands import array
from mapfold.core.query.expressions.table import OPERATORS, Build, Form, Scope, operator, positional
from mapfold.core.values.order import COMPARISONS, compare, sort_key
from mapfold.core.values.types import MISSING, Document, is_true

_COND = Form(16020, 17083, {"if": 17080, "then": 17081, "else": 17082})
_SWITCH = Form(40060, 40067, {"branches": 40068}, ["default"])
_BRANCH = Form(40062, 40063, {"case": 40064, "then": 40065})
_PLAIN_NUMBERS = frozenset({int, float})


def _comparison(holds: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def test(left: Any, right: Any) -> bool:
        if type(left) in _PLAIN_NUMBERS and type(right) in _PLAIN_NUMBERS:
            if left == left and right == right:  # BSON gives NaN a place in the order.
                return holds(left, right)
        elif type(left) is str and type(right) is str:
            return holds(left, right)
        return holds(sort_key(left), sort_key(right))

    return test


for _name, _holds in COMPARISONS.items():
    positional(_name)(_comparison(_holds))
positional("$cmp")(compare)
positional("$not")(lambda value: not is_true(value))


def _connective(name: str, *, decisive: bool) -> Build:
    def build(spec: Any, scope: Scope) -> Expression:
        operands = scope.operands(name, spec)
        # As in MongoDB, a constant that settles the answer spares all the other operands.
        settling = [each for each in operands if each.is_constant]
        settling = [each for each in settling if is_true(each.value) is decisive]
        tests = [each.evaluate for each in settling or operands]

        def evaluate(document: Document, variables: Variables) -> bool:
            for test in tests:
                if is_true(test(document, variables)) is decisive:
                    return decisive
            return not decisive

        return combined(evaluate, *(settling or operands))

    return build


OPERATORS["$and"] = _connective("$and", decisive=False)
OPERATORS["$or"] = _connective("$or", decisive=True)


@operator("$cond")
def _cond(spec: Any, scope: Scope) -> Expression:
    if type(spec) is dict:
        spec = [_COND.checked("$cond", spec)[field] for field in _COND.required]
    operands = scope.operands("$cond", spec, 3, 3)
    test, then, otherwise = (each.evaluate for each in operands)

    def evaluate(document: Document, variables: Variables) -> Any:
        return (then if is_true(test(document, variables)) else otherwise)(document, variables)

    return combined(evaluate, *operands)


@operator("$ifNull")
def _if_null(spec: Any, scope: Scope) -> Expression:
    operands = scope.operands("$ifNull", spec)
    if len(operands) < 2:
        raise Error(1257300, "$ifNull needs a value and at least one replacement")
    *candidates, last = (each.evaluate for each in operands)

    def evaluate(document: Document, variables: Variables) -> Any:
        for candidate in candidates:
            if (value := candidate(document, variables)) is not None and value is not MISSING:
                return value
        return last(document, variables)

    return combined(evaluate, *operands)


@operator("$switch")
def _switch(spec: Any, scope: Scope) -> Expression:
    listed = array(_SWITCH.checked("$switch", spec)["branches"], 40061, "$switch")
    checked = [_BRANCH.checked("a branch of $switch", each) for each in listed]
    branches = [(scope.parse(each["case"]), scope.parse(each["then"])) for each in checked]
    if not branches:
        raise Error(40068, "$switch needs at least one branch")
    if "default" in spec:
        branches.append((scope.parse(True), scope.parse(spec["default"])))
    unmatched = "no branch of $switch matches, and it has no default"
    if all(case.is_constant and not is_true(case.value) for case, _ in branches):
        raise Error(40069, unmatched)

    def evaluate(document: Document, variables: Variables) -> Any:
        for case, then in branches:
            if is_true(case.evaluate(document, variables)):
                return then.evaluate(document, variables)
        raise Error(40066, unmatched)

    return combined(evaluate, *(part for branch in branches for part in branch))
