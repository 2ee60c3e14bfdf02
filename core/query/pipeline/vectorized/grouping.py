"""`$group` and `$bucket` on frames: each frame is summed up alone, and the parts are merged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from mapfold.core.columnar.frame import Frame
from mapfold.core.columnar.ranks import NULLS, NUMERIC, classes, identity_labels, is_among, ranks
from mapfold.core.columnar.values import compacted, intervals, mapped, of_each_class, replaced
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.pipeline.accumulators import parse_accumulator
from mapfold.core.query.pipeline.stage import StageScope
from mapfold.core.query.projection.parsing import is_nested
from mapfold.core.query.sorting import Sort
from mapfold.core.query.vectorized.accumulators import (
    COLUMN_ACCUMULATORS,
    ColumnAccumulator,
    Inputs,
    by_rows,
    combined,
    ranked,
)
from mapfold.core.query.vectorized.expressions import Compute, compile_expression
from mapfold.core.query.vectorized.matching import position_of
from mapfold.core.query.vectorized.selecting import sort_keys
from mapfold.core.store.batches import read_numbered
from mapfold.core.store.collection import BLOCK_SIZE, Collection
from mapfold.core.store.columns.building import constant, of_numbers, of_strings, of_values
from mapfold.core.store.columns.column import Array, Column, Kind, joined
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.types import MISSING, Document

_MERGE_AT = 2**20  # Rows in parts, unless the last merge left over half as many.
_RANKED = ("$top", "$bottom", "$topN", "$bottomN")
_WITH_INPUT = ("$minN", "$maxN", "$firstN", "$lastN", "$median", "$percentile")
_WITH_OPERAND = ("$stdDevPop", "$stdDevSamp", "$mergeObjects")


class _Part(Struct, frozen=True):
    """Groups in the order of their first appearance. Until a merge, some may have equal keys."""

    keys: list[Column]
    inputs: list[Inputs]

    @property
    def rows(self) -> int:
        return len(self.keys[0]) + sum(len(each.groups) for each in self.inputs)


class _Field(Struct, frozen=True):
    """An accumulated field."""

    values: Compute
    accumulator: ColumnAccumulator
    order: Sort

    def inputs(self, frame: Frame, groups: Array, size: int) -> Inputs:
        inputs = Inputs(groups, size, self.values(frame), order=sort_keys(frame, self.order))
        return self.accumulator.shrink(inputs).compacted()


class GroupAggregation(Struct, frozen=True):
    """A key of one value, or of several with `names`, and accumulators by their fields."""

    keys: list[Compute]
    names: list[str]
    accumulators: dict[str, _Field]
    context: Context

    @classmethod
    def of_group(
        cls, spec: Document, context: Context, stored: Collection | None
    ) -> GroupAggregation:
        """`stored` is given if the rows are its documents, unchanged."""
        key, fields = spec["_id"], {name: each for name, each in spec.items() if name != "_id"}
        names = list(key) if is_nested(key) else []
        keys = [compile_expression(each, context) for each in (key.values() if names else [key])]
        return cls(keys, names, _accumulators(fields, context, stored), context)

    @classmethod
    def of_bucket(cls, spec: Document, setting: StageScope) -> GroupAggregation:
        context = setting.context
        value = compile_expression(spec["groupBy"], context)
        stage = setting.parse([{"$bucket": spec | {"groupBy": "$v", "output": {}}}], setting)
        bounds = [position_of(parse_expression(x, context).value) for x in spec["boundaries"]]

        def bucket_of(value: Any) -> Any:
            return next(stage.over([{"v": value}]))["_id"]

        def label(column: Column) -> Array:
            shared = intervals(column, [x for x in bounds if x == x]) + len(column.entries)
            return np.where(is_among(column.kinds, NUMERIC | NULLS), shared, column.codes)

        def key(frame: Frame) -> Column:
            return mapped(bucket_of, [value(frame)], context.watch, label)

        fields = spec.get("output", {"count": {"$sum": 1}})
        if "_id" in fields:
            raise UnsuitedError
        return cls([key], [], _accumulators(fields, context, None), context)

    def over(self, frames: Iterable[Frame]) -> dict[str, Column]:
        """The fields of the result, which has a row for each group. There must be a frame."""
        parts, held, room = [], 0, _MERGE_AT
        for frame in frames:
            parts.append(self._part(frame))
            if (held := held + parts[-1].rows) > room:
                parts = [self._merged(parts)]
                held, room = parts[0].rows, max(_MERGE_AT, 2 * parts[0].rows)
        whole = self._merged(parts)
        fields = {"_id": self._key(whole.keys)}
        for (name, each), inputs in zip(self.accumulators.items(), whole.inputs, strict=True):
            self.context.watch.check()
            fields[name] = each.accumulator.finish(inputs)
        return fields

    def _part(self, frame: Frame) -> _Part:
        keys = [each(frame) for each in self.keys]
        if len(keys) == 1:  # Only one field among several is left out where it is missing.
            keys = [replaced(keys[0], Kind.MISSING, Kind.NULL)]
        groups, firsts = classes(list(map(identity_labels, keys)), len(frame))
        inputs = [each.inputs(frame, groups, len(firsts)) for each in self.accumulators.values()]
        return _Part([compacted(each.take(firsts)) for each in keys], inputs)

    def _merged(self, parts: Sequence[_Part]) -> _Part:
        keys = [joined(each) for each in zip(*(part.keys for part in parts), strict=True)]
        groups, firsts = classes([ranks(each, is_ordered=False) for each in keys], len(keys[0]))
        inputs = []
        for at, each in enumerate(self.accumulators.values()):
            self.context.watch.check()
            whole = combined([part.inputs[at] for part in parts], groups, len(firsts))
            inputs.append(each.accumulator.shrink(whole))
        return _Part([each.take(firsts) for each in keys], inputs)

    def _key(self, keys: list[Column]) -> Column:
        if not self.names:
            return keys[0]

        def document(*values: Any) -> Document:
            return {n: v for n, v in zip(self.names, values, strict=True) if v is not MISSING}

        every = np.arange(len(keys[0]))
        return of_values(of_each_class(document, keys, [every], self.context.watch)[0])


def _accumulators(
    fields: Document, context: Context, stored: Collection | None
) -> dict[str, _Field]:
    return {name: _accumulator(name, spec, context, stored) for name, spec in fields.items()}


def _accumulator(field: str, spec: Document, context: Context, stored: Collection | None) -> _Field:
    spec = {"$sum": 1} if "$count" in spec else spec
    [(name, operand)] = spec.items()
    parsed, order = parse_accumulator(field, spec, context), Sort()
    if not parsed.parameter.is_constant:
        raise UnsuitedError
    parameter = parsed.parameter.value
    if name in _RANKED:
        accumulator = ranked(parameter, from_top="top" in name, is_single=name[-1] != "N")
        operand, order = operand["output"], Sort.parse(operand["sortBy"])
    elif name in (*_WITH_INPUT, *_WITH_OPERAND):
        accumulator = by_rows(lambda values: parsed.finish(values, parameter), context.watch)
        operand = operand["input"] if name in _WITH_INPUT else operand
    elif name in COLUMN_ACCUMULATORS:
        accumulator = COLUMN_ACCUMULATORS[name]
    else:
        raise UnsuitedError
    if operand == "$$ROOT" and stored and name in ("$first", "$last", "$top", "$bottom"):
        fetching = ColumnAccumulator(
            accumulator.shrink, lambda each: _documents(accumulator.finish(each), stored, context)
        )
        return _Field(lambda frame: of_numbers(Kind.LONG, frame.numbers), fetching, order)
    return _Field(compile_expression(operand, context), accumulator, order)


def _documents(numbers: Column, collection: Collection, context: Context) -> Column:
    wanted, parts = list(map(int, numbers.values())), [constant(Kind.MISSING, 0)]
    for start in range(0, len(wanted), BLOCK_SIZE):
        for batch in read_numbered(collection, wanted[start : start + BLOCK_SIZE], None):
            context.watch.check()
            parts.append(of_strings(list(batch.bodies or ()), Kind.OBJECT))
    return joined(parts)
