"""Runs the preview after each edit: one call at a time, of which only the latest counts."""

from __future__ import annotations

import threading
from functools import partial

from PySide6.QtCore import QObject, Signal

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.preview.focus import AtPosition, Focus
from mapfold.core.insight.preview.previewer import JobPreview, JobPreviewer
from mapfold.core.mapreduce.job import Job
from mapfold.core.watch import Watch
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task, debounced
from mapfold.gui.tabs.job.insight.context import JobContext

_PAUSE_MS = 20
_SLOW_MS = 500


class LivePreview(QObject):
    """Previews the job as it is typed. It holds a worker only between `start` and `stop`."""

    previewed = TypedSignal[JobPreview]()
    delayed = Signal()  # What is on show has been out of date for a noticeable time.

    def __init__(self, context: JobContext, parent: QObject) -> None:
        super().__init__(parent)
        self.focus: Focus = AtPosition(0)
        self._context = context
        self._job, self._error = context.job(), context.document.error
        self._previewer: _PreviewerHandle | None = None
        self._task: Task | None = None
        self._is_due = False
        self._is_sampled = False
        self._forgets = False
        self._pause = debounced(self, _PAUSE_MS, self._run_if_due)
        self._slow = debounced(self, _SLOW_MS, self.delayed.emit)
        context.changed.connect(self._note_edit)
        context.data_invalidated.connect(self._read_again)

    @property
    def is_settled(self) -> bool:
        return not (self._task or self._pause.isActive())

    def start(self) -> None:
        self._is_sampled = False
        self._previewer = self._previewer or _PreviewerHandle(self._context.document.database)
        self._request()

    def stop(self) -> None:
        self._pause.stop()
        self._slow.stop()
        if self._task:
            self._task.abandon()
        if self._previewer:
            self._previewer.close()
            self._previewer = None

    def look_at(self, focus: Focus) -> None:
        self.focus = focus
        self._request()

    def _note_edit(self) -> None:
        before, self._job = self._job, self._context.job()
        error, self._error = self._error, self._context.document.error
        if before == self._job:
            if error or self._error:
                self._request()
            return
        if _input(before) != _input(self._job):
            self._is_sampled = False
            if isinstance(self.focus, AtPosition) or _input(before)[:2] != _input(self._job)[:2]:
                self.focus = AtPosition(0)
            self._request()
        else:
            # Typing must not keep restarting a slow query, whose documents it would still need.
            self._request(interrupts=self._is_sampled)

    def _read_again(self) -> None:
        self._forgets, self._is_sampled = True, False
        self._request()

    def _request(self, *, interrupts: bool = True) -> None:
        if not self._previewer:
            return
        self._is_due = True
        if self._task and interrupts:
            self._task.abandon()
        for timer in (self._pause, self._slow):
            if not timer.isActive():
                timer.start()

    def _run_if_due(self) -> None:
        if self._task or not (self._previewer and self._is_due):
            return
        if self._error and not self._context.document.lacks_input:
            self._is_due = False
            self._fail(self._error)
            return
        if self._previewer.database is not (database := self._context.document.database):
            self._previewer.close()
            self._previewer = _PreviewerHandle(database)
        work = partial(self._previewer.preview, self._job, self.focus, self._forgets)
        self._is_due = self._forgets = False
        self._task = self._context.state.background.start(work, self._show, self._fail, owner=self)
        self._task.ended.connect(self._go_on)

    def _show(self, preview: JobPreview) -> None:
        self._is_sampled = True
        if not self._is_due:
            self._slow.stop()
            self.previewed.emit(preview)

    def _fail(self, error: Error) -> None:
        self._show(JobPreview(failure=error))

    def _go_on(self) -> None:
        self._task = None
        self._run_if_due()


class _PreviewerHandle:
    """A previewer that can be given up at once, even while a thread is using it."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._previewer = JobPreviewer(database)
        self._lock = threading.Lock()
        self._is_busy = self._is_closed = False

    def preview(self, job: Job, focus: Focus, forgets: bool, watch: Watch) -> JobPreview:
        if not job.collection:
            return JobPreview(note="Choose the input, in the bar.")
        with self._lock:
            self._is_busy = True
        try:
            if forgets:
                self._previewer.forget()
            return self._previewer.preview(job, focus, watch)
        finally:
            with self._lock:
                self._is_busy = False
                self._close_if_done()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._close_if_done()

    def _close_if_done(self) -> None:
        if self._is_closed and not self._is_busy:
            self._previewer.close()


def _input(job: Job) -> tuple[object, ...]:
    return (job.connection, job.database), job.collection, job.query, job.sort, job.limit
