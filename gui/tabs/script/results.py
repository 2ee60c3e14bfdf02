"""The right pane of a script's tab: the current step's rows and chart, and other parts' pages."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from mapfold.core.browsing.layout import ColumnLayout
from mapfold.core.browsing.sources import Query
from mapfold.core.javascript.effects.emits import key_field
from mapfold.core.namespace import Namespace
from mapfold.gui.chart.page import ChartPage
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.keys import key_text
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.runs import FinishedStep, StepResults
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.layout import BAR, column, frame, row, splitter
from mapfold.gui.widgets.lazy_page import LazyPage
from mapfold.gui.widgets.text import label
from mapfold.gui.widgets.veil import Veil

_Part = TypeVar("_Part", bound=QWidget)

_NO_ROWS = ("No rows yet", f"Press Run, or {key_text('F5')}.")


class ResultsPane(QTabWidget):
    """Other parts add their own pages. What they put in `rows_page` opens under the rows."""

    def __init__(
        self,
        state: WindowState,
        document: ScriptDocument,
        results: StepResults,
        title: Callable[[], str],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setAccessibleName("Results")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._state, self._document, self._results = state, document, results
        self._shown: FinishedStep | None = None
        self._layouts: dict[int, ColumnLayout] = defaultdict(ColumnLayout)  # By step.
        self.rows_page = splitter(Qt.Orientation.Vertical)
        self.addTab(self.rows_page, "Rows")
        self.view = DocumentView(state.tasks, self.rows_page)
        self.view.clear(*_NO_ROWS)
        self.veil = Veil(self.view)
        self.rows_page.setFocusProxy(self.view)
        self._chart = LazyPage(self, "Chart", partial(self._make_chart, title))

        results.changed.connect(self._show_step)
        self.view.model.loaded.connect(self._follow_table)
        state.contents.written.connect(self._reload_stored)
        self.view.model.failed.connect(lambda error: self.view.clear("No rows", str(error)))

    @property
    def chart(self) -> ChartPage:
        return self._chart.content

    def add_under_rows(
        self,
        title: str,
        make: Callable[[QWidget], _Part],
        close: Callable[[], object],
        share: float,
    ) -> tuple[_Part, QWidget]:
        """A new part, and its box with a title and a Close button. It gets `share` of the room."""
        box = QWidget(self.rows_page)
        part, button = make(box), icon_button(f"Close “{title}”", "close", close)
        heading = frame("views", row(label(title, "strong"), None, button), BAR)
        box.setLayout(column(heading, part, grow=part))
        shares = [1 - share, *[share] * (self.rows_page.count() - 1)]
        self.rows_page.setSizes([int(10_000 * each) for each in shares])
        return part, box

    def show_count(self, page: QWidget, title: str, count: int) -> None:
        self.setTabText(self.indexOf(page), f"{title} {count:,}" if count else title)

    def _show_step(self) -> None:
        before, finished = self._shown, self._results.current
        self.veil.say(self._results.staleness(self._document.number))
        if finished is before:
            return
        self._shown = finished
        if finished:
            is_rerun = before is not None and before.step.number == finished.step.number
            self.view.set_column_layout(self._layouts[finished.step.number])
            if_empty = ("No rows", _why_empty(finished))
            self.view.load(finished.outcome.rows, if_empty, is_rerun=is_rerun)
        else:
            self.view.clear(*_NO_ROWS)
            self._follow_table()

    def _follow_table(self) -> None:
        if self._chart.is_made:
            self._fill(self.chart)

    def _reload_stored(self, namespace: Namespace) -> None:
        source = self.view.source
        if (
            isinstance(source, Query)
            and source.namespace == namespace
            and not self.view.model.loading
        ):
            self.view.reload()

    def _make_chart(self, title: Callable[[], str], parent: QWidget) -> ChartPage:
        chart = ChartPage(self._state, title, parent)
        self._fill(chart)
        return chart

    def _fill(self, chart: ChartPage) -> None:
        if (finished := self._shown) and (source := self.view.model.source):
            name = None if self.view.refinements.is_grouped else key_field(finished.step.job.map)
            chart.load(source, name or "key", self.view.model.order)
        else:
            chart.clear("No chart yet", _NO_ROWS[1])


def _why_empty(finished: FinishedStep) -> str:
    if finished.outcome.is_pipeline:
        return "No document fits, or gets through every stage."
    if "input" not in (counts := finished.outcome.counts):
        return "Check the query, and that map calls emit(key, value)."
    if counts["input"]:
        return "Map emitted nothing. Check that it calls emit(key, value)."
    return "No document was read. Check the query."
