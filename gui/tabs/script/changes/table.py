"""The grid of changes, and the list of one row's differences."""

from __future__ import annotations

from itertools import islice
from typing import Any

from PySide6.QtCore import QItemSelectionModel, QSize
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QTreeWidgetItem

from mapfold.core.browsing import cells
from mapfold.core.browsing.copying import sheet_text
from mapfold.core.comparing.changes import RowChange
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch
from mapfold.gui.state.tasks import LatestTask, Tasks
from mapfold.gui.tabs.script.changes.model import EXCERPT_LENGTH, ChangesModel
from mapfold.gui.widgets.item_views import TextTable, set_up_grid
from mapfold.gui.widgets.text import tooltip

_NARROWEST, _WIDEST, _PADDING, _ARROW = 56, 200, 20, 14
_SIGN_WIDTH = 26
_MEASURED_ROWS = 30
_MOST_DIFFERENCES = 500


class ChangesTable(QTableView):
    """Whole rows are selected, since a value says little without its key and its side."""

    def __init__(self, model: ChangesModel, tasks: Tasks) -> None:
        super().__init__()
        self._model = model
        self._copying = LatestTask(tasks, self)
        self.setModel(model)
        set_up_grid(self, "Rows that differ", 10)
        self.setIconSize(QSize(_ARROW, _ARROW))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        signs = self.verticalHeader()
        signs.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        signs.setFixedWidth(_SIGN_WIDTH)
        header = self.horizontalHeader()
        header.setSectionsClickable(False)
        # With the table's own, each repaint would ask about every selected row.
        header.setSelectionModel(QItemSelectionModel(model, header))

    def fit_columns(self) -> None:
        rows = range(min(self._model.rowCount(), _MEASURED_ROWS))
        for section, column in enumerate(self._model.columns):
            texts = [self._model.index(row, section).data() for row in rows]
            width = max(map(self.fontMetrics().horizontalAdvance, texts), default=0) + _PADDING
            width += 2 * _ARROW * (column.side == "after")  # And room for the heavier type.
            widest = max(_NARROWEST, width, self.horizontalHeader().sectionSizeHint(section))
            self.setColumnWidth(section, min(widest, _WIDEST))

    def copy(self) -> None:
        """Put the selected rows on the clipboard under a header, as spreadsheets paste them."""
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        bounds = sorted((span.top(), span.bottom() + 1) for span in spans)
        changes, columns = self._model.changes, self._model.columns

        def cells_of(row: int, watch: Watch) -> list[Any]:
            watch.check()
            change = changes[row]
            return [change.kind, *(column.value(change) for column in columns)]

        def text(watch: Watch) -> str:
            names = [column.name for column in columns]
            rows = (cells_of(row, watch) for span in bounds for row in range(*span))
            return f"{sheet_text([['change', *names]])}\n{sheet_text(rows)}"

        if bounds:
            self._copying.start(text, lambda copied: QApplication.clipboard().setText(copied))


class DifferenceList(TextTable):
    """Each value that differs in one row, however deep it lies."""

    def __init__(self) -> None:
        super().__init__("Differences in the current row", "In this row", "before", "after")
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def show_change(self, change: RowChange) -> None:
        self.clear()
        differences = change.differences()
        for field, *sides in islice(differences, _MOST_DIFFERENCES):
            texts = ["–" if v is MISSING else cells.excerpt(v, EXCERPT_LENGTH) for v in sides]
            item = QTreeWidgetItem(self, [cells.cell_text(field), *texts])
            for section, tip in enumerate([field, *map(cells.tip_text, sides)]):
                item.setToolTip(section, tooltip(tip))
        if left := sum(1 for _ in differences):
            QTreeWidgetItem(self, [f"and {left:,} more"])
