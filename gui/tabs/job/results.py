"""The lower half of a job's tab: its rows, its log, and its progress or statistics."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMargins, Signal
from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

from mapfold.core.browsing.sources import Query
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.effects.emits import key_field
from mapfold.core.jobs.execution import Outcome
from mapfold.gui import theme
from mapfold.gui.chart.page import ChartPage
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.tasks import LOG_LINES, Tasks
from mapfold.gui.tabs.job.statistics import Statistics
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.layout import GAP, column, frame, row, stacked
from mapfold.gui.widgets.lazy_page import LazyPage
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.progress import Progress
from mapfold.gui.widgets.text import label

_DOING = {"map": "Mapping", "reduce": "Reducing", "finalize": "Finalizing", "write": "Writing"}
_CHART_TAB, _LOG_TAB = 1, 2
_FEW_ROWS = 3
_RUN_AGAIN = "Press Run, or F5, to try again."


class ResultsPane(QWidget):
    """A run's rows, chart and log. The tab places `footer`, which needs the whole width."""

    reported = Signal(str)
    charting = Signal(bool)  # Whether the page now on show is the chart.
    enlarged = Signal(bool)  # Whether it wants the editors' room as well.
    crowded = Signal()  # More rows have come than fit under tall editors.

    def __init__(self, tasks: Tasks, title: Callable[[], str], parent: QWidget) -> None:
        super().__init__(parent)
        self._is_atomic = True
        self._hides_code = False
        self.banner = Banner()
        self.pages = QTabWidget()
        self.pages.setAccessibleName("Results")
        self.setLayout(column(self.banner, self.pages, grow=self.pages))
        self.view = LazyPage(self.pages, "Rows", partial(DocumentView, tasks)).content
        self.view.clear("No rows yet", "Press Run, or F5, to run the job.")
        self.view.model.failed.connect(self.show_failure)
        self.log = QPlainTextEdit(readOnly=True, maximumBlockCount=LOG_LINES)
        self.log.setAccessibleName("Log")
        self.log.document().setDocumentMargin(12)
        self.log.setFont(theme.code_font())
        self.log.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        advice = "Call print(…) or console.log(…) in a function, and run the job."
        self._log_pages = stacked(Placeholder("Nothing printed", advice), self.log)
        self._last_update: Callable[[ChartPage], object] = lambda _: None
        self._chart = LazyPage(self.pages, "Chart", partial(self._make_chart, tasks, title))
        self.pages.addTab(self._log_pages, "Log")
        self.destination = label(role="caption")
        self.code_switch = link("Hide code", lambda: self._hide_code(not self._hides_code))
        corner = row(self.destination, self.code_switch, gap=2 * GAP)
        self.pages.setCornerWidget(frame("", corner, QMargins(0, 0, 12, 4)))

        self.pages.currentChanged.connect(self._claim_room)

        self.progress = Progress()
        self.statistics = Statistics()
        self._status = stacked(self.progress, self.statistics)
        self.footer = frame("footer", column(self._status), QMargins(12, 4, 12, 4))
        self.footer.hide()

    @property
    def chart(self) -> ChartPage:
        return self._chart.content

    def make_way(self) -> None:
        """Bring the code back."""
        self._hide_code(False)
        if self.pages.currentIndex() == _CHART_TAB:
            self.pages.setCurrentIndex(0)

    def show_start(self, is_atomic: bool) -> None:
        """`is_atomic` is whether a run that stops leaves nothing behind."""
        self._is_atomic = is_atomic
        self.banner.hide()
        self.destination.hide()
        self.log.clear()
        self._log_pages.setCurrentIndex(0)
        self.pages.setTabText(_LOG_TAB, "Log")
        self.view.placeholder.say("Running…", "Press Stop to end the run.")
        self._update_chart(lambda chart: chart.clear("Running…", "Press Stop to end the run."))
        self.progress.advance("Starting…")
        self._status.setCurrentWidget(self.progress)
        self.footer.show()

    def show_progress(self, stage: str, done: int, total: int) -> None:
        if stage == "server":
            self.progress.advance("Running on the server…")
        elif stage == "map" and 0 < total <= done:
            self.progress.advance("Sorting the keys…")
        else:
            amount = f"{done:,} of {total:,}" if total else f"{done:,}"
            self.progress.advance(f"{_DOING.get(stage, stage)}… {amount}", done, total)

    def show_lines(self, lines: list[str], total: int) -> None:
        self.log.appendPlainText("\n".join(lines))
        self._log_pages.setCurrentWidget(self.log)
        kept = f"last {LOG_LINES:,} of " if total > LOG_LINES else ""
        self.pages.setTabText(_LOG_TAB, f"Log ({kept}{total:,})")

    def show_outcome(self, outcome: Outcome) -> None:
        emitted = "Map emitted nothing. Check that it calls emit(key, value)."
        if "input" not in outcome.counts:
            advice = "Check the query, and that map calls emit(key, value)."
        else:
            advice = (
                emitted if outcome.counts["input"] else "No document was read. Check the query."
            )
        self.view.load(outcome.rows, ("No rows", advice))
        key = key_field(outcome.job.map) or "key"
        self._update_chart(lambda chart: chart.load(outcome.rows, key))
        self.statistics.show_outcome(outcome)
        self._status.setCurrentWidget(self.statistics)
        if isinstance(outcome.rows, Query):
            self.destination.setText(f"Stored in {outcome.rows.namespace.label}")
            self.destination.show()
        if "output" not in outcome.counts or outcome.counts["output"] > _FEW_ROWS:
            self.crowded.emit()

    def show_failure(self, error: Error) -> None:
        self.footer.hide()
        self._update_chart(lambda chart: chart.clear("No chart", _RUN_AGAIN))
        self.make_way()
        if error.code == ErrorCode.Interrupted:
            left = "Nothing was written." if self._is_atomic else "Some rows may have been written."
            self.view.clear("Stopped", f"{left} {_RUN_AGAIN}")
        else:
            self.banner.show_error(error)
            self.view.clear("No rows", _RUN_AGAIN)

    def _hide_code(self, hides: bool) -> None:
        self._hides_code = hides
        self.code_switch.setText("Show code" if hides else "Hide code")
        self._claim_room()

    def _claim_room(self) -> None:
        is_charting = self.pages.currentIndex() == _CHART_TAB
        self.code_switch.setVisible(not is_charting)
        self.enlarged.emit(is_charting or self._hides_code)
        self.charting.emit(is_charting)

    def _update_chart(self, update: Callable[[ChartPage], object]) -> None:
        self._last_update = update
        if self._chart.is_made:
            update(self.chart)

    def _make_chart(self, tasks: Tasks, title: Callable[[], str], parent: QWidget) -> ChartPage:
        chart = ChartPage(tasks, title, parent)
        chart.failed.connect(self.banner.show_error)
        chart.saved.connect(self.reported)
        self._last_update(chart)
        return chart
