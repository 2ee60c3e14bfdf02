"""Finding the stage that a pipeline's error comes from, by running its beginnings."""

from __future__ import annotations

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.pipelines.job import PipelineJob, is_output, name_of
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_SECONDS = 5
_NOT_A_STAGES_FAULT = (
    *(ErrorCode.Interrupted, ErrorCode.MaxTimeMSExpired, ErrorCode.Unauthorized),
    *(ErrorCode.HostUnreachable, ErrorCode.LockTimeout, ErrorCode.FileStreamFailed),
)
# Unlike $count, this has every field of every document computed.
_WEIGH: Document = {"$group": {"_id": None, "bytes": {"$sum": {"$bsonSize": "$$ROOT"}}}}


def with_failing_stage(
    error: Error, database: Database, job: PipelineJob, stages: list[Document], watch: Watch
) -> Error:
    """The error of `stages`, with the index of the one that fails as `details["stageIndex"]`.

    It stays as it is if that is not found soon. Nothing is written.
    """
    if error.code in _NOT_A_STAGES_FAULT or error.may_have_written or not stages:
        return error
    try:
        index = _first_failing(error, database, job, stages, watch.within(_SECONDS * 1000))
    except Error:
        watch.check()
        return error
    if index is None:
        return error
    return Error(error.code, error.message, error.details | {"stageIndex": index})


def stage_label(stages: list[Document], index: int) -> str:
    return f"stage {index + 1}, {name_of(stages[index])}"


def _first_failing(
    error: Error, database: Database, job: PipelineJob, stages: list[Document], watch: Watch
) -> int | None:
    """A mistake in a stage's own text shows in a plan already, without reading any document."""
    outputs = [index for index, stage in enumerate(stages) if is_output(stage)]
    readable = min(outputs, default=len(stages))
    for is_planning in (True, False) if job.collection else (False,):
        for index in range(readable):
            tried = stages[: index + 1]
            try:
                if is_planning:
                    database.command(explaining(job.reading(tried)), watch)
                else:
                    list(database.fetch(job.reading([*tried, _WEIGH]), watch))
            except Error as own:
                if own.code in _NOT_A_STAGES_FAULT:
                    raise
                if own.code == error.code:
                    return index
    return min(outputs, default=None)


def explaining(command: Document) -> Document:
    inner = {name: value for name, value in command.items() if name != "$db"}
    database = {"$db": command["$db"]} if "$db" in command else {}
    return {"explain": inner, "verbosity": "queryPlanner", **database}
