"""The ways from a result row to its trace: a button, a menu, a shortcut, and selecting it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu, QWidget

from mapfold.core.insight.trace.tracing import Trace, trace_key
from mapfold.core.values.order import sort_key
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext, JobSnapshot
from mapfold.gui.tabs.job.insight.trace import TracePanel
from mapfold.gui.tabs.script.results import ResultsPane
from mapfold.gui.tabs.script.runs import StepResults
from mapfold.gui.widgets.buttons import tool_button

_PAUSE_MS = 120  # For someone who is running down the rows with an arrow key.
_LOOK = Action.TRACE.value


class Tracer(QObject):
    begun = Signal()

    _box: QWidget

    def __init__(
        self, context: JobContext, steps: StepResults, pane: ResultsPane, run: Callable[[], object]
    ) -> None:
        super().__init__(context)
        self.result: AsyncResult[Trace] = AsyncResult(context)
        self._context, self._steps, self._pane, self._run = context, steps, pane, run
        self._view = view = pane.view
        self._ran: JobSnapshot | None = None
        self._traced: bytes | None = None
        self._follows = False
        self._pause = debounced(self, _PAUSE_MS, self._trace_selected)
        steps.changed.connect(self._follow_step)
        self.button = tool_button(_LOOK.short, _LOOK.icon, "accent")
        self.button.setObjectName("trace")
        self.button.setToolTip(f"Show the documents behind the selected row ({_LOOK.keys[0]})")
        self.button.clicked.connect(self.trace)
        view.add_control(self.button)
        view.menu_extras.append(self._extend_menu)
        view.table.selectionModel().selectionChanged.connect(lambda: self._pause.start())

    def enabled_actions(self) -> Handlers:
        return {Action.TRACE: self.trace} if self._ran and self._view.model.documents else {}

    @cached_property
    def panel(self) -> TracePanel:
        """It opens under the rows, and follows their selection until it is closed."""
        make = partial(TracePanel, self.result, self._run)
        panel, self._box = self._pane.add_under_rows("Trace", make, lambda: self._box.hide(), 0.65)
        return panel

    def _follow_step(self) -> None:
        """A trace uses the step as it was when it gave the rows, whatever has been typed since."""
        step = finished.step if (finished := self._steps.current) else None
        if step is not (self._ran.step if self._ran else None):
            self._ran = self._context.snapshot_of(step) if step else None
            self._traced = None
            self.result.clear()

    def trace(self) -> None:
        if not self._view.has_selection:
            self._view.select_first()
        self._traced = None
        self._ask()
        self.panel.present()
        self._box.show()
        self._follows = True
        self.begun.emit()

    def _trace_selected(self) -> None:
        # A trace reads all of the input, which on a server must be asked for each time.
        is_local = self._ran and not self._ran.job.connection
        if self._follows and self.panel.isVisible() and is_local and self._view.has_selection:
            self._ask()

    def _ask(self) -> None:
        if not (self._ran and (chosen := self._view.current_document)):
            return
        if (rank := sort_key(key := chosen["_id"])) != self._traced:
            self._traced = rank
            self.result.ask(lambda db, job, watch: trace_key(db, job, key, watch), self._ran)

    def _extend_menu(self, menu: QMenu) -> None:
        if self.enabled_actions():
            menu.addAction(theme.icon(_LOOK.icon), f"{_LOOK.text}\t{_LOOK.keys[0]}", self.trace)
