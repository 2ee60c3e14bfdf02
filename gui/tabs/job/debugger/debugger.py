"""One job tab's debugger: what each of its actions does, and the ways into a session."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QWidget

from mapfold.core.errors import Error
from mapfold.core.insight.debugger.breakpoints import Breakpoint
from mapfold.core.insight.debugger.cursor import Cursor
from mapfold.core.insight.debugger.debuggee import StageCall
from mapfold.core.jobs.script import Step
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.editor.script_editor import ScriptEditor
from mapfold.gui.signals import TypedSignal
from mapfold.gui.tabs.job.debugger.breakpoints import Breakpoints
from mapfold.gui.tabs.job.debugger.code_marks import CodeMarks
from mapfold.gui.tabs.job.debugger.inspector import Inspector
from mapfold.gui.tabs.job.debugger.line_counts import LineCounts
from mapfold.gui.tabs.job.debugger.page import DebugPage
from mapfold.gui.tabs.job.debugger.session import DebugSession, Start, at_first_stop, at_last_stop
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.script.results import ResultsPane
from mapfold.gui.widgets.lazy_page import LazyPage

_Table = dict[Action, Callable[[], object]]
_MOVES: dict[Action, Callable[[Cursor], Cursor]] = {
    Action.STEP_OVER: Cursor.over,
    Action.STEP_INTO: Cursor.into,
    Action.STEP_OUT: Cursor.out,
    Action.CONTINUE: Cursor.resume,
    Action.STEP_BACK: Cursor.back,
    Action.STEP_BACK_INTO: Cursor.back_into,
    Action.REVERSE: Cursor.reverse,
}
_FORWARD = (Action.STEP_OVER, Action.STEP_INTO, Action.STEP_OUT, Action.CONTINUE)
_PAGE_PLACE = 3  # After Rows, Chart and Preview.
_FROM_ROW = {Action.DEBUG_REDUCE: "reduce", Action.DEBUG_FINALIZE: "finalize"}


class Debugger(QObject):
    changed = Signal()  # Its enabled actions, or what a draft keeps.
    page_wanted = TypedSignal[QWidget]()

    def __init__(
        self, tab: QWidget, context: JobContext, editor: ScriptEditor, pane: ResultsPane
    ) -> None:
        super().__init__(context)
        self._context, self._editor, self._pane = context, editor, pane
        self._failure: Error | None = None
        self.session = DebugSession(context)
        self.inspector = Inspector(self.session)
        self.breakpoints = Breakpoints(editor.editor, editor)
        self.marks = CodeMarks(editor.editor, self.breakpoints, self.inspector)
        self.counts = LineCounts(context, editor.editor)
        self.page = LazyPage(pane, "Debug", self._make_page)
        pane.tabBar().moveTab(pane.indexOf(self.page), _PAGE_PLACE)

        self.breakpoints.changed.connect(self._take_breakpoints)
        for signal in (self.session.changed, self.inspector.changed, self.counts.changed):
            signal.connect(self.changed)
        for signal in (self.inspector.changed, context.document.edited):
            signal.connect(self._mark_code)
        context.document.edited.connect(self.session.changed)
        context.document.edited.connect(partial(self.note_failure, None))
        pane.view.menu_extras.append(self._extend_menu)
        context.failure_chosen.connect(self.open_failure)
        tab.installEventFilter(self)

    @property
    def stops(self) -> list[Callable[[], None]]:
        parts = (self.session, self.inspector)
        return [*(part.stop for part in parts if part.is_busy), *self.counts.stops]

    def enabled_actions(self) -> Handlers:
        handlers: _Table = {
            Action.DEBUG: self.debug,
            Action.FIND_THROWS: partial(
                self._with_step, lambda step: self.session.search(step, ())
            ),
            Action.BREAKPOINT: lambda: self.breakpoints.toggle(self._editor.caret_line),
            Action.CONDITION: lambda: self.breakpoints.ask_condition(self._editor.caret_line),
            Action.LINE_COUNTS: self._toggle_counts,
        }
        if self.session.breakpoints:
            handlers[Action.CLEAR_BREAKPOINTS] = self._clear_breakpoints
        if self.session.script:
            handlers[Action.END_DEBUGGING] = self.session.end
        return handlers | self._row_actions() | self._session_actions()

    def debug(self) -> None:
        """Search for the breakpoints. With none, open the call that failed, or the first."""
        breakpoints, failure = self.session.breakpoints, self._failure
        if breakpoints:
            self._with_step(lambda step: self.session.search(step, breakpoints), breakpoints[0])
        elif failure:
            self.open_failure(failure)
        else:
            self._with_step(self.session.browse)

    def open_call(self, call: StageCall, start: Start = at_first_stop) -> None:
        """Open a call of the current step."""
        self._with_step(lambda step: self.session.show_call(step, call, start))

    def open_failure(self, error: Error) -> None:
        """Open a run's error at the statement that threw. A server's may name no document."""
        self._context.document.choose_step(error.details.get("step", self._context.document.number))
        if call := StageCall.blamed_by(error):
            self._with_step(lambda step: self.session.show_call(step, call, lambda at: at.last))
        else:
            self._with_step(lambda step: self.session.search(step, ()))

    def note_failure(self, error: Error | None) -> None:
        """How the last run ended."""
        self._failure = error if error and StageCall.blamed_by(error) else None

    def _extend_menu(self, menu: QMenu) -> None:
        """That of a row."""
        for action, handler in self._row_actions().items():
            menu.addAction(self._context.state.actions[action].icon(), action.value.text, handler)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """F5 continues while a call is in view, as in other debuggers. It runs no job then."""
        is_f5 = (
            isinstance(event, QKeyEvent) and event.keyCombination().toCombined() == Qt.Key.Key_F5
        )
        if not (is_f5 and self.page.isVisible() and self.marks.line):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._session_actions().get(Action.CONTINUE, lambda: None)()
        event.accept()
        return True

    def _session_actions(self) -> _Table:
        session, cursor = self.session, self.session.cursor
        handlers: _Table = {}
        if session.is_edited:
            return handlers
        for action, move in _MOVES.items():
            if cursor and cursor.moment != (cursor.last if action in _FORWARD else 0):
                handlers[action] = partial(self._move, move)
        if session.index > 0:
            handlers[Action.PREVIOUS_CALL] = partial(session.open, session.index - 1)
            if session.searched and cursor and cursor.previous_stop is None:
                handlers[Action.REVERSE] = partial(session.open, session.index - 1, at_last_stop)
        if 0 <= session.index < len(session.findings.hits) - 1:
            handlers[Action.NEXT_CALL] = partial(session.open, session.index + 1)
            if cursor and cursor.next_stop is None and not _is_before_error(cursor):
                handlers[Action.CONTINUE] = handlers[Action.NEXT_CALL]
        return handlers

    def _row_actions(self) -> _Table:
        job, row = self._context.job(), self._pane.view.current_document
        if not row or "_id" not in row or not self._pane.view.has_selection:
            return {}
        return {
            action: partial(self.open_call, StageCall(stage, row["_id"]))
            for action, stage in _FROM_ROW.items()
            if getattr(job, stage).strip()
        }

    def _move(self, move: Callable[[Cursor], Cursor]) -> None:
        if self.session.cursor:
            self.session.move(move(self.session.cursor))
            self.page_wanted.emit(self.page)

    def _with_step(
        self, then: Callable[[Step], object], near: Breakpoint | None = None, *, shows: bool = True
    ) -> None:
        """The current step, unless only another has the line of the breakpoint `near`."""
        document = self._context.document

        def choose() -> None:
            owners = [step for step in document.steps if near and step.function_line(near.place)]
            if owners and document.step not in owners:
                document.choose_step(owners[0].number)
            if document.error or not document.step:
                reason = document.error or "The script has no map/reduce to debug."
                self._context.state.notifications.error(reason)
                return
            if shows:
                self.page_wanted.emit(self.page)
            then(document.step)

        document.when_evaluated(choose)

    def _toggle_counts(self) -> None:
        if self.counts.is_on:
            self.counts.hide()
        else:
            self._with_step(self.counts.measure, shows=False)

    def _take_breakpoints(self) -> None:
        others = self.page.content.other_file.breakpoints if self.page.is_made else []
        self.session.set_breakpoints([*self.breakpoints.all, *others])

    def _clear_breakpoints(self) -> None:
        self.breakpoints.set(())
        if self.page.is_made:
            self.page.content.other_file.clear_breakpoints()

    def _mark_code(self) -> None:
        self.marks.show(None if self.session.is_edited else self.inspector.snapshot)

    def _make_page(self, parent: QWidget) -> DebugPage:
        page = DebugPage(self.session, self.inspector, self.debug, parent)
        page.other_file.breakpoints_changed.connect(self._take_breakpoints)
        return page


def _is_before_error(cursor: Cursor) -> bool:
    return bool(cursor.recording.error) and cursor.moment < cursor.last
