"""Guards: the tests under which the terms that have been read are exactly what JavaScript computes.

A guard is noted where the code does the thing that needs it, so it outlives a value that is never
used. What the input's shape settles needs none, and what has only an approximate term fails.
"""

from __future__ import annotations

from collections.abc import Iterable

from mapfold.core.javascript.builtins import OBJECT_MEMBERS
from mapfold.core.javascript.ir.inference import is_whole, shape_of
from mapfold.core.javascript.ir.operations import (
    ANY,
    ARRAY,
    NULLISH,
    NUMBER,
    SCALAR,
    SEQUENCE,
    STRING,
    Kinds,
)
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.rules.building import is_kind, make, negated
from mapfold.core.javascript.ir.terms import TRUE, ZERO, Term, const

WHOLE = NUMBER | {"whole"}


def has_kind(term: Term, kinds: Kinds) -> Term:
    """A test of a term's kind, which is constant if the term's shape settles it."""
    possible = shape_of(term).kinds
    if possible <= kinds or possible.isdisjoint(kinds):
        return const(possible <= kinds)
    return is_kind(term, *(kinds & possible))


def require_kind(machine: SymbolicMachine, term: Term, kinds: Kinds) -> None:
    machine.require(has_kind(term, kinds))
    if kinds == WHOLE and not is_whole(term):
        machine.require(make("is_integer", term))


def require_operands(
    machine: SymbolicMachine, values: list[Term], takes: tuple[Kinds, ...] | None
) -> None:
    """For a built-in whose term is exact on operands of these kinds, or with None, on none."""
    if takes is None or (len(values) > len(takes) and takes[-1:] != (ANY,)):
        machine.require(False)
    for value, kinds in zip(values, takes or (), strict=False):
        if kinds == SEQUENCE:  # Reading has chosen between the two by the shape.
            kinds = kinds - STRING if "array" in shape_of(value).kinds else STRING
        require_kind(machine, value, kinds)


def may_throw_unless(machine: SymbolicMachine, test: Term) -> None:
    """For an operation whose term stays right whenever it does not throw."""
    if test != TRUE:
        machine.require(test if machine.open_tries else make("no_throw", test))


def is_present(term: Term) -> Term:
    """Whether a value is neither null nor undefined."""
    return negated(has_kind(term, NULLISH))


def convertible(machine: SymbolicMachine, kinds: Kinds) -> Kinds:
    """The kinds that may be converted to a number, where exact terms allow these."""
    return kinds | {"long"} if machine.strategy.for_folding else kinds


def converts(machine: SymbolicMachine, values: Iterable[Term]) -> None:
    """An object's conversion to a primitive may throw, or run the job's own code."""
    for value in values:
        machine.require("function" not in value.ops)
        may_throw_unless(machine, has_kind(value, convertible(machine, SCALAR)))


def slot(machine: SymbolicMachine, items: Term, at: Term) -> None:
    """An assignment anywhere else would leave holes, or name a property."""
    require_operands(machine, [items, at], (ARRAY, WHOLE))
    machine.require(make("and", make("ge", at, ZERO), make("le", at, make("length", items))))


def plain_name(key: Term) -> Term:
    """Whether a field of this name is the object's own, and keeps its place among the others."""
    return const(is_plain_name(key.value)) if key.op == "const" else make("is_plain_name", key)


def is_plain_name(name: object) -> bool:
    return type(name) is str and name not in OBJECT_MEMBERS and not name.isdigit()
