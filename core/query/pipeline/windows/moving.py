"""The accumulators over a moving window. None but `$push` reads each frame whole."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

from mapfold.core.query.expressions.operands import is_null, wrong
from mapfold.core.query.expressions.percentiles import doubles
from mapfold.core.query.pipeline.accumulators import ACCUMULATORS, parse_percentiles
from mapfold.core.query.pipeline.windows.frames import Partition
from mapfold.core.query.pipeline.windows.operator import (
    MALFORMED,
    WindowCall,
    WindowOperator,
    window_operator,
)
from mapfold.core.query.pipeline.windows.sums import Moments, Sums
from mapfold.core.values import numbers
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import MISSING


@window_operator("$sum", "$avg", "$count")
def _sum(call: WindowCall) -> WindowOperator:
    if call.name == "$count" and call.operand != {}:
        raise wrong(MALFORMED, "$count", "{}", call.operand)

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        sums = Sums(values)
        for frame in call.bounds.frames(partition):
            total = sums.total(frame, keeps_long=call.bounds.lower is None)
            if call.name == "$avg":
                total = numbers.divide(total, count) if (count := sums.count(frame)) else None
            yield total

    return WindowOperator(call.expression(1 if call.name == "$count" else call.operand), compute)


@window_operator("$stdDevPop", "$stdDevSamp", "$covariancePop", "$covarianceSamp")
def _spread(call: WindowCall) -> WindowOperator:
    is_deviation = call.name.startswith("$stdDev")

    def pair(value: Any) -> Any:
        if is_deviation:
            return value, value
        return value if type(value) is list and len(value) == 2 else (None, None)

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        moments = Moments(list(map(pair, values)))
        for frame in call.bounds.frames(partition):
            found = moments.covariance(frame, is_sample=call.name.endswith("Samp"))
            if is_deviation and found is not None:
                found = None if math.isnan(found) else math.sqrt(found)
                is_lone = found == 0 and call.bounds.lower is not None and moments.count[frame] == 1
                found = 0 if is_lone else found  # MongoDB gives an int there.
            yield found

    return WindowOperator(call.expression(call.operand), compute)


@window_operator("$push", "$first", "$last", "$firstN", "$lastN")
def _in_order(call: WindowCall) -> WindowOperator:
    accumulator = ACCUMULATORS[call.name](call.operand, call.context)
    count = accumulator.parameter.value

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        def result(frame: range) -> Any:
            if call.name != "$push":
                frame = frame[: count or 1] if "first" in call.name else frame[-(count or 1) :]
            return accumulator.finish(values[frame.start : frame.stop], count)

        return _once_a_frame(result, call.bounds.frames(partition))

    return WindowOperator(accumulator.argument, compute)


@window_operator("$min", "$max", "$minN", "$maxN", "$top", "$topN", "$bottom", "$bottomN")
def _extremes(call: WindowCall) -> WindowOperator:
    accumulator = ACCUMULATORS[call.name](call.operand, call.context)
    count, is_least = accumulator.parameter.value or 1, call.name.startswith(("$min", "$top"))
    key = sort_key if call.name.startswith(("$min", "$max")) else itemgetter(0)

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        keys = [None if is_null(each) else (key(each), index) for index, each in enumerate(values)]
        for ordered in _sorted_frames(keys, call.bounds.frames(partition)):
            best = ordered[:count] if is_least else ordered[-count:]
            yield accumulator.finish([values[index] for _, index in best], count)

    return WindowOperator(accumulator.argument, compute)


@window_operator("$median", "$percentile")
def _percentiles(call: WindowCall) -> WindowOperator:
    parsed = parse_percentiles(call.name, call.operand, call.context)

    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        keys = [next(iter(doubles([value])), None) for value in values]
        return map(parsed.of_sorted, _sorted_frames(keys, call.bounds.frames(partition)))

    return WindowOperator(parsed.input, compute)


@window_operator("$addToSet")
def _distinct(call: WindowCall) -> WindowOperator:
    def compute(values: list[Any], partition: Partition) -> Iterator[Any]:
        keys = [None if value is MISSING else sort_key(value) for value in values]
        latest: dict[bytes | None, int] = {}  # The last index so far of each value.
        reached = 0

        def result(frame: range) -> Any:
            nonlocal latest, reached
            latest |= {keys[index]: index for index in range(reached, frame.stop)}
            latest = {key: index for key, index in latest.items() if key and index >= frame.start}
            reached = frame.stop
            return [values[index] for index in latest.values()]

        return _once_a_frame(result, call.bounds.frames(partition))

    return WindowOperator(call.expression(call.operand), compute)


def _once_a_frame(result: Callable[[range], Any], frames: list[range]) -> Iterator[Any]:
    previous, found = None, None
    for frame in frames:
        if frame != previous:
            previous, found = frame, result(frame)
        yield found


def _sorted_frames(keys: list[Any], frames: list[range]) -> Iterator[list[Any]]:
    """Each frame's keys in order, without those that are None. It is one list, changed in place."""
    held = frames[0]
    ordered = sorted(key for key in keys[held.start : held.stop] if key is not None)
    for frame in frames:
        for key in keys[held.start : min(frame.start, held.stop)]:
            if key is not None:
                del ordered[bisect_left(ordered, key)]
        for key in keys[max(held.stop, frame.start) : frame.stop]:
            if key is not None:
                insort(ordered, key)
        held = frame
        yield ordered
