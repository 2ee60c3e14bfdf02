"""One tab's debugging: the calls that were found, and the moment that is shown. No widgets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.debugger.breakpoints import Breakpoint
from mapfold.core.insight.debugger.cursor import Cursor
from mapfold.core.insight.debugger.debuggee import Debuggee, StageCall
from mapfold.core.insight.debugger.recording import Recording
from mapfold.core.insight.debugger.search import Findings, Hit, first_calls, search
from mapfold.core.jobs.script import Script, Step
from mapfold.core.mapreduce.job import input_of
from mapfold.core.watch import Watch
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.tabs.job.insight.context import JobContext

# Where in a call to begin. It is asked on the thread that made the recording.
Start = Callable[[Cursor], int]


def at_first_stop(cursor: Cursor) -> int:
    return cursor.stops[0] if cursor.stops else cursor.last if cursor.recording.error else 0


def at_last_stop(cursor: Cursor) -> int:
    return cursor.stops[-1] if cursor.stops else cursor.last


class DebugSession(QObject):
    """`script` is the text that is being debugged, and None between sessions.

    `searched` has the breakpoints that `findings` are for, and is None if nothing was searched.
    """

    cursor: Cursor | None
    error: Error | None

    changed = Signal()
    moved = Signal()  # `cursor` is another.
    progressed = TypedSignal[str, int, int]()
    _found = TypedSignal[Debuggee, Findings]()

    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        self.context = context
        self.breakpoints: Sequence[Breakpoint] = ()
        self._searching, self._recording, self._testing = (
            LatestTask(context.state.tasks, self) for _ in range(3)
        )
        self._found.connect(self._take_findings)
        self._clear()

    @property
    def is_searching(self) -> bool:
        return self._searching.is_running

    @property
    def is_busy(self) -> bool:
        return self.is_searching or self._recording.is_running

    @property
    def is_edited(self) -> bool:
        """Whether the script's lines may no longer be those of the recording."""
        return self.script is not None and self.script != self.context.document.script

    @property
    def staleness(self) -> str:
        if self.is_edited:
            return "The script has changed since."
        if self.script and self._data_version != self.context.data_version:
            return "The data has changed since."
        is_other = self.searched and list(self.searched) != list(self.breakpoints)
        return "The breakpoints have changed since the search." if is_other else ""

    def search(self, step: Step, breakpoints: Sequence[Breakpoint]) -> None:
        """List the calls that reach these breakpoints or throw, and open the first."""

        def begin(debuggee: Debuggee) -> None:
            report = partial(self._found.emit, debuggee)
            self._find(lambda watch: search(debuggee, breakpoints, watch, report))

        self._begin(step, begin, breakpoints)

    def browse(self, step: Step) -> None:
        """List the first documents, and open the first."""
        self._begin(step, lambda it: self._find(lambda watch: Findings(first_calls(it, watch))))

    def show_call(self, step: Step, call: StageCall, start: Start = at_first_stop) -> None:
        def begin(debuggee: Debuggee) -> None:
            self.findings = Findings((Hit(call),))
            self.open(0, start)

        self._begin(step, begin)

    def open(self, index: int, start: Start = at_first_stop) -> None:
        """Record one of the calls that were found."""
        assert self.debuggee
        debuggee, call, breakpoints = self.debuggee, self.findings.hits[index].call, self._usable

        def record(watch: Watch) -> Cursor:
            recording = Recording(debuggee, call, watch, breakpoints)
            cursor = Cursor(recording, 0, recording.stops(breakpoints, watch))
            return cursor.to(start(cursor))

        self.index, self.error = index, None
        self._testing.abandon()
        task = self._recording.start(record, self.move, self._fail_to_record)
        task.progressed.connect(self.progressed)
        self.changed.emit()

    def move(self, cursor: Cursor | None) -> None:
        self.cursor = cursor
        self.moved.emit()
        self.changed.emit()

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        """The call that is open follows them at once. The list waits for the next search."""
        self.breakpoints = breakpoints
        if self.cursor and not self.is_edited:
            work = partial(self.cursor.recording.stops, breakpoints)
            self._testing.start(work, partial(self._take_stops, self.cursor.recording), self._fail)
        self.changed.emit()

    def stop(self) -> None:
        """A search keeps what it has found."""
        (self._searching if self.is_searching else self._recording).cancel()

    def end(self) -> None:
        self._clear()
        self.move(None)

    @property
    def _usable(self) -> Sequence[Breakpoint]:
        return self.searched or () if self.is_edited else self.breakpoints

    def _clear(self) -> None:
        for task in (self._searching, self._recording, self._testing):
            task.abandon()
        self.script: Script | None = None
        self.step: Step | None = None
        self.debuggee: Debuggee | None = None
        self.searched: Sequence[Breakpoint] | None = None
        self.findings = Findings()
        self.index = -1
        self.cursor = None
        self.error = None
        self.is_stopped = False
        self._data_version = self.context.data_version

    def _begin(
        self,
        step: Step,
        then: Callable[[Debuggee], None],
        searched: Sequence[Breakpoint] | None = None,
    ) -> None:
        def take(debuggee: Debuggee) -> None:
            self.debuggee = debuggee
            then(debuggee)

        self._clear()
        self.script, self.step, self.searched = self.context.document.script, step, searched
        self._searching.start(partial(debuggee_of, self.context, step), take, self._fail)
        self.move(None)

    def _find(self, work: Callable[[Watch], Findings]) -> None:
        task = self._searching.start(work, partial(self._take_findings, self.debuggee), self._fail)
        task.progressed.connect(self.progressed)

    def _take_findings(self, debuggee: Debuggee | None, findings: Findings) -> None:
        if debuggee is self.debuggee:
            self.findings = findings
            if findings.hits and self.index < 0:
                self.open(0)
            self.changed.emit()

    def _take_stops(self, recording: Recording, stops: list[int]) -> None:
        if self.cursor and self.cursor.recording is recording:
            self.cursor = replace(self.cursor, stops=stops)
            self.changed.emit()

    def _fail_to_record(self, error: Error) -> None:
        self._fail(error)
        self.move(None)

    def _fail(self, error: Error) -> None:
        if error.code == ErrorCode.Interrupted:
            self.is_stopped = True
        else:
            self.error = self.step.locate(error) if self.step else error
        self.changed.emit()


def debuggee_of(context: JobContext, step: Step, watch: Watch) -> Debuggee:
    database = context.state.servers.database_of(input_of(step.job))
    return Debuggee(database, step.job, watch, step.start_of)
