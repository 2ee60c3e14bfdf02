"""The state of a symbolic run: variables, aliases, and the ways out of a statement."""

from __future__ import annotations

import itertools
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mapfold.core.insight.translate.building import cond, make, negated
from mapfold.core.insight.translate.inference import kinds_of
from mapfold.core.insight.translate.refusal import NoRuleError, Where
from mapfold.core.insight.translate.style import Style
from mapfold.core.insight.translate.terms import EMPTY, ONE, UNDEFINED, ZERO, Term, array, refused

Cell = int | str  # A local's number, or a global's name.
Store = dict[Cell, Term]
Scope = ChainMap[str, Cell]
How = Literal["next", "continue", "break", "return"]

EMITTED = -1
FIRST = -2  # Reduce's values[0], the one item of a list of unknown length that can be changed.
_MOST_STEPS = 200_000


class Place(NamedTuple):
    """A variable, or a part of what it holds."""

    cell: Cell
    path: tuple[Term, ...] = ()


class Located(NamedTuple):
    value: Term
    place: Place | None = None


@dataclass(frozen=True)
class Exit:
    how: How
    store: Store
    value: Term = UNDEFINED


@dataclass(frozen=True)
class Fork:
    test: Term
    then: Outcome
    otherwise: Outcome


Outcome = Exit | Fork


