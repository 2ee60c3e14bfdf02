"""Sending a step's command, and what came of that."""

from __future__ import annotations

from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

from msgspec import Struct, field

from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import Query
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.pipelines.failing_stage import with_failing_stage
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.request import JobRequest
from mapfold.core.namespace import Namespace
from mapfold.core.remote.confirmation import confirmed
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

STAGES = ("read", "map", "reduce", "finalize", "write")


class Outcome(Struct, frozen=True):
    """A run's rows and what was measured: a server or a pipeline tells neither stages nor a plan.

    Times are in milliseconds. The stage "other" is the rest, such as starting workers.
    """

    job: Job
    rows: Query | Rows
    counts: dict[str, int]
    total_time: float
    stage_times: dict[str, float] = field(default_factory=dict)
    plan: Document | None = None
    is_pipeline: bool = False


class StepDestination(NamedTuple):
    """What a step reads, and the collection that it names for its rows, with how it writes there.

    `mode` is that of a job's `out`, or "insert" for a `$merge` that changes no document.
    """

    source: Namespace
    query: Document
    target: Namespace | None
    mode: str


def request_of(job: Job, database: Database) -> JobRequest:
    return JobRequest.parse(job.command(), database.default_database)


def destination_of(job: Job, database: Database) -> StepDestination:
    if not isinstance(job, PipelineJob):
        request = request_of(job, database)
        source = request.input
        return StepDestination(source.namespace, source.query, request.target, request.out.mode)
    home = job.database or database.default_database
    target = Namespace(job.out_database or home, job.out_collection)
    return StepDestination(
        Namespace(home, job.collection),
        job.document("query"),
        target if job.out_collection else None,
        "insert" if job.only_adds else job.out_mode,
    )


def run_job(database: Database, job: Job, watch: Watch) -> Outcome:
    if isinstance(job, PipelineJob):
        return _run_pipeline(database, job, watch)
    request = request_of(job, database)
    cursor: Document = {} if request.output else {"cursor": {}}
    reply = database.command({**request.options.fields, "verbose": True, **cursor}, watch)
    rows: Query | Rows
    if not request.output:
        rows = _inline(database, reply, watch)
    else:
        target = request.output.target
        if not request.target:  # Each run names its own temporary collection.
            target = target.beside(reply["result"])
        rows = _stored(database, job, target, reply)
    if "timing" not in reply:
        counts = {"output": rows.count(watch)} if isinstance(rows, Rows) else {}
        return Outcome(job, rows, counts, reply["timeMillis"])
    timing = reply["timing"]
    times = {stage: timing[f"{stage}Time"] for stage in STAGES}
    times["other"] = timing["total"] - sum(times.values())
    return Outcome(job, rows, reply["counts"], timing["total"], times, reply["plan"])


def _run_pipeline(database: Database, job: PipelineJob, watch: Watch) -> Outcome:
    target, began = destination_of(job, database).target, perf_counter()
    rows: Query | Rows
    try:
        reply = database.command(job.command(), watch)
        if not target:
            rows = Rows(database.rows(reply, watch))
            counts = {"output": rows.count(watch)}
    except Error as error:
        raise with_failing_stage(error, database, job, job.stages, watch) from None
    if target:
        rows, counts = replace(_stored(database, job, target, reply), sort={}), {}
    return Outcome(job, rows, counts, (perf_counter() - began) * 1000, is_pipeline=True)


def cursor_reply(documents: list[Document]) -> Document:
    return {"cursor": {"id": 0, "ns": "none.none", "firstBatch": documents}, "ok": 1.0}


def shell_reply(outcome: Outcome, is_used: bool, watch: Watch) -> Document:
    """What a script gets for a step. Inline rows are copied only for a script that uses them."""
    if isinstance(outcome.job, PipelineJob):
        is_wanted = is_used and isinstance(outcome.rows, Rows)
        return cursor_reply(list(outcome.rows.documents(None, watch)) if is_wanted else [])
    reply: Document = {"counts": outcome.counts, "timeMillis": round(outcome.total_time), "ok": 1.0}
    if isinstance(rows := outcome.rows, Rows):
        return {"results": list(rows.documents(None, watch)) if is_used else [], **reply}
    named = {"db": rows.namespace.database, "collection": rows.namespace.collection}
    return {"result": named if outcome.job.out_database else named["collection"], **reply}


def after_writing(error: Error, *targets: Namespace) -> Error:
    """The error, saying what is written, since a second run could count those rows twice."""
    if "landedIn" in error.details:
        return error
    names = list(dict.fromkeys(target.collection for target in targets))
    listed = ", ".join(names)
    advice = (
        f"The job did run, and its rows are in {listed}: export that, rather than run it again."
    )
    if "place" in error.details or error.code == ErrorCode.Interrupted:
        advice = f"The steps before that did run, and their rows are in {listed}."
    return Error(error.code, f"{error}\n  {advice}", {**error.details, "landedIn": names})


def _inline(database: Database, reply: Document, watch: Watch) -> Rows:
    """A workspace keeps a cursor until it is wanted, but a connection may end at any time."""
    if database.is_remote:
        rows = Rows(database.rows(reply, watch))
        rows.count(watch)
    else:
        rows = Rows(database.rows(reply))
        rows.page(0)  # Once begun, the generator closes its cursor when the rows are dropped.
    return rows


def _stored(database: Database, job: Job, target: Namespace, reply: Document) -> Query:
    try:
        confirmed(reply)
    except Error as error:
        raise after_writing(error, target) from None
    order = {"_id": 1} if database.is_remote else {}  # A server stores rows in any order.
    return Query(database, replace(target, connection=job.connection), sort=order)
