"""The marks on a view's odd values: a tint, and a "Why?" that a click or Enter follows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QObject, QRect, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QApplication, QStyledItemDelegate, QStyleOptionViewItem

from mapfold.core.browsing.places import Path, ValuePosition, is_nested
from mapfold.core.causes.cause import OddCell
from mapfold.core.values.paths import at
from mapfold.core.values.types import Document
from mapfold.gui import theme
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.item_views import Index

_CAPTION = "Why?"
_PADDING, _INSET = 6, 3
_MARGINS = 34  # Around a value and its mark.
_MEASURED_ROWS, _WIDEST_TEXT = 30, 240


class OddCellMarks(QObject):
    """`find` gives the first odd value at or below a path in a row."""

    followed = TypedSignal[OddCell]()

    def __init__(
        self, view: DocumentView, find: Callable[[Document, Path], OddCell | None]
    ) -> None:
        super().__init__(view)
        self._view, self._find = view, find
        panes = view.panes
        for grid in (panes.table, panes.nested, panes.tree):
            grid.setItemDelegate(_MarkingDelegate(partial(self._odd_at, grid.place_at), grid))
            grid.clicked.connect(partial(self._follow_click, grid.place_at))
            grid.installEventFilter(self)
        for table in (panes.table, panes.nested):
            table.least_width = partial(self._width_needed, table)

    @property
    def current(self) -> OddCell | None:
        return self._odd(self._view.panes.pane.current_place())

    def refresh(self) -> None:
        """For when `find` has other answers."""
        self._view.table.fit_columns()
        self._view.panes.pane.viewport().update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Enter still steps into an array or object, whatever it holds."""
        if not (event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent)):
            return False
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        place = self._view.panes.pane.current_place()
        if not (is_enter and place and (cell := self._odd(place))):
            return False
        if is_nested(at(self._view.model.documents[place.row], place.path)):
            return False
        self.followed.emit(cell)
        return True

    def _odd(self, place: ValuePosition | None) -> OddCell | None:
        rows = () if self._view.refinements.is_grouped else self._view.model.documents
        return self._find(rows[place.row], place.path) if place and place.row < len(rows) else None

    def _odd_at(
        self, place_at: Callable[[Index], ValuePosition | None], index: Index
    ) -> OddCell | None:
        return self._odd(place_at(index))

    def _follow_click(
        self, place_at: Callable[[Index], ValuePosition | None], index: QModelIndex
    ) -> None:
        """With Shift or Ctrl, a click only selects."""
        is_plain = QApplication.keyboardModifiers() == Qt.KeyboardModifier.NoModifier
        if is_plain and (cell := self._odd(place_at(index))):
            self.followed.emit(cell)

    def _width_needed(self, table: DocumentTable, section: int) -> int:
        """Enough for the first odd values of a column, with their marks."""
        model, advance = table.model(), table.fontMetrics().horizontalAdvance
        indexes = (
            model.index(row, section) for row in range(min(model.rowCount(), _MEASURED_ROWS))
        )
        widths = [advance(each.data()) for each in indexes if self._odd(table.place_at(each))]
        return min(max(widths), _WIDEST_TEXT) + advance(_CAPTION) + _MARGINS if widths else 0


class _MarkingDelegate(QStyledItemDelegate):
    def __init__(self, odd_at: Callable[[Index], OddCell | None], parent: QObject) -> None:
        super().__init__(parent)
        self._odd_at = odd_at

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if not self._odd_at(index):
            super().paint(painter, option, index)
            return
        cell = QRect(option.rect)
        advance = option.fontMetrics.horizontalAdvance
        has_room = cell.width() >= advance(f"NaN{_CAPTION}") + 5 * _PADDING
        caption = _CAPTION if has_room else "?"
        width = advance(caption) + 2 * _PADDING
        button = cell.adjusted(cell.width() - width - _INSET, _INSET, -_INSET, -_INSET)
        painter.fillRect(cell, theme.colour("warning_tint"))
        rest = QStyleOptionViewItem(option)
        rest.rect = cell.adjusted(0, 0, -width - 2 * _INSET, 0)
        super().paint(painter, rest, index)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.colour("warning"))
        painter.drawRoundedRect(button.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        painter.setPen(theme.colour("text"))
        painter.setFont(option.font)
        painter.drawText(button, Qt.AlignmentFlag.AlignCenter, caption)
        painter.restore()
