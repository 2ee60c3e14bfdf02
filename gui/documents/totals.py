"""The sum and mean of the selected numbers, at the corner of a table."""

from __future__ import annotations

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QLabel

from mapfold.core.browsing.copying import whole_text
from mapfold.core.browsing.styles import figure_text
from mapfold.core.browsing.totals import Totals
from mapfold.core.wording import counted
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.widgets.overlay import BOTTOM_RIGHT, Overlay


class SelectionTotals(QLabel):
    def __init__(self, table: DocumentTable, model: DocumentModel) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._table = table
        self._adding = LatestTask(model.tasks, self)
        self.setAccessibleName("Sum and mean of the selection")
        Overlay(self, table, BOTTOM_RIGHT, QMargins(18, 18, 18, 18))
        table.selectionModel().selectionChanged.connect(self._add_up)
        model.modelReset.connect(self._add_up)

    def _add_up(self) -> None:
        self.hide()
        self._table.read_selection(self._adding, Totals.of, self._show)

    def _show(self, totals: Totals) -> None:
        if totals.count > 1:
            figures = f"Sum {figure_text(totals.sum)}  ·  Mean {figure_text(totals.mean)}"
            self.setText(f"{figures}  ·  {counted(totals.count, 'number')}")
            self.setToolTip(f"Sum {whole_text(totals.sum)}\nMean {whole_text(totals.mean)}")
            self.show()
