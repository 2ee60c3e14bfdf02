"""Looking at a pipeline without writing: one stage's input and output, and the plan."""

from __future__ import annotations

from contextlib import closing
from itertools import takewhile
from time import perf_counter

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.explain.query import QueryPlan, plan_in
from mapfold.core.insight.schema.description import schema_of
from mapfold.core.jobs.pipelines.failing_stage import explaining, with_failing_stage
from mapfold.core.jobs.pipelines.job import PipelineJob, is_output, name_of
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

SHOWN = 100
SAMPLE_SIZES = (20_000, 500)  # The second is for a pipeline that is slow on the first.
_SECONDS = (3, 10)
# These must come first, or choose their documents from all the input.
_LEADING = ("$match", "$documents", "$geoNear", "$search", "$searchMeta", "$vectorSearch")
_SOURCES = (*_LEADING[1:], "$collStats", "$indexStats", "$sample")


class Side(Struct, frozen=True):
    """How many documents go in or come out, the first of them, and their fields' types."""

    count: int
    documents: list[Document]
    fields: dict[str, list[str]]


class StagePreview(Struct, frozen=True):
    """`milliseconds` is the time of the pipeline up to and with this stage.

    With a `sample`, only that many documents went on after the first `sampled_after` stages. An
    `error` leaves the output out, and the input too if it is an earlier stage's.
    """

    input: Side | None = None
    output: Side | None = None
    milliseconds: float = 0
    sample: int | None = None
    sampled_after: int = 0
    error: Error | None = None


def preview_stage(
    database: Database, job: PipelineJob, index: int, watch: Watch, *, is_whole: bool = False
) -> StagePreview:
    """On a sample, where the input is large or the pipeline slow, unless it `is_whole`."""
    stages = job.stages[: index + 1]
    if is_whole:
        return _preview(database, job, stages, None, 0, watch)
    sources = len(list(takewhile(lambda stage: name_of(stage) in _SOURCES, stages)))
    leading = len(list(takewhile(lambda stage: name_of(stage) in (*_LEADING, *_SOURCES), stages)))
    for size, after, seconds in zip(SAMPLE_SIZES, (leading, sources), _SECONDS, strict=True):
        try:
            return _preview(database, job, stages, size, after, watch.within(seconds * 1000))
        except Error as error:
            if error.code != ErrorCode.MaxTimeMSExpired:
                raise
    message = f"even a sample of {SAMPLE_SIZES[-1]} documents takes over {_SECONDS[-1]} seconds"
    raise Error(ErrorCode.MaxTimeMSExpired, message)


def explain_step(database: Database, job: PipelineJob, watch: Watch) -> tuple[QueryPlan, Document]:
    """How it finds its documents, and all that `explain` says. No document is read."""
    try:  # A read-only connection would refuse even the plan of a write.
        command = job.without_output() if database.is_remote else job.command()
        reply = database.command(explaining(command), watch)
    except Error as error:
        raise with_failing_stage(error, database, job, job.stages, watch) from None
    leading = list(takewhile(lambda stage: name_of(stage) in ("$match", "$sort"), job.stages))
    is_filtered = bool(command.get("filter") or any(stage.get("$match") for stage in leading))
    is_sorted = bool(command.get("sort") or any("$sort" in stage for stage in leading))
    said = {name: part for name, part in reply.items() if name not in ("command", "ok")}
    return plan_in(reply, is_filtered=is_filtered, is_sorted=is_sorted), said


def input_fields(database: Database, job: PipelineJob, watch: Watch) -> dict[str, list[str]]:
    """Those of the collection's first documents."""
    home = database.use(job.database or database.default_database)
    return _fields(list(home.fetch({"find": job.collection, "limit": SHOWN}, watch)), watch)


def _preview(
    database: Database,
    job: PipelineJob,
    stages: list[Document],
    size: int | None,
    after: int,
    watch: Watch,
) -> StagePreview:
    tried, before, sample = stages, None, None
    try:
        cut = [*stages[:after], {"$limit": (size or 0) + 1}]
        if size and after < len(stages) and _count(database, job, cut, watch) > size:
            tried, sample = [*stages[:after], {"$limit": size}, *stages[after:]], size
        has_input = job.collection or len(stages) > 1
        before = _side(database, job, tried[:-1], watch)[0] if has_input else Side(0, [], {})
        result, elapsed = _side(database, job, tried[:-1] if is_output(tried[-1]) else tried, watch)
    except Error as error:
        watch.check()
        if error.code == ErrorCode.MaxTimeMSExpired:
            raise
        error = with_failing_stage(error, database, job, tried, watch)
        if sample and error.details.get("stageIndex", 0) > after:
            error.details["stageIndex"] -= 1
        return StagePreview(before, None, 0, sample, after, error)
    return StagePreview(before, result, elapsed, sample, after)


def _side(
    database: Database, job: PipelineJob, stages: list[Document], watch: Watch
) -> tuple[Side, float]:
    """With the time that it took to go through all of them."""
    began = perf_counter()
    documents = list(database.fetch(job.reading([*stages, {"$limit": SHOWN + 1}]), watch))
    if (count := len(documents)) > SHOWN:
        began = perf_counter()
        count = _count(database, job, stages, watch)
    elapsed = (perf_counter() - began) * 1000
    return Side(count, documents[:SHOWN], _fields(documents, watch)), elapsed


def _count(database: Database, job: PipelineJob, stages: list[Document], watch: Watch) -> int:
    with closing(database.fetch(job.reading([*stages, {"$count": "n"}]), watch)) as rows:
        return int(next(rows, {"n": 0})["n"])


def _fields(documents: list[Document], watch: Watch) -> dict[str, list[str]]:
    return {field.path: list(field.types) for field in schema_of(documents, watch).fields}
