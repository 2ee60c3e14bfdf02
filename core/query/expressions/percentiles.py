"""`$median` and `$percentile`. MongoDB estimates them for a large group; these are exact."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

from msgspec import Struct

from mapfold.core.errors import ErrorCode
from mapfold.core.query.expressions.compiled import Expression, applied
from mapfold.core.query.expressions.operands import text, wrong
from mapfold.core.query.expressions.table import OPERATORS, Form, Scope
from mapfold.core.values.numbers import as_double
from mapfold.core.values.types import NUMBERS, is_number

_FIELDS = {"$median": ("input", "method"), "$percentile": ("input", "p", "method")}


class Percentiles(Struct, frozen=True):
    """The operands of either operator. `shares` is None for the median."""

    input: Expression
    shares: list[float] | None

    @classmethod
    def parse(cls, name: str, spec: Any, scope: Scope, not_document: int) -> Self:
        required: dict[str, int] = dict.fromkeys(_FIELDS[name], ErrorCode.IDLFailedToParse)
        Form(not_document, ErrorCode.IDLUnknownField, required).checked(name, spec)
        if text(spec["method"], ErrorCode.TypeMismatch, f"{name}'s method") != "approximate":
            raise wrong(ErrorCode.BadValue, name, "the method 'approximate'", spec["method"])
        return cls(scope.parse(spec["input"]), _shares(spec["p"], scope) if "p" in spec else None)

    def of(self, values: Iterable[Any]) -> Any:
        return self.of_sorted(sorted(doubles(values)))

    def of_sorted(self, numbers: Sequence[float]) -> Any:
        """For each share, the least number that so much of them does not exceed."""
        found = [
            numbers[max(math.ceil(len(numbers) * share) - 1, 0)] if numbers else None
            for share in self.shares or [0.5]
        ]
        return found if self.shares else found[0]


def doubles(values: Iterable[Any]) -> list[float]:
    """The numbers among the values, without NaN."""
    numbers = (as_double(value) for value in values if type(value) in NUMBERS)
    return [number for number in numbers if number == number]


def _shares(spec: Any, scope: Scope) -> list[float]:
    wanted = "as p a constant array of numbers from 0 to 1"
    if not (given := scope.parse(spec)).is_constant:
        raise wrong(7750300, "$percentile", wanted, spec)
    if type(shares := given.value) is not list or not shares:
        raise wrong(7750301, "$percentile", wanted, shares)
    for share in shares:
        if not is_number(share) or not 0 <= as_double(share) <= 1:
            raise wrong(7750303 if is_number(share) else 7750302, "$percentile", wanted, share)
    return list(map(as_double, shares))


def _declare(name: str, not_document: int) -> None:
    def build(spec: Any, scope: Scope) -> Expression:
        parsed = Percentiles.parse(name, spec, scope, not_document)

        def calculate(value: Any) -> Any:
            if type(value) is list:
                return parsed.of(value)
            return parsed.of_sorted([as_double(value)] if is_number(value) else [])

        return applied(calculate, parsed.input)

    OPERATORS[name] = build


_declare("$median", 7436201)
_declare("$percentile", 7436200)
