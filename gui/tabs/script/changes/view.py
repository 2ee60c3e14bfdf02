"""The answer to "Did my edit change any row?": the rows that differ between two results."""

from __future__ import annotations

from dataclasses import asdict

from PySide6.QtCore import QMargins, QModelIndex, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolButton, QWidget

from mapfold.core.browsing.sources import DocumentSource
from mapfold.core.comparing.changes import KINDS, ChangeCounts, Kind
from mapfold.core.comparing.comparison import Comparison, compare
from mapfold.core.comparing.grid import ChangeGrid
from mapfold.core.errors import Error
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask, Tasks
from mapfold.gui.tabs.script.changes.model import SIGNS, ChangesModel
from mapfold.gui.tabs.script.changes.table import ChangesTable, DifferenceList
from mapfold.gui.widgets.buttons import tool_button
from mapfold.gui.widgets.layout import column, frame, panel, row, splitter
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack
from mapfold.gui.widgets.popup import context_menu
from mapfold.gui.widgets.text import RIGHT, ElidedLabel


class ChangesView(QWidget):
    """Two results compared by key. A source must not change meanwhile: see `snapshot`."""

    summarised = TypedSignal[ChangeCounts, str]()  # The counts, and one line that says them.

    def __init__(self, tasks: Tasks, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.model = ChangesModel(self)
        self.table = ChangesTable(self.model, tasks)
        self.differences = DifferenceList()
        self.filters = {kind: self._filter(kind) for kind in KINDS}
        self.titles = ElidedLabel("caption")
        self.titles.setAlignment(RIGHT)
        self.stop = QAction("Stop", self)
        self.stop.triggered.connect(self._stop)
        self.placeholder = Placeholder("", "", self.stop)
        self._task = LatestTask(tasks, self)
        self._comparison, self._grid = Comparison([], Watch()), ChangeGrid([])

        controls = row(*self.filters.values(), self.titles, grow=self.titles, gap=4)
        panes = splitter(Qt.Orientation.Vertical, (self.table, 3), (self.differences, 1))
        bar = frame("views", controls, QMargins(8, 4, 12, 4))
        self._content = panel(column(bar, panes, grow=panes))
        self._pages = PlaceholderStack(self.placeholder, self._content)
        self.setLayout(column(self._pages))
        self.setFocusProxy(self.table)

        self.table.selectionModel().currentRowChanged.connect(self._show_differences)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)
        self.clear()

    def compare(
        self, before: DocumentSource, after: DocumentSource, before_title: str, after_title: str
    ) -> None:
        """Compare them in a task, in place of any comparison that is under way."""

        def work(watch: Watch) -> tuple[Comparison, ChangeGrid]:
            comparison = compare(before, after, watch)
            return comparison, ChangeGrid.of(comparison, watch)

        self._say("Comparing…")
        self.stop.setEnabled(True)
        self.model.titles = {"before": before_title, "after": after_title}
        details = f"Before: {before_title}\nAfter: {after_title}"
        self.titles.say(f"{before_title} → {after_title}", details)
        self._task.start(work, self._show, self._fail).progressed.connect(self._show_progress)

    def clear(self) -> None:
        self._say(
            "Nothing to compare yet", "Run the job again to see which rows your edit changes."
        )

    def enabled_actions(self) -> Handlers:
        return {Action.COPY: self.table.copy} if self.table.selectionModel().hasSelection() else {}

    def _filter(self, kind: Kind) -> QToolButton:
        button = tool_button()
        button.setCheckable(True)
        button.setToolTip(f"Show only the {kind} rows")
        button.setProperty("kind", kind)
        button.clicked.connect(lambda: self._choose(kind))
        return button

    def _choose(self, kind: Kind) -> None:
        for other, button in self.filters.items():
            button.setChecked(other == kind and button.isChecked())
        self._fill()

    def _say(self, heading: str, advice: str = "") -> None:
        """End any comparison, and let go of the last one's rows."""
        self._task.abandon()
        self._comparison, self._grid = Comparison([], Watch()), ChangeGrid([])
        self._fill()
        self.stop.setEnabled(False)
        self._pages.say(heading, advice)

    def _stop(self) -> None:
        self._say("The comparison was stopped")

    def _fail(self, error: Error) -> None:
        self._say("The rows could not be compared", str(error))

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        advice = "Sorting the rows by key" if stage == "sorting" else counted(done, "row")
        self.placeholder.advice.setText(advice)

    def _show(self, outcome: tuple[Comparison, ChangeGrid]) -> None:
        counts = outcome[0].counts
        if counts.differing:
            self._comparison, self._grid = outcome
            for kind, button in self.filters.items():
                count = asdict(counts)[kind]
                button.setText(f"{SIGNS[kind]} {count:,} {kind}")
                button.setVisible(count > 0)
                button.setChecked(False)
            self.differences.setVisible(self._grid.hides_differences)
            self._fill()
            self._pages.setCurrentWidget(self._content)
        else:
            compared = f"{counted(counts.unchanged, 'row')} compared"
            self._say(counts.wording, f"{self.titles.text()}\n{compared}")
        self.summarised.emit(counts, counts.wording)

    def _fill(self) -> None:
        chosen = [kind for kind, button in self.filters.items() if button.isChecked()]
        self.model.show(self._comparison, self._grid.columns, chosen or KINDS)
        self.table.fit_columns()
        self.table.scrollToTop()
        self.differences.clear()
        if self._grid.hides_differences:
            self.table.selectRow(0)

    def _show_differences(self, current: QModelIndex) -> None:
        if current.isValid() and self._grid.hides_differences:
            self.differences.show_change(self.model.changes[current.row()])

    def _show_menu(self, point: QPoint) -> None:
        menu = context_menu(self)
        menu.addAction("&Copy", self.table.copy).setEnabled(bool(self.enabled_actions()))
        menu.addAction("Select &all", self.table.selectAll)
        menu.popup(self.table.viewport().mapToGlobal(point))
