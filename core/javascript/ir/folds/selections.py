"""Loops that keep parts of the best value so far: a minimum, or the latest entry."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations, product
from operator import eq, ge, gt, le, lt

from mapfold.core.javascript.fold import Aggregate, Path, SortKey
from mapfold.core.javascript.ir.folds.parts import by_shape, path_of, paths_in
from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NULLISH, STRING
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import bare, substitute, unless
from mapfold.core.javascript.ir.rules.idioms import field_choice
from mapfold.core.javascript.ir.terms import FALSE, TRUE, ZERO, Term, const, is_text, variable

_MOST_KEYS = 3
_COMPARISONS = {"lt": lt, "le": le, "gt": gt, "ge": ge, "eq": eq}


def selection(loop: Term, first: Term) -> tuple[Aggregate, bool]:
    """The aggregate that a `fold` term is, and whether it needs the `first` value as it is."""
    source, item, state, start, step = loop.args
    choice = unless(step, state) or field_choice(state, step)
    if not choice or state in choice[1].free:
        raise NoRuleError
    test, chosen = choice
    # The test between two values, of which the loop has taken the earlier.
    earlier = variable("earlier", shape_of(item))
    contest = by_shape(substitute(test, {state: substitute(chosen, {item: earlier})}))
    comparisons = dict(_comparisons(contest, item, earlier))
    keys = {path_of(side, item) or (): side for side, _ in comparisons.values()}
    order, prefers_last = _order(contest, comparisons, list(keys.values()))
    kinds = {side: kinds_of(side) for side in keys.values()}
    opening = by_shape(substitute(test, {state: start}))
    if opening not in (TRUE, substitute(contest, {earlier: first})):
        # It may start from a constant instead. Text and numbers would then compare in two ways.
        rivals = {substitute(side, {item: earlier}) for side in kinds}
        constants = (part for part in opening.walk() if part.op == "const" and len(rivals) == 1)
        fitting = (c for c in constants if opening == substitute(contest, dict.fromkeys(rivals, c)))
        if not (bound := next(fitting, None)):
            raise NoRuleError
        kinds = {side: k & STRING if is_text(bound) else k - STRING for side, k in kinds.items()}
    if may_be_absent := any(shape_of(side).kinds & NULLISH for side in kinds):
        _require_that_undefined_loses(contest, comparisons)
    sort_keys = tuple(
        SortKey(path_of(side, item) or (), tuple(sorted(kinds[side])), is_greater)
        for side, is_greater in order
    )
    paths = paths_in(chosen, item)
    if not all(kinds.values()) or not all(any(_holds(path, key) for path in paths) for key in keys):
        raise NoRuleError
    takes_first = start == substitute(chosen, {item: first})
    needs_first = may_be_absent or (
        not takes_first and (source.op == "slice" or first in start.walk())
    )
    return Aggregate("best", paths, sort_keys, prefers_last), needs_first


def _holds(outer: Path, inner: Path) -> bool:
    return inner[: len(outer)] == outer


def _comparisons(
    contest: Term, item: Term, earlier: Term
) -> Iterator[tuple[Term, tuple[Term, int]]]:
    """Each test of one part in both values, with the later one's part and -1 if that is second."""
    for test in contest.walk():
        if test.op not in (*_COMPARISONS, "truthy"):
            continue
        is_difference = test[0].op == "sub" and test.args[1:] in ((), (ZERO,))
        sides = [bare(side) for side in (test[0] if is_difference else test).args]
        for sign in (1, -1) if len(sides) == 2 else ():
            later, other = sides[::sign]
            if path_of(later, item) is not None and substitute(later, {item: earlier}) == other:
                is_numeric = is_difference or sides != list(test.args)
                if is_numeric and "string" in kinds_of(later):
                    raise NoRuleError
                yield test, (later, sign)


def _order(
    contest: Term, comparisons: dict[Term, tuple[Term, int]], keys: list[Term]
) -> tuple[list[tuple[Term, bool]], bool]:
    """The sort order that agrees with the contest, however each key of the two values compares."""
    if not 0 < len(keys) <= _MOST_KEYS:
        raise NoRuleError
    cases = [dict(zip(keys, signs, strict=True)) for signs in product((-1, 0, 1), repeat=len(keys))]
    outcomes = [substitute(contest, _answers(comparisons, case)) for case in cases]
    for ranked, directions in product(permutations(keys), product((1, -1), repeat=len(keys))):
        order = list(zip(ranked, directions, strict=True))
        leads = [next((case[key] * way for key, way in order if case[key]), 0) for case in cases]
        for prefers_last in False, True:
            if outcomes == [const(lead > 0 or (prefers_last and not lead)) for lead in leads]:
                return [(key, way > 0) for key, way in order], prefers_last
    raise NoRuleError


def _answers(comparisons: dict[Term, tuple[Term, int]], case: dict[Term, int]) -> dict[Term, Term]:
    return {
        test: const(
            _COMPARISONS[test.op](case[key] * sign, 0) if test.op != "truthy" else bool(case[key])
        )
        for test, (key, sign) in comparisons.items()
    }


def _require_that_undefined_loses(contest: Term, comparisons: dict[Term, tuple[Term, int]]) -> None:
    """`==` would tell null from 0, and find undefined equal to itself."""
    is_ordering = all(test.op != "eq" for test in comparisons)
    if not is_ordering or substitute(contest, dict.fromkeys(comparisons, FALSE)) != FALSE:
        raise NoRuleError
