"""The state of a symbolic run: variables, their aliases, and the guard so far."""

from __future__ import annotations

import itertools
from collections import ChainMap
from collections.abc import Container, Mapping
from typing import NamedTuple

from mapfold.core.javascript.builtins import GLOBALS
from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NUMERIC, SCALAR
from mapfold.core.javascript.ir.reading.strategy import Strategy, Usage
from mapfold.core.javascript.ir.refusal import NoRuleError, SourceLine
from mapfold.core.javascript.ir.rules.building import make, negated, substitute
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.javascript.ir.terms import (
    EMPTY,
    FALSE,
    ONE,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    array,
    is_text,
    refused,
)

Cell = int | str  # A local's number, or a global's name.
Store = dict[Cell, Term]
Scope = ChainMap[str, Cell]

EMITTED = -1
FIRST = -2  # Reduce's values[0], the one item of a list of unknown length that can be changed.
GUARD = -3
FAILED = -4  # Within a `try` that is read without guards: whether its code has thrown.
_MOST_STEPS = 200_000
_CHANGEABLE = frozenset({"object", "array", "date"})
_NO_VALUE = "has no value here, unless an earlier call left one"


class Reference(NamedTuple):
    """A variable, or a part of what it holds."""

    cell: Cell
    path: tuple[Term, ...] = ()


class Located(NamedTuple):
    """A value and where it is kept.

    One that `is_fresh` is an object that nothing refers to. If it `is_tree`, so are its fields.
    """

    value: Term
    place: Reference | None = None
    is_fresh: bool = False
    is_tree: bool = False


