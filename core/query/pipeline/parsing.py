"""From an array of stages to a `Pipeline`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.operands import wrong
from mapfold.core.query.pipeline import (  # noqa: F401 (each adds its stages to the table)
    buckets,
    grouping,
    joining,
    output,
    selecting,
    shaping,
    sources,
    statistics,
)
from mapfold.core.query.pipeline.accumulators import ACCUMULATORS
from mapfold.core.query.pipeline.stage import (
    STAGES,
    Pipeline,
    PipelinePrefix,
    Rows,
    Stage,
    StageScope,
)
from mapfold.core.query.pipeline.views import check_sources
from mapfold.core.query.pipeline.windows import window_fields  # noqa: F401
from mapfold.core.query.scan import Scan
from mapfold.core.values.types import Document

__all__ = [
    "ACCUMULATORS",
    "REFUSED",
    "STAGES",
    "check_view",
    "parse_pipeline",
    "parse_update_pipeline",
]

REFUSED = (
    *("$changeStream", "$changeStreamSplitLargeEvent", "$currentOp", "$densify", "$fill"),
    *("$geoNear", "$listLocalSessions", "$listSampledQueries", "$listSessions"),
    *("$listSearchIndexes", "$planCacheStats", "$querySettings", "$queryStats", "$search"),
    *("$searchMeta", "$shardedDataDistribution", "$vectorSearch"),
)
MOST_STAGES = 200

_UPDATING = ("$addFields", "$set", "$project", "$unset", "$replaceRoot", "$replaceWith")
_BY_ROW = (*_UPDATING, "$match", "$redact", "$group", "$sortByCount")  # One row shows their calls.
_WRITING = ("$out", "$merge")
# For each stage that holds a pipeline: what that may not hold, and the error's code.
_BARRED = {
    "$facet": ((*_WRITING, "$facet", "$collStats", "$indexStats", "$documents"), 40600),
    "a view": (_WRITING, ErrorCode.OptionNotSupportedOnView),
    "$lookup": (_WRITING, 51047),
    "$unionWith": (_WRITING, 31441),
}


def parse_pipeline(stages: Any, context: Context, namespace: Namespace | None) -> Pipeline:
    """Call it while reading the file, since a stage may join a view."""
    return _parse(stages, StageScope(context, namespace, _parse))


def check_view(namespace: Namespace, view: Document, context: Context) -> None:
    """Raise `Error` if the view that the catalogue now has under this name is unsound."""
    own, source = context.fresh(), namespace.beside(view["viewOn"])
    check_sources(namespace, own)  # First, since parsing a stage follows the views that it reads.
    _parse(view["pipeline"], StageScope(own, source, _parse, "a view"))


def parse_update_pipeline(stages: Any, context: Context) -> Callable[[Document], Document]:
    """The function leaves its argument as it is, but the result shares parts with it."""
    pipeline = _parse(stages, StageScope(context, None, _parse, "update"))
    return lambda document: next(pipeline.over([document]))


def _parse(specs: Any, setting: StageScope) -> Pipeline:
    if type(specs) is not list or any(type(spec) is not dict for spec in specs):
        raise wrong(ErrorCode.TypeMismatch, "a pipeline", "an array of documents", specs)
    if len(specs) > MOST_STAGES:
        raise Error(7749501, f"a pipeline may have at most {MOST_STAGES} stages")
    stages = [_stage(spec, setting) for spec in specs]
    for place, ([name], each) in enumerate(zip(specs, stages, strict=True)):
        if each.is_source and place:
            raise Error(40602, f"{name} can only be the first stage")
        if each.write and place < len(stages) - 1:
            raise Error(40601, f"{name} can only be the last stage")
    return Pipeline(stages, setting.context, partial(_on_columns, specs, setting))


def _on_columns(
    specs: list[Document], setting: StageScope, scan: Scan, done: int
) -> PipelinePrefix | None:
    from mapfold.core.query.pipeline.vectorized.prefix import run_prefix

    return run_prefix(specs, scan, done, setting)


def _stage(spec: Document, setting: StageScope) -> Stage:
    if len(spec) != 1:
        raise Error(40323, f"a stage is a document with exactly one field, not {len(spec)}")
    [(name, argument)] = spec.items()
    if name in REFUSED:
        raise unsupported(f"the stage {name}")
    if name not in STAGES:
        raise Error(40324, f"unknown pipeline stage: {name}")
    if setting.owner == "update" and name not in _UPDATING:
        message = f"an update cannot use {name}, only {', '.join(_UPDATING)}"
        raise Error(ErrorCode.InvalidOptions, message)
    barred, code = _BARRED.get(setting.owner or "", ((), 0))
    if name in barred:
        raise Error(code, f"{name} cannot be used inside {setting.owner}")
    functions = setting.context.functions.bound
    before = len(functions)
    built = STAGES[name](argument, setting)
    is_prefetched = len(functions) > before and name in _BY_ROW and setting.owner != "update"
    return _prefetching(built, setting.context) if is_prefetched else built


def _prefetching(built: Stage, context: Context) -> Stage:
    def use(row: Document) -> object:
        return list(built.run(iter([row])))

    def run(rows: Rows) -> Rows:
        return built.run(context.functions.prefetching(use, rows, lambda: context.characters_read))

    return replace(built, run=run)
