"""A job's functions as terms and guards."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from bson import Code, Regex
from msgspec import Struct

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.reading import calls
from mapfold.core.javascript.ir.reading.functions import from_source
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.reading.store import EMITTED, GUARD, Located
from mapfold.core.javascript.ir.reading.strategy import Strategy, Usage
from mapfold.core.javascript.ir.refusal import SourceLine, refusing_in
from mapfold.core.javascript.ir.rules.building import cond, make
from mapfold.core.javascript.ir.rules.idioms import AGGREGATES, COLLECTIONS
from mapfold.core.javascript.ir.terms import FALSE, ONE, UNDEFINED, ZERO, Term, array, const, record
from mapfold.core.values.types import regex_options

GUARDED = Strategy(idioms=(*AGGREGATES, *COLLECTIONS))
EXACT_ONLY = replace(GUARDED, stops_when_inexact=True)


@dataclass(frozen=True)
class GuardedTerm:
    """What a function computes: `value`, for any input of the declared shape that passes `guard`.

    A reduce that changes its first value may see that change by routes that no term shows, so its
    `guard` holds only apart from that; `exact_guard` covers this too.
    """

    value: Term
    guard: Term
    usage: Usage

    @property
    def exact_guard(self) -> Term:
        return FALSE if self.usage.changes_first else self.guard


class IrReader(Struct, frozen=True):
    """The front end of the IR, for one job.

    The terms hold for any value, of its present shape, of a variable that is in `parameters`.
    """

    functions: Functions
    strategy: Strategy = GUARDED
    parameters: Collection[str] = ()

    def emitted(self, document: Term) -> GuardedTerm:
        """The list of `{key, value}` that map emits."""
        machine, _ = self._run("map", [], document)
        return GuardedTerm(machine.store[EMITTED], machine.store.get(GUARD, FALSE), machine.usage)

    def result(self, key: Term, values: Term) -> GuardedTerm:
        """What reduce, and then finalize, make of a key's values."""
        machine, value = self._run("reduce", [key, values])
        reading = GuardedTerm(value, machine.store.get(GUARD, FALSE), machine.usage)
        if self.functions.skip_single_values:
            is_alone = make("eq", make("length", values), ONE)
            reading = replace(reading, value=cond(is_alone, make("index", values, ZERO), value))
        if not self.functions.finalize:
            return reading
        machine, value = self._run("finalize", [key, reading.value])
        guard = make("and", reading.guard, machine.store.get(GUARD, FALSE))
        reading.usage.tries += machine.usage.tries
        reading.usage.throws += machine.usage.throws
        return replace(reading, value=value, guard=guard)

    def _run(
        self, stage: str, arguments: list[Term], this: Term = UNDEFINED
    ) -> tuple[SymbolicMachine, Term]:
        constants = {name: _constant(value) for name, value in self.functions.variables.items()}
        constants |= {n: make("parameter", constants[n], value=n) for n in self.parameters}
        machine = SymbolicMachine(stage, constants, self.strategy)
        if stage == "reduce" and arguments[1].op == "var":
            machine.follow_first(arguments[1])
        function = from_source(self.functions.sources[stage], is_foreign=False)
        with refusing_in(stage):
            value = calls.invoke(machine, function, [*map(Located, arguments)], this).value
        return machine, value.at(SourceLine(stage))


def _constant(value: Any) -> Term:
    if type(value) is Code:
        return from_source(str(value))
    if type(value) is Regex:
        return Term("regex", value=(value.pattern, regex_options(value)))
    if type(value) is dict:
        return record({name: _constant(item) for name, item in value.items()})
    return array(*map(_constant, value)) if type(value) is list else const(value)
