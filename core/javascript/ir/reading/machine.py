"""The control flow of a symbolic run: branches, and the ways out of a statement."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import Struct

from mapfold.core.javascript.ir.reading.store import GUARD, Store, SymbolicStore
from mapfold.core.javascript.ir.rules.building import cond, make, negated
from mapfold.core.javascript.ir.terms import THROWN, UNDEFINED, Term

How = Literal["next", "continue", "break", "return", "throw"]


class Exit(Struct, frozen=True):
    """The end of one path through some statements, with the variables as they then are."""

    how: How
    store: Store
    value: Term = UNDEFINED


class Fork(Struct, frozen=True):
    """Paths that part at a test."""

    test: Term
    then: Outcome
    otherwise: Outcome


Outcome = Exit | Fork


class SymbolicMachine(SymbolicStore):
    """A store that follows both sides of each test, and joins them where the paths meet."""

    def leave(self, how: How = "next", value: Term = UNDEFINED) -> Exit:
        return Exit("throw" if value == THROWN else how, self.store, value)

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
        return self.merge_branches(
            self.branch(
                test, lambda: self.leave("next", then()), lambda: self.leave("next", otherwise())
            )
        )

    def fork(self, test: Term, then: Outcome, otherwise: Outcome) -> Outcome:
        for holds, taken, other in (
            _sides(Fork(test, then, otherwise)) if _throws(then, otherwise) else ()
        ):
            if _throws(other):
                return self.each_exit(taken, partial(_only_if, holds))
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
                values = (self.resolved(cell, each.store) for each in (then, otherwise))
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

    def merge_branches(self, outcome: Outcome) -> Term:
        """Join every way out into the present state, and give the value."""
        end = self.each_exit(outcome, lambda end: Exit("next", end.store, end.value))
        assert isinstance(end, Exit)
        self.store = end.store
        return end.value


def _throws(*outcomes: Outcome) -> bool:
    return any(isinstance(each, Exit) and each.how == "throw" for each in outcomes)


def _only_if(test: Term, end: Exit) -> Exit:
    """A path that throws has no term, so the other one goes on under a guard."""
    store = dict(end.store)
    if GUARD in store:
        store[GUARD] = make("and", test, store[GUARD])
    return Exit(end.how, store, end.value)


def _sides(fork: Fork) -> list[tuple[Term, Outcome, Outcome]]:
    return [(fork.test, fork.then, fork.otherwise), (negated(fork.test), fork.otherwise, fork.then)]
