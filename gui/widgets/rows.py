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
    for part in _parts_of(layout) if layout else ():
        if isinstance(part, QLayout):
            widgets += _laid_out(part)
        elif part.layout() and not isinstance(part, QComboBox):
            widgets += _laid_out(part.layout())
        elif part.focusPolicy() != Qt.FocusPolicy.NoFocus:
            widgets.append(part)
    return widgets


def _parts_of(layout: QLayout) -> list[QWidget | QLayout]:
    """Its own widgets and layouts, in order.

    Never use `itemAt`: PySide keeps the wrapper of an item that Qt has deleted, and crashes when a
    new widget gets the same address.
    """
    holder = layout.parentWidget()
    near = [*layout.children(), *(holder.children() if holder else ())]
    parts = [each for each in near if isinstance(each, QWidget | QLayout)]
    return sorted((each for each in parts if layout.indexOf(each) >= 0), key=layout.indexOf)
