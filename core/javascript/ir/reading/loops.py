"""A loop's effect on every variable: unrolled where its items are known, otherwise as folds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from mapfold.core.javascript.ir.inference import is_filled, kinds_of, shape_of
from mapfold.core.javascript.ir.reading.machine import Exit, Outcome, SymbolicMachine
from mapfold.core.javascript.ir.reading.store import GUARD, Cell
from mapfold.core.javascript.ir.rules.building import cond, get, make, substitute
from mapfold.core.javascript.ir.rules.idioms import Idiom, Loop, recognised
from mapfold.core.javascript.ir.rules.lists import unless_empty
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.javascript.ir.terms import (
    FALSE,
    ONE,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    const,
    record,
    variable,
)

Body = Callable[[Term], Outcome]

_MOST_UNROLLED = 32
_MOST_WIDENINGS = 3


@dataclass(frozen=True)
class _Leaf:
    state: Term
    start: Term
    step: Term


def iterate(machine: SymbolicMachine, source: Term, name: str, body: Body) -> Outcome:
    items = _known_items(source)
    if items is None:
        return _folded(machine, source, name, body)
    outcome: Outcome = machine.leave()
    before, writes = dict(machine.store), machine.slot_writes
    for item in items:
        outcome = machine.catching("continue", machine.then(outcome, partial(body, item)))
        if source.op == "range" and machine.slot_writes > writes:  # Each would hold all before it.
            machine.store = before
            return _folded(machine, source, name, body)
    return machine.catching("break", outcome)


def _known_items(source: Term) -> list[Term] | None:
    if source.op == "range" and all(type(arg.value) is int for arg in source.args):
        numbers = range(*(arg.value for arg in source.args))
        return list(map(const, numbers)) if len(numbers) <= _MOST_UNROLLED else None
    is_short = source.op == "array" and len(source.args) <= _MOST_UNROLLED
    return list(source.args) if is_short else None


def _folded(machine: SymbolicMachine, source: Term, name: str, body: Body) -> Outcome:
    where, item = machine.where, variable(name, shape_of(source).item)
    stopped, returned, result = (machine.new_cell(each) for each in (FALSE, FALSE, UNDEFINED))
    before, guard = dict(machine.store), machine.store.get(GUARD, FALSE)
    before |= {GUARD: TRUE} if GUARD in before else {}

    def flagged(end: Exit) -> Exit:
        flags = {stopped: TRUE} if end.how in ("break", "return") else {}
        flags |= {returned: TRUE, result: end.value} if end.how == "return" else {}
        return Exit("next", end.store | flags)

    # Run the body on variables in place of all that it changes, until it changes nothing more.
    shapes: dict[Cell, Shape] = {}
    widenings = 0
    while True:
        states = {cell: _state(shape) for cell, shape in shapes.items()}
        machine.store = before | states
        machine.merge_branches(machine.each_exit(body(item), flagged))
        changed = [c for c in before if c in states or machine.store[c] != before[c]]
        if aliases := [cell for cell in changed if before[cell].op == "alias"]:
            before |= {cell: machine.resolved(cell, before) for cell in aliases}
            continue
        steps = {cell: machine.resolved(cell, machine.store) for cell in changed}
        wider = {c: _widened(before[c], step, is_filled(source)) for c, step in steps.items()}
        widenings += wider.keys() == shapes.keys()
        if wider == shapes or widenings > _MOST_WIDENINGS:
            break
        shapes = wider
    guards = [guard, const(wider == shapes and not any(each.reordered for each in wider.values()))]

    if stopped in states:
        has_stopped = make("truthy", states[stopped])
        steps = {cell: cond(has_stopped, states[cell], step) for cell, step in steps.items()}
    leaves = [leaf for c in states for leaf in _leaves(states[c], before[c], steps[c])]
    source, item, leaves = _by_entry(*_by_item(source, item, leaves))
    ends = _ends(source, item, leaves, machine.strategy.idioms, guards.append)
    ends = {state: end.at(where) for state, end in ends.items()}
    machine.store = before | {cell: substitute(state, ends) for cell, state in states.items()}
    if GUARD in before:
        machine.store[GUARD] = make("and", *guards, machine.store[GUARD])
    has_returned, value = make("truthy", machine.store[returned]), machine.store[result]
    return machine.branch(has_returned, lambda: machine.leave("return", value), machine.leave)


def _widened(start: Term, step: Term, surely_runs: bool) -> Shape:
    first, later = shape_of(start), shape_of(step)
    only_gains_fields = first.is_record and later.is_record and {*first.fields} <= {*later.fields}
    if surely_runs and only_gains_fields and {*first.fields} != {*later.fields}:
        return replace(first | later, closed=True, reordered=True)
    return first | later


def _state(shape: Shape, name: str = "value") -> Term:
    if shape.is_record:
        return record({name: _state(field, name) for name, field in shape.fields.items()})
    return variable(f"_{name}", shape)


def _leaves(state: Term, start: Term, step: Term) -> Iterator[_Leaf]:
    if state.op == "var":
        yield _Leaf(state, start, step)
        return
    for name, field in state.fields.items():
        yield from _leaves(field, get(start, name), get(step, name))


def _by_item(source: Term, index: Term, leaves: list[_Leaf]) -> tuple[Term, Term, list[_Leaf]]:
    """A loop that only uses its counter to look into an array is a loop over that array."""
    if source.op != "range":
        return source, index, leaves
    start, stop, stride = source.args
    if stride == ONE and stop.op == "length":
        whole, items = stop[0], make("slice", stop[0], start)
    elif stride == stop == const(-1) and start.op == "sub" and start.args[1:] == (ONE,):
        if start[0].op != "length":
            return source, index, leaves
        whole, items = start[0][0], make("reverse", start[0][0])
    else:
        return source, index, leaves
    each = make("index", whole, index)
    labels = (part.label for leaf in leaves for part in leaf.step.walk() if part == each)
    item = variable(next(filter(None, labels), "item"), shape_of(whole).item)
    change = {each: item, make("has", whole, index): TRUE}
    changed = [replace(leaf, step=substitute(leaf.step, change)) for leaf in leaves]
    # A variable that only holds the counter, as that of for…in does, is no use of it.
    read = {each for leaf in changed for each in leaf.step.free}
    holders = [leaf for leaf in changed if index in leaf.step.free]
    uses = [leaf for leaf in holders if leaf.step.size > 2 or leaf.state in read]
    if (
        uses
        or "string" in kinds_of(whole)
        or (start != ZERO and start.op != "const" and stride == ONE)
    ):
        return source, index, leaves
    last = {index: make("sub", stop, stride)}
    return items, item, [replace(leaf, step=substitute(leaf.step, last)) for leaf in changed]


def _by_entry(source: Term, name: Term, leaves: list[_Leaf]) -> tuple[Term, Term, list[_Leaf]]:
    """A loop over an object's names has each one's value at hand."""
    if source.op != "map" or source[0].op != "entries" or source[2] != get(source[1], "k"):
        return source, name, leaves
    entry, subject = variable("entry", shape_of(source[0]).item), source[0][0]
    change = {name: get(entry, "k")}
    for owner in (subject, *subject.args[1:]) if subject.op == "cond" else (subject,):
        if not owner.is_literal:
            change |= {make("index", owner, name): get(entry, "v"), make("has", owner, name): TRUE}
            change[make("has", owner, make("text", name))] = TRUE
    return source[0], entry, [replace(leaf, step=substitute(leaf.step, change)) for leaf in leaves]


def _ends(
    source: Term,
    item: Term,
    leaves: list[_Leaf],
    idioms: tuple[Idiom, ...],
    require: Callable[[Term], None],
) -> dict[Term, Term]:
    fixed = {leaf.state: leaf.start for leaf in leaves if leaf.step == leaf.state}
    varying = {
        leaf.state: replace(leaf, step=substitute(leaf.step, fixed))
        for leaf in leaves
        if leaf.state not in fixed
    }
    ends = dict(fixed)
    for state, leaf in varying.items():
        loop = Loop(source, item, state, leaf.start, leaf.step, frozenset(varying), require)
        if found := recognised(loop, idioms):
            ends[state] = found.at(leaf.step.where)
    # A field that is computed anew from the others each time, as a running mean is.
    finals = {leaf.step: state for state, leaf in varying.items() if state in ends}
    finals = {step: state for step, state in finals.items() if state in step.free}
    marks = {step: variable("end", shape_of(step)) for step in finals}
    for state in varying.keys() - ends.keys():
        derived = substitute(varying[state].step, marks)
        if derived.free.isdisjoint({item, *varying}):
            last = substitute(derived, {marks[step]: ends[each] for step, each in finals.items()})
            ends[state] = unless_empty(source, last, varying[state].start)
    # Those that feed on themselves share a fold with all that read the same variables. Any other
    # is likely a dead temporary.
    shared = [state for state in varying if state not in ends and state in varying[state].step.free]
    reads = {state: {leaf.state for leaf in _needed([state], varying)} for state in shared}
    for state in varying.keys() - ends.keys():
        group = [state]
        for member in group if state in shared else ():
            group += [each for each in shared if each not in group and reads[each] & reads[member]]
        needed = _needed(group, varying)
        ends[state] = _general(source, item, needed, state).at(varying[state].step.where)
    return ends


def _needed(states: list[Term], leaves: dict[Term, _Leaf]) -> list[_Leaf]:
    found = set(states)
    while more := {v for state in found for v in leaves[state].step.free if v in leaves} - found:
        found |= more
    return [leaf for state, leaf in leaves.items() if state in found]


def _general(source: Term, item: Term, leaves: list[_Leaf], wanted: Term) -> Term:
    if len(leaves) == 1:
        return make("fold", source, item, wanted, leaves[0].start, leaves[0].step)
    named: dict[str, _Leaf] = {}
    for leaf in leaves:
        name = leaf.state.value[0][1:]
        named[name if name.isalnum() and name not in named else f"part_{len(named)}"] = leaf
    shape = shape_of(record({name: leaf.state for name, leaf in named.items()}))
    state = Term("var", value=("_all", leaves[0].state.value), declared=shape)
    parts = {leaf.state: get(state, name) for name, leaf in named.items()}
    start = record({name: leaf.start for name, leaf in named.items()})
    step = record({name: substitute(leaf.step, parts) for name, leaf in named.items()})
    return get(make("fold", source, item, state, start, step), parts[wanted].value)
