"""A job's three functions, each as one term."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from bson import Code, Regex

from mapfold.core.insight.translate import rules  # noqa: F401
from mapfold.core.insight.translate.building import cond, make
from mapfold.core.insight.translate.reading import calls
from mapfold.core.insight.translate.reading.functions import from_source
from mapfold.core.insight.translate.reading.machine import EMITTED, Located, Machine
from mapfold.core.insight.translate.refusal import NoRuleError, Untranslatable, Where
from mapfold.core.insight.translate.style import Style
from mapfold.core.insight.translate.terms import ONE, UNDEFINED, ZERO, Term, array, const, record
from mapfold.core.mapreduce.task import Functions
from mapfold.core.values.types import regex_options


class Stages:
    def __init__(self, functions: Functions, style: Style) -> None:
        self._functions, self._style = functions, style
        self._constants: Mapping[str, Term] = {
            name: _constant(value) for name, value in functions.variables.items()
        }

    def emitted(self, document: Term) -> Term:
        """The list of `{key, value}` that map emits."""
        machine, _ = self._run("map", self._functions.map, [], document)
        return machine.store[EMITTED]

    def result(self, key: Term, values: Term) -> Term:
        """What reduce, and then finalize, make of a key's values."""
        _, value = self._run("reduce", self._functions.reduce, [key, values])
        if self._functions.skip_single_values:
            is_alone = make("eq", make("length", values), ONE)
            value = cond(is_alone, make("index", values, ZERO), value)
        if self._functions.finalize:
            _, value = self._run("finalize", self._functions.finalize, [key, value])
        return value

    def _run(
        self, stage: str, source: str, arguments: list[Term], this: Term = UNDEFINED
    ) -> tuple[Machine, Term]:
        machine = Machine(stage, self._constants, self._style)
        if stage == "reduce" and arguments[1].op == "var":
            machine.follow_first(arguments[1])
        function = from_source(source, is_foreign=False)
        try:
            value = calls.invoke(machine, function, [*map(Located, arguments)], this)
        except NoRuleError as error:
            raise Untranslatable(Where(stage), str(error)) from None
        return machine, value.at(Where(stage))


def _constant(value: Any) -> Term:
    if type(value) is Code:
        return from_source(str(value))
    if type(value) is Regex:
        return Term("regex", value=(value.pattern, regex_options(value)))
    if type(value) is dict:
        return record({name: _constant(item) for name, item in value.items()})
    return array(*map(_constant, value)) if type(value) is list else const(value)
