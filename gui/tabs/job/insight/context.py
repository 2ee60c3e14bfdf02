"""The step and the data that a tab's preview, trace, check and translation share."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from PySide6.QtCore import QObject, Signal

from mapfold.core.errors import Error
from mapfold.core.insight.preview.focus import Focus
from mapfold.core.jobs.script import Step
from mapfold.core.mapreduce.job import Job, input_of
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.options import StepOptions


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
    pipeline_chosen = TypedSignal[list[Document]]()  # The job's translation, to run.
    focus_chosen = TypedSignal[Focus]()  # A document or a key to preview.
    failure_chosen = TypedSignal[Error]()  # A call's error, to open in the debugger.

    def __init__(self, state: WindowState, options: StepOptions) -> None:
        super().__init__(options.document)
        self.state, self.options, self.document = state, options, options.document
        self.data_version = 0
        self._sizes = state.contents.collections
        self.document.step_changed.connect(self.changed)
        state.contents.written.connect(self._note_written)
        state.contents.changed.connect(self._compare_sizes)
        state.servers.opened.connect(self._note_opened)

    @property
    def now(self) -> JobSnapshot | None:
        return JobSnapshot(step, self.data_version) if (step := self.document.step) else None

    def job(self) -> Job:
        return self.document.job

    def step_of(self, asked: JobSnapshot | None) -> Step | None:
        """The step whose lines to cite: the current one, if only other lines have changed."""
        return asked.step if asked and not asked.has_job(self.job()) else self.document.step

    def invalidate_data(self) -> None:
        self.data_invalidated.emit()

    def go_to(self, line: int) -> None:
        self.line_chosen.emit(line)

    def preview(self, focus: Focus) -> None:
        self.focus_chosen.emit(focus)

    def debug(self, error: Error) -> None:
        self.failure_chosen.emit(error)

    def run_pipeline(self, pipeline: list[Document]) -> None:
        self.pipeline_chosen.emit(pipeline)

    def _note_written(self, namespace: Namespace) -> None:
        source = input_of(self.job())
        if namespace in (source, source.beside("system.js")):
            self.data_version += 1
            self._sizes = {}  # So that its new size does not count as a second change.
            self.data_invalidated.emit()
            self.changed.emit()

    def _note_opened(self, name: str) -> None:
        if name == self.job().connection:
            self.data_invalidated.emit()

    def _compare_sizes(self) -> None:
        """Another program's writes are not announced. A server's sizes are only estimates."""
        source, sizes = input_of(self.job()), self.state.contents.collections
        if not source.connection and self._sizes and self._sizes.get(source) != sizes.get(source):
            self._note_written(source)
        self._sizes = sizes
