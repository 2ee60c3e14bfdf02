"""Choosing what part of a pipeline to run on columns."""

from __future__ import annotations

from itertools import takewhile

import numpy as np

from mapfold.core.columnar.frame import concatenated, with_row_fallback
from mapfold.core.columnar.policy import is_forced
from mapfold.core.query.pipeline.stage import PipelinePrefix, Rows, StageScope
from mapfold.core.query.pipeline.vectorized.plans import plans_of, rows_wanted
from mapfold.core.query.scan import Scan
from mapfold.core.query.vectorized.expressions import require_pure
from mapfold.core.store.collection import BLOCK_SIZE
from mapfold.core.store.columns.column import Column
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.types import Document

_ROWS_AT_ONCE = 2048


def run_prefix(
    specs: list[Document], scan: Scan, done: int, setting: StageScope
) -> PipelinePrefix | None:
    """Run a pipeline's leading stages on columns. The scan alone could do `done` of them."""
    watch, plans, selection = setting.context.watch, [], scan.selection
    if 0 < selection.limit <= BLOCK_SIZE and not is_forced():
        return None  # So few documents are not worth a segment's columns.
    with with_row_fallback(watch):
        if (facets := _facets(specs, scan, setting)) is not None:
            return facets
        plans = list(plans_of(specs, scan.collection, setting))
    if grouped := [each for each in plans if each.fields is not None]:
        # What follows the first groups may fail alone.
        for plan in grouped[-1:] + grouped[:-1][:1]:
            with with_row_fallback(watch):
                groups = concatenated(list(plan.run(scan.collection, watch)))
                fields = {name: groups.column((name,)) for name in plan.fields or ()}
                return PipelinePrefix(plan.stages, rows=_documents(fields))
        return None
    with with_row_fallback(watch):
        return _preselected(specs[: plans[-1].stages if plans else 0], scan, done, setting)
    return None


def _facets(specs: list[Document], scan: Scan, setting: StageScope) -> PipelinePrefix | None:
    """After filters alone, each facet can read the collection for itself."""
    filters = list(takewhile(lambda spec: "$match" in spec, specs))
    if not (facets := specs[len(filters)].get("$facet")):
        return None
    require_pure(specs[: len(filters) + 1])
    if not scan.columns or scan.columns.count() is None:  # A facet might stop short of an error.
        raise UnsuitedError
    pipelines = {name: setting.parse(filters + stages, setting) for name, stages in facets.items()}
    natural = {"$natural": 1}  # An index might give ties in another order.
    row = {name: list(each.rows(setting.namespace, natural)) for name, each in pipelines.items()}
    return PipelinePrefix(len(filters) + 1, rows=iter([row]))


def _preselected(
    specs: list[Document], scan: Scan, done: int, setting: StageScope
) -> PipelinePrefix | None:
    """The few documents whose rows get past a late `$match`, or past a `$sort` and `$limit`.

    The pipeline gives the same rows from them alone, unless it counted rows at an earlier stage.
    """
    free = list(takewhile(lambda spec: spec.keys().isdisjoint(("$skip", "$limit")), specs))
    end = max((at + 1 for at, spec in enumerate(free) if "$match" in spec), default=0)
    wanted = rows_wanted(specs[len(free) :])
    if wanted and any("$sort" in spec for spec in free[done:]):
        specs = [*free, {"$limit": wanted}]
    elif end > done and not wanted:  # Otherwise the first few documents may be enough.
        specs = free[:end]
    else:
        return None
    *_, plan = plans_of(specs, scan.collection, setting)
    frames = plan.run(scan.collection, setting.context.watch)
    numbers = np.unique(np.concatenate([np.unique(each.numbers) for each in frames]))
    is_few = len(numbers) <= max(scan.collection.count // 4, 100)
    return (
        PipelinePrefix(0, numbers=numbers.tolist())
        if is_few and plan.stages == len(specs)
        else None
    )


def _documents(fields: dict[str, Column]) -> Rows:
    for start in range(0, len(next(iter(fields.values()))), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        values = zip(*(each.take(rows).values() for each in fields.values()), strict=True)
        yield from [dict(zip(fields, each, strict=True)) for each in values]
