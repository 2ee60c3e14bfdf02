"""What stages ask of their arguments."""

from __future__ import annotations

from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import Expression
from mapfold.core.query.expressions.operands import as_document, wrong
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.expressions.variables import variable_name
from mapfold.core.values.types import INT64, Document, whole


def options(
    spec: Any,
    not_document: int,
    name: str,
    required: str = "",
    optional: str = "",
    *,
    unknown: int = ErrorCode.IDLUnknownField,
    absent: int | tuple[int, ...] = ErrorCode.IDLFailedToParse,
) -> Document:
    """`spec`, if it has the right names. `absent` is one code, or one for each required name."""
    options = as_document(spec, not_document, name)
    if others := options.keys() - {*required.split(), *optional.split()}:
        raise Error(unknown, f"{name} has no option named {min(others)}")
    for place, option in enumerate(required.split()):
        if option not in options:
            code = absent if isinstance(absent, int) else absent[place]
            raise Error(code, f"{name} needs the field {option}")
    return options


def count(spec: Any, code: int, name: str, least: int = 0) -> int:
    number = whole(spec)
    if number is None or number < least or number not in INT64:
        raise wrong(code, name, f"a whole number of {least} or more", spec)
    return min(number, 2**53)


def bindings(spec: Any, name: str, context: Context) -> dict[str, Expression]:
    """The variables of a `let`."""
    return {
        variable_name(variable): parse_expression(value, context)
        for variable, value in as_document(spec, ErrorCode.FailedToParse, f"{name}'s let").items()
    }
