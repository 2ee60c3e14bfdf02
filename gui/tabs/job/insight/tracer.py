"""The ways from a result row to its trace: a button, a menu, a shortcut, and selecting it."""

from __future__ import annotations

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from mapfold.core.insight.trace.tracing import Trace, trace_key
from mapfold.core.values.order import sort_key
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext, JobSnapshot
from mapfold.gui.widgets.buttons import tool_button

_PAUSE_MS = 120  # For someone who is running down the rows with an arrow key.
_LOOK = Action.TRACE.value


class Tracer(QObject):
    begun = Signal()

    def __init__(self, context: JobContext, view: DocumentView) -> None:
        super().__init__(context)
        self.result: AsyncResult[Trace] = AsyncResult(context)
        self._view = view
        self._ran: JobSnapshot | None = None
        self._traced: bytes | None = None
        self._follows = False
        self._pause = debounced(self, _PAUSE_MS, self._trace_selected)
        self.button = tool_button(_LOOK.short, _LOOK.icon, "accent")
        self.button.setObjectName("trace")
        self.button.setToolTip(f"Show the documents behind the selected row ({_LOOK.keys[0]})")
        self.button.clicked.connect(self.trace)
        view.add_control(self.button)
        view.menu_extras = self._extend_menu
        view.table.selectionModel().selectionChanged.connect(lambda: self._pause.start())

    def enabled_actions(self) -> Handlers:
        return {Action.TRACE: self.trace} if self._ran and self._view.model.documents else {}

    def set_run(self, ran: JobSnapshot | None) -> None:
        """The job as it was when it gave the rows, whatever has been typed since."""
        self._ran, self._traced = ran, None
        self.result.clear()

    def follow(self, follows: bool) -> None:
        """While the trace is in view, it follows the selection."""
        self._follows = follows
        if follows:
            self._pause.start()

    def trace(self) -> None:
        if not self._view.has_selection:
            self._view.select_first()
        self._traced = None
        self._ask()
        self.begun.emit()

    def _trace_selected(self) -> None:
        # A trace reads all of the input, which on a server must be asked for each time.
        is_local = self._ran and not self._ran.job.connection
        if self._follows and is_local and self._view.has_selection:
            self._ask()

    def _ask(self) -> None:
        if not (self._ran and (row := self._view.current_document)):
            return
        if (rank := sort_key(key := row["_id"])) != self._traced:
            self._traced = rank
            self.result.ask(lambda db, job, watch: trace_key(db, job, key, watch), self._ran)

    def _extend_menu(self, menu: QMenu) -> None:
        if self.enabled_actions():
            menu.addAction(theme.icon(_LOOK.icon), f"{_LOOK.text}\t{_LOOK.keys[0]}", self.trace)
