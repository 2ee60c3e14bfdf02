"""A tab's runs: asking before they overwrite, making them undoable, and recording them."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.workspace import Output, Run, Workspace
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.overwriting import Objection, objection_on_server, objection_to, target_of
from mapfold.gui.tabs.job.run import Outcome, input_of, out_mode_of, run_job, run_pipeline
from mapfold.gui.widgets import dialogs


class Runner(QObject):
    changed = Signal()
    started = TypedSignal[Task]()
    succeeded = TypedSignal[Outcome]()
    failed = TypedSignal[Error]()

    def __init__(self, tab: QWidget, state: WindowState) -> None:
        super().__init__(tab)
        self.author = uuid.uuid4().hex
        self._tab = tab
        self._state = state
        self._task: Task | None = None
        self._recording: Task | None = None

    @property
    def stop(self) -> Callable[[], None] | None:
        """None while there is nothing to stop."""
        return self._task.cancel if self._task and not self._task.has_ended else None

    def run(
        self, job: Job, name: str, *, is_saved: bool, pipeline: list[Document] | None = None
    ) -> None:
        """Given the job's translation, `pipeline`, that runs in its place."""
        author = self.author

        def is_own(run: Run) -> bool:
            has_same_code = replace(run.job, query=job.query) == job
            return run.author == author or has_same_code or (is_saved and run.name == name)

        def judge(objection: Objection | None) -> None:
            start = partial(self._start, job, name, pipeline)
            if objection:
                dialogs.ask(self._tab, objection.question, {objection.verb: start}, is_safe=False)
            else:
                start()

        if not self._state.servers.is_writable(job.connection):
            self._start(job, name, pipeline)  # It is refused if it would write.
            return
        if job.connection:
            check = partial(
                objection_on_server, self._state.servers.database_of(input_of(job)), job
            )
        else:
            check = partial(objection_to, self._state.workspace, job, is_own)
        tasks = self._state.tasks
        # What the last run wrote is known only once it is recorded.
        after = self._recording if out_mode_of(job) != "inline" else None
        self._follow(tasks.start(check, judge, self.failed.emit, owner=self, after=after))

    def _start(self, job: Job, name: str, pipeline: list[Document] | None) -> None:
        state = self._state
        recorder = _Recorder(
            state.workspace, Run(name, job, datetime.now(UTC), 0), self.author, pipeline
        )
        task = state.changes.run(
            f"run {name}",
            recorder.run,
            self.succeeded.emit,
            self._fail,
            owner=self,
            connection=job.connection,
        )
        self._recording = state.tasks.start(
            recorder.record,
            lambda _: state.contents.refresh(),
            state.notifications.error,
            after=task,
        )
        self.started.emit(task)
        self._follow(task)

    def _fail(self, error: Error) -> None:
        self.failed.emit(error)
        if error.code == ErrorCode.Interrupted and error.has_remains:
            self._state.notifications.error(error)  # The tab shows no message after Stop.

    def _follow(self, task: Task) -> None:
        self._task = task
        task.ended.connect(self.changed)
        self.changed.emit()


class _Recorder:
    """The record is written apart from the run, so that rows never wait for the write lock."""

    def __init__(
        self, workspace: Workspace, run: Run, author: str, pipeline: list[Document] | None
    ) -> None:
        self._pipeline = pipeline
        self._workspace = workspace
        self._run = replace(run, author=author, error="It ended unexpectedly.")

    def run(self, database: Database, watch: Watch) -> Outcome:
        began = time.perf_counter()
        try:
            return self._carry_out(database, watch)
        except Error as error:
            elapsed = (time.perf_counter() - began) * 1000
            self._run = replace(self._run, milliseconds=elapsed, error=str(error))
            raise

    def _carry_out(self, database: Database, watch: Watch) -> Outcome:
        workspace, job = self._workspace, self._run.job
        target = target_of(job, database)
        way: Callable[[Database, Job, Watch], Outcome] = run_job
        if self._pipeline is not None:
            way = partial(run_pipeline, self._pipeline, target.namespace if target else None)
        if job.connection:
            target = None  # A server's collections have no editions.
        elif not target:  # Only rows that land in a named collection are a change to undo.
            database = workspace.database
        before = target.edition(workspace) if target and target.mode != "replace" else None
        outcome = way(database, job, watch)
        output = Output(target.full_name, before, target.edition(workspace)) if target else None
        self._run = replace(
            self._run,
            milliseconds=outcome.total_time,
            counts=outcome.counts,
            error="",
            output=output,
        )
        return outcome

    def record(self, watch: Watch) -> None:
        self._workspace.record(self._run)
