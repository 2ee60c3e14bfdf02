"""Comparing a step's rows with its baseline after each run, and pinning one."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.rows import Rows
from mapfold.core.comparing.changes import ChangeCounts
from mapfold.core.comparing.comparison import snapshot
from mapfold.core.comparing.dry_run import dry_run
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.changes.view import ChangesView
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.footer import RunFooter
from mapfold.gui.tabs.script.results import ResultsPane
from mapfold.gui.tabs.script.runs import Baseline, FinishedStep, StepResults
from mapfold.gui.tabs.script.timeline import TimelineEntry
from mapfold.gui.widgets.buttons import icon_button, link
from mapfold.gui.widgets.lazy_page import LazyPage
from mapfold.gui.widgets.text import tooltip
from mapfold.gui.widgets.veil import Veil


class BaselineComparer(QObject):
    """The Changes page, and the summary and the pin in the footer."""

    changed = Signal()  # A baseline is being made, or is no longer.
    wanted = Signal()  # The user has asked for the page.

    def __init__(
        self,
        state: WindowState,
        document: ScriptDocument,
        results: StepResults,
        pane: ResultsPane,
        footer: RunFooter,
    ) -> None:
        super().__init__(pane)
        self._state, self._document, self._results = state, document, results
        self._compared: tuple[object, object] = (None, None)
        self.copying = LatestTask(state.tasks, self)
        self.page = LazyPage(pane, "Changes", self._make_view)
        self.veil = Veil(self.page)
        self.summary = link("", self.wanted.emit)
        self.pin = icon_button("Pin these rows as the baseline", "pin-outline", self.toggle_pin)
        self.pin.setCheckable(True)
        footer.statistics.add_widget(self.summary)
        footer.add_widget(self.pin)
        results.changed.connect(self.compare)
        results.replaced.connect(self.compare)
        self.compare()

    def enabled_actions(self) -> Handlers:
        pinning = {Action.PIN_BASELINE: self.toggle_pin} if self.pin.isEnabled() else {}
        return {Action.CHANGES: self.wanted.emit, **pinning}

    def compare(self) -> None:
        number, finished = self._document.number, self._results.current
        baseline, pinned = self._results.baseline(number), self._results.pinned.get(number)
        self.pin.setEnabled(bool(finished or pinned))
        self.pin.setChecked(pinned is not None)
        tip = f"Unpin the baseline: {pinned.title}" if pinned else self.pin.accessibleName()
        self.pin.setToolTip(tooltip(tip))
        self._show_staleness()
        rows = finished and (finished.snapshot or (finished.outcome.rows if pinned else None))
        if (baseline, rows) == self._compared:
            return
        self._compared = baseline, rows
        self.summary.setText("")
        if baseline and rows and rows is not baseline.rows:
            self.page.content.compare(baseline.rows, rows, baseline.title, "This run")
        elif self.page.is_made:
            self.page.content.clear()

    def toggle_pin(self) -> None:
        number, finished = self._document.number, self._results.current
        if number in self._results.pinned or not finished:
            self._results.pin(number, None)
        else:
            copy = partial(snapshot, finished.snapshot or finished.outcome.rows)
            self.copying.start(copy, partial(self._pin, finished), self._state.notifications.error)

    def pin_version(self, entry: TimelineEntry) -> None:
        """Rows are not kept in the history, so the version gets a dry run on today's data."""
        script = replace(self._document.script, text=entry.text, parameters=entry.parameters)
        database, number = self._document.database, max(len(self._document.steps) - 1, 0)
        title = f"Version of {entry.when:%Y-%m-%d %H:%M}"

        def run_version(watch: Watch) -> Baseline:
            with dry_run(database, script, watch) as run:
                return Baseline(title, snapshot(run.rows, watch))

        def pin(baseline: Baseline) -> None:
            self._document.choose_step(number)
            self._results.pin(number, baseline)
            self._state.notifications.success(f"Pinned the rows of the {title.lower()}")

        self.copying.start(run_version, pin, self._state.notifications.error).ended.connect(
            self.changed
        )
        self.changed.emit()

    def _pin(self, finished: FinishedStep, rows: Rows) -> None:
        finished.snapshot = rows
        self._results.pin(finished.step.number, finished.baseline)

    def _make_view(self, parent: QWidget) -> ChangesView:
        view = ChangesView(self._state.background, parent)
        view.summarised.connect(self._summarise)
        view.stackUnder(self.veil)
        return view

    def _show_staleness(self) -> None:
        """The counts are about the last run that gave rows, which may not be the code on show."""
        reason = self._results.staleness(self._document.number)
        self.veil.say(reason)
        self.summary.setEnabled(not reason)

    def _summarise(self, counts: ChangeCounts, wording: str) -> None:
        self.summary.setText(wording)
