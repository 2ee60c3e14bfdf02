"""`$map`, `$filter` and `$reduce`, which run an expression for each element."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import Expression, Variables, combined
from mapfold.core.query.expressions.operands import array, int32, is_null, or_null, wrong
from mapfold.core.query.expressions.table import Form, Scope, operator
from mapfold.core.query.expressions.variables import variable_name
from mapfold.core.values.types import MAX_DEPTH, Document, is_true

_MAP = Form(16878, 16879, {"input": 16880, "in": 16882}, ["as"])
_FILTER = Form(28646, 28647, {"input": 28648, "cond": 28650}, ["as", "limit"])
_REDUCE = Form(40075, 40076, {"input": 40077, "initialValue": 40078, "in": 40079})

_MOST_BYTES = 100 * 2**20
_BYTES_PER_VALUE = 16
_SIZED = frozenset({list, dict, str})


def _iterations(
    items: list[Any], name: str, outer: Variables, context: Context
) -> Iterator[Variables]:
    """The variables for each element in turn."""
    variables, check = dict(outer), context.watch.check
    for item in items:
        check()
        variables[name] = item
        yield variables


def _estimated_size(
    value: Any, name: str, known: dict[int, int], depth: int = 2 * MAX_DEPTH
) -> int:
    """About how many bytes a value would take written out. A shared part is visited once."""
    if type(value) is str:
        return len(value)
    if id(value) not in known:
        if not depth:
            raise Error(ErrorCode.Overflow, f"the result of {name} is nested too deeply")
        parts = value.values() if type(value) is dict else value
        known[id(value)] = _BYTES_PER_VALUE * len(parts)
        if not _SIZED.isdisjoint(map(type, parts)):
            sized = (part for part in parts if type(part) in _SIZED)
            known[id(value)] += sum(_estimated_size(part, name, known, depth - 1) for part in sized)
    return known[id(value)]


def _check_size(size: int, name: str) -> None:
    if size > _MOST_BYTES:
        raise Error(ErrorCode.ExceededMemoryLimit, f"the result of {name} takes more than 100 MB")


@operator("$map")
def _map(spec: Any, scope: Scope) -> Expression:
    name = variable_name(_MAP.checked("$map", spec).get("as", "this"))
    source, body = scope.parse(spec["input"]), scope.binding(name).parse(spec["in"])

    def evaluate(document: Document, variables: Variables) -> Any:
        if is_null(items := source.evaluate(document, variables)):
            return None
        results, size = [], 0
        for inner in _iterations(array(items, 16883, "$map"), name, variables, scope.context):
            results.append(result := or_null(body.evaluate(document, inner)))
            if type(result) in _SIZED:
                _check_size(size := size + _estimated_size(result, "$map", {}), "$map")
        return results

    return combined(evaluate, source, body)


@operator("$filter")
def _filter(spec: Any, scope: Scope) -> Expression:
    name = variable_name(_FILTER.checked("$filter", spec).get("as", "this"))
    source, test = scope.parse(spec["input"]), scope.binding(name).parse(spec["cond"])
    limit = scope.parse(spec.get("limit"))

    def evaluate(document: Document, variables: Variables) -> Any:
        if is_null(items := source.evaluate(document, variables)):
            return None
        if not array(items, 28651, "$filter"):
            return items
        most = limit.evaluate(document, variables)
        if not is_null(most) and (most := int32(most, 327391, "$filter")) < 1:
            raise wrong(327392, "$filter", "a limit of 1 or more", most)
        kept = []
        for inner in _iterations(items, name, variables, scope.context):
            if is_true(test.evaluate(document, inner)):
                kept.append(inner[name])
                if len(kept) == most:
                    break
        return kept

    return combined(evaluate, source, test, limit)


@operator("$reduce")
def _reduce(spec: Any, scope: Scope) -> Expression:
    _REDUCE.checked("$reduce", spec)
    source, initial = scope.parse(spec["input"]), scope.parse(spec["initialValue"])
    body = scope.binding("this", "value").parse(spec["in"])

    def evaluate(document: Document, variables: Variables) -> Any:
        if is_null(items := source.evaluate(document, variables)):
            return None
        iterations = _iterations(array(items, 40080, "$reduce"), "this", variables, scope.context)
        value = initial.evaluate(document, variables)
        for count, inner in enumerate(iterations, 1):
            inner["value"] = value
            value = body.evaluate(document, inner)
            # Measuring takes a pass over the value, so it is done less and less often.
            if type(value) in _SIZED and (count.bit_count() == 1 or count == len(items)):
                _check_size(_estimated_size(value, "$reduce", {}), "$reduce")
        return value

    return combined(evaluate, source, initial, body)
