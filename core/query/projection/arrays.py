"""What only `find` can do to an array: `$slice`, `$elemMatch` and the positional `$`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import Expression
from mapfold.core.query.filters import Filter
from mapfold.core.query.language import element_test
from mapfold.core.query.position import matched_position
from mapfold.core.values.numbers import as_double, is_nan
from mapfold.core.values.paths import Path
from mapfold.core.values.types import INT32, MISSING, Document, is_number

# From the projected document and the original one, to the result.
Trim = Callable[[Document, Document], Document]


def slicing(path: Path, operand: Any) -> Trim | None:
    """None if the operand is not a count or `[skip, count]`, and so is the expression's."""
    if is_number(operand):
        count = _clamped(operand)
        skip, count = (count, -count) if count < 0 else (0, count)
    elif type(operand) is list and len(operand) == 2 and all(map(is_number, operand)):
        skip, count = map(_clamped, operand)
        if count <= 0:
            return None
    else:
        return None

    def within(document: Document, rest: Path) -> Document:
        value = document.get(rest[0])
        if type(value) is list and len(rest) == 1:
            value = value[skip:][:count]
        elif type(value) is list:
            value = [within(item, rest[1:]) if type(item) is dict else item for item in value]
        elif type(value) is dict and len(rest) > 1:
            value = within(value, rest[1:])
        else:
            return document
        return document | {rest[0]: value}

    return lambda projected, original: within(projected, path)


def first_match(name: str, condition: Any, context: Context) -> Expression:
    if type(condition) is not dict:
        raise Error(31274, "$elemMatch needs a document")
    test = element_test(condition, context)

    def evaluate(document: Document, variables: Document) -> Any:
        items = document.get(name)
        matches = ([item] for item in (items if type(items) is list else ()) if test(item))
        return next(matches, MISSING)

    return Expression(evaluate, frozenset({name}))


def positional(path: Path, query: Filter) -> Trim:
    """Cuts the first array along `path` down to the element that the query matched."""

    def within(value: Any, depth: int, original: Document) -> Any:
        if type(value) is dict and depth < len(path) and (name := path[depth]) in value:
            return value | {name: within(value[name], depth + 1, original)}
        if type(value) is not list:
            return value
        position = matched_position(query, original, path[:depth])
        if position is None:
            raise Error(51246, f"{'.'.join(path)}.$: the query matched no element of an array")
        if position >= len(value):
            raise Error(51247, f"{'.'.join(path)}.$: the query matched in another, longer array")
        return [value[position]]

    return lambda projected, original: within(projected, 0, original)


def _clamped(number: Any) -> int:
    return 0 if is_nan(number) else int(max(INT32[0], min(as_double(number), INT32[-1])))
