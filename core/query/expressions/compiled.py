"""An expression, once parsed, and the ways to build one from others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from mapfold.core.store.batches import Fields, union
from mapfold.core.values.types import MISSING, Document

Variables = dict[str, Any]
Evaluate = Callable[[Document, Variables], Any]


class Expression(Struct, frozen=True):
    """A compiled expression.

    `evaluate` may return `MISSING`. Its result shares parts with its input: copy to change.
    """

    evaluate: Evaluate
    fields: Fields = frozenset()
    is_constant: bool = False

    @property
    def value(self) -> Any:
        """That of a constant."""
        return self.evaluate({}, {})


def constant(value: Any) -> Expression:
    return Expression(lambda document, variables: value, is_constant=True)


def combined(evaluate: Evaluate, *parts: Expression) -> Expression:
    """An expression that depends on its `parts` alone. Of constants, it is worked out now."""
    if all(part.is_constant for part in parts):
        return constant(evaluate({}, {}))
    return Expression(evaluate, union(*(part.fields for part in parts)))


def applied(function: Callable[..., Any], *operands: Expression) -> Expression:
    """`function` of the operands' values."""
    return combined(_call(function, [operand.evaluate for operand in operands]), *operands)


def applied_until_null(function: Callable[..., Any], *operands: Expression) -> Expression:
    """Like `applied`, but the operands after a null are taken for null, and so cannot fail."""
    evaluators = [operand.evaluate for operand in operands]

    def evaluate(document: Document, variables: Variables) -> Any:
        values = []
        for each in evaluators:
            values.append(value := each(document, variables))
            if value is None or value is MISSING:
                values += [None] * (len(evaluators) - len(values))
                break
        return function(*values)

    return combined(evaluate, *operands)


def _call(function: Callable[..., Any], operands: list[Evaluate]) -> Evaluate:
    match operands:
        case [only]:
            return lambda document, variables: function(only(document, variables))
        case [left, right]:
            return lambda document, variables: function(
                left(document, variables), right(document, variables)
            )
    return lambda document, variables: function(*[each(document, variables) for each in operands])
