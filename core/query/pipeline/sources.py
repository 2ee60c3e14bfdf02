"""Stages that bring in documents: `$documents` and `$unionWith`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.query.expressions.operands import array, as_document, text
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.stage import Pipeline, Rows, Stage, StageScope, passing, stage
from mapfold.core.query.pipeline.views import view_reader


@stage("$documents")
def _documents(spec: Any, setting: StageScope) -> Stage:
    if setting.namespace:
        message = "$documents reads no collection: use {aggregate: 1}, or leave out from or coll"
        raise Error(ErrorCode.InvalidNamespace, message)
    documents = parse_expression(spec, setting.context)

    def run(rows: Rows) -> Rows:
        for each in array(documents.evaluate({}, {}), 5858203, "$documents"):
            yield as_document(each, 40228, "each item of $documents")

    return Stage(run, is_source=True)


@stage("$unionWith")
def _union_with(spec: Any, setting: StageScope) -> Stage:
    name = "$unionWith"
    spec = {"coll": spec} if type(spec) is str else spec
    arguments.options(spec, ErrorCode.FailedToParse, name, "", "coll pipeline")
    stages = spec.get("pipeline", [])
    read = reader(name, stages, *foreign(name, spec.get("coll"), stages, setting), setting)

    def run(rows: Rows) -> Rows:
        yield from rows
        yield from read()

    return Stage(run, passing())


def foreign(
    owner: str, name: Any, stages: Any, setting: StageScope
) -> tuple[Namespace | None, Pipeline]:
    """The other collection that a stage reads, and the pipeline that it reads it through."""
    namespace = None if name is None else sibling(owner, name, setting)
    pipeline = setting.inner(owner, stages, namespace)
    if not namespace and not pipeline.has_source:
        message = f"{owner} needs a collection, or a pipeline that starts with $documents"
        raise Error(ErrorCode.FailedToParse, message)
    return namespace, pipeline


def reader(
    owner: str, stages: Any, namespace: Namespace | None, pipeline: Pipeline, setting: StageScope
) -> Callable[[], Rows]:
    """What gives the rows of the `foreign` pipeline that was made of `stages`."""
    of_view = None if pipeline.has_source else view_reader(owner, namespace, stages, setting)
    return of_view or partial(pipeline.rows, namespace)


def sibling(owner: str, name: Any, setting: StageScope) -> Namespace:
    """A collection in the pipeline's own database."""
    name = text(name, ErrorCode.FailedToParse, f"the collection of {owner}")
    return Namespace.checked(setting.context.database, name)
