"""Stages as steps from frames to frames."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np
from msgspec import Struct

from mapfold.core.columnar.frame import Frame, concatenated, frame_of, paths_read, read_frames
from mapfold.core.columnar.sorting import leading_rows, sorted_runs
from mapfold.core.columnar.values import compacted
from mapfold.core.query.language import parse_filter
from mapfold.core.query.pipeline.stage import StageScope
from mapfold.core.query.pipeline.vectorized import joining, reshaping
from mapfold.core.query.pipeline.vectorized.grouping import GroupAggregation
from mapfold.core.query.selection import windowed
from mapfold.core.query.sorting import Sort
from mapfold.core.query.vectorized.expressions import require_pure
from mapfold.core.query.vectorized.matching import compile_filter
from mapfold.core.query.vectorized.selecting import sort_keys
from mapfold.core.store.collection import Collection
from mapfold.core.store.columns.column import Column
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.paths import Path
from mapfold.core.values.types import Document, whole
from mapfold.core.watch import Watch

Frames = Iterator[Frame]
Step = Callable[[Frames], Frames]  # It gets at least one frame, and gives at least one.

_SELECTING = ("$match", "$sort", "$skip", "$limit")


class Plan(Struct, frozen=True):
    """Steps for the first `stages`. If they end in groups, `fields` are those of a group."""

    steps: tuple[Step, ...]
    stages: int
    fields: list[str] | None

    def run(self, collection: Collection, watch: Watch) -> Frames:
        def through(frames: Frames) -> Frames:
            for step in self.steps:
                frames = step(frames)
            return frames

        def dry_run(frame: Frame) -> None:
            for each in through(iter([frame])):
                for name in self.fields or ():
                    each.column((name,))

        return through(read_frames(collection, paths_read(dry_run), watch))


def plans_of(specs: list[Document], collection: Collection, setting: StageScope) -> Iterator[Plan]:
    """One for each stage, as far as columns can go."""
    plan, has_grouped = Plan((), 0, None), False
    with suppress(UnsuitedError):
        while rest := specs[plan.stages :]:
            [(name, spec)] = rest[0].items()
            require_pure(spec)
            if name == "$group" and all(next(iter(x)) in _SELECTING for x in specs[: plan.stages]):
                grouping = GroupAggregation.of_group(spec, setting.context, collection)
                steps, taken = [_grouped(grouping)], 1
            elif name != "$lookup":
                steps, taken = _steps(name, spec, setting, rows_wanted(rest[1:])), 1
            elif len(rest) > 1 and "$unwind" in rest[1]:
                join = joining.join(spec, _unwinding(rest[1]["$unwind"]), setting)
                steps, taken = [_each(join)], 2
            elif has_grouped:
                return
            else:
                steps, taken = [_each(joining.look_up(spec, setting))], 1
            fields = plan.fields if name in _SELECTING else _fields_of_groups(name, spec)
            has_grouped |= fields is not None
            yield (plan := Plan((*plan.steps, *steps), plan.stages + taken, fields))
            if name == "$count":  # Its group has an `_id`, but its result has none.
                return


def rows_wanted(specs: list[Document]) -> int | None:
    """How many rows these stages read, if they start with a `$limit`, or a `$skip` and one."""
    match specs:
        case [{"$limit": limit}, *_]:
            return whole(limit)
        case [{"$skip": skip}, {"$limit": limit}, *_]:
            return (whole(skip) or 0) + (whole(limit) or 0)
    return None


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


def _steps(name: str, spec: Any, setting: StageScope, wanted: int | None = None) -> list[Step]:
    """`wanted` is how many rows the next stages read, if that is known."""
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
            sort = Sort.parse(spec)
            shortlist = [_each(_leading(sort, wanted))] if wanted else []
            return [*shortlist, partial(_sorted, sort, context.watch)]
        case "$skip":
            return [partial(_sliced, whole(spec) or 0, None)]
        case "$limit":
            return [partial(_sliced, 0, whole(spec))]
        case "$group":
            return [_grouped(GroupAggregation.of_group(spec, context, None))]
        case "$bucket":
            return [
                _grouped(GroupAggregation.of_bucket(spec, setting)),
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


def _grouped(grouping: GroupAggregation) -> Step:
    return lambda frames: iter([frame_of(grouping.over(frames))])


def _leading(sort: Sort, wanted: int) -> reshaping.Reshape:
    """Each frame's first rows, copied so that they do not keep its whole segment in memory.

    The plan's dry run comes first, and shows which columns the later steps read.
    """
    paths: set[Path] = set()

    def note(frame: Frame, path: Path) -> Column:
        paths.add(path)
        return frame.column(path)

    def fetch(columns: dict[Path, Column], path: Path) -> Column:
        if path not in columns:
            raise UnsuitedError
        return columns[path]

    def reshape(frame: Frame) -> Frame:
        if not paths:
            return Frame(frame.numbers, partial(note, frame))
        frame = frame.take(leading_rows(sort_keys(frame, sort), wanted))
        columns = {path: compacted(frame.column(path)) for path in paths}
        return Frame(frame.numbers, partial(fetch, columns))

    return reshape


def _sorted(sort: Sort, watch: Watch, frames: Frames) -> Frames:
    frame = concatenated(list(frames))
    for run in sorted_runs(sort_keys(frame, sort), np.arange(len(frame))):
        watch.check()
        yield frame.take(run)


def _sliced(start: int, end: int | None, frames: Frames) -> Frames:
    return starmap(Frame.take, windowed(frames, start, end))
