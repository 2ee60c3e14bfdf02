"""A tab's runs: asking before they overwrite, making them undoable, and recording them."""

from __future__ import annotations

import queue
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.rows import Rows
from mapfold.core.comparing.comparison import snapshot
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.guards import OverwriteWarning
from mapfold.core.jobs.running import JobRun, StepResult
from mapfold.core.jobs.script import Script
from mapfold.core.mapreduce.job import input_of
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.runs import FinishedStep
from mapfold.gui.widgets import dialogs

_MOST_COPIED_ROWS = 200_000  # A copy of more stored rows would hold up every run.
_MOST_NAMES = 3
_POLL_SECONDS = 0.05


class Runner(QObject):
    changed = Signal()
    started = TypedSignal[Task]()
    step_finished = TypedSignal[FinishedStep]()
    snapshots_taken = Signal()
    succeeded = Signal()
    failed = TypedSignal[Error, bool]()  # And whether it had written anything.
    _warned = TypedSignal[OverwriteWarning, str]()

    def __init__(self, tab: QWidget, state: WindowState) -> None:
        super().__init__(tab)
        self._tab, self._state = tab, state
        self._task: Task | None = None
        self._recording: Task | None = None
        self._answers: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._warned.connect(self._ask)

    @property
    def stop(self) -> Callable[[], None] | None:
        """None while there is nothing to stop."""
        return self._task.cancel if self._task and not self._task.has_ended else None

    def run(
        self,
        script: Script,
        name: str,
        author: str,
        step: int | None = None,
    ) -> None:
        """Run the whole script, or one `step`."""
        state = self._state
        run = JobRun(script, name, author, state.workspace.history)
        finished: list[FinishedStep] = []
        errors: list[Error] = []
        written: list[Namespace] = []
        is_writable = state.servers.is_writable(script.connection)
        self._answers = queue.SimpleQueue()

        def take(watch: Watch, result: StepResult) -> None:
            source, history = input_of(result.step.job), state.workspace.history
            input_state = None if script.connection else history.input_state(source)
            rows = result.outcome.rows
            copy = rows if isinstance(rows, Rows) else None
            finished.append(FinishedStep(script, result.step, result.outcome, input_state, copy))
            watch.check()  # The tab may have closed.
            self.step_finished.emit(finished[-1])

        def execute(database: Database, watch: Watch) -> None:
            run.on_result = partial(take, watch)
            if is_writable:  # Otherwise the write is refused, and there is nothing to ask.
                run.on_warning = partial(self._confirm, script.connection, watch)
            if step is None:
                run.execute(database, watch)
            else:
                run.execute_step(database, watch, step)

        def tell_of_writes(touched: list[Namespace]) -> None:
            written.extend(touched)
            has_ended_well = not (errors or task.is_abandoned)
            if touched and (has_ended_well or not script.connection):
                ending = "" if has_ended_well else " before the run stopped"
                state.notifications.success(f"Wrote to {_listed(touched, finished)}{ending}")

        def end() -> None:
            if task.is_abandoned:
                return
            if errors:
                self.failed.emit(errors[0], bool(written))
            else:
                self.succeeded.emit()

        # What the last run wrote is known only once it is recorded and copied.
        self._task = task = state.changes.run(
            f"run {name}",
            execute,
            failed=errors.append,
            owner=self,
            after=self._recording,
            connection=script.connection,
            on_written=tell_of_writes,
        )
        task.ended.connect(end)
        # Without the task's watch, so that closing the window does not lose the entry.
        recording = state.tasks.start(
            lambda _: run.record(),
            lambda _: state.contents.refresh(),
            state.notifications.error,
            after=task,
        )
        self._recording = state.background.start(
            partial(_copy_stored_rows, finished),
            lambda _: self.snapshots_taken.emit(),
            owner=self,
            after=recording,
        )
        task.ended.connect(self.changed)
        self.started.emit(task)
        self.changed.emit()

    def _confirm(self, connection: str, watch: Watch, warning: OverwriteWarning) -> None:
        """On the run's thread, wait for the user's answer. Cancel stops the run."""
        watch.check()
        self._warned.emit(warning, connection)
        while True:
            watch.check()
            with suppress(queue.Empty):
                return self._answers.get(timeout=_POLL_SECONDS)

    def _ask(self, warning: OverwriteWarning, connection: str) -> None:
        question = " ".join(
            filter(None, (warning.finding, warning.effect, no_undo_warning(connection)))
        )
        if stop := self.stop:
            answers = {warning.verb: partial(self._answers.put, None)}
            dialogs.ask(self._tab, question, answers, is_safe=False, otherwise=stop)


def _listed(touched: list[Namespace], steps: list[FinishedStep]) -> str:
    """The collections' names, with those of the steps' outputs first."""
    outputs = [each.step.job.out_collection for each in steps]
    names = [each.collection for each in touched]
    names = list(dict.fromkeys([*(name for name in outputs if name in names), *names]))
    left = len(names) - _MOST_NAMES
    return f"{', '.join(names[:_MOST_NAMES])} and {left:,} more" if left > 1 else ", ".join(names)


def _copy_stored_rows(steps: list[FinishedStep], watch: Watch) -> None:
    """The next run overwrites an output collection, so comparing needs a copy of it."""
    for finished in steps:
        rows = finished.outcome.rows
        try:
            if not finished.snapshot and rows.count(watch) <= _MOST_COPIED_ROWS:
                finished.snapshot = snapshot(rows, watch)
        except Error as error:
            if error.code == ErrorCode.Interrupted:
                raise
