"""The reference evaluator: the value of a term, by the table in `meanings.py`.

It works on documents whose numbers are floats. Back ends are tested against it, and it against
QuickJS. An operation that it lacks, such as `sort`, is never exact.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any

from mapfold.core.javascript.ir.meanings import (
    MEANINGS,
    UndefinedError,
    compiled,
    replaced,
    require,
)
from mapfold.core.javascript.ir.operations import OPERATIONS
from mapfold.core.javascript.ir.shapes import kind_of
from mapfold.core.javascript.ir.terms import Term

__all__ = ["UndefinedError", "evaluate"]


def evaluate(term: Term, bound: Mapping[Term, Any]) -> Any:
    """A term's value, given those of its variables."""

    def value(part: Term, *more: tuple[Term, Any]) -> Any:
        return evaluate(part, {**bound, **dict(more)} if more else bound)

    def operand(position: int) -> Any:
        found = value(term[position])
        require(kind_of(found) in OPERATIONS[term.op].operand(position))
        require(type(found) is not str or max(found, default="") < "\ud800")  # One unit a letter.
        return found

    match term.op, term.args:
        case "const", _:
            return float(term.value) if type(term.value) is int else term.value
        case "var", _:
            return bound[term]
        case "replace_matches", (_, found, regex, new):
            return replaced(operand(0), regex.value, lambda each: value(new, (found, each)))
        case "search", (_, regex):
            return float(
                each.start() if (each := compiled(*regex.value).search(operand(0))) else -1
            )
        case "cond", (_, then, otherwise):
            return value(then if operand(0) else otherwise)
        case "and" | "or", tests:
            return (all if term.op == "and" else any)(map(operand, range(len(tests))))
        case "map", (_, item, body):
            return [value(body, (item, each)) for each in operand(0)]
        case "filter", (_, item, body):
            return [each for each in operand(0) if value(body, (item, each))]
        case "fold", (_, item, state, start, step):
            return reduce(lambda s, x: value(step, (item, x), (state, s)), operand(0), value(start))
    require(term.op in MEANINGS)
    detail = () if term.value is None else (term.value,)
    try:
        return MEANINGS[term.op](*detail, *map(operand, range(len(term.args))))
    except (ArithmeticError, ValueError, LookupError):
        raise UndefinedError from None
