"""The step and the data that a tab's preview, trace, check and translation share."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QObject, Signal

from mapfold.core.errors import Error
from mapfold.core.insight.preview.focus import Focus
from mapfold.core.jobs.script import Step
from mapfold.core.mapreduce.job import Job, input_of
from mapfold.core.namespace import Namespace
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.options import StepOptions


@dataclass(frozen=True)
class JobSnapshot:
    """A step, and how often its data had changed by then."""

    step: Step = field(compare=False)
    data_version: int

    @property
    def job(self) -> Job:
        return self.step.job

    def has_job(self, job: Job) -> bool:
        """Insights come from mapfold's own engine, wherever the job is set to run."""
        return replace(self.job, run_on=job.run_on) == job


class JobContext(QObject):
    changed = Signal()  # The job or its data.
    data_invalidated = Signal()  # The data has changed, or another program may have changed it.
    line_chosen = TypedSignal[int]()  # A line of the script to go to.
    focus_chosen = TypedSignal[Focus]()  # A document or a key to preview.
    failure_chosen = TypedSignal[Error]()  # A call's error, to open in the debugger.

    def __init__(self, state: WindowState, options: StepOptions) -> None:
        super().__init__(options.document)
        self.state, self.options, self.document = state, options, options.document
        self._versions: Counter[Namespace] = Counter()  # How often each input has changed.
        self._sizes = state.contents.collections
        self.document.step_changed.connect(self.changed)
        state.contents.written.connect(self._note_written)
        state.contents.changed.connect(self._compare_sizes)
        state.servers.opened.connect(self._note_opened)

    @property
    def now(self) -> JobSnapshot | None:
        return self.snapshot(self.document.number)

    @property
    def data_version(self) -> int:
        """How often the steps' inputs have changed."""
        return self._versions.total()

    def snapshot(self, number: int) -> JobSnapshot | None:
        return (
            self.snapshot_of(steps[number]) if number < len(steps := self.document.steps) else None
        )

    def snapshot_of(self, step: Step) -> JobSnapshot:
        return JobSnapshot(step, self._versions[input_of(step.job)])

    def job(self) -> Job:
        return self.document.job

    def invalidate_data(self) -> None:
        self.data_invalidated.emit()

    def go_to(self, line: int) -> None:
        self.line_chosen.emit(line)

    def preview(self, focus: Focus, step: int | None = None) -> None:
        if step is not None and step < len(self.document.steps):
            self.document.choose_step(step)
        self.focus_chosen.emit(focus)

    def debug(self, error: Error) -> None:
        self.failure_chosen.emit(error)

    def _inputs(self) -> set[Namespace]:
        return {input_of(self.job()), *(input_of(step.job) for step in self.document.steps)}

    def _note_written(self, namespace: Namespace) -> None:
        if changed := [n for n in self._inputs() if namespace in (n, n.beside("system.js"))]:
            self._versions.update(changed)
            self._sizes = {}  # So that its new size does not count as a second change.
            self.data_invalidated.emit()
            self.changed.emit()

    def _note_opened(self, name: str) -> None:
        if name == self.job().connection:
            self.data_invalidated.emit()

    def _compare_sizes(self) -> None:
        """Another program's writes are not announced. A server's sizes are only estimates."""
        before, sizes = self._sizes, self.state.contents.collections
        for source in self._inputs():
            if not source.connection and before and before.get(source) != sizes.get(source):
                self._note_written(source)
        self._sizes = sizes
