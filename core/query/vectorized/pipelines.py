"""Running the leading stages of a pipeline on columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from mapfold.core.columnar.frame import (
    Frame,
    concatenated,
    declinable,
    frame_of,
    paths_read,
    read_frames,
)
from mapfold.core.columnar.sorting import LONGEST_RUN, sorted_runs
from mapfold.core.query.language import parse_filter
from mapfold.core.query.pipeline.stage import Rows, StageScope
from mapfold.core.query.sorting import Sort
from mapfold.core.query.vectorized import reshaping
from mapfold.core.query.vectorized.expressions import require_pure
from mapfold.core.query.vectorized.grouping import Grouping
from mapfold.core.query.vectorized.matching import compile_filter
from mapfold.core.query.vectorized.selecting import sort_keys
from mapfold.core.store.collection import Collection
from mapfold.core.store.columns.column import Column
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.types import Document, whole
from mapfold.core.watch import Watch

Frames = Iterator[Frame]
Step = Callable[[Frames], Frames]  # It gets at least one frame, and gives at least one.

_ROWS_AT_ONCE = 2048
_SELECTING = ("$match", "$sort", "$skip", "$limit")


@dataclass
class _Plan:
    """Steps for the first `stages`. If they end in groups, `fields` are those of a group."""

    steps: list[Step] = field(default_factory=list)
    stages: int = 0
    fields: list[str] | None = None

    def run(self, frames: Iterable[Frame]) -> list[Frame]:
        flow = iter(frames)
        for step in self.steps:
            flow = step(flow)
        return list(flow)


def summarise(
    specs: Sequence[Document], collection: Collection, setting: StageScope
) -> tuple[int, Rows] | None:
    """How many stages are done, and their result, if some that end in groups can be done."""
    with declinable(setting.context.watch):
        plan = _longest_plan(specs, setting)
        if plan.fields is not None:
            paths = paths_read(lambda frame: plan.run([frame]))
            groups = concatenated(plan.run(read_frames(collection, paths, setting.context.watch)))
            return plan.stages, _documents({name: groups.column((name,)) for name in plan.fields})
    return None


def _longest_plan(specs: Sequence[Document], setting: StageScope) -> _Plan:
    best, steps, at = _Plan(), [], 0
    fields: list[str] | None = None
    while at < len(specs):
        [(name, spec)] = specs[at].items()
        try:
            require_pure(spec)
            if at and "$count" in specs[at - 1]:  # Its group has an `_id`, but its result has none.
                break
            if name == "$lookup":
                at += 1
                following = specs[at].get("$unwind") if at < len(specs) else None
                if following is None:
                    break
                steps.append(_each(reshaping.join(spec, _unwinding(following), setting)))
            else:
                steps += _steps(name, spec, setting)
        except UnsuitedError:
            break
        at += 1
        fields = fields if name in _SELECTING else _fields_of_groups(name, spec)
        if fields is not None:
            best = _Plan(list(steps), at, fields)
    return best


def _fields_of_groups(name: str, spec: Any) -> list[str] | None:
    match name:
        case "$group":
            return ["_id", *(each for each in spec if each != "_id")]
        case "$bucket":
            return ["_id", *spec.get("output", ["count"])]
        case "$sortByCount":
            return ["_id", "count"]
        case "$count":
            return [spec]
    return None


def _steps(name: str, spec: Any, setting: StageScope) -> list[Step]:
    context = setting.context
    match name:
        case "$match":
            test = compile_filter(parse_filter(spec, context), context)
            return [_each(lambda frame: frame.where(test(frame)))]
        case "$project" | "$set" | "$addFields":
            return [_each(reshaping.project(name, spec, setting))]
        case "$unset":
            paths = [spec] if type(spec) is str else spec
            return _steps("$project", dict.fromkeys(paths, False), setting)
        case "$unwind":
            return [_each(reshaping.unwind(_unwinding(spec)))]
        case "$sort":
            return [partial(_sorted, Sort.parse(spec), context.watch)]
        case "$skip":
            return [partial(_sliced, whole(spec) or 0, None)]
        case "$limit":
            return [partial(_sliced, 0, whole(spec))]
        case "$group":
            return [_grouped(Grouping.of_group(spec, context))]
        case "$bucket":
            return [
                _grouped(Grouping.of_bucket(spec, setting)),
                *_steps("$sort", {"_id": 1}, setting),
            ]
        case "$sortByCount":
            counts = _steps("$group", {"_id": spec, "count": {"$sum": 1}}, setting)
            return [*counts, *_steps("$sort", {"count": -1}, setting)]
        case "$count":
            return _steps("$group", {"_id": None, spec: {"$sum": 1}}, setting)
    raise UnsuitedError


def _unwinding(spec: Any) -> Document:
    return {"path": spec} if type(spec) is str else dict(spec)


def _each(reshape: reshaping.Reshape) -> Step:
    return partial(map, reshape)


def _grouped(grouping: Grouping) -> Step:
    return lambda frames: iter([frame_of(grouping.over(frames))])


def _sorted(sort: Sort, watch: Watch, frames: Frames) -> Frames:
    frame = concatenated(list(frames))
    for run in sorted_runs(sort_keys(frame, sort), np.arange(len(frame)), LONGEST_RUN):
        watch.check()
        yield frame.take(run)


def _sliced(start: int, end: int | None, frames: Frames) -> Frames:
    for frame in frames:
        yield frame.take(slice(start, end))
        start = max(start - len(frame), 0)
        if end is not None and (end := end - len(frame)) <= 0:
            return


def _documents(fields: dict[str, Column]) -> Rows:
    for start in range(0, len(next(iter(fields.values()))), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        values = zip(*(each.take(rows).values() for each in fields.values()), strict=True)
        yield from [dict(zip(fields, each, strict=True)) for each in values]
