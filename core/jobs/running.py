"""One run of a script: its steps, the warnings about them, and its entry in the history."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from time import perf_counter
from typing import NamedTuple

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.jobs.evaluation import ending_for, evaluate, no_step
from mapfold.core.jobs.execution import Outcome, destination_of, run_job, shell_reply
from mapfold.core.jobs.guards import OverwriteWarning, warning_in_workspace, warning_on_server
from mapfold.core.jobs.history import Run, RunHistory, StepOutput
from mapfold.core.jobs.interception import intercept
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.script import Script, Step
from mapfold.core.log_text import origin_of, with_origin
from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_UNFINISHED = "It ended unexpectedly."
_SET_UP_SECONDS = 3600


class StepResult(NamedTuple):
    """A step that has run, and the warning in spite of which it did."""

    step: Step
    outcome: Outcome
    warning: OverwriteWarning | None


class JobRun:
    """A script to run once, and then to `record`.

    `author` identifies the job in the history, which is None only for a server that is used
    without a workspace. `on_warning` hears of a step that would overwrite documents or count them
    twice, and raises to stop it. `on_result` gets each step as it finishes, and `adjust` may
    change its job first. All three are called on the running thread.
    """

    def __init__(self, script: Script, name: str, author: str, history: RunHistory | None) -> None:
        self.script = script
        self.on_warning: Callable[[OverwriteWarning], None] = lambda warning: None
        self.on_result: Callable[[StepResult], None] = lambda result: None
        self.adjust: Callable[[Job], Job] = lambda job: job
        self.lines_left: list[int] = []
        self._history = history
        self._outputs: list[StepOutput] = []
        self._steps_run = 0
        facts = (script.text, dict(script.parameters), datetime.now(UTC))
        self.entry = Run(
            name, author, *facts, script.connection, script.database, error=_UNFINISHED
        )

    @property
    def written(self) -> list[str]:
        """The full names of the workspace's collections that steps have written."""
        return [output.target for output in self._outputs]

    def execute(self, database: Database, watch: Watch, *, whole: bool = True) -> None:
        """Run the whole script, or only as far as its last step. One without steps is refused."""
        with self._timing():
            ending = ending_for(database, self.script, watch, whole=whole)
            self.lines_left = ending.lines_left
            last: list[Step] = []

            def take(step: Step) -> Document | None:
                if ending.is_at(step.number, step.call):
                    last.append(step)  # It runs once the shell has given its worker back.
                    return None
                is_used = not step.call or step.call.is_result_used
                return shell_reply(self._run(database, step, watch), is_used, watch)

            intercept(database, self.script, ending.text, take, watch)
            if last:
                # A query's cursor may be read some lines after its call.
                reached = max(last[0].stack, default=0) * isinstance(last[0].job, PipelineJob)
                self.lines_left = [line for line in self.lines_left if line >= reached]
                self._run_located(database, last[0], watch)
            if not self._steps_run:
                raise no_step(self.script)
            self._claim_later_changes()

    def execute_step(self, database: Database, watch: Watch, number: int) -> None:
        """Run one step alone. The script's other writes are skipped."""
        with self._timing():
            found = evaluate(database, self.script, watch, seconds=_SET_UP_SECONDS, until=number)
            if number >= len(found.steps):
                raise found.error or no_step(self.script)
            self._run_located(database, found.steps[number], watch)

    def record(self, watch: Watch | None = None) -> None:
        """Add the run to the history, whether it succeeded or failed."""
        if self._history:
            self._history.record(self.entry, self._outputs, watch)

    @contextmanager
    def _timing(self) -> Iterator[None]:
        began, error = perf_counter(), _UNFINISHED
        try:
            yield
            error = ""
        except Error as failure:
            error = str(failure)
            raise
        finally:
            elapsed = (perf_counter() - began) * 1000
            self.entry = replace(self.entry, milliseconds=elapsed, error=error)

    def _claim_later_changes(self) -> None:
        """What a script does to a step's output afterwards is no reason to warn its next run."""
        latest = {output.target: index for index, output in enumerate(self._outputs)}
        for target, index in latest.items():
            assert self._history
            output, state = self._outputs[index], self._history.state_of(Namespace.parse(target))
            if state and output.after and state.storage == output.after.storage:
                self._outputs[index] = replace(output, after=state)

    def _run_located(self, database: Database, step: Step, watch: Watch) -> None:
        try:
            self._run(database, step, watch)
        except Error as error:
            raise step.locate(error) from None

    def _run(self, database: Database, step: Step, watch: Watch) -> Outcome:
        job = self.adjust(step.job)
        destination = destination_of(job, database)
        history = None if database.is_remote else self._history  # It knows only its collections.
        output = StepOutput.of(job, destination, self.entry.author)
        warning = None
        if database.is_remote:
            warning = warning_on_server(destination, database, job.connection, watch)
        elif history:
            written = self._outputs[::-1]
            warning = warning_in_workspace(destination, output, written, database, history, watch)
        if warning:
            self.on_warning(warning)
        target, is_added_to = destination.target, destination.mode != "replace"
        before = history.state_of(target) if history and target and is_added_to else None
        outcome = run_job(database, job, _naming_step(watch, step.number))
        if history and target:
            self._outputs.append(replace(output, before=before, after=history.state_of(target)))
        self._steps_run += 1
        self.entry = replace(self.entry, counts=outcome.counts)
        self.on_result(StepResult(step, outcome, warning))
        return outcome


def _naming_step(watch: Watch, number: int) -> Watch:
    """This watch, whose log also tells which step printed a text."""

    def log(text: str) -> None:
        origin = origin_of(text)
        watch.log(with_origin(text, origin and origin._replace(step=number)))

    branch = watch.branch()
    branch.log = log
    return branch
