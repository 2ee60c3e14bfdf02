"""Running a job, and what came of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from time import perf_counter

from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import Query
from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.remote.confirmation import confirmed
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

STAGES = ("read", "map", "reduce", "finalize", "write")


@dataclass(frozen=True)
class Outcome:
    """Times are in milliseconds. The stage "other" is the rest, such as starting workers.

    It holds only what was measured: a server or a pipeline tells neither stages nor a plan.
    """

    job: Job
    rows: Query | Rows
    counts: dict[str, int]
    total_time: float
    stage_times: dict[str, float] = field(default_factory=dict)
    plan: Document | None = None
    is_pipeline: bool = False


def input_of(job: Job) -> Namespace:
    return Namespace(job.database or DEFAULT_DATABASE, job.collection, job.connection)


def out_mode_of(job: Job) -> str:
    """A job's options have the last word on `out`. If they are faulty, its run says so."""
    try:
        out = job.document("options").get("out", job.out())
    except Error:
        return job.out_mode
    if out is None:
        return "temporary"
    named = out if isinstance(out, dict) else ()
    return next((mode for mode in ("inline", "merge", "reduce") if mode in named), "replace")


def with_input(job: Job, source: Namespace) -> Job:
    """A job on a server always names its database, as a URI may have another default."""
    database = "" if source.is_default and not source.connection else source.database
    return replace(
        job, collection=source.collection, database=database, connection=source.connection
    )


def on_server_of(shown: Job, read: Job) -> Job:
    """A script names no server, so one that replaces a tab's job stays on that job's."""
    if not shown.connection:
        return read
    return replace(read, connection=shown.connection, database=read.database or shown.database)


def run_pipeline(
    pipeline: list[Document], target: Namespace | None, database: Database, job: Job, watch: Watch
) -> Outcome:
    """Run the job's translation. `target` is where its last stage writes, if it does."""
    options, began = job.document("options"), perf_counter()
    command: Document = {
        "aggregate": job.collection,
        "pipeline": pipeline,
        "cursor": {},
        "allowDiskUse": True,
        "$db": input_of(job).database,
        **{name: value for name, value in options.items() if name in ("$db", "maxTimeMS")},
    }
    found = Rows(database.rows(confirmed(database.command(command, watch)), watch))
    counts, took = {"output": found.count(watch)}, (perf_counter() - began) * 1000
    if target:
        return Outcome(job, _stored(database, target), {}, took, is_pipeline=True)
    return Outcome(job, found, counts, took, is_pipeline=True)


def run_job(database: Database, job: Job, watch: Watch) -> Outcome:
    command = {**job.command(), "verbose": True}
    if out_mode_of(job) == "inline":
        command["cursor"] = {}
    reply = confirmed(database.command(command, watch))
    rows = _rows(database, job, reply, watch)
    if "timing" not in reply:
        counts = {"output": rows.count(watch)} if isinstance(rows, Rows) else {}
        return Outcome(job, rows, counts, reply["timeMillis"])
    timing = reply["timing"]
    times = {stage: timing[f"{stage}Time"] for stage in STAGES}
    return Outcome(
        job=job,
        rows=rows,
        counts=reply["counts"],
        total_time=timing["total"],
        stage_times={**times, "other": timing["total"] - sum(times.values())},
        plan=reply["plan"],
    )


def _rows(database: Database, job: Job, reply: Document, watch: Watch) -> Query | Rows:
    if "cursor" in reply:
        return _inline(database, reply, watch)
    result = reply["result"]
    if isinstance(result, str):
        return _stored(database, input_of(job).beside(result))
    return _stored(database, Namespace(result["db"], result["collection"], job.connection))


def _inline(database: Database, reply: Document, watch: Watch) -> Rows:
    """A workspace keeps a cursor until it is wanted, but a connection may end at any time."""
    if database.is_remote:
        rows = Rows(database.rows(reply, watch))
        rows.count(watch)
    else:
        rows = Rows(database.rows(reply))
        rows.page(0)  # Once begun, the generator closes its cursor when the rows are dropped.
    return rows


def _stored(database: Database, namespace: Namespace) -> Query:
    """A server stores rows in any order."""
    return Query(database, namespace, sort={"_id": 1} if namespace.connection else {})
