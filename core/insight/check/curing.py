"""Confirming a proposed cure: the mended job keeps the rows, and has no fault."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.check.report import CheckReport
from mapfold.core.insight.cures.fix import Fix
from mapfold.core.insight.cures.rules import propose
from mapfold.core.insight.inputs import RUN_HERE, as_read_only
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.order import sort_key
from mapfold.core.watch import Watch

_DOCUMENTS = 2000
_MILLISECONDS = 3000

Search = Callable[[Database, Job, Watch, float], CheckReport]


class Cure(NamedTuple):
    advice: str
    fix: Fix


def confirmed_cure(database: Database, job: Job, watch: Watch, search: Search) -> Cure | None:
    """The rules' cure for the job, if its first documents bear it out. `search` finds faults."""
    if not (proposal := propose(job)):
        return None
    limited, limit = watch.within(_MILLISECONDS), min(job.limit or _DOCUMENTS, _DOCUMENTS)

    def rows(each: Job) -> bytes:
        command = replace(as_read_only(each), sort="", limit=limit).command()
        return sort_key(database.command(command | RUN_HERE, limited)["results"])

    try:
        keeps_rows = rows(proposal.job) == rows(proposal.intended)
        report = search(database, replace(proposal.job, sort="", limit=limit), limited, 0.5)
    except Error:
        watch.check()
        return None
    if report.findings or not (keeps_rows and report.has_tried_reduce):
        return None
    return Cure(proposal.advice, Fix.between("Fix it", job, proposal.job))
