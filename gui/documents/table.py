"""The grid: sorted by its headers, and copied as cells."""

from __future__ import annotations

import csv
import io
import sys
from itertools import groupby

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from mapfold.core.values.types import MISSING, Document
from mapfold.gui.documents.cells import cell_text, plain_text, value_at
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.sources import Order

_NARROWEST, _WIDEST, _PADDING = 88, 480, 32
_MEASURED_ROWS = 30


class DocumentTable(QTableView):
    def __init__(self, model: DocumentModel) -> None:
        super().__init__()
        self._model = model
        self.setModel(model)
        self.setAccessibleName("Documents")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        # A click on a header sorts. Without this it would select the column too.
        self.setSortingEnabled(True)
        header.sortIndicatorChanged.connect(self._sort)
        model.loaded.connect(self._show_loaded)
        model.columnsInserted.connect(self._fit_new_columns)

    def copy(self) -> None:
        """Put the selected cells on the clipboard, in the form that spreadsheets paste."""
        selected = sorted(self.selectedIndexes(), key=lambda index: (index.row(), index.column()))
        rows = [
            [self._whole_text(index) for index in indexes]
            for _, indexes in groupby(selected, QModelIndex.row)
        ]
        if len(selected) == 1:
            QApplication.clipboard().setText(rows[0][0])
        elif selected:
            text = io.StringIO()
            csv.writer(text, "excel-tab", lineterminator="\n").writerows(rows)
            QApplication.clipboard().setText(text.getvalue())

    def selected_documents(self) -> list[Document]:
        """Those with a selected cell, in the table's order."""
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return [self._model.documents[row] for row in sorted(rows)]

    def _whole_text(self, index: QModelIndex) -> str:
        value = self._model.value(index)
        return "" if value is MISSING else plain_text(value, sys.maxsize)

    def _sort(self, section: int, direction: Qt.SortOrder) -> None:
        if source := self._model.source:
            descending = direction == Qt.SortOrder.DescendingOrder
            order = Order(self._model.columns[section], descending) if section >= 0 else None
            self._model.load(source, order)

    def _show_loaded(self) -> None:
        order, columns = self._model.order, self._model.columns
        section = columns.index(order.column) if order and order.column in columns else -1
        descending = order is not None and order.descending
        direction = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        with QSignalBlocker(self.horizontalHeader()):
            self.horizontalHeader().setSortIndicator(section, direction)
        self._fit(range(len(columns)), self._model.documents[:_MEASURED_ROWS])
        self.scrollToTop()

    def _fit_new_columns(self, parent: QModelIndex, first: int, last: int) -> None:
        self._fit(range(first, last + 1), [])

    def _fit(self, sections: range, sample: list[Document]) -> None:
        # resizeColumnsToContents asks the model about seven roles of every cell, which is slow.
        for section in sections:
            column = self._model.columns[section]
            texts = sorted((cell_text(value_at(row, column)) for row in sample), key=len)
            widths = [self.fontMetrics().horizontalAdvance(text) + _PADDING for text in texts[-3:]]
            widest = max(_NARROWEST, self.horizontalHeader().sectionSizeHint(section), *widths)
            self.setColumnWidth(section, min(widest, _WIDEST))