class SymbolicStore:
    """The state of a symbolic execution, in which each variable holds a term.

    Objects are values here. A second name for one is an `alias` of the first one's place. Any other
    way of passing one on copies it, so a variable is then `shared`, and changing it is not exact.
    """

    def __init__(self, stage: str, constants: Mapping[str, Term], strategy: Strategy) -> None:
        self.constants = constants
        self.strategy = strategy
        self.usage = Usage()
        self.shared: set[Cell] = set()
        self._shared_parts: set[Reference] = set()  # Without a path: every part of the variable.
        self.store: Store = {EMITTED: EMPTY}
        if strategy.keeps_guards:
            self.store[GUARD] = TRUE
        self.scope: Scope = ChainMap()
        self.where = SourceLine(stage)
        self.is_foreign = False  # In code whose lines are not the stage's own.
        self.helper = ""  # The text of that code, if it is the user's.
        self.depth = 0
        self.open_tries = 0
        self.slot_writes = 0  # How often an item of a list of unknown length has been assigned.
        self._values: Term | None = None
        self._cells = itertools.count()
        self._steps = 0

    def require(self, test: Term | bool) -> None:
        """Add a guard, for the inputs that reach this point."""
        if self.strategy.stops_when_inexact and (test is False or test == FALSE):
            raise NoRuleError("this has no exact term")
        if self.strategy.for_folding and isinstance(test, Term):
            test = substitute(test, dict.fromkeys(filter(_is_about_lookup, test.walk()), TRUE))
        if GUARD in self.store and test is not True:
            self.store[GUARD] = make("and", self.store[GUARD], test or FALSE)

    def fails_unless(self, test: Term) -> None:
        """Note a reason for the `try` around this point to go to its `catch`."""
        if FAILED in self.store:
            self.store[FAILED] = make("or", make("truthy", self.store[FAILED]), negated(test))

    def require_unchanged(self, before: Store) -> None:
        self.require(self.store | {GUARD: TRUE} == before | {GUARD: TRUE})

    def copy(self, source: Located) -> Term:
        """A value that is passed on without its place."""
        if source.place and not source.place.path:
            self.shared.add(source.place.cell)
        elif source.place:
            self._share_part(source.place, source.value)
        return source.value

    def _share_part(self, place: Reference, value: Term) -> None:
        if kinds_of(value) & _CHANGEABLE:
            named = tuple(itertools.takewhile(_is_field_name, place.path))
            self._shared_parts.add(Reference(place.cell, named))

    def _is_unshared(self, place: Reference) -> bool:
        if place.cell in self.shared or not all(map(_is_field_name, place.path)):
            return False
        holders = (Reference(place.cell, place.path[:end]) for end in range(len(place.path) + 1))
        return not place.path or self._shared_parts.isdisjoint(holders)

    def follow_first(self, values: Term) -> None:
        self._values, self.store[FIRST] = values, make("index", values, ZERO)

    def first_of(self, owner: Term, key: Term) -> Located | None:
        is_first = owner == self._values and key == ZERO
        return Located(self.read(Reference(FIRST)), Reference(FIRST)) if is_first else None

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

    def place_of(self, name: str) -> Reference:
        cell = self.scope.get(name, name)
        held = self.store.get(cell, UNDEFINED)
        return held.value if held.op == "alias" else Reference(cell)

    def read(self, place: Reference, store: Store | None = None) -> Term:
        store = self.store if store is None else store
        value = store.get(place.cell) or self.constants.get(str(place.cell))
        if value is None:
            is_built_in = place.cell in GLOBALS
            lack = "is not supported" if is_built_in else _NO_VALUE
            return refused(f"{place.cell} {lack}", self.where)
        if value.op == "alias":
            value = self.read(value.value, store)
        for key in place.path:
            value = make("index", value, key)
        return value

    def resolved(self, cell: Cell, store: Store) -> Term:
        """A variable's value, to be held by that variable itself even if it was an alias."""
        if (held := store.get(cell, UNDEFINED)).op == "alias":
            self.shared |= {cell, held.value.cell}
        return self.read(Reference(cell), store)

    def bind(self, name: str, source: Located) -> None:
        """Give a variable its value, which stays shared if it is an object."""
        cell, place = self.scope.get(name, name), source.place
        if place == Reference(cell):
            return
        if place and place.cell != cell and kinds_of(source.value) & _CHANGEABLE:
            self.release(Reference(cell))
            self.mutate(Reference(cell), Term("alias", value=place))
        else:
            self.assign(Reference(cell), self.copy(source), source)

    def assign(self, place: Reference, value: Term, source: Located | None = None) -> None:
        if not (place.path or (source and source.is_fresh) or value.op == "const"):
            self.shared.add(place.cell)
        if not (source and source.is_tree):
            self._share_part(place, value)
        self.require(place != Reference(FIRST))
        if place.cell == FIRST:  # A loop's first item is the same object, and keeps to its shape.
            self.require(_keeps_shape(shape_of(value), shape_of(self.read(place))))
        self.release(place)
        self.mutate(place, value)

    def change(self, owner: Reference | None) -> None:
        """Note that an object is changed in place."""
        self.require(bool(owner and self._is_unshared(owner)))
        self.usage.changes_first |= bool(owner and owner.cell == FIRST)

    def release(self, place: Reference, among: Container[Cell] | None = None) -> None:
        """Let the aliases of what `place` holds keep it for themselves."""
        for cell, held in list(self.store.items()):
            is_near = held.op == "alias" and held.value.cell == place.cell
            if (
                is_near
                and (among is None or cell in among)
                and held.value.path[: len(place.path)] == place.path
            ):
                self.shared |= {cell, place.cell}
                self.store[cell] = self.read(held.value)

    def mutate(self, place: Reference, value: Term) -> None:
        if place.cell in self.constants:
            raise NoRuleError(f"{place.cell} is changed, and state between calls is not supported")
        if not place.path:
            self.store[place.cell] = value
            return
        outer, key = Reference(place.cell, place.path[:-1]), place.path[-1]
        owner = self.read(outer)
        self.change(outer)
        if kinds_of(owner) == {"array"} and _is_field_name(key):
            reason = f"setting an array's {key.value} is not supported"
            self.require(False)
            self.mutate(outer, refused(reason, self.where))
        elif kinds_of(owner) == {"array"}:
            at = key[0] if key.op == "text" else key  # As for…in gives it.
            items = make("put_item", owner, make("to_number", at), value).at(self.where)
            self.slot_writes += items.op == "put_item"
            self.mutate(outer, items)
        else:
            self.mutate(outer, make("put", owner, make("text", key), value).at(self.where))


def _is_field_name(key: Term) -> bool:
    return is_text(key) and not key.value.isdigit()


def _keeps_shape(new: Shape, old: Shape) -> bool:
    return old.unknown or new == old or new.kinds <= (old.kinds & SCALAR) | NUMERIC


def _is_about_lookup(test: Term) -> bool:
    """Whether it tests a name that comes from a loop, and not from the function's arguments."""
    names = {each.value[0] for each in test.free}
    return test.op == "is_plain_name" and bool(names - {"key", "values"})
