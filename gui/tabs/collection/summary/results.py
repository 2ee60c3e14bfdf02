"""A summary's answer as a table or a chart, and the documents behind the number that is clicked."""

from __future__ import annotations

from PySide6.QtCore import QMargins, QModelIndex, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QMenu, QTabWidget, QWidget

from mapfold.core.browsing.cells import Column, cell_text
from mapfold.core.browsing.layout import ColumnLayout
from mapfold.core.charts.choice import ChartSpec, Kind
from mapfold.core.summaries.answer import Answer, ChartRows
from mapfold.core.summaries.columns import TOTAL, title_of
from mapfold.core.summaries.measures import SHARES
from mapfold.core.wording import counted
from mapfold.gui.chart.page import ChartPage
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.buttons import close_button
from mapfold.gui.widgets.layout import column, frame, row, splitter
from mapfold.gui.widgets.lazy_page import LazyPage
from mapfold.gui.widgets.text import ElidedLabel
from mapfold.gui.widgets.veil import Veil


class DrillDownPane(QWidget):
    """The documents that went into one number of the answer."""

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self._counting = LatestTask(state.tasks, self)
        self.heading = ElidedLabel("")
        self.view = DocumentView(state.tasks, self)
        top = row(self.heading, close_button(self), grow=self.heading)
        self.setLayout(
            column(frame("behind", top, QMargins(12, 2, 6, 2)), self.view, grow=self.view)
        )
        self.view.model.failed.connect(lambda error: self.view.clear("No documents", str(error)))
        self.hide()

    def show_cell(self, answer: Answer, row: dict[str, object], column: tuple[str, ...]) -> None:
        source = answer.behind(row, column)
        keys = ", ".join(f"{name} {cell_text(value)}" for name, value in source.keys.items())
        which = f" with {keys}" if keys else ""
        self.heading.setText(f"Documents{which}")
        self.view.clear("Loading…")
        self.view.load(source, ("No documents", "Nothing went into this number."))
        self._counting.start(
            source.count, lambda count: self.heading.setText(counted(count, "document") + which)
        )
        self.show()

    def dismiss(self) -> None:
        self._counting.abandon()
        self.view.model.clear()
        self.hide()


class SummaryResults(QTabWidget):
    changed = Signal()  # What there is to export.

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName("Answer")
        self.answer: Answer | None = None
        self._state = state
        self._reason = ("", "")
        panes = splitter(Qt.Orientation.Vertical)
        self.addTab(panes, "Answer")
        self.view = DocumentView(state.tasks, panes)
        self.behind = DrillDownPane(state, panes)
        panes.setSizes([1000, 1000])
        self.veil = Veil(self.view)
        self._chart = LazyPage(self, "Chart", self._make_chart)
        self.view.menu_extras.append(self._extend_menu)

        self.view.model.loaded.connect(self._follow_table)
        self.view.table.clicked.connect(self._follow_click)
        self.view.model.failed.connect(lambda error: self.say("No answer", str(error)))
        for view in (self.view, self.behind.view):
            view.model.changed.connect(self.changed)
            view.selection_changed.connect(self.changed)

    @property
    def chart(self) -> ChartPage:
        return self._chart.content

    @property
    def exported_view(self) -> DocumentView:
        """The answer, unless the user is working in the documents behind it."""
        focused = QApplication.focusWidget()
        return self.behind.view if focused and self.behind.isAncestorOf(focused) else self.view

    def show_answer(self, answer: Answer) -> None:
        before = self.answer
        is_rerun = before is not None and before.summary == answer.summary
        self.answer = answer
        self.veil.say("")
        self.behind.dismiss()
        if_empty = "No groups", "No document passes the query and the filters."
        totals = self.view.panes.totals
        totals.is_total_row = lambda row: row == answer.totals
        totals.is_total_column = lambda column: column[0] == TOTAL
        if not is_rerun:
            pins: dict[Column, bool] = {(key,): True for key in answer.columns.row_keys}
            self.view.set_column_layout(ColumnLayout(pins=pins))
        if self._chart.is_made and (not before or before.columns != answer.columns):
            self.chart.choose(_first_chart(answer))
        self.view.load(answer, if_empty, is_rerun=is_rerun)

    def say(self, heading: str, advice: str = "") -> None:
        self.answer, self._reason = None, (heading, advice)
        self.behind.dismiss()
        self.veil.say("")
        self.view.clear(heading, advice)
        self._follow_table()

    def release(self) -> None:
        for view in (self.view, self.behind.view):
            view.model.release()

    def _follow_table(self) -> None:
        if self._chart.is_made:
            self._fill(self.chart)

    def _follow_click(self, index: QModelIndex) -> None:
        if not QApplication.keyboardModifiers():  # With Shift or Ctrl, a selection is being made.
            self._open(index)

    def _is_number(self, index: QModelIndex) -> bool:
        answer, view = self.answer, self.view
        if not answer or not index.isValid() or view.model.loading or view.refinements.is_grouped:
            return False
        return bool(answer.measure_in(view.model.columns[index.column()]))

    def _open(self, index: QModelIndex) -> None:
        if self.answer and self._is_number(index):
            model = self.view.model
            self.behind.show_cell(
                self.answer, model.documents[index.row()], model.columns[index.column()]
            )
            QTimer.singleShot(
                0, self, lambda: self.view.table.scrollTo(self.view.table.currentIndex())
            )

    def _extend_menu(self, menu: QMenu) -> None:
        if self._is_number(index := self.view.table.currentIndex()):
            menu.addAction("Show its &documents", lambda: self._open(index))

    def _make_chart(self, parent: QWidget) -> ChartPage:
        chart = ChartPage(
            self._state, lambda: title_of(self.answer.summary) if self.answer else "", parent
        )
        chart.choose(_first_chart(self.answer) if self.answer else None)
        self._fill(chart)
        return chart

    def _fill(self, chart: ChartPage) -> None:
        answer, model = self.answer, self.view.model
        if not (answer and model.source):
            chart.clear(*self._reason)
        elif self.view.refinements.is_grouped:
            chart.load(model.source, "key", model.order)
        else:
            key = " and ".join(answer.columns.keys) or "all"
            chart.load(ChartRows(answer, model.source), key, model.order)


def _first_chart(answer: Answer) -> ChartSpec | None:
    """Two keys are drawn as bars within bars, stacked if the measure adds up."""
    columns = answer.columns
    if len(columns.keys) != 2:
        return None
    name, measure = next(iter(columns.measures.items()))
    kind: Kind = "stacked" if measure.kind in ("count", "sum", *SHARES) else "grouped"
    return ChartSpec(kind, ("_id", columns.row_keys[0]), ("value", name))
