"""A window operator as it is written and once parsed, and the table of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import Expression
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.windows.frames import Partition, WindowBounds
from mapfold.core.query.sorting import Sort
from mapfold.core.values.types import Document

MALFORMED = ErrorCode.FailedToParse


class WindowCall(Struct, frozen=True):
    """An operator's name and operand, with its window if it has one, and the stage's order."""

    name: str
    operand: Any
    window: WindowBounds | None
    order: Sort
    context: Context

    @property
    def bounds(self) -> WindowBounds:
        return self.window or WindowBounds()

    def expression(self, spec: Any) -> Expression:
        return parse_expression(spec, self.context)

    def options(self, required: str, optional: str = "") -> Document:
        return arguments.options(
            self.operand,
            MALFORMED,
            self.name,
            required,
            optional,
            unknown=MALFORMED,
            absent=MALFORMED,
        )

    def refuse_window(self, code: int = MALFORMED) -> None:
        if self.window:
            raise Error(code, f"{self.name} takes no window")

    def require_order(self, code: int = MALFORMED, *, is_single: bool = False) -> None:
        if not self.order.paths or (is_single and len(self.order.paths) > 1):
            raise Error(code, f"{self.name} needs a sortBy{' of one field' if is_single else ''}")


class WindowOperator(Struct, frozen=True):
    """`compute` gets each document's value of `argument`, and gives each one's result."""

    argument: Expression
    compute: Callable[[list[Any], Partition], Iterable[Any]]


Build = Callable[[WindowCall], WindowOperator]
WINDOW_OPERATORS: dict[str, Build] = {}


def window_operator(*names: str) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        WINDOW_OPERATORS.update(dict.fromkeys(names, build))
        return build

    return register
