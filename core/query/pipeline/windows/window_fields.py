"""The stage `$setWindowFields`."""

from __future__ import annotations

from collections import defaultdict
from operator import itemgetter
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import Expression
from mapfold.core.query.expressions.operands import as_document, or_null, wrong
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.selecting import parse_sort
from mapfold.core.query.pipeline.stage import Rows, Stage, StageScope, passing, stage
from mapfold.core.query.pipeline.windows import moving, sequences  # noqa: F401 (each adds its operators to the table)
from mapfold.core.query.pipeline.windows.frames import Partition, WindowBounds
from mapfold.core.query.pipeline.windows.operator import (
    MALFORMED,
    WINDOW_OPERATORS,
    WindowCall,
    WindowOperator,
)
from mapfold.core.query.projection.tree import Tree
from mapfold.core.query.sorting import Sort
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import field_path
from mapfold.core.values.types import Document

_NAME = "$setWindowFields"


@stage(_NAME)
def _set_window_fields(spec: Any, setting: StageScope) -> Stage:
    context = setting.context
    arguments.options(spec, MALFORMED, _NAME, "output", "partitionBy sortBy")
    sort_by, outputs = (
        as_document(spec.get(name, {}), ErrorCode.TypeMismatch, f"{_NAME}'s {name}")
        for name in ("sortBy", "output")
    )
    order = parse_sort(sort_by, _NAME) if sort_by else Sort()
    place = parse_expression(next((f"${name}" for name in sort_by), None), context)
    key = parse_expression(spec.get("partitionBy"), context)
    operators = {name: _operator(name, each, order, context) for name, each in outputs.items()}
    tree = _assignments(list(operators))

    def run(rows: Rows) -> Rows:
        for documents in _partitions(rows, key, context):
            documents.sort(key=order.key)
            partition = Partition(documents, _values(place, documents, context))
            columns = {
                name: iter(each.compute(_values(each.argument, documents, context), partition))
                for name, each in operators.items()
            }
            for document in documents:
                context.watch.check()
                yield tree.extend(document, {name: next(each) for name, each in columns.items()})

    reads = (each.argument.fields for each in operators.values())
    return Stage(run, passing(key.fields, order.fields, *reads))


def _operator(field: str, spec: Any, order: Sort, context: Context) -> WindowOperator:
    names = [name for name in as_document(spec, MALFORMED, field) if name != "window"]
    if len(names) != 1:
        raise wrong(MALFORMED, field, "one window operator, and perhaps a window", spec)
    if names[0] not in WINDOW_OPERATORS:
        raise Error(MALFORMED, f"unknown window operator: {names[0]}")
    window = WindowBounds.parse(spec["window"], order, context) if "window" in spec else None
    return WINDOW_OPERATORS[names[0]](WindowCall(names[0], spec[names[0]], window, order, context))


def _assignments(names: list[str]) -> Tree:
    """A tree that sets each path from a document of results, which has them by their names."""

    def result(name: str) -> Expression:
        return Expression(lambda results, _: results[name])

    tree = Tree()
    for name, path in zip(names, list(map(field_path, names)), strict=True):
        tree.add(path, result(name), code=6307900)
    return tree


def _partitions(rows: Rows, key: Expression, context: Context) -> list[list[Document]]:
    found = defaultdict(list)
    for document in rows:
        context.watch.check()
        if type(value := key.evaluate(document, {})) is list:
            raise wrong(ErrorCode.TypeMismatch, "partitionBy", "a single value", value)
        found[sort_key(or_null(value))].append(document)
    return [documents for _, documents in sorted(found.items(), key=itemgetter(0))]


def _values(expression: Expression, documents: list[Document], context: Context) -> list[Any]:
    values = []
    for document in documents:
        context.watch.check()
        values.append(expression.evaluate(document, {}))
    return values
