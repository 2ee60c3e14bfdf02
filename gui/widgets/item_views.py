"""What the tables, trees and lists share."""

from __future__ import annotations

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView, QTreeWidget, QTreeWidgetItem

from mapfold.gui.widgets.text import tooltip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class TextTable(QTreeWidget):
    """Rows of text under headings."""

    def __init__(self, name: str, *headings: str) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAccessibleName(name)
        self.setHeaderLabels(headings)

    def add(self, *cells: str) -> QTreeWidgetItem:
        """A row whose tooltips have its cells in full."""
        item = QTreeWidgetItem(self, cells)
        for place, cell in enumerate(cells):
            item.setToolTip(place, tooltip(cell))
        return item


def set_up_grid(table: QTableView, name: str, padding: int) -> None:
    """Rows of one line and `padding`, which Tab passes over."""
    table.setAccessibleName(name)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + padding)
