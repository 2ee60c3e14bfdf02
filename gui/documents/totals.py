"""The sum and mean of the selected numbers, at the corner of a table."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import compress, islice
from typing import Any

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QLabel

from mapfold.core.browsing.cells import Column
from mapfold.core.browsing.copying import whole_text
from mapfold.core.browsing.styles import figure_text
from mapfold.core.browsing.totals import Totals
from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.widgets.overlay import BOTTOM_RIGHT, Overlay


class SelectionTotals(QLabel):
    """A table's own totals, in its last row or some columns, count only if nothing else does."""

    def __init__(self, table: DocumentTable, model: DocumentModel) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._table = table
        self._model = model
        self.is_total_row: Callable[[Document], bool] = lambda row: False
        self.is_total_column: Callable[[Column], bool] = lambda column: False
        self._adding = LatestTask(model.tasks, self)
        self.setAccessibleName("Sum and mean of the selection")
        Overlay(self, table, BOTTOM_RIGHT, QMargins(18, 18, 18, 18))
        table.selectionModel().selectionChanged.connect(self._add_up)
        model.modelReset.connect(self._add_up)

    def _add_up(self) -> None:
        self.hide()
        model, blocks = self._model, self._table.blocks()
        sections = sorted({section for block in blocks for section in block.sections})
        is_counted = [not self.is_total_column(model.columns[section]) for section in sections]
        if not any(model.is_numeric(model.columns[n]) for n in compress(sections, is_counted)):
            is_counted = [True] * len(sections)
        last = max((block.rows[-1] for block in blocks), default=0)
        most_rows = None
        if last and self.is_total_row(model.documents[last]):
            most_rows = len({row for block in blocks for row in block.rows}) - 1 or None

        def add(rows: Iterable[list[Any]]) -> Totals:
            return Totals.of(list(compress(row, is_counted)) for row in islice(rows, most_rows))

        self._table.read_selection(self._adding, add, self._show)

    def _show(self, totals: Totals) -> None:
        if totals.count > 1:
            figures = f"Sum {figure_text(totals.sum)}  ·  Mean {figure_text(totals.mean)}"
            self.setText(f"{figures}  ·  {counted(totals.count, 'number')}")
            self.setToolTip(f"Sum {whole_text(totals.sum)}\nMean {whole_text(totals.mean)}")
            self.show()
