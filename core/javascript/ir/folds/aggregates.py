"""The terms over reduce's values that stay the same when neighbouring values are merged."""

from __future__ import annotations

from mapfold.core.javascript.fold import Aggregate, Kind, Path
from mapfold.core.javascript.ir.folds.parts import by_shape, path_of
from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NULLISH, NUMBER, OBJECT
from mapfold.core.javascript.ir.rules.building import bare, cond, get, make, substitute
from mapfold.core.javascript.ir.shapes import joined, of_kind
from mapfold.core.javascript.ir.terms import (
    FALSE,
    NEGATIVE_ZERO,
    NULL,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    variable,
)

_NUMBER = of_kind("number")
_ZEROS = (ZERO, NEGATIVE_ZERO)


def of_numbers(kind: Kind, item: Term, amount: Term) -> Aggregate | None:
    """For a sum or an extreme of `amount`, which is a term of each item."""
    part = amount[0] if amount.op in ("number", "to_number") else amount
    if (path := path_of(part, item)) is not None:
        return Aggregate(kind, (path,)) if kinds_of(part) >= NUMBER else None
    part = next((each for each in amount.walk() if path_of(each, item) is not None), item)
    number = variable("number", _NUMBER)
    cases = [by_shape(substitute(amount, {part: each})) for each in (number, NULL, UNDEFINED)]
    as_it_is = [number, make("to_number", number)]
    as_it_is += [cond(make("truthy", number), each, zero) for each in as_it_is for zero in _ZEROS]
    if kind != "sum" or _unconverted(cases[0]) not in as_it_is or not {*cases[1:]} <= {*_ZEROS}:
        return None
    return Aggregate("sum or 0", (path_of(part, item) or (),))


def _unconverted(term: Term) -> Term:
    if term.op == "cond":
        test = make("truthy", _unconverted(term[0][0])) if term[0].op == "truthy" else term[0]
        return cond(test, *map(_unconverted, term.args[1:]))
    return _unconverted(term[0]) if term.op in ("number", "to_number") else term


def of_loop(loop: Term, first: Term) -> Aggregate | None:
    """For a `fold` term that adds integers, or counts under the names in a part of each item."""
    _, item, state, start, step = loop.args
    if (path := _int32_sum(item, state, step)) is not None:
        is_integer = type(bare(make("number", start)).value) is int or path_of(start, first) == path
        return Aggregate("int32 sum", (path,)) if is_integer else None
    inner = step
    if inner.op != "fold" or inner[0].op != "entries" or inner[3] != state:
        return None
    if not inner[4].free.isdisjoint({item, state}):
        return None
    path, held = path_of(inner[0][0], item), shape_of(start)
    holds_numbers = (
        held.kinds == OBJECT and joined([held.item, *held.fields.values()]).kinds <= NUMBER
    )
    if path is None or not holds_numbers or not _adds_entry(inner[1], inner[2], inner[4]):
        return None
    return Aggregate("counts", (path,))


def _int32_sum(item: Term, state: Term, step: Term) -> Path | None:
    step = step[0] if step.op == "boxed" else step
    if step.op != "int32" or step[0].op != "add":
        return None
    others = [each for each in map(bare, step[0].args) if each != state]
    is_strict = len(others) == 1 and shape_of(others[0]).kinds.isdisjoint(NULLISH)
    return path_of(others[0], item) if is_strict else None


def _adds_entry(entry: Term, totals: Term, step: Term) -> bool:
    """Whether a step adds the entry's number to the total of its name, which may be new or 0."""
    name, amount, old = get(entry, "k"), get(entry, "v"), variable("old", _NUMBER)
    names = name, make("text", name)
    for held, is_there, is_truthy in (
        (UNDEFINED, FALSE, FALSE),
        (ZERO, TRUE, FALSE),
        (old, TRUE, TRUE),
    ):
        case = {make("index", totals, each): held for each in names}
        case |= {make("has", totals, each): is_there for each in names}
        after = by_shape(substitute(substitute(step, case), {make("truthy", old): is_truthy}))
        if after.op != "put" or after[0] != totals or after[1] not in names:
            return False
        total = _unconverted(after[2])
        added = {*map(_unconverted, total.args if total.op == "add" else [total])} - {ZERO}
        if added != ({amount, old} if held == old else {amount}) or len({*total.args}) < len(
            total.args
        ):
            return False
    return True
