"""The expression language: from its documents to an `Expression`."""

from __future__ import annotations

from typing import Any

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.query.context import Context
from mapfold.core.query.expressions import (  # noqa: F401 (each adds its operators to the table)
    arithmetic,
    arrays,
    conversion,
    date_arithmetic,
    date_parts,
    date_reading,
    date_text,
    impure,
    logic,
    loops,
    mathematics,
    objects,
    percentiles,
    regexes,
    sets,
    strings,
    summaries,
)
from mapfold.core.query.expressions.compiled import Expression, Variables, applied, constant
from mapfold.core.query.expressions.operands import or_null
from mapfold.core.query.expressions.table import OPERATORS, Scope
from mapfold.core.query.expressions.variables import reference
from mapfold.core.values.depth import refusing_depth
from mapfold.core.values.paths import field_path
from mapfold.core.values.types import MISSING, Document

__all__ = ["OPERATORS", "REFUSED", "Expression", "Variables", "parse_expression", "scope_of"]

REFUSED = ("$meta", "$toHashedIndexKey", "$toUUID")


@refusing_depth()
def parse_expression(
    spec: Any, context: Context, names: frozenset[str] = frozenset()
) -> Expression:
    """`names` are the variables that will be passed to `evaluate`, beside the context's own."""
    return scope_of(context, names).parse(spec)


def scope_of(context: Context, names: frozenset[str] = frozenset()) -> Scope:
    return Scope(context, names, _parse)


def _parse(spec: Any, scope: Scope) -> Expression:
    if type(spec) is str and spec.startswith("$"):
        return reference(spec, scope)
    if type(spec) is list:
        return applied(lambda *items: list(map(or_null, items)), *map(scope.parse, spec))
    if type(spec) is not dict:
        return constant(spec)
    if next(iter(spec), "").startswith("$"):
        return _operation(spec, scope)
    return _document(spec, scope)


def _operation(spec: Document, scope: Scope) -> Expression:
    name, *others = spec
    if others:
        raise Error(15983, f"{name} must be alone in its document, but {others[0]} is beside it")
    if name in REFUSED:
        raise unsupported(name)
    if name not in OPERATORS:
        raise Error(ErrorCode.InvalidPipelineOperator, f"unknown expression operator: {name}")
    return OPERATORS[name](spec[name], scope)


def _document(spec: Document, scope: Scope) -> Expression:
    for name in spec:
        if "." in name:
            raise Error(16412, f"the name {name!r} cannot hold a dot here; nest documents instead")
        if not name:
            raise Error(15998, "a field's name cannot be empty here")
        field_path(name)

    def build(*values: Any) -> Document:
        return {name: each for name, each in zip(spec, values, strict=True) if each is not MISSING}

    return applied(build, *map(scope.parse, spec.values()))


OPERATORS["$literal"] = OPERATORS["$const"] = lambda spec, scope: constant(spec)
