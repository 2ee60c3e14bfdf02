"""The variables and watches of the moment that a session is at, fetched off the GUI thread."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from mapfold.core.errors import Error
from mapfold.core.insight.debugger.listing import StopPoint
from mapfold.core.insight.debugger.recording import RecordedVariable, Recording
from mapfold.core.insight.debugger.values import ValuePreview
from mapfold.core.watch import Watch
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.tabs.job.debugger.session import DebugSession


@dataclass(frozen=True)
class FrameSnapshot:
    """The function that is `level` places down the stack at a moment, and what it can see."""

    recording: Recording
    moment: int
    level: int
    watches: tuple[str, ...]
    variables: list[RecordedVariable] | None = field(default=None, compare=False)
    answers: list[ValuePreview] | None = field(default=None, compare=False)

    @property
    def point(self) -> StopPoint:
        return self.recording.point(self.recording.stack(self.moment)[self.level])

    @property
    def is_complete(self) -> bool:
        return self.variables is not None and self.answers is not None

    def completed(self, watch: Watch) -> FrameSnapshot:
        variables = self.recording.variables(self.moment, watch, self.level)
        if not self.watches:
            return replace(self, variables=variables, answers=[])
        answers = self.recording.evaluate(self.moment, self.watches, watch, self.level)
        return replace(self, variables=variables, answers=answers)


class Inspector(QObject):
    """`snapshot` follows the session at once. What needs a replay is None until that is done."""

    changed = Signal()

    def __init__(self, session: DebugSession) -> None:
        super().__init__(session)
        self.snapshot: FrameSnapshot | None = None
        self.watches: tuple[str, ...] = ()
        self.error: Error | None = None
        self._session = session
        self._completing, self._asking = (
            LatestTask(session.context.state.tasks, self) for _ in range(2)
        )
        session.moved.connect(self.look)

    @property
    def is_busy(self) -> bool:
        return self._completing.is_running or self._asking.is_running

    def look(self, level: int = 0) -> None:
        old, cursor = self.snapshot, self._session.cursor
        self.snapshot = self.error = None
        if old and not (cursor and cursor.recording is old.recording):
            self._completing.abandon()
        if cursor:
            recording, moment = cursor.recording, cursor.moment
            is_known = not level and recording.has_variables(moment)
            variables = recording.variables(moment, Watch()) if is_known else None
            answers: list[ValuePreview] | None = None if self.watches else []
            self.snapshot = FrameSnapshot(
                recording, moment, level, self.watches, variables, answers
            )
            self._complete()
        self.changed.emit()

    def set_watches(self, watches: Sequence[str]) -> None:
        self.watches = tuple(dict.fromkeys(watches))
        self._completing.abandon()  # It may be caught in a watch that never ends.
        self.look(self.snapshot.level if self.snapshot else 0)

    def stop(self) -> None:
        self._completing.cancel()
        self._asking.abandon()

    def fetch(
        self,
        path: Sequence[str],
        skip: int,
        then: Callable[[ValuePreview], object],
        level: int = -1,
    ) -> None:
        """Ask for `Recording.members`. `then` is not called if the session has moved on."""
        if not (snapshot := self.snapshot):
            return

        def work(watch: Watch) -> ValuePreview | None:
            if self.snapshot != snapshot:
                return None
            depth = snapshot.level if level < 0 else level
            return snapshot.recording.members(snapshot.moment, path, skip, watch, depth)

        self._asking.enqueue(
            work, lambda value: value and self.snapshot == snapshot and then(value)
        )

    def _complete(self) -> None:
        """One replay at a time, so that a key held down starts no more workers."""
        if self.snapshot and not self.snapshot.is_complete and not self._completing.is_running:
            self._completing.start(
                self.snapshot.completed, self._take, partial(self._fail, self.snapshot)
            )

    def _take(self, snapshot: FrameSnapshot) -> None:
        if snapshot == self.snapshot:
            self.snapshot = snapshot
            self.changed.emit()
        self._complete()

    def _fail(self, snapshot: FrameSnapshot, error: Error) -> None:
        if snapshot != self.snapshot:
            self._complete()
            return
        failure = ValuePreview("failure", error.message)
        answers = [failure] * len(snapshot.watches)
        self.snapshot = replace(snapshot, variables=snapshot.variables or [], answers=answers)
        self.error = error
        self.changed.emit()
