"""Previewing the stage at the caret as the script changes, and finding errors in the others."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from mapfold.core.errors import Error
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.pipelines.preview import (
    StagePreview,
    explain_step,
    input_fields,
    preview_stage,
)
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.pipeline.stages import Stages
from mapfold.gui.tabs.script.document import ScriptDocument

_PAUSE_MS = 120


class PreviewRequest(NamedTuple):
    job: PipelineJob
    stage: int
    is_whole: bool


class StagePreviewer(QObject):
    """Previews the current stage. `preview` or `failure` is the outcome of the request `answered`.

    A server is read only when the user asks, and each edit needs asking again.
    """

    changed = Signal()

    def __init__(self, state: WindowState, document: ScriptDocument, stages: Stages) -> None:
        super().__init__(document)
        self._is_active = False
        self.answered: PreviewRequest | None = None
        self.preview: StagePreview | None = None
        self.failure: Error | None = None  # What kept it from giving any, such as Stop.
        self._document, self._stages = document, stages
        self._asked: PreviewRequest | None = None
        self._allowed: Script | None = None
        self._whole: PipelineJob | None = None
        self._planned: PipelineJob | None = None
        self._plan_error: Error | None = None
        self._previewing = LatestTask(state.background, self)
        self._planning, self._sampling = (LatestTask(state.background, self) for _ in range(2))
        self._pause = debounced(self, _PAUSE_MS, self._ask)
        for signal in (stages.listed, stages.moved, document.edited):
            signal.connect(self._follow)
        state.contents.written.connect(self._note_written)

    @property
    def question(self) -> PreviewRequest | None:
        job, stage = self._stages.job, self._stages.current
        if not (job and stage and stage.is_on and stage.index < len(job.stages)):
            return None
        return PreviewRequest(job, stage.index, job == self._whole)

    @property
    def is_waiting(self) -> bool:
        """Whether it would read a server, and has not been asked to."""
        script = self._document.script
        return bool(script.connection) and script != self._allowed

    @property
    def is_busy(self) -> bool:
        return self._previewing.is_running or self._pause.isActive()

    @property
    def stop(self) -> Callable[[], None] | None:
        """Only for what the user has asked for, and may be slow."""
        is_awaited = self._asked and (self._asked.is_whole or self._asked.job.connection)
        return self._previewing.cancel if is_awaited and self._previewing.is_running else None

    @property
    def errors(self) -> list[Error]:
        """Those of the pipeline as it now is, located in the script."""
        job, step = self._stages.job, self._document.step
        is_current = self.answered and self.answered.job == job
        found = [self.preview.error if self.preview and is_current else None]
        found += [self._plan_error if job == self._planned else None]
        return [step.locate(error) for error in found if error and step and job]

    def ask(self, *, is_whole: bool = False) -> None:
        """The user wants a preview now, on whatever data it is."""

        def begin() -> None:
            self._allowed = self._document.script
            self._whole = self._stages.job if is_whole else None
            self.ask_again()

        self._document.when_evaluated(begin)

    def set_active(self, is_active: bool) -> None:
        """A tab that is out of sight previews nothing."""
        self._is_active = is_active
        self._pause.start()

    def ask_again(self) -> None:
        self._asked = self._planned = None
        self._ask()

    def _note_written(self, namespace: Namespace) -> None:
        if not (namespace.connection or self._document.script.connection):
            self._asked = self._whole = None
            self._pause.start()

    def _follow(self) -> None:
        if self._document.is_settled and self.question != self._asked:
            self._previewing.abandon()
            self._asked = None
        self._pause.start()
        self.changed.emit()

    def _ask(self) -> None:
        self._pause.stop()
        job, question, database = self._stages.job, self.question, self._document.database
        if job and self._is_active and not self.is_waiting and not self._document.lacks_input:
            if job != self._planned:
                self._planned, self._plan_error = job, None
                self._planning.abandon()
                if job.collection:  # A plan shows a mistake in the text of any stage.
                    self._planning.start(
                        partial(explain_step, database, job), None, self._take_plan_error
                    )
                if job.collection and not job.stages:
                    self._sampling.start(partial(input_fields, database, job), self._take_fields)
            if question and question != self._asked:
                self._asked = question
                work = partial(
                    preview_stage, database, job, question.stage, is_whole=question.is_whole
                )
                self._previewing.start(
                    work, partial(self._take, question), partial(self._fail, question)
                )
        self.changed.emit()

    def _take(self, question: PreviewRequest, preview: StagePreview) -> None:
        self.answered, self.preview, self.failure = question, preview, None
        for index, side in enumerate((preview.input, preview.output), question.stage):
            if side and side.fields:
                self._stages.fields[index] = side.fields
        self.changed.emit()

    def _fail(self, question: PreviewRequest, error: Error) -> None:
        self.answered, self.preview, self.failure = question, None, error
        self.changed.emit()

    def _take_plan_error(self, error: Error) -> None:
        self._plan_error = error
        self.changed.emit()

    def _take_fields(self, fields: dict[str, list[str]]) -> None:
        self._stages.fields[0] = fields
