"""A job's rows and a pipeline's, to compare. Neither side writes."""

from __future__ import annotations

from dataclasses import replace

from mapfold.core.browsing.rows import Rows
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.inputs import RUN_HERE, as_read_only
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.pipelines.failing_stage import with_failing_stage
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.script import Script, Step
from mapfold.core.watch import Watch

_EVALUATION_SECONDS = 30


def job_step(database: Database, script: Script, number: int, watch: Watch) -> Step:
    """Values for parameters that the script lacks are left out."""
    known = Script(script.text).outline.parameter_nodes
    script = replace(script, parameters={n: v for n, v in script.parameters.items() if n in known})
    found = evaluate(database, script, watch, seconds=_EVALUATION_SECONDS, until=number)
    if number < len(found.steps) and not isinstance(found.steps[number].job, PipelineJob):
        return found.steps[number]
    raise found.error or Error(
        ErrorCode.BadValue, f"it no longer has a mapReduce as step {number + 1}"
    )


def rows_of(database: Database, step: Step, watch: Watch) -> Rows:
    """All that a step gives, before its `out`, `$out` or `$merge` does anything with them."""
    job = step.job
    try:
        if isinstance(job, PipelineJob):
            command = job.without_output()
        else:
            command = as_read_only(job).command() | {"cursor": {}} | RUN_HERE
        rows = Rows(database.fetch(command, watch))
        rows.count(watch)
    except Error as error:
        if isinstance(job, PipelineJob):
            error = with_failing_stage(error, database, job, job.stages, watch)
        raise step.locate(error) from None
    return rows
