"""`mapfold run`."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

from mapfold.cli.jobs import chosen_job
from mapfold.cli.output import RowOutput
from mapfold.cli.statistics import statistics
from mapfold.cli.status import Status, discard
from mapfold.core.browsing.sources import Query
from mapfold.core.commands.local import LocalDatabase
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.execution import Outcome, after_writing, destination_of
from mapfold.core.jobs.history import RunHistory
from mapfold.core.jobs.running import JobRun, StepResult
from mapfold.core.watch import Watch
from mapfold.core.wording import line_ranges

# How long the entry of a run that wrote nothing waits for another writer. No guard needs it.
_RECORDING_MILLISECONDS = 500


def run(
    db: Database, arguments: Namespace, output: RowOutput, status: Status, watch: Watch
) -> None:
    history = RunHistory(db.file) if isinstance(db, LocalDatabase) else None
    job_run = JobRun(*chosen_job(db, arguments, status), history)
    results: list[StepResult] = []
    job_run.on_result = results.append  # Nobody may be there to answer, so no warning stops it.
    if arguments.here:
        job_run.adjust = lambda job: replace(job, run_on="client")
    try:
        try:
            job_run.execute(db, watch, whole=arguments.whole)
        finally:
            _record(job_run, status, has_written=bool(job_run.written))
        _print_rows(results[-1].outcome, output, watch)
        for step, outcome, _ in results:
            label = f"{step.label}: " if len(results) > 1 else ""
            status.say(label + statistics(outcome))
        if _is_dropped(results[-1].outcome, watch):
            status.say("there are no rows to print: the script has dropped the last step's output")
        if lines := job_run.lines_left:
            status.say(f"stopped after the last step; --whole also runs {line_ranges(lines)}")
    except (Error, OSError) as failure:
        if isinstance(failure, Error) and results and "step" in failure.details:
            step_name = f"step {failure.details['step'] + 1}"
            status.say(f"{step_name} failed, at {failure.details['place']}")
        targets = [destination_of(outcome.job, db).target for _, outcome, _ in results]
        if not any(targets) or isinstance(failure, BrokenPipeError):
            raise
        raise after_writing(_as_error(failure), *filter(None, targets)) from None
    finally:
        for *_, warning in results:  # Last, where the rows cannot scroll them away.
            if warning and warning.result:
                status.say(f"warning: {warning.finding} {warning.result}")


def _print_rows(outcome: Outcome, output: RowOutput, watch: Watch) -> None:
    rows = outcome.rows
    if isinstance(rows, Query) and not outcome.is_pipeline:  # A pipeline sets its own order.
        rows = replace(rows, sort={"_id": 1})
    with closing(rows.documents(None, watch)) as documents:
        output.write(documents, "row")


def _is_dropped(outcome: Outcome, watch: Watch) -> bool:
    rows = outcome.rows
    had_rows = outcome.counts.get("output", 0) > 0
    return had_rows and isinstance(rows, Query) and rows.count(watch) == 0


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
