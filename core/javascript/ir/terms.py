"""Terms: what JavaScript computes, as frozen expressions without statements or side effects."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mapfold.core.javascript.ir.operations import OPERATIONS
from mapfold.core.javascript.ir.refusal import SourceLine
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.values.types import MISSING

_serials = itertools.count()


@dataclass(frozen=True, eq=False)
class Term:
    """An operation and its operands.

    `value` is what is not a term: a constant, a field's name, a set of kinds. `label` is the
    name of a variable that held it. Like `where`, it takes no part in equality.
    """

    op: str
    args: tuple[Term, ...] = ()
    value: Any = None
    declared: Shape | None = None
    where: SourceLine | None = None
    label: str = ""

    def __post_init__(self) -> None:
        assert OPERATIONS[self.op].accepts(len(self.args)), self.op

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        # By repr, true is not 1 and NaN is NaN.
        return self.op, repr(self.value) if self.op == "const" else self.value, self.args

    @cached_property
    def _hash(self) -> int:
        return hash(self._identity)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Term) or self._hash != other._hash:
            return False
        return self is other or self._identity == other._identity

    def __getitem__(self, position: int) -> Term:
        return self.args[position]

    @property
    def bound(self) -> tuple[Term, ...]:
        return self.args[1 : 1 + OPERATIONS[self.op].binds]

    @cached_property
    def free(self) -> frozenset[Term]:
        """The variables that it depends on."""
        if self.op == "var":
            return frozenset({self})
        return frozenset().union(*(arg.free for arg in self.args)).difference(self.bound)

    @cached_property
    def is_literal(self) -> bool:
        is_container = self.op in ("array", "object")
        return self.op == "const" or (is_container and all(arg.is_literal for arg in self.args))

    @cached_property
    def size(self) -> int:
        return 1 if self.is_literal else 1 + sum(arg.size for arg in self.args)

    @cached_property
    def ops(self) -> frozenset[str]:
        """The operations within it."""
        return frozenset({self.op}).union(*(arg.ops for arg in self.args))

    @property
    def fields(self) -> dict[str, Term]:
        return dict(zip(self.value, self.args, strict=True))

    def at(self, where: SourceLine | None) -> Term:
        """This term with a line, unless it has one."""
        return self if self.where or not where or not self.args else replace(self, where=where)

    def labelled(self, label: str) -> Term:
        """This term with a label, unless it has one."""
        return self if self.label or not label or not self.args else replace(self, label=label)

    def walk(self) -> Iterator[Term]:
        yield self
        if not self.is_literal:
            for arg in self.args:
                yield from arg.walk()


def const(value: Any) -> Term:
    if type(value) is list:
        return array(*map(const, value))
    if type(value) is dict:
        return record({name: const(item) for name, item in value.items()})
    if (
        type(value) is float
        and value.is_integer()
        and abs(value) <= 2**53
        and repr(value) != "-0.0"
    ):
        value = int(value)
    return Term("const", value=value)


def variable(name: str, shape: Shape) -> Term:
    """A variable unlike any other, whatever its name."""
    return Term("var", value=(name, next(_serials)), declared=shape)


def array(*items: Term) -> Term:
    return Term("array", items)


def record(fields: Mapping[str, Term]) -> Term:
    return Term("object", tuple(fields.values()), tuple(fields))


def refused(reason: str, where: SourceLine | None = None) -> Term:
    """A value with no term, which does no harm unless the result depends on it."""
    return Term("refused", value=reason, where=where)


def is_number(term: Term) -> bool:
    return term.op == "const" and type(term.value) in (int, float)


def is_text(term: Term) -> bool:
    return term.op == "const" and type(term.value) is str


UNDEFINED, NULL, TRUE, FALSE = const(MISSING), const(None), const(True), const(False)
ZERO, ONE, NAN, EMPTY, BLANK = const(0), const(1), const(math.nan), array(), const("")
THROWN = refused("this always throws")  # What a call gives that never returns.
NEGATIVE_ZERO = const(-0.0)  # Adding it changes nothing, where adding 0 turns -0 into 0.
