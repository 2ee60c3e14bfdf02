"""The keys by which a comparison function sorts."""

from __future__ import annotations

from collections.abc import Callable

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.rules.building import bare, make, substitute
from mapfold.core.javascript.ir.terms import ONE, ZERO, Term, is_number, refused, variable

_COMPARING = ("sub", "compare", "lt", "le", "gt", "ge", "eq")


def sorted_by(items: Term, compare: Callable[[Term, Term], Term] | None) -> Term:
    first, second = (variable("item", shape_of(items).item) for _ in range(2))
    if not compare:
        return make("sort", items, first, make("text", first), value=(1,))
    order, keys, directions = compare(first, second), list[Term](), list[int]()
    # Try each key that the function compares as less, greater and equal; then go on with ties.
    while order.free & {first, second}:
        pair = next(filter(None, (_key(part, first, second) for part in order.walk())), None)
        if not pair:
            break
        less, greater, order = (
            substitute(order, dict(zip(pair, values, strict=True)))
            for values in ((ZERO, ONE), (ONE, ZERO), (ZERO, ZERO))
        )
        if not (is_number(less) and is_number(greater) and less.value * greater.value < 0):
            keys = []
            break
        keys.append(pair[0])
        directions.append(1 if less.value < 0 else -1)
    if not keys or not is_number(order):
        return refused("sort() is supported only where it compares the same keys of both items")
    return make("sort", items, first, *keys, value=tuple(directions))


def _key(part: Term, first: Term, second: Term) -> tuple[Term, Term] | None:
    if part.op not in _COMPARING:
        return None
    for one, other in (part.args, part.args[::-1]):
        if (
            first in one.free
            and second not in one.free
            and substitute(one, {first: second}) == other
        ):
            return bare(one), bare(other)
    return None
