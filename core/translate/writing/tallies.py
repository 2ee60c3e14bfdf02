"""Totals by name that map works out for a document, and that reduce then adds up."""

from __future__ import annotations

from mapfold.core.javascript.ir.rules.building import bare, coalesce, cond, get, make, substitute
from mapfold.core.javascript.ir.rules.objects import NOTHING, entry
from mapfold.core.javascript.ir.terms import ZERO, Term


def fused_tallies(step: Term, part: Term, emitted: Term) -> tuple[Term, Term] | None:
    """Reduce's step and what to emit as `part`, so that only reduce has to add."""
    sources = [make("entries", each) for each in (part, coalesce(part, NOTHING))]
    if step.op != "fold" or step[0] not in sources or part in step[4].walk():
        return None
    pair, counted = step[1], _tally(emitted)
    if not counted or emitted[3] != NOTHING:
        return None
    if _tally(step) != (get(pair, "k"), get(pair, "v")):
        return None
    return substitute(step, {step[0]: part}), make("map", emitted[0], emitted[1], entry(*counted))


def _tally(fold: Term) -> tuple[Term, Term] | None:
    """The name and the amount in a loop of `totals[name] = (totals[name] || 0) + amount`."""
    if fold.op != "fold" or fold[4].op != "put" or fold[4][2].op != "add":
        return None
    state, (owner, name, total) = fold[2], fold[4].args
    key = name[0] if name.op == "text" else name
    so_far = [
        cond(make("truthy", x), x, ZERO) for x in (make("index", state, k) for k in (key, name))
    ]
    for old, amount in (total.args, total.args[::-1]):
        if owner == state and bare(old) in so_far and state not in amount.free | name.free:
            return key, bare(amount)
    return None
