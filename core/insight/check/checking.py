"""Check a job: run its functions on its own data in the other ways that a server may."""

from __future__ import annotations

import json
from contextlib import closing
from dataclasses import replace

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.check.clock import CheckClock
from mapfold.core.insight.check.feeding import InputFeeder
from mapfold.core.insight.check.report import CheckReport
from mapfold.core.insight.check.sampling import InputSampler
from mapfold.core.insight.check.wording import finding_from, input_in_words, trials_in_words
from mapfold.core.insight.inputs import (
    as_read_only,
    functions_in,
    home_of,
    require_groupable_input,
    rows_of,
)
from mapfold.core.insight.quick_fixes.fix import QuickFix
from mapfold.core.insight.quick_fixes.rules import propose
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.javascript.functions import DEFAULT_HEAP_MB
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.runtime.instrumentation import count_iterations
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import encode
from mapfold.core.watch import Watch

_WORK_PER_SECOND = 300_000  # In the units of resources/js/trial/check/calls.js.

# The share of the time by which each step must end.
_READ, _REDUCED, _CONFIRMED = 0.6, 0.8, 0.9
_FIX_DOCUMENTS, _FIX_MILLISECONDS = 2000, 3000  # For confirming a quick fix.


def check_job(database: Database, job: Job, watch: Watch, *, seconds: float = 10) -> CheckReport:
    """Look for a fault in the job, without writing.

    `seconds` sets how much is tried, so the same input gives the same report. The clock ends the
    search at about that time in any case. A job that fails raises its `Error`, and so does a check
    that could try nothing. A finding has a `fix` if one was tried, and passed.
    """
    report = search_faults(database, job, watch, seconds)
    for finding in report.findings:
        if finding.kind in ("shape", "re-reduce") and (fix := confirmed_fix(database, job, watch)):
            return replace(report, findings=(replace(finding, cure=fix.advice, fix=fix),))
    return report


def confirmed_fix(database: Database, job: Job, watch: Watch) -> QuickFix | None:
    """The rules' fix, if on the job's first documents it keeps the rows and leaves no fault."""
    if not (proposal := propose(job)):
        return None
    limited = watch.within(_FIX_MILLISECONDS)
    limit = min(job.limit or _FIX_DOCUMENTS, _FIX_DOCUMENTS)

    def rows(each: Job) -> bytes:
        first = replace(as_read_only(each), sort="", limit=limit)
        return sort_key(list(rows_of(database, first, limited)))

    try:
        keeps_rows = rows(proposal.job) == rows(proposal.intended)
        report = search_faults(database, replace(proposal.job, sort="", limit=limit), limited, 0.5)
    except Error:
        watch.check()
        return None
    if report.findings or not (keeps_rows and report.has_tried_reduce):
        return None
    return replace(QuickFix.between("Fix it", job, proposal.job), advice=proposal.advice)


def search_faults(database: Database, job: Job, watch: Watch, seconds: float) -> CheckReport:
    out, job = job.command().get("out"), as_read_only(job)
    functions = functions_in(database, job, watch)
    reduces_rows = type(out) is dict and "reduce" in out and functions.finalize is not None
    functions.check()
    fields = program_of(functions).effects.fields
    sampler = InputSampler(home_of(database, job), job, fields, watch)
    require_groupable_input(database, job, watch)
    clock, tried = CheckClock(watch, seconds), None
    with closing(TrialClient()) as trial:
        feeder = InputFeeder(trial, seconds)
        heap_mb = max(functions.heap_mb, DEFAULT_HEAP_MB)
        trial.open(replace(functions, heap_mb=heap_mb), clock, "check", count_iterations)
        clock.start()
        with clock.may_run_out():
            doing = "map"
            texts = json.dumps(functions.sources), encode(functions.variables)
            trial.run(doing, "prepare", *texts, functions.skip_single_values)
            with clock.may_run_out():
                feeder.feed(replace(sampler, watch=clock.until(_READ)))
            feeder.wait()
            clock.check()
            doing = "reduce or finalize"
            if failure := trial.call(
                doing, "attempt", "finishRun", clock.milliseconds_until(_REDUCED)
            ):
                if not feeder.is_partial:
                    raise failure
                whole = clock.until(_CONFIRMED)  # It may only miss values that the sample lacks.
                with clock.may_run_out(), closing(rows_of(database, job, whole)) as rows:
                    next(rows, None)
            doing = "a trial"
            work = int(seconds * _WORK_PER_SECOND)
            trial.on_progress = lambda found: clock.extend()
            times = clock.milliseconds_until(1), int(seconds * 300)
            tried = json.loads(trial.run(doing, "search", work, *times, reduces_rows))

    if not tried:
        raise _out_of_time(
            seconds, f"{doing} was still running", "Is a loop endless? If not, allow"
        )
    fault, was_cut_short = tried["fault"], clock.has_cut or tried["wasCut"]
    has_tried_reduce = any(tried[name] for name in ("groupings", "orders", "lone"))
    if was_cut_short and not (fault or has_tried_reduce):
        raise _out_of_time(seconds, "no order or grouping had been tried", "Allow")
    if not feeder.documents:
        raise Error(ErrorCode.BadValue, "nothing was checked: the job's input has no documents")
    words = input_in_words(feeder.documents, feeder.total, feeder.values) + trials_in_words(tried)
    if was_cut_short:
        words += f" The time limit of {round(seconds, 2):g} s cut the check short."
    findings = (finding_from(fault, functions.finalize is not None),) if fault else ()
    return CheckReport(findings, words, feeder.is_partial, was_cut_short, has_tried_reduce)


def _out_of_time(seconds: float, state: str, advice: str) -> Error:
    seconds = round(seconds, 2)
    message = f"the check did not finish: after {seconds:g} s, {state}\n  {advice} it more time."
    return Error(ErrorCode.MaxTimeMSExpired, message)
