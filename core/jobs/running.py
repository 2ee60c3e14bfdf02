"""One run of a job, from its warning to its entry in the history."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from time import perf_counter

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.jobs.execution import Outcome, request_of, run_job, run_pipeline
from mapfold.core.jobs.guards import OverwriteWarning, warning_in_workspace, warning_on_server
from mapfold.core.jobs.history import OutputChange, Run, RunHistory
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_UNFINISHED = "It ended unexpectedly."


class JobRun:
    """A job to run once. Call `warning`, `execute` and `record`, in that order.

    They are apart so that a caller can ask before it runs, and show rows without waiting for the
    write lock. `history` is None only for a server that is used without a workspace. Earlier runs
    are this job's own if they have its code, its `author` or, where it `is_saved`, its name.
    """

    def __init__(
        self, job: Job, name: str, author: str, history: RunHistory | None, is_saved: bool = False
    ) -> None:
        self.job = job
        self._history = history
        self._is_saved = is_saved
        self._entry = Run(name, job, datetime.now(UTC), 0, error=_UNFINISHED, author=author)

    def warning(self, database: Database, watch: Watch) -> OverwriteWarning | None:
        request = request_of(self.job, database)
        if database.is_remote:
            return warning_on_server(request, database, self.job.connection, watch)
        assert self._history
        return warning_in_workspace(request, database, self._history, self._is_own, watch)

    def execute(
        self, database: Database, watch: Watch, pipeline: list[Document] | None = None
    ) -> Outcome:
        """Run the job, or else its translation, `pipeline`."""
        run = run_job if pipeline is None else partial(run_pipeline, pipeline)
        entry, began = replace(self._entry, started=datetime.now(UTC)), perf_counter()
        history = None if database.is_remote else self._history  # It knows only its collections.
        try:
            request = request_of(self.job, database)
            target, is_added_to = request.target, request.out.mode != "replace"
            before = history.state_of(target) if history and target and is_added_to else None
            outcome = run(database, self.job, watch)
        except Error as error:
            elapsed = (perf_counter() - began) * 1000
            self._entry = replace(entry, milliseconds=elapsed, error=str(error))
            raise
        if history and target:
            entry = replace(
                entry, output=OutputChange(str(target), before, history.state_of(target))
            )
        self._entry = replace(
            entry, milliseconds=outcome.total_time, counts=outcome.counts, error=""
        )
        return outcome

    def record(self, watch: Watch | None = None) -> None:
        """Add the run to the history, whether it succeeded or failed."""
        if self._history:
            self._history.record(self._entry, watch)

    def _is_own(self, run: Run) -> bool:
        has_same_code = replace(run.job, query=self.job.query) == self.job
        has_same_name = self._is_saved and run.name == self._entry.name
        return has_same_code or has_same_name or run.author == self._entry.author
