"""The lower half of a job's tab: its rows, its log, and its progress or statistics."""

from __future__ import annotations

from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QTabWidget, QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.gui import theme
from mapfold.gui.chart.page import ChartPage
from mapfold.gui.documents.sources import Query
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.job.run import Outcome
from mapfold.gui.job.statistics import Statistics
from mapfold.gui.tasks import LOG_LINES, Tasks
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.layout import column, frame
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.progress import Progress
from mapfold.gui.widgets.text import label

_DOING = {"map": "Mapping", "reduce": "Reducing", "finalize": "Finalizing", "write": "Writing"}
_LOG_TAB = 2
_RUN_AGAIN = "Press Run, or F5, to try again."


class Results(QWidget):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.banner = Banner()
        self.view = DocumentView(tasks)
        self.view.clear("No rows yet", "Press Run, or F5, to run the job.")
        self.view.model.failed.connect(self.show_failure)
        self.log = QPlainTextEdit(readOnly=True, maximumBlockCount=LOG_LINES)
        self.log.setAccessibleName("Log")
        self.log.document().setDocumentMargin(12)
        self.log.setFont(theme.code_font())
        self.log.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._log_pages = QStackedWidget()
        advice = "Call print(…) or console.log(…) in a function, and run the job."
        self._log_pages.addWidget(Placeholder("Nothing printed", advice))
        self._log_pages.addWidget(self.log)
        self.chart = ChartPage(tasks)
        self.chart.failed.connect(self.banner.show_error)
        self.pages = QTabWidget()
        self.pages.setAccessibleName("Results")
        self.pages.addTab(self.view, "Rows")
        self.pages.addTab(self.chart, "Chart")
        self.pages.addTab(self._log_pages, "Log")
        self.destination = label(role="caption")
        self.destination.setContentsMargins(0, 0, 12, 8)
        self.pages.setCornerWidget(self.destination)

        self.progress = Progress()
        self.statistics = Statistics()
        self._status = QStackedWidget()
        self._status.addWidget(self.progress)
        self._status.addWidget(self.statistics)
        self._footer = frame("footer", column(self._status))
        self._footer.hide()
        self.setLayout(column(self.banner, self.pages, self._footer, grow=self.pages))

    def show_start(self) -> None:
        self.banner.hide()
        self.destination.hide()
        self.log.clear()
        self._log_pages.setCurrentIndex(0)
        self.pages.setTabText(_LOG_TAB, "Log")
        self.view.placeholder.say("Running…", "Press Stop to end the run.")
        self.chart.clear("Running…", "Press Stop to end the run.")
        self.progress.advance("Starting…")
        self._status.setCurrentWidget(self.progress)
        self._footer.show()

    def show_progress(self, stage: str, done: int, total: int) -> None:
        amount = f"{done:,} of {total:,}" if total else f"{done:,}"
        self.progress.advance(f"{_DOING.get(stage, stage)}… {amount}", done, total)

    def show_lines(self, lines: list[str], total: int) -> None:
        self.log.appendPlainText("\n".join(lines))
        self._log_pages.setCurrentWidget(self.log)
        kept = f"last {LOG_LINES:,} of " if total > LOG_LINES else ""
        self.pages.setTabText(_LOG_TAB, f"Log ({kept}{total:,})")

    def show_outcome(self, outcome: Outcome) -> None:
        emitted = "Map emitted nothing. Check that it calls emit(key, value)."
        advice = emitted if outcome.counts["input"] else "No document was read. Check the query."
        self.view.load(outcome.rows, ("No rows", advice))
        self.chart.load(outcome.rows)
        self.statistics.show_outcome(outcome)
        self._status.setCurrentWidget(self.statistics)
        if isinstance(outcome.rows, Query):
            self.destination.setText(f"Stored in {outcome.rows.namespace}")
            self.destination.show()

    def show_failure(self, error: Error) -> None:
        self._footer.hide()
        self.chart.clear("No chart", _RUN_AGAIN)
        if error.code == ErrorCode.Interrupted:
            self.view.clear("Stopped", f"Nothing was written. {_RUN_AGAIN}")
        else:
            self.banner.show_error(error)
            self.view.clear("No rows", _RUN_AGAIN)
