"""The result of a background task on a job, kept while its page is hidden."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.jobs.script import Step
from mapfold.core.mapreduce.job import Job, input_of
from mapfold.core.watch import Watch
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.tabs.job.insight.context import JobContext, JobSnapshot

Answer = TypeVar("Answer")


class AsyncResult(QObject, Generic[Answer]):
    """A background task's state. `asked` is the job that it runs on, or last ran on.

    It is about the step with this `number`, or else about whichever step the tab shows.
    """

    changed = Signal()
    progressed = TypedSignal[str, int, int]()

    def __init__(self, context: JobContext, number: int | None = None) -> None:
        super().__init__(context)
        self.context = context
        self.asked: JobSnapshot | None = None
        self.answer: Answer | None = None
        self.error: Error | None = None
        self.is_background = False
        self.number = number
        self._latest = LatestTask(context.state.tasks)

    @property
    def is_running(self) -> bool:
        return self._latest.is_running

    @property
    def is_stale(self) -> bool:
        if not (asked := self.asked):
            return False
        now = self._now
        return not (now and asked.has_job(now.job) and asked.data_version == now.data_version)

    @property
    def is_edited(self) -> bool:
        asked, now = self.asked, self._now
        return bool(asked and not (now and asked.has_job(now.job)))

    @property
    def step(self) -> Step | None:
        """The step whose lines to cite: the present one, if only other lines have changed."""
        asked, now = self.asked, self._now
        latest = now if now and (not asked or asked.has_job(now.job)) else asked
        return latest.step if latest else None

    @property
    def _now(self) -> JobSnapshot | None:
        context = self.context
        return context.now if self.number is None else context.snapshot(self.number)

    def ask(
        self,
        work: Callable[[Database, Job, Watch], Answer],
        about: JobSnapshot | None = None,
        *,
        in_background: bool = False,
    ) -> None:
        """Only the latest question is answered."""
        self._forget()
        self.asked, self.is_background = about or self._now, in_background
        assert self.asked
        state = self.context.state
        self._latest = LatestTask(state.background if in_background else state.tasks, self)
        call = partial(work, state.servers.database_of(input_of(self.asked.job)), self.asked.job)
        self._latest.start(call, self._succeed, self._fail).progressed.connect(self.progressed)
        self.changed.emit()

    def located(self, error: Error) -> Error:
        """An error of the job that was asked about, with the script's lines."""
        return step.locate(error) if (step := self.step) else error

    def stop(self) -> None:
        self._latest.cancel()

    def clear(self) -> None:
        self._forget()
        self.changed.emit()

    def _forget(self) -> None:
        self._latest.abandon()
        self.asked = self.answer = self.error = None

    def _succeed(self, answer: Answer) -> None:
        self.answer = answer
        self.changed.emit()

    def _fail(self, error: Error) -> None:
        self.error = error
        self.changed.emit()
