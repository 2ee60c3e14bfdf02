"""Grouping by ranges of values: `$bucket` and `$bucketAuto`."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from typing import Any

from mapfold.core.errors import Error, unsupported
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import Expression, applied
from mapfold.core.query.expressions.operands import array, as_document, int32, or_null, wrong
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.grouping import AccumulatedFields, is_computed
from mapfold.core.query.pipeline.stage import Rows, Stage, StageScope, only, stage
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import MISSING, Document, is_number

_COUNT = {"count": {"$sum": 1}}


@stage("$bucket")
def _bucket(spec: Any, setting: StageScope) -> Stage:
    name, context = "$bucket", setting.context
    required, optional = "groupBy boundaries", "default output"
    arguments.options(spec, 40201, name, required, optional, unknown=40197, absent=40198)
    boundaries = _boundaries(spec["boundaries"], context)
    keys = list(map(sort_key, boundaries))
    default = _constant(spec["default"], 40195, context) if "default" in spec else MISSING
    if keys[0] <= sort_key(default) < keys[-1]:
        raise Error(40199, "the default of a $bucket must lie outside its boundaries")

    def bucket_of(value: Any) -> Any:
        if 0 < (place := bisect_right(keys, sort_key(value))) < len(keys):
            return boundaries[place - 1]
        if default is MISSING:
            raise wrong(7158303, name, "a default, or values within its boundaries", value)
        return default

    key = applied(bucket_of, _group_by(spec, 40202, context))
    accumulated = AccumulatedFields.parse(
        as_document(spec.get("output", _COUNT), 40196, name), context
    )

    def run(rows: Rows) -> Rows:
        yield from sorted(accumulated.by(key, rows), key=lambda bucket: sort_key(bucket["_id"]))

    return Stage(run, only(key.fields, accumulated.fields))


def _boundaries(spec: Any, context: Context) -> list[Any]:
    boundaries = [_constant(each, 40191, context) for each in array(spec, 40200, "boundaries")]
    if len(boundaries) < 2:
        raise wrong(40192, "$bucket", "at least two boundaries", spec)
    for lower, upper in pairwise(map(sort_key, boundaries)):
        if lower[0] != upper[0]:
            raise wrong(40193, "$bucket", "boundaries of one type", spec)
        if lower >= upper:
            raise wrong(40194, "$bucket", "boundaries that ascend", spec)
    return boundaries


def _constant(spec: Any, code: int, context: Context) -> Any:
    expression = parse_expression(spec, context)
    if expression.fields != frozenset():
        raise wrong(code, "$bucket", "a constant", spec)
    return expression.value


def _group_by(spec: Document, code: int, context: Context) -> Expression:
    if not is_computed(spec["groupBy"]):
        raise wrong(code, "groupBy", "a path that starts with $, or an operator", spec["groupBy"])
    return parse_expression(spec["groupBy"], context)


@stage("$bucketAuto")
def _bucket_auto(spec: Any, setting: StageScope) -> Stage:
    name, context = "$bucketAuto", setting.context
    if "granularity" in as_document(spec, 40240, name):
        raise unsupported("the granularity of $bucketAuto")
    arguments.options(spec, 40240, name, "groupBy buckets", "output", unknown=40245, absent=40246)
    count = int32(spec["buckets"], 40242 if is_number(spec["buckets"]) else 40241, name)
    if count < 1:
        raise wrong(40243, name, "1 or more buckets", count)
    key = _group_by(spec, 40239, context)
    output = as_document(spec.get("output", {}), 40244, name)
    accumulated = AccumulatedFields.parse(output or _COUNT, context)

    def keyed(document: Document) -> tuple[bytes, Any, Document]:
        value = or_null(key.evaluate(document, {}))
        return sort_key(value), value, document

    def run(rows: Rows) -> Rows:
        entries = sorted(map(keyed, rows), key=itemgetter(0))
        for start, end in _ranges([entry[0] for entry in entries], count):
            context.watch.check()
            limits = {"min": entries[start][1], "max": entries[min(end, len(entries) - 1)][1]}
            yield accumulated.of(limits, [entry[2] for entry in entries[start:end]])

    return Stage(run, only(key.fields, accumulated.fields))


def _ranges(keys: list[bytes], count: int) -> Iterator[tuple[int, int]]:
    """Up to `count` ranges of about one size. Equal keys stay together."""
    size, start = max(int(len(keys) / count + 0.5), 1), 0
    while start < len(keys):
        count -= 1
        last = min(start + size, len(keys)) - 1 if count else len(keys) - 1
        end = bisect_right(keys, keys[last])
        yield start, end
        start = end
