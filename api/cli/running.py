"""`mapfold run`."""

from __future__ import annotations

import sys
import uuid
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

from mapfold.cli.output import RowOutput
from mapfold.cli.statistics import statistics
from mapfold.cli.status import Status, discard
from mapfold.core.browsing.sources import Query
from mapfold.core.commands.local import LocalDatabase
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.execution import after_writing, request_of
from mapfold.core.jobs.history import RunHistory
from mapfold.core.jobs.running import JobRun
from mapfold.core.mapreduce.script.reading import load_script
from mapfold.core.watch import Watch

# How long the entry of a run that wrote nothing waits for another writer. No guard needs it.
_RECORDING_MILLISECONDS = 500


def run(
    db: Database, arguments: Namespace, output: RowOutput, status: Status, watch: Watch
) -> None:
    path = arguments.job
    script = load_script(path, watch)
    job = replace(script.job, database=script.job.database or arguments.db or "")
    job = replace(job, run_on="client") if arguments.here else job
    history = RunHistory(db.file) if isinstance(db, LocalDatabase) else None
    author = uuid.uuid5(uuid.NAMESPACE_URL, path.resolve().as_uri()).hex
    job_run, target = JobRun(job, path.name, author, history), request_of(job, db).target
    warning = _warning(job_run, db, watch)
    try:
        outcome = job_run.execute(db, watch)
    except Error as error:
        _record(job_run, status, has_written=False)
        raise script.locate(error) from None
    _record(job_run, status, has_written=bool(target))
    rows = outcome.rows
    rows = replace(rows, sort={"_id": 1}) if isinstance(rows, Query) else rows
    try:
        with closing(rows.documents(None, watch)) as documents:
            output.write(documents, "row")
        status.say(statistics(outcome))
    except (Error, OSError) as failure:
        if not target or isinstance(failure, BrokenPipeError):
            raise
        raise after_writing(_as_error(failure), target) from None
    finally:
        if warning:  # Last, where the rows cannot scroll it away.
            status.say(f"warning: {warning}")


def _warning(job_run: JobRun, db: Database, watch: Watch) -> str:
    """Nobody may be there to answer, so a guard neither asks nor fails the run."""
    try:
        warning = job_run.warning(db, watch)
    except Error as error:
        if db.is_remote or watch.cancelled:  # The run would fail in the same way.
            raise
        return f"cannot tell what the output collection held: {error}"
    return f"{warning.finding} {warning.result}" if warning and warning.result else ""


def _record(job_run: JobRun, status: Status, *, has_written: bool) -> None:
    try:
        job_run.record(None if has_written else Watch().within(_RECORDING_MILLISECONDS))
    except Error as error:
        reason = "it is busy" if error.code == ErrorCode.MaxTimeMSExpired else error
        status.say(f"warning: the run is not in the workspace's history: {reason}")


def _as_error(failure: Error | OSError) -> Error:
    if isinstance(failure, Error):
        return failure
    discard(sys.stdout)
    return Error(ErrorCode.FileStreamFailed, failure.strerror or str(failure))
