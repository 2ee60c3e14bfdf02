"""Running a job, and what came of it."""

from __future__ import annotations

from dataclasses import dataclass

from mapfold.core.database import DEFAULT_DATABASE, Database
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui.documents.sources import Namespace, Query, Rows

STAGES = ("read", "map", "reduce", "finalize", "write")


@dataclass(frozen=True)
class Outcome:
    """Times are in milliseconds. The stage "other" is the rest, such as starting workers."""

    job: Job
    rows: Query | Rows
    counts: dict[str, int]
    total_time: float
    stage_times: dict[str, float]
    plan: Document


def input_of(job: Job) -> Namespace:
    return Namespace(job.database or DEFAULT_DATABASE, job.collection)


def run_job(database: Database, job: Job, watch: Watch) -> Outcome:
    command = {**job.command(), "verbose": True}
    if job.out_mode == "inline":
        command["cursor"] = {}
    reply = database.command(command, watch)
    timing = reply["timing"]
    times = {stage: timing[f"{stage}Time"] for stage in STAGES}
    return Outcome(
        job=job,
        rows=_rows(database, job, reply, watch),
        counts=reply["counts"],
        total_time=timing["total"],
        stage_times={**times, "other": timing["total"] - sum(times.values())},
        plan=reply["plan"],
    )


def _rows(database: Database, job: Job, reply: Document, watch: Watch) -> Query | Rows:
    if "cursor" in reply:
        return Rows(list(database.rows(reply, watch)))
    result = reply["result"]
    if isinstance(result, str):
        return Query(database, Namespace(input_of(job).database, result))
    return Query(database, Namespace(result["db"], result["collection"]))
