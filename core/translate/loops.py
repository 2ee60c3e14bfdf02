"""The loops that have a plainer form in a pipeline than the IR's exact rules can give them."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import cache

from mapfold.core.javascript.ir.inference import is_filled, shape_of
from mapfold.core.javascript.ir.rules.building import (
    bare,
    make,
    rebuilt,
    substitute,
    unless,
)
from mapfold.core.javascript.ir.rules.idioms import Loop, total
from mapfold.core.javascript.ir.terms import (
    ONE,
    UNDEFINED,
    ZERO,
    Term,
    const,
    variable,
)
from mapfold.core.translate.loosening import loosened


def _total_of_integers(loop: Loop) -> Term | None:
    """A sum that is put in a NumberInt or a NumberLong at each step."""
    step = loop.step[0] if loop.step.op == "boxed" else loop.step
    step = step[0] if step.op == "int32" else step
    return total(replace(loop, step=step)) if step != loop.step else None


def _total_from_nothing(loop: Loop) -> Term | None:
    """A sum in a field that the first value creates."""
    tests = [p for p in loop.step.walk() if p.op == "is" and p.args == (loop.state,)]
    if loop.start != UNDEFINED or not tests or not is_filled(loop.source):
        return None
    later = substitute(loop.step, {test: const("number" in test.value) for test in tests})
    first, from_zero = (
        substitute(s, {loop.state: x}) for s, x in ((loop.step, UNDEFINED), (later, ZERO))
    )
    if bare(loosened(first)) != bare(loosened(from_zero)):
        return None
    return total(replace(loop, start=ZERO, step=later))


def _slot_by_slot(loop: Loop) -> Term | None:
    """A loop from 0 that works out each slot of an array from that slot alone."""
    source, step = loop.source, loop.step
    if source.op != "range" or source.args[::2] != (ZERO, ONE) or step.op != "put_item":
        return None
    slot = make("index", loop.state, loop.item)
    value = substitute(step[2], {slot: (old := variable("slot", shape_of(slot)))})
    if step[0] != loop.state or step[1] not in (loop.item, make("to_number", loop.item)):
        return None
    if not loop.is_steady(value):
        return None
    slots = loop.each(substitute(value, {old: make("index", loop.start, loop.item)}))
    return make("concat", slots, make("slice", loop.start, source[1]))


LOOSE_IDIOMS = (_total_of_integers, _total_from_nothing, _slot_by_slot)


def with_shared_filters(whole: Term) -> Term:
    """Loops that skip the same items run over one filtered list, which can then be named."""
    found = {part: split for part in whole.walk() if (split := _as_filtered(part))}
    counts = Counter(selection for selection, _ in found.values())

    @cache
    def visit(term: Term) -> Term:
        selection, changed = found.get(term, (term, term))
        is_better = counts[selection] > 1 or changed.op == "length"
        return rebuilt(changed.at(term.where).labelled(term.label) if is_better else term, visit)

    return visit(whole)


def _as_filtered(term: Term) -> tuple[Term, Term] | None:
    """The items that a loop does not skip, and the loop over just those."""
    if term.op == "filter":
        return term, term
    if term.op == "sum" and term[0].op == "map" and (split := unless(term[0][2], ZERO)):
        (source, item, _), (test, amount) = term[0].args, split
        items = make("filter", source, item, test)
        counted = loosened(make("sum", make("map", items, item, amount)))
        return (items, counted) if test.args != (bare(amount),) else None
    if term.op == "fold" and (split := unless(term[4], term[2])) and term[2] not in split[0].free:
        items = make("filter", term[0], term[1], split[0])
        return items, make("fold", items, *term.args[1:4], split[1])
    return None
