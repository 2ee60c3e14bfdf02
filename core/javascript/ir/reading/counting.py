"""The `for` and `while` loops whose number of turns is known when they start."""

from __future__ import annotations

from collections.abc import Callable

from tree_sitter import Node

from mapfold.core.javascript.ir.inference import is_whole
from mapfold.core.javascript.ir.operations import NUMBER
from mapfold.core.javascript.ir.reading import expressions, guards
from mapfold.core.javascript.ir.reading.loops import iterate
from mapfold.core.javascript.ir.reading.machine import Outcome, SymbolicMachine
from mapfold.core.javascript.ir.reading.store import GUARD, Reference
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import make
from mapfold.core.javascript.ir.terms import EMPTY, ONE, ZERO, Term, array, const, refused
from mapfold.core.javascript.syntax import child, descendants, text_of, unwrapped

NOT_COUNTING = "a loop is supported only if it counts up or down to a fixed bound"
_DOWN = const(-1)

Body = Callable[[], Outcome]


def countdown_name(test: Node) -> str | None:
    """The counter of `while (i--)` or `while (i-- > 0)`."""
    update = _tested(test, (">",))
    is_countdown = [part.type for part in update.children] == ["identifier", "--"]
    return text_of(update.children[0]) if is_countdown else None


def _tested(test: Node, signs: tuple[str, ...]) -> Node:
    """What a test compares with 0 by one of these signs, or else the test itself."""
    sign, right = (text_of(test.child_by_field_name(name)) for name in ("operator", "right"))
    return child(test, "left") if sign in signs and right == "0" else test


def counted(machine: SymbolicMachine, test: Node, update: Node | None, body: Body) -> Outcome:
    if not update and (name := countdown_name(test)):
        count = machine.read(machine.place_of(name))
        machine.require(count.op == "length")  # From any other it may never reach 0.
        first = make("sub", make("number", count), ONE)
        return _turns(machine, name, make("range", first, _DOWN, _DOWN), body)
    bound, others = test, list[Node]()
    while text_of(bound.child_by_field_name("operator")) == "&&":
        bound, others = unwrapped(child(bound, "left")), [child(bound, "right"), *others]
    sign = text_of(bound.child_by_field_name("operator"))
    if (
        not update
        or sign not in ("<", "<=", ">", ">=")
        or child(bound, "left").type != "identifier"
    ):
        raise NoRuleError(NOT_COUNTING)
    name = text_of(child(bound, "left"))
    counter = machine.place_of(name)
    before = dict(machine.store)
    limit = expressions.evaluate(machine, child(bound, "right"))
    machine.require_unchanged(before)
    stride = _stride(machine, counter, update)
    guards.require_operands(machine, [machine.read(counter), limit], (guards.WHOLE, NUMBER))
    machine.require(is_whole(limit) or make("is_finite", limit))
    machine.require(len(others) < 2)  # Those after the first are not always evaluated.
    if type(stride.value) is not int or not stride.value or (stride.value > 0) != ("<" in sign):
        raise NoRuleError(NOT_COUNTING)

    def checked() -> Outcome:
        if expressions.evaluate(machine, child(bound, "right")) != limit:
            raise NoRuleError("this loop changes its own bound")
        return machine.leave()

    def turn() -> Outcome:
        goes_on = make("and", *(expressions.test(machine, other) for other in others))
        return machine.then(machine.branch(goes_on, body, lambda: machine.leave("break")), checked)

    positions = make("range", machine.read(counter), _stop(limit, sign), stride)
    return _turns(machine, name, positions, turn)


def _turns(machine: SymbolicMachine, name: str, positions: Term, body: Body) -> Outcome:
    counter, (start, stop, stride) = machine.place_of(name), positions.args
    after = make("minmax", start, stop, value="max" if stride == ONE else "min")
    if stride not in (ONE, _DOWN):
        after = refused(f"{name} is used after its loop, which is not supported", machine.where)

    def turn(position: Term) -> Outcome:
        def finish() -> Outcome:
            if machine.read(counter) != position:
                raise NoRuleError("this loop changes its own counter")
            machine.assign(counter, after)
            return machine.leave()

        machine.assign(counter, position)
        return machine.then(machine.catching("continue", body()), finish)

    machine.assign(counter, after)
    return iterate(machine, positions, name, turn)


def drained(machine: SymbolicMachine, test: Node, code: Node, body: Body) -> Outcome | None:
    """`while (list.length)`, with a body whose one use of the list is to pop or shift it."""
    length = _tested(test, (">", "!=", "!=="))
    name = text_of(length.child_by_field_name("object"))
    if text_of(length) != f"{name}.length" or length.children[0].type != "identifier":
        return None
    uses = [node.parent for node in descendants(code) if text_of(node) == name and node.parent]
    taking = text_of(uses[0].child_by_field_name("property")) if len(uses) == 1 else ""
    if taking not in ("pop", "shift"):
        return None
    place = machine.place_of(name)
    items = machine.read(place)

    def emptied() -> Outcome:
        if machine.read(place) != EMPTY:
            raise NoRuleError(NOT_COUNTING)
        return machine.leave()

    def turn(item: Term) -> Outcome:
        machine.mutate(place, array(item))
        return machine.then(body(), emptied)

    machine.require(False)
    machine.mutate(place, EMPTY)
    return iterate(machine, make("reverse", items) if taking == "pop" else items, "item", turn)


def _stride(machine: SymbolicMachine, counter: Reference, update: Node) -> Term:
    """What `update` adds to the counter, if that is all it does."""
    before, strides = machine.store, []
    for start in (ZERO, ONE):
        machine.store = before | {counter.cell: start}
        if update.type.endswith("_expression"):
            expressions.evaluate(machine, update)
        if any(
            machine.store[cell] != before[cell]
            for cell in before
            if cell not in (counter.cell, GUARD)
        ):
            raise NoRuleError(NOT_COUNTING)
        strides.append(make("sub", machine.read(counter), start))
    machine.store = before
    return strides[0] if strides[0] == strides[1] else ZERO


def _stop(limit: Term, sign: str) -> Term:
    """The first whole number at which the loop's test fails."""
    rounding = "ceil" if sign in ("<", ">=") else "floor"
    stop = make("math", make("number", limit), value=rounding)
    return make("add", stop, const(1 if sign == "<=" else -1)) if "=" in sign else stop
