"""A table view whose first columns stay in place as the others scroll."""

from __future__ import annotations

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
)
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QStyle, QStyleOptionViewItem, QTableView

from mapfold.gui import theme
from mapfold.gui.widgets.item_views import Index

_Flag = QItemSelectionModel.SelectionFlag
_LARGEST_SHARE = 0.6  # Of the width. Pinned columns beyond it scroll, so that the rest can be seen.


class FrozenTableView(QTableView):
    """Once it has scrolled, it paints the `pinned` columns again over its left edge."""

    def __init__(self) -> None:
        super().__init__()
        self.pinned = 0
        self._anchor = QPersistentModelIndex()

    def frozen(self) -> tuple[range, int]:
        """The columns that stay in place, and their width."""
        count = width = 0
        room = self.viewport().width() * _LARGEST_SHARE
        while count < self.pinned and width + self.columnWidth(count) <= room:
            width += self.columnWidth(count)
            count += 1
        return range(count), width

    def unfrozen(self, x: int) -> int:
        """Where Qt, which scrolls every column, has what is drawn at `x`."""
        return x - self.horizontalOffset() if 0 <= x < self.frozen()[1] else x

    def indexAt(self, point: QPoint) -> QModelIndex:
        return super().indexAt(QPoint(self.unfrozen(point.x()), point.y()))

    def visualRect(self, index: Index) -> QRect:
        shift = self.horizontalOffset() if index.column() in self.frozen()[0] else 0
        return super().visualRect(index).translated(shift, 0)

    def scrollTo(
        self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible
    ) -> None:
        bar, (columns, width) = self.horizontalScrollBar(), self.frozen()
        before = bar.value()
        super().scrollTo(index, hint)
        if index.column() in columns:
            bar.setValue(before)
        elif index.isValid():
            bar.setValue(bar.value() - max(0, width - self.columnViewportPosition(index.column())))

    def selectionCommand(self, index: Index, event: QEvent | None = None) -> _Flag:
        command = super().selectionCommand(index, event)
        if not command & _Flag.Current:
            self._anchor = QPersistentModelIndex(index)
        return command

    def setSelection(self, rect: QRect, command: _Flag) -> None:
        # Qt gives the start as a point, where there may be both a frozen cell and one beneath it.
        end = self.indexAt(rect.bottomRight())
        if self._is_overlaid() and command & _Flag.Current and self._anchor.isValid():
            selection = QItemSelection()
            selection.select(self.model().index(self._anchor.row(), self._anchor.column()), end)
            if end.isValid():
                self.selectionModel().select(selection, command)
        else:
            super().setSelection(rect, command)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if self._is_overlaid():
            self.viewport().update()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if dx:
            self.horizontalHeader().viewport().update()
        if dx and self.pinned:
            self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._is_overlaid():
            with QPainter(self.viewport()) as painter:
                self._paint_frozen(painter, event.rect())

    def _is_overlaid(self) -> bool:
        return bool(self.horizontalOffset() and self.frozen()[0])

    def _paint_frozen(self, painter: QPainter, area: QRect) -> None:
        (columns, width), model = self.frozen(), self.model()
        painter.fillRect(0, area.top(), width, area.height(), theme.colour("surface"))
        first, last = self.rowAt(area.top()), self.rowAt(area.bottom())
        plain = QStyleOptionViewItem()
        self.initViewItemOption(plain)
        painter.setPen(theme.colour("grid"))
        for row in range(first, last + 1 or model.rowCount()) if first >= 0 else ():
            for index in (model.index(row, column) for column in columns):
                option = QStyleOptionViewItem(plain)
                option.rect = cell = self.visualRect(index)
                if self.selectionModel().isSelected(index):
                    option.state |= QStyle.StateFlag.State_Selected
                self.itemDelegateForIndex(index).paint(painter, option, index)
                corner = cell.bottomRight() + QPoint(1, 1)
                painter.drawLine(QPoint(cell.left(), corner.y()), corner)
                painter.drawLine(QPoint(corner.x(), cell.top()), corner)
        painter.setPen(theme.colour("outline"))
        painter.drawLine(width - 1, area.top(), width - 1, area.bottom())
