"""A plan's stages with what each examined, and the index that would spare some of that."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from mapfold.core.insight.explain.report import PlanReport, explain
from mapfold.core.insight.explain.stage_wording import details_of, title_of
from mapfold.core.insight.explain.stages import PlanStage
from mapfold.core.insight.indexes.advice import IndexAdvice
from mapfold.core.insight.indexes.wording import fields_text
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.connections.marks import no_undo_warning, read_only_reason
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.report import ReportTable
from mapfold.gui.widgets.buttons import primary_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.popup import Popup
from mapfold.gui.widgets.text import label, tooltip

_WIDTH = 800
_MOST_ROWS = 10
_FIGURES = {"keys": "Keys", "documents": "Examined", "returned": "Returned", "milliseconds": "ms"}


class PlanPopup(Popup):
    """It runs the query to measure it, and stops that when it closes."""

    accepted = TypedSignal[IndexAdvice]()

    def __init__(
        self, state: WindowState, namespace: Namespace, report: PlanReport, parent: QWidget
    ) -> None:
        super().__init__(parent, _WIDTH)
        self._state, self._namespace = state, namespace
        self._measuring = LatestTask(state.tasks, self)
        self._corner = QPoint()
        self._advice = report.advice
        self.summary = label(role="strong", wraps=True)
        self.cost = label(role="muted", wraps=True)
        self.table = ReportTable("Stages", "Stage", "Details", *_FIGURES.values())
        self.table.set_figures(2, 3, 4, 5)
        self.table.fit(0)
        self.table.setIndentation(14)
        self.table.setItemsExpandable(False)
        self.advice = label(wraps=True)
        self.create_button = primary_button("Create index")
        self.create_button.setEnabled(state.servers.is_writable(namespace.connection))
        offer = row(self.advice, self.create_button, grow=self.advice)
        self.set_parts(self.summary, self.cost, self.table, offer)
        self.create_button.clicked.connect(self._accept)
        self._present(report)

    def measure(self, find: Document) -> None:
        self.cost.setText("Running the query to measure it…")
        work = partial(explain, self._state.servers.use(self._namespace), find, is_measured=True)
        self._measuring.start(work, self._present, lambda error: self.cost.setText(str(error)))

    def open_above(self, corner: QPoint) -> None:
        self._corner = corner
        self.adjustSize()
        self.open_at(corner - QPoint(0, self.height()))

    def hideEvent(self, event: QHideEvent) -> None:
        self._measuring.abandon()
        self.deleteLater()

    def _present(self, report: PlanReport) -> None:
        self._advice = advice = report.advice
        self.summary.setText(f"{report.plan}.")
        self.cost.setText(report.cost)
        self.table.clear()
        self._add(report.plan.root, None)
        self.table.expandAll()
        rows = min(len(report.plan.stages), _MOST_ROWS) * self.table.sizeHintForRow(0)
        self.table.setFixedHeight(self.table.header().sizeHint().height() + rows + 4)
        name = self._namespace.connection
        caveat = no_undo_warning(name) if self.create_button.isEnabled() else read_only_reason(name)
        lines = [offer_text(advice), caveat] if advice.indexes else []
        lines += [f"The hidden index “{each}” would serve this query." for each in advice.hidden]
        self.advice.setText("\n".join(filter(None, lines)))
        self.advice.setVisible(bool(lines))
        self.create_button.setVisible(bool(advice.indexes))
        if self.isVisible():
            self.open_above(self._corner)

    def _add(self, stage: PlanStage, parent: QTreeWidgetItem | None) -> None:
        figures = (f"{stage.figures[name]:,}" if name in stage.figures else "" for name in _FIGURES)
        item = self.table.add(title_of(stage), details_of(stage), *figures, parent=parent)
        item.setToolTip(0, tooltip(stage.name))
        for each in stage.inputs:
            self._add(each, item)

    def _accept(self) -> None:
        self.accepted.emit(self._advice)
        self.close()


def offer_text(advice: IndexAdvice) -> str:
    fields = " and one on ".join(map(fields_text, advice.indexes))
    return f"An index on {fields} would make this query quicker."