class Machine:
    """Objects are values here. A second name for one is an `alias` of the first one's place."""

    def __init__(self, stage: str, constants: Mapping[str, Term], style: Style) -> None:
        self.constants = constants
        self.style = style
        self.store: Store = {EMITTED: EMPTY}
        self.scope: Scope = ChainMap()
        self.where = Where(stage)
        self.is_foreign = False  # In code whose lines are not the stage's own.
        self.depth = 0
        self._values: Term | None = None
        self._cells = itertools.count()
        self._steps = 0

    def follow_first(self, values: Term) -> None:
        self._values, self.store[FIRST] = values, make("index", values, ZERO)

    def first_of(self, owner: Term, key: Term) -> Located | None:
        is_first = owner == self._values and key == ZERO
        return Located(self.read(Place(FIRST)), Place(FIRST)) if is_first else None

    def with_first(self, value: Term) -> Term:
        """If `value` is reduce's values: those, with what has become of the first."""
        if value != self._values or self.store[FIRST] == make("index", value, ZERO):
            return value
        return make("concat", array(self.store[FIRST]), make("slice", value, ONE))

    def step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise NoRuleError("this function has too many paths to follow")

    def new_cell(self, value: Term = UNDEFINED) -> Cell:
        cell = next(self._cells)
        self.store[cell] = value
        return cell

    def declare(self, name: str, value: Term = UNDEFINED) -> None:
        self.scope[name] = self.new_cell(value)

    def place_of(self, name: str) -> Place:
        cell = self.scope.get(name, name)
        held = self.store.get(cell, UNDEFINED)
        return held.value if held.op == "alias" else Place(cell)

    def read(self, place: Place, store: Store | None = None) -> Term:
        store = self.store if store is None else store
        value = store.get(place.cell) or self.constants.get(str(place.cell))
        if value is None:
            reason = f"{place.cell} has no value here, unless an earlier call left one"
            return refused(reason, self.where)
        if value.op == "alias":
            value = self.read(value.value, store)
        for key in place.path:
            value = make("index", value, key)
        return value

    def bind(self, name: str, source: Located) -> None:
        """Give a variable its value, which stays shared if it is an object."""
        cell, (value, place) = self.scope.get(name, name), source
        self.assign(Place(cell), value)
        if place and place.cell != cell and kinds_of(value) & {"object", "array", "date"}:
            self.store[cell] = Term("alias", value=place)

    def assign(self, place: Place, value: Term) -> None:
        self.release(place)
        self.mutate(place, value)

    def release(self, place: Place) -> None:
        """Let the aliases of what `place` holds keep it for themselves."""
        for cell, held in list(self.store.items()):
            is_near = held.op == "alias" and held.value.cell == place.cell
            if is_near and held.value.path[: len(place.path)] == place.path:
                self.store[cell] = self.read(held.value)

    def mutate(self, place: Place, value: Term) -> None:
        if place.cell in self.constants:
            raise NoRuleError(
                f"{place.cell} is changed, and a pipeline keeps no state between rows"
            )
        if not place.path:
            self.store[place.cell] = value
            return
        outer, key = Place(place.cell, place.path[:-1]), place.path[-1]
        owner = self.read(outer)
        if owner.op == "array" and key.value in range(len(owner.args) + 1):
            self.mutate(outer, array(*owner.args[: key.value], value, *owner.args[key.value + 1 :]))
        elif kinds_of(owner) == {"array"}:
            self.mutate(
                outer, refused("assigning to an array's item has no translation", self.where)
            )
        else:
            self.mutate(outer, make("put", owner, make("text", key), value).at(self.where))

    def leave(self, how: How = "next", value: Term = UNDEFINED) -> Exit:
        return Exit(how, self.store, value)

    def branch(
        self, test: Term, then: Callable[[], Outcome], otherwise: Callable[[], Outcome]
    ) -> Outcome:
        if test.op == "const":
            return then() if test.value else otherwise()
        before, self.store = self.store, dict(self.store)
        first = then()
        self.store = dict(before)
        return self.fork(test, first, otherwise())

    def choose(self, test: Term, then: Callable[[], Term], otherwise: Callable[[], Term]) -> Term:
        return self.settle(
            self.branch(
                test, lambda: self.leave("next", then()), lambda: self.leave("next", otherwise())
            )
        )

    def fork(self, test: Term, then: Outcome, otherwise: Outcome) -> Outcome:
        if isinstance(then, Fork) and isinstance(otherwise, Exit) and otherwise.how == "next":
            # Keep one way onward, or what follows would be read once for each.
            for inner, out, onward in _sides(then):
                if isinstance(onward, Exit) and onward.how == "next":
                    return Fork(make("and", test, inner), out, self.fork(test, onward, otherwise))
        if isinstance(then, Fork) or isinstance(otherwise, Fork) or then.how != otherwise.how:
            return Fork(test, then, otherwise)
        store = otherwise.store | then.store
        for cell in store:
            is_shared = cell in then.store and cell in otherwise.store
            if (is_shared or type(cell) is str) and then.store.get(cell) != otherwise.store.get(
                cell
            ):
                values = (self.read(Place(cell), each.store) for each in (then, otherwise))
                store[cell] = cond(test, *values).at(self.where)
        return Exit(then.how, store, cond(test, then.value, otherwise.value))

    def each_exit(self, outcome: Outcome, change: Callable[[Exit], Outcome]) -> Outcome:
        if isinstance(outcome, Exit):
            return change(outcome)
        then = self.each_exit(outcome.then, change)
        return self.fork(outcome.test, then, self.each_exit(outcome.otherwise, change))

    def then(self, outcome: Outcome, rest: Callable[[], Outcome]) -> Outcome:
        """Go on with `rest` wherever `outcome` has not left."""

        def resume(end: Exit) -> Outcome:
            if end.how != "next":
                return end
            self.store = dict(end.store)
            return rest()

        return self.each_exit(outcome, resume)

    def catching(self, how: How, outcome: Outcome) -> Outcome:
        return self.each_exit(
            outcome, lambda end: Exit("next", end.store) if end.how == how else end
        )

    def settle(self, outcome: Outcome) -> Term:
        """Join every way out into the present state, and give the value."""
        end = self.each_exit(outcome, lambda end: Exit("next", end.store, end.value))
        assert isinstance(end, Exit)
        self.store = end.store
        return end.value


def _sides(fork: Fork) -> list[tuple[Term, Outcome, Outcome]]:
    return [(fork.test, fork.then, fork.otherwise), (negated(fork.test), fork.otherwise, fork.then)]
