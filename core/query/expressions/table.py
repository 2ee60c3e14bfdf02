"""The table of operators, and the shapes that their operands take."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.javascript.notation import brief
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import (
    Expression,
    applied,
    applied_until_null,
    combined,
    constant,
)
from mapfold.core.values.types import Document


@dataclass(frozen=True)
class Scope:
    """The command and the variables that an expression can see."""

    context: Context
    names: frozenset[str]
    parser: Callable[[Any, Scope], Expression]

    def parse(self, spec: Any) -> Expression:
        return self.parser(spec, self)

    def binding(self, *names: str) -> Scope:
        return replace(self, names=self.names.union(names))

    def operands(
        self, name: str, spec: Any, least: int = 0, most: int | None = None
    ) -> list[Expression]:
        """The operands in an array, whose brackets may be left out around just one."""
        operands = [self.parse(each) for each in (spec if type(spec) is list else [spec])]
        if len(operands) < least or (most is not None and len(operands) > most):
            code, wanted = (16020, least) if least == most else (28667, f"{least} to {most}")
            noun = "operand" if wanted == 1 else "operands"
            raise Error(code, f"{name} takes {wanted} {noun}, not {len(operands)}")
        return operands


class Form(Struct, frozen=True):
    """An operator's named operands, with MongoDB's code for each way to get them wrong."""

    not_document: int
    unknown: int
    required: dict[str, int]
    optional: Collection[str] = ()

    def checked(self, name: str, spec: Any) -> Document:
        known = [*self.required, *self.optional]
        if type(spec) is not dict:
            message = f"{name} needs a document of {', '.join(known)}, not {brief(spec)}"
            raise Error(self.not_document, message)
        for field in spec:
            if field not in known:
                raise Error(self.unknown, f"{name} takes {', '.join(known)}, not {field!r}")
        for field, code in self.required.items():
            if field not in spec:
                raise Error(code, f"{name} needs {field!r}")
        return spec


Build = Callable[[Any, Scope], Expression]
_Function = TypeVar("_Function", bound=Callable[..., Any])

OPERATORS: dict[str, Build] = {}


def operator(name: str) -> Callable[[Build], Build]:
    """Declare an operator that parses its own operands."""
    return lambda build: OPERATORS.setdefault(name, build)


def positional(name: str, *, until_null: bool = False) -> Callable[[_Function], _Function]:
    """Declare a function of values as an operator. Its signature says how many it takes."""

    def declare(function: _Function) -> _Function:
        parameters = inspect.signature(function).parameters.values()
        fixed = [each for each in parameters if each.kind is not each.VAR_POSITIONAL]
        least = sum(each.default is each.empty for each in fixed)
        most = len(fixed) if len(fixed) == len(parameters) else None
        apply = applied_until_null if until_null else applied
        OPERATORS[name] = lambda spec, scope: apply(
            function, *scope.operands(name, spec, least, most)
        )
        return function

    return declare


def _operand(field: str, spec: Any, scope: Scope) -> Expression:
    operand = scope.parse(spec)
    if field not in ("onNull", "onError"):
        return operand
    return combined(lambda *where: partial(operand.evaluate, *where), operand)


def named(name: str, form: Form) -> Callable[[_Function], _Function]:
    """Declare a function of values as an operator whose operands have names.

    They are passed in the form's order, and one that is left out takes the function's default.
    `onNull` and `onError` are passed as functions, to be called only if they are needed.
    """

    def declare(function: _Function) -> _Function:
        parameters = inspect.signature(function).parameters.values()
        fields = list(zip([*form.required, *form.optional], parameters, strict=True))

        def build(spec: Any, scope: Scope) -> Expression:
            form.checked(name, spec)
            operands = [
                _operand(field, spec[field], scope)
                if field in spec
                else constant(parameter.default)
                for field, parameter in fields
            ]
            return applied(function, *operands)

        OPERATORS[name] = build
        return function

    return declare
