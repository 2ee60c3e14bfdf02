"""Slow work is a plain function of a `Watch`. A `Task` runs it off the GUI thread."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.log_text import origin_of, with_origin
from mapfold.core.watch import Watch
from mapfold.core.wording import shortened
from mapfold.gui.signals import TypedSignal

T = TypeVar("T")

LOG_LINES = 12_000  # Room for all that the engine passes on, unless calls print several lines.
_LOG_LINE_LENGTH = 2000
_REPORT_EVERY_MS = 50


class Task(QThread):
    """A thread for one piece of work. Its signals arrive on the GUI thread, with `ended` last."""

    progressed = TypedSignal[str, int, int]()
    logged = TypedSignal[list[str], int]()  # The latest lines, and how many there were in all.
    succeeded = TypedSignal[Any]()
    failed = TypedSignal[Error]()
    ended = Signal()

    def __init__(self, work: Callable[[Watch], object], watch: Watch, parent: QObject) -> None:
        super().__init__(parent)
        self.has_ended = False
        self._work = work
        self._watch = watch
        self._begun = self.is_abandoned = False
        # A bug leaves this outcome in place, and its traceback on stderr.
        self._outcome: object = Error(
            ErrorCode.InternalError, "mapfold met a bug; the details are in its error output"
        )
        # A timer collects these, so that a loop which prints cannot flood the event queue.
        self._progress: deque[tuple[str, int, int]] = deque(maxlen=1)
        self._lines: deque[str] = deque(maxlen=LOG_LINES)
        self._line_count = 0
        watch.progress = lambda *progress: self._progress.append(progress)
        watch.log = self._note_lines
        self._timer = QTimer(self, interval=_REPORT_EVERY_MS)
        self._timer.timeout.connect(self._report)
        self.finished.connect(self._deliver)

    def begin(self) -> None:
        if not self._begun:
            self._begun = True
            self._timer.start()
            self.start()

    def cancel(self) -> None:
        self._watch.cancel()

    def abandon(self) -> None:
        """Cancel, and report nothing but `ended`."""
        self.is_abandoned = True
        self.cancel()

    def run(self) -> None:
        try:
            self._outcome = self._work(self._watch)
        except Error as error:
            self._outcome = error

    def _note_lines(self, text: str) -> None:
        lines = text.split("\n")
        self._line_count += len(lines)
        kept = (shortened(line, _LOG_LINE_LENGTH) for line in lines[-LOG_LINES:])
        self._lines.extend(with_origin(line, origin_of(text)) for line in kept)

    def _report(self) -> None:
        if self.is_abandoned:
            return
        if self._progress:
            self.progressed.emit(*self._progress.pop())
        if lines := [self._lines.popleft() for _ in range(len(self._lines))]:
            self.logged.emit(lines, self._line_count)

    def _deliver(self) -> None:
        self.wait()
        self._timer.stop()
        self._report()
        self.has_ended = True
        outcome, self._outcome = self._outcome, None
        if not self.is_abandoned:
            signal: Any = self.failed if isinstance(outcome, Error) else self.succeeded
            signal.emit(outcome)
        self.ended.emit()
        self.deleteLater()


class Tasks(QObject):
    """All of one window's tasks, so that none outlives it."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._closed = False

    @property
    def busy(self) -> bool:
        return any(not task.has_ended for task in self.findChildren(Task))

    def start(
        self,
        work: Callable[[Watch], T],
        done: Callable[[T], Any] | None = None,
        failed: Callable[[Error], Any] | None = None,
        *,
        owner: QObject | None = None,
        after: Task | None = None,
        watch: Watch | None = None,
    ) -> Task:
        """Run `work` once `after` has ended. It is abandoned if `owner` is destroyed."""
        task = Task(work, watch or Watch(), self)
        if done:
            task.succeeded.connect(done)
        if failed:
            task.failed.connect(failed)
        if owner:
            owner.destroyed.connect(task.abandon)
        if after and not after.has_ended:
            after.ended.connect(task.begin)
        elif not self._closed:
            task.begin()
        return task

    def abandon(self) -> None:
        for task in self.findChildren(Task):
            task.abandon()

    def close(self) -> None:
        """Cancel everything and wait. Work that ignores its watch, such as a save, completes."""
        self._closed = True
        self.abandon()
        for task in self.findChildren(Task):
            task.begin()
            task.wait()


class LatestTask:
    """The last task that one part started. Its tasks are abandoned if `owner` is destroyed."""

    def __init__(self, tasks: Tasks, owner: QObject | None = None) -> None:
        self.task: Task | None = None
        self._tasks, self._owner = tasks, owner

    @property
    def is_running(self) -> bool:
        return self.task is not None and not (self.task.has_ended or self.task.is_abandoned)

    def start(
        self,
        work: Callable[[Watch], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[Error], object] | None = None,
    ) -> Task:
        """Abandon the last task, so that only this one's outcome is heard."""
        self.abandon()
        self.task = None
        return self.enqueue(work, done, failed)

    def enqueue(
        self,
        work: Callable[[Watch], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[Error], object] | None = None,
    ) -> Task:
        """Run `work` once the last task has ended."""
        self.task = self._tasks.start(work, done, failed, owner=self._owner, after=self.task)
        return self.task

    def cancel(self) -> None:
        if self.task and self.is_running:
            self.task.cancel()

    def abandon(self) -> None:
        if self.task and self.is_running:
            self.task.abandon()


def debounced(owner: QObject, milliseconds: int, call: Callable[[], object]) -> QTimer:
    """A timer that calls once, that long after it was last started."""
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(call)
    return timer
