"""Loop idioms: what a loop does to a variable, where that is a sum, a maximum or a list."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from mapfold.core.javascript.ir.inference import is_filled, kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NULLISH, NUMBER
from mapfold.core.javascript.ir.rules.building import (
    applied,
    bare,
    coalesce,
    cond,
    conjuncts,
    get,
    is_kind,
    make,
    negated,
    substitute,
    unless,
)
from mapfold.core.javascript.ir.rules.lists import last_of, unless_empty
from mapfold.core.javascript.ir.rules.logic import MIRRORED
from mapfold.core.javascript.ir.rules.objects import entry
from mapfold.core.javascript.ir.terms import (
    BLANK,
    EMPTY,
    FALSE,
    NAN,
    NEGATIVE_ZERO,
    NULL,
    ONE,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    array,
    const,
    is_number,
    record,
    variable,
)


@dataclass(frozen=True)
class Loop:
    """One variable's course: `state` begins as `start`, and becomes `step` for each `item`.

    `states` are all the variables that vary. An idiom that fits passes its guards to `require`.
    """

    source: Term
    item: Term
    state: Term
    start: Term
    step: Term
    states: frozenset[Term]
    require: Callable[[Term], None]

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


Idiom = Callable[[Loop], Term | None]


def recognised(loop: Loop, idioms: Iterable[Idiom]) -> Term | None:
    if loop.step == loop.state:
        return loop.start
    return next(filter(None, (idiom(loop) for idiom in idioms)), None)


def field_choice(state: Term, step: Term) -> tuple[Term, Term] | None:
    """(test, record), where one test decides whether each field of `state` is replaced."""
    fields = step.fields if step.op == "object" else {}
    choices = {name: unless(each, get(state, name)) for name, each in fields.items()}
    tests = {choice and choice[0] for choice in choices.values()}
    if len(tests) != 1 or not (test := tests.pop()):
        return None
    return test, record({name: choice[1] for name, choice in choices.items() if choice})


def _forward(loop: Loop) -> Loop:
    return replace(loop, source=loop.source[0]) if loop.source.op == "reverse" else loop


def _is_number(term: Term) -> Term:
    return TRUE if shape_of(term).kinds == NUMBER else is_kind(term, *NUMBER)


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


def total(loop: Loop) -> Term | None:
    loop = _forward(loop)
    or_zero = (cond(make("truthy", loop.state), loop.state, ZERO), coalesce(loop.state, ZERO))

    def added(step: Term) -> Term | None:
        if step.op not in ("add", "sub"):
            return None
        for old, new in [step.args, step.args[::-1]][: 2 if step.op == "add" else 1]:
            before = (
                ZERO if bare(old) in or_zero else _growth(old, loop.state, NEGATIVE_ZERO, added)
            )
            if before:
                return make(step.op, before, new)
        return None

    amount = _growth(loop.step, loop.state, NEGATIVE_ZERO, added)
    if not amount or not loop.is_steady(amount):
        return None
    restarts = any(part in or_zero for part in loop.step.walk())  # As after NaN, which is falsy.
    loop.require(FALSE if restarts else _is_number(loop.start))
    if everything := loop.including_start(amount):
        return make("sum", everything)
    start = loop.start
    if start in (NULL, UNDEFINED):
        if loop.step.op == "cond" or not is_filled(loop.source):
            return None
        start = ZERO if restarts else start
    return make("add", make("number", start), make("sum", loop.each(amount)))


def extreme(loop: Loop) -> Term | None:
    loop = _forward(loop)
    test, step = unless(loop.step, loop.state) or (TRUE, loop.step)
    if step.op == "minmax" and len(step.args) == 2 and loop.state in map(bare, step.args):
        which, value = step.value, step[1] if bare(step[0]) == loop.state else step[0]
    elif found := _comparison(loop, test, step):
        (which, test), value = found, step
    else:
        return None
    if not loop.is_steady(test, value):
        return None
    everything = loop.whole(value, test)
    values = everything or loop.each(value, test)
    loop.require(_is_number(loop.start))
    if step.op != "minmax":  # Comparisons and Math.max disagree about NaN and -0.
        is_plain = is_number(loop.start) and loop.start not in (NAN, NEGATIVE_ZERO)
        loop.require(TRUE if everything or is_plain else make("is_ordered", array(loop.start)))
        loop.require(make("is_ordered", values))
    return make("extreme", values, value=which) if everything else beyond(loop.start, values, which)


def record_of_aggregates(loop: Loop, idioms: Iterable[Idiom] = (total, extreme)) -> Term | None:
    """For a loop that makes a new object each time, of a sum or an extreme of each field."""
    fields = {}
    for name, step in loop.step.fields.items() if loop.step.op == "object" else ():
        own = variable(name, shape_of(get(loop.state, name)))
        step = substitute(step, {get(loop.state, name): own})
        part = replace(loop, state=own, start=get(loop.start, name), step=step)
        if not (found := recognised(replace(part, states=loop.states | {own}), idioms)):
            return None
        fields[name] = found
    return unless_empty(loop.source, record(fields), loop.start) if fields else None


def beyond(start: Term, values: Term, which: str) -> Term:
    """The least or the greatest of `start` and `values`."""
    best = make("extreme", values, value=which)
    is_endless = start == const(math.inf if which == "min" else -math.inf)
    if start in (NULL, UNDEFINED) or (is_endless and is_filled(values)):
        return best
    return make("minmax", start, best, value=which)


def _comparison(loop: Loop, test: Term, value: Term) -> tuple[str, Term] | None:
    """For `if (wanted && (best === null || value > best))`: "max", and `wanted`."""
    is_never_falsy = kinds_of(loop.state) == {"date"}
    when_set = {
        part: const(part.op == "truthy")
        for part in test.walk()
        if part.args == (loop.state,)
        and (
            (part.op == "is" and part.value <= NULLISH) or (part.op == "truthy" and is_never_falsy)
        )
    }
    tests = conjuncts(substitute(test, when_set))
    wanted = make("and", *filter(loop.is_steady, tests))
    varying = [each for each in tests if not loop.is_steady(each)]
    if loop.start in (NULL, UNDEFINED):
        at_first = {part: substitute(part, {loop.state: loop.start}) for part in when_set}
        if substitute(test, at_first) != wanted:
            return None
    if len(varying) != 1:
        return None
    is_negated = varying[0].op == "not"
    comparison = varying[0][0] if is_negated else varying[0]
    sides = tuple(map(bare, comparison.args))
    if comparison.op not in MIRRORED.keys() - {"eq"} or {*sides} != {bare(value), loop.state}:
        return None
    op = comparison.op if sides[1] == loop.state else MIRRORED[comparison.op]
    return ("max" if (op in ("gt", "ge")) != is_negated else "min"), wanted


def _appended(loop: Loop, op: str, nothing: Term) -> Term | None:
    def rest(step: Term) -> Term | None:
        if step.op == "text" and step[0] == loop.state:
            return nothing
        before = step.op == op and _growth(step[0], loop.state, nothing, rest)
        return make(op, before, *step.args[1:]) if before else None

    return _growth(loop.step, loop.state, nothing, rest)


def appended(loop: Loop) -> Term | None:
    more = _appended(loop, "concat", EMPTY)
    if not more or not loop.is_steady(more):
        return None
    if everything := loop.including_start(more[0] if more.op == "listed" else more):
        loop.require(const(is_filled(everything) and shape_of(everything).item.kinds == {"array"}))
        return make("flat", everything)
    return make("concat", loop.start, make("flat", loop.each(more)))


def joined(loop: Loop) -> Term | None:
    more = _appended(loop, "concat_text", BLANK)
    if not more or not loop.is_steady(more):
        return None
    loop.require(is_kind(loop.start, "string"))
    return make("concat_text", make("text", loop.start), make("join", loop.each(more), BLANK))


def united(loop: Loop) -> Term | None:
    def news(step: Term) -> Term | None:
        return step[1] if step.op == "union" and step[0] == loop.state else None

    more = _growth(loop.step, loop.state, EMPTY, news)
    found = unless(_appended(loop, "concat", EMPTY) or EMPTY, EMPTY)
    if found and found[1].op == "array" and len(found[1].args) == 1:
        is_new = negated(make("includes", loop.state, found[1][0]))
        if is_new in conjuncts(found[0]):
            more = cond(substitute(found[0], {is_new[0]: FALSE}), found[1], EMPTY)
    if not more or not loop.is_steady(more):
        return None
    return make("union", loop.start, make("flat", loop.each(more)))


def dictionary(loop: Loop) -> Term | None:
    def entries(step: Term) -> Term | None:
        is_more = step.op == "put" or (step.op == "assign" and step[1].op == "from_entries")
        before = is_more and _growth(step[0], loop.state, EMPTY, entries)
        if not before:
            return None
        return make(
            "concat", before, array(entry(*step.args[1:])) if step.op == "put" else step[1][0]
        )

    more = _growth(loop.step, loop.state, EMPTY, entries)
    if not more or not loop.is_steady(more):
        return None
    return make("assign", loop.start, make("from_entries", make("flat", loop.each(more))))


def last(loop: Loop) -> Term | None:
    test, value = unless(loop.step, loop.state) or (TRUE, loop.step)
    if loop.step.op in ("and", "or"):
        rest = substitute(loop.step, {make("truthy", loop.state): const(loop.step.op == "and")})
        if loop.start.op == "const" and type(loop.start.value) is bool and loop.is_steady(rest):
            test, value = (rest, TRUE) if loop.step.op == "or" else (negated(rest), FALSE)
    if not loop.is_steady(test, value):
        return None
    chosen = make("filter", loop.source, loop.item, test)
    final = last_of(loop.each(value, test)) if loop.item in value.free else value
    return unless_empty(chosen, final, loop.start)


# These are tried on each variable that a loop changes. One that none of them fits stays a `fold`.
AGGREGATES = (total, extreme, record_of_aggregates)
COLLECTIONS = (appended, joined, united, dictionary, last)
