"""What a loop does to one variable, where that has a name: a sum, a maximum, a list, a union."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from mapfold.core.insight.translate.building import (
    applied,
    bare,
    coalesce,
    cond,
    conjuncts,
    make,
    negated,
    substitute,
    unless,
)
from mapfold.core.insight.translate.inference import is_filled, kinds_of
from mapfold.core.insight.translate.rules.lists import last_of, unless_empty
from mapfold.core.insight.translate.rules.logic import MIRRORED
from mapfold.core.insight.translate.rules.objects import entry
from mapfold.core.insight.translate.shapes import NULLISH
from mapfold.core.insight.translate.style import Style
from mapfold.core.insight.translate.terms import (
    BLANK,
    EMPTY,
    FALSE,
    NULL,
    ONE,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    array,
    const,
)


@dataclass(frozen=True)
class Fold:
    """`state` begins as `start` and becomes `step` for each `item`. `states` are all that vary."""

    source: Term
    item: Term
    state: Term
    start: Term
    step: Term
    states: frozenset[Term]

    def is_steady(self, *terms: Term) -> bool:
        return all(self.states.isdisjoint(term.free) for term in terms)

    def each(self, value: Term, test: Term = TRUE, source: Term | None = None) -> Term:
        return make("map", make("filter", source or self.source, self.item, test), self.item, value)

    def whole(self, value: Term, test: Term = TRUE) -> Term | None:
        """All the values, if the loop starts from the first of them."""
        source = _with_first(self.source) or self.source
        firsts = [make("index", source, ZERO)]
        firsts += [applied(source, make("index", source[0], ZERO))] if source.op == "map" else []
        starts = (bare(substitute(value, {self.item: first})) for first in firsts)
        is_first = test == TRUE and bare(self.start) in starts
        return self.each(value, source=source) if is_first else None

    def including_start(self, value: Term) -> Term | None:
        """Like `whole`, but only if the loop does not then take the first value again."""
        return self.whole(value) if _with_first(self.source) else None


def _with_first(rest: Term) -> Term | None:
    """The list of which `rest` is all but the first item."""
    if rest.op == "map" and (whole := _with_first(rest[0])):
        return make("map", whole, *rest.args[1:])
    return rest[0] if rest.op == "slice" and rest.args[1:] == (ONE,) else None


def recognised(fold: Fold, style: Style) -> Term | None:
    if fold.step == fold.state:
        return fold.start
    forward = replace(fold, source=fold.source[0]) if fold.source.op == "reverse" else fold
    if style is not Style.EXACT and (found := _sum(forward) or _extreme(forward)):
        return found
    return next((found for rule in _EXACT if (found := rule(fold))), None)


def _growth(
    step: Term, state: Term, nothing: Term, part: Callable[[Term], Term | None]
) -> Term | None:
    """What `step` adds to `state`, on whichever branch it takes."""
    if bare(step) == state:
        return nothing
    if step.op != "cond":
        return part(step)
    then, otherwise = (_growth(branch, state, nothing, part) for branch in step.args[1:])
    return cond(step[0], then, otherwise) if then and otherwise else None


def _sum(fold: Fold) -> Term | None:
    or_zero = (cond(make("truthy", fold.state), fold.state, ZERO), coalesce(fold.state, ZERO))

    def added(step: Term) -> Term | None:
        if step.op not in ("add", "sub"):
            return None
        for old, new in [step.args, step.args[::-1]][: 2 if step.op == "add" else 1]:
            before = ZERO if bare(old) in or_zero else _growth(old, fold.state, ZERO, added)
            if before:
                return make(step.op, before, new)
        return None

    amount = _growth(fold.step, fold.state, ZERO, added)
    if not amount or not fold.is_steady(amount):
        return None
    if everything := fold.including_start(amount):
        return make("sum", everything)
    start = fold.start
    if start in (NULL, UNDEFINED):
        if fold.step.op == "cond" or not is_filled(fold.source):
            return None
        start = ZERO if any(part in or_zero for part in fold.step.walk()) else start
    return make("add", make("number", start), make("sum", fold.each(amount)))


def _extreme(fold: Fold) -> Term | None:
    test, step = unless(fold.step, fold.state) or (TRUE, fold.step)
    if step.op == "outer" and len(step.args) == 2 and fold.state in map(bare, step.args):
        which, value = step.value, step[1] if bare(step[0]) == fold.state else step[0]
    elif found := _comparison(fold, test, step):
        (which, test), value = found, step
    else:
        return None
    if not fold.is_steady(test, value):
        return None
    if everything := fold.whole(value, test):
        return make("extreme", everything, value=which)
    return beyond(fold.start, fold.each(value, test), which)


def beyond(start: Term, values: Term, which: str) -> Term:
    """The least or the greatest of `start` and `values`."""
    extreme = make("extreme", values, value=which)
    is_endless = start == const(math.inf if which == "min" else -math.inf)
    if start in (NULL, UNDEFINED) or (is_endless and is_filled(values)):
        return extreme
    return make("outer", start, extreme, value=which)


def _comparison(fold: Fold, test: Term, value: Term) -> tuple[str, Term] | None:
    """For `if (wanted && (best === null || value > best))`: "max", and `wanted`."""
    is_never_falsy = kinds_of(fold.state) == {"date"}
    when_set = {
        part: const(part.op == "truthy")
        for part in test.walk()
        if part.args == (fold.state,)
        and (
            (part.op == "is" and part.value <= NULLISH) or (part.op == "truthy" and is_never_falsy)
        )
    }
    tests = conjuncts(substitute(test, when_set))
    wanted = make("and", *filter(fold.is_steady, tests))
    varying = [each for each in tests if not fold.is_steady(each)]
    if fold.start in (NULL, UNDEFINED):
        at_first = {part: substitute(part, {fold.state: fold.start}) for part in when_set}
        if substitute(test, at_first) != wanted:
            return None
    if len(varying) != 1:
        return None
    is_negated = varying[0].op == "not"
    comparison = varying[0][0] if is_negated else varying[0]
    sides = tuple(map(bare, comparison.args))
    if comparison.op not in MIRRORED.keys() - {"eq"} or {*sides} != {bare(value), fold.state}:
        return None
    op = comparison.op if sides[1] == fold.state else MIRRORED[comparison.op]
    return ("max" if (op in ("gt", "ge")) != is_negated else "min"), wanted


def _appended(fold: Fold, op: str, nothing: Term) -> Term | None:
    def rest(step: Term) -> Term | None:
        if step.op == "text" and step[0] == fold.state:
            return nothing
        before = step.op == op and _growth(step[0], fold.state, nothing, rest)
        return make(op, before, *step.args[1:]) if before else None

    return _growth(fold.step, fold.state, nothing, rest)


def _list(fold: Fold) -> Term | None:
    more = _appended(fold, "concat", EMPTY)
    if not more or not fold.is_steady(more):
        return None
    if everything := fold.including_start(more[0] if more.op == "listed" else more):
        return make("flat", everything)
    return make("concat", fold.start, make("flat", fold.each(more)))


def _text(fold: Fold) -> Term | None:
    more = _appended(fold, "glue", BLANK)
    if not more or not fold.is_steady(more):
        return None
    return make("glue", make("text", fold.start), make("join", fold.each(more), BLANK))


def _union(fold: Fold) -> Term | None:
    def united(step: Term) -> Term | None:
        return step[1] if step.op == "union" and step[0] == fold.state else None

    more = _growth(fold.step, fold.state, EMPTY, united)
    found = unless(_appended(fold, "concat", EMPTY) or EMPTY, EMPTY)
    if found and found[1].op == "array" and len(found[1].args) == 1:
        is_new = negated(make("includes", fold.state, found[1][0]))
        if is_new in conjuncts(found[0]):
            more = cond(substitute(found[0], {is_new[0]: FALSE}), found[1], EMPTY)
    if not more or not fold.is_steady(more):
        return None
    return make("union", fold.start, make("flat", fold.each(more)))


def _dictionary(fold: Fold) -> Term | None:
    def entries(step: Term) -> Term | None:
        is_more = step.op == "put" or (step.op == "assign" and step[1].op == "from_entries")
        before = is_more and _growth(step[0], fold.state, EMPTY, entries)
        if not before:
            return None
        return make(
            "concat", before, array(entry(*step.args[1:])) if step.op == "put" else step[1][0]
        )

    more = _growth(fold.step, fold.state, EMPTY, entries)
    if not more or not fold.is_steady(more):
        return None
    return make("assign", fold.start, make("from_entries", make("flat", fold.each(more))))


def _last(fold: Fold) -> Term | None:
    test, value = unless(fold.step, fold.state) or (TRUE, fold.step)
    if fold.step.op in ("and", "or"):
        rest = substitute(fold.step, {make("truthy", fold.state): const(fold.step.op == "and")})
        if fold.start.op == "const" and type(fold.start.value) is bool and fold.is_steady(rest):
            test, value = (rest, TRUE) if fold.step.op == "or" else (negated(rest), FALSE)
    if not fold.is_steady(test, value):
        return None
    chosen = make("filter", fold.source, fold.item, test)
    last = last_of(fold.each(value, test)) if fold.item in value.free else value
    return unless_empty(chosen, last, fold.start)


_EXACT = (_list, _text, _union, _dictionary, _last)
