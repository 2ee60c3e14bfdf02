"""A tab's runs: asking before they overwrite, making them undoable, and recording them."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.execution import Outcome
from mapfold.core.jobs.guards import OverwriteWarning
from mapfold.core.jobs.running import JobRun
from mapfold.core.mapreduce.job import Job, input_of, out_mode_of
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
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
        state = self._state
        run = JobRun(job, name, self.author, state.workspace.history, is_saved)
        start = partial(self._start, run, name, pipeline)

        def confirm(warning: OverwriteWarning | None) -> None:
            if warning:
                parts = warning.finding, warning.effect, no_undo_warning(job.connection)
                question = " ".join(filter(None, parts))
                dialogs.ask(self._tab, question, {warning.verb: start}, is_safe=False)
            else:
                start()

        if not state.servers.is_writable(job.connection):
            start()  # It is refused if it would write.
            return
        check = partial(run.warning, state.servers.database_of(input_of(job)))
        # What the last run wrote is known only once it is recorded.
        after = self._recording if out_mode_of(job) != "inline" else None
        self._follow(state.tasks.start(check, confirm, self.failed.emit, owner=self, after=after))

    def _start(self, run: JobRun, name: str, pipeline: list[Document] | None) -> None:
        state, job = self._state, run.job

        def execute(undoable: Database, watch: Watch) -> Outcome:
            is_change = job.connection or out_mode_of(job) not in ("inline", "temporary")
            return run.execute(undoable if is_change else state.workspace.database, watch, pipeline)

        task = state.changes.run(
            f"run {name}",
            execute,
            self.succeeded.emit,
            self._fail,
            owner=self,
            connection=job.connection,
        )
        # Without the task's watch, so that closing the window does not lose the entry.
        self._recording = state.tasks.start(
            lambda _: run.record(),
            lambda _: state.contents.refresh(),
            state.notifications.error,
            after=task,
        )
        self.started.emit(task)
        self._follow(task)

    def _fail(self, error: Error) -> None:
        self.failed.emit(error)
        if error.code == ErrorCode.Interrupted and error.may_have_written:
            self._state.notifications.error(error)  # The tab shows no message after Stop.

    def _follow(self, task: Task) -> None:
        self._task = task
        task.ended.connect(self.changed)
        self.changed.emit()
