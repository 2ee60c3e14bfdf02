"""A form's rows that the user adds and removes."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLayout, QVBoxLayout, QWidget

from mapfold.gui.widgets.buttons import icon_button

Item = TypeVar("Item", covariant=True)


class FormRow(QFrame, Generic[Item]):
    """A row with a button that removes it, which each kind places in its layout."""

    edited = Signal()

    def __init__(self, noun: str) -> None:
        super().__init__()
        self.remove = icon_button(f"Remove {noun}", "close")

    def item(self) -> Item | None:
        """None while it is not filled in. What cannot be read raises `Error`."""
        raise NotImplementedError


Row = TypeVar("Row", bound=FormRow[Any])


class RowList(QVBoxLayout, Generic[Row]):
    """A column of `rows`. `edited` follows an edit of any row, and its removal by the user."""

    edited = Signal()
    removed = Signal()  # Before the row goes, so that the focus can be moved.

    def __init__(self, gap: int = 4) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.setSpacing(gap)

    def add(self, row: Row) -> Row:
        self.rows.append(row)
        row.edited.connect(self.edited)
        row.remove.clicked.connect(lambda: self._remove(row))
        self.addWidget(row)
        if self.parentWidget():
            row.show()
        return row

    def clear(self) -> None:
        while self.rows:
            discard(self.rows.pop())

    def _remove(self, row: Row) -> None:
        self.rows.remove(row)
        self.removed.emit()
        discard(row)
        self.edited.emit()


def discard(widget: QWidget) -> None:
    widget.hide()
    if (parent := widget.parentWidget()) and (layout := parent.layout()):
        layout.removeWidget(widget)
    widget.deleteLater()


def order_tabs(panel: QWidget, after: QWidget) -> None:
    """Make Tab follow the layout. Qt would put a new row last in the whole window."""
    previous = after
    for widget in _laid_out(panel.layout()):
        QWidget.setTabOrder(previous, widget)
        previous = widget


def _laid_out(layout: QLayout | None) -> list[QWidget]:
    widgets = []
    for item in filter(None, map(layout.itemAt, range(layout.count())) if layout else ()):
        widget = item.widget()
        if widget is None or (widget.layout() and not isinstance(widget, QComboBox)):
            widgets += _laid_out(widget.layout() if widget else item.layout())
        elif widget.focusPolicy() != Qt.FocusPolicy.NoFocus:
            widgets.append(widget)
    return widgets
