"""A loop that keeps the best value so far, as the order in which that value comes first."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.javascript.ir.reading.sorting import sorted_by
from mapfold.core.javascript.ir.rules.building import cond, make, substitute
from mapfold.core.javascript.ir.rules.idioms import field_choice
from mapfold.core.javascript.ir.terms import FALSE, ONE, TRUE, ZERO, Term, const


class TopOrder(Struct, frozen=True):
    """A choice of the best values by sort `keys`. `ties` is -1 if the last of equals wins."""

    keys: dict[Term, int]
    ties: int
    kept: Term


def ranking(fold: Term, values: Term, value: Term) -> TopOrder | None:
    source, item, state, start, step = fold.args
    if source not in (values, make("slice", values, ONE)) or not (
        choice := field_choice(state, step)
    ):
        return None
    test, kept = choice
    if kept.free != {item} or start != substitute(kept, {item: make("index", values, ZERO)}):
        return None

    def beats(new: Term, old: Term) -> Term:
        return substitute(test, {item: new, state: substitute(kept, {item: old})})

    order = sorted_by(values, lambda new, old: cond(beats(new, old), const(-1), ONE))
    if order.op != "sort":
        return None
    _, each, *keys = order.args
    on_a_tie = substitute(beats(each, each), dict.fromkeys(keys, ZERO))
    if on_a_tie not in (TRUE, FALSE) or any(key.free != {each} for key in keys):
        return None
    return TopOrder(
        dict(zip((substitute(key, {each: value}) for key in keys), order.value, strict=True)),
        -1 if on_a_tie == TRUE else 1,
        substitute(kept, {item: value}),
    )
