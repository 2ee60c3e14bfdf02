"""Cells that are drawn in a way of their own."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from mapfold.gui import theme
from mapfold.gui.widgets.item_views import Index


class EndingDelegate(QStyledItemDelegate):
    """Shows the end of a text that does not fit, which is where ObjectIds differ."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideLeft


class LinkDelegate(EndingDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.palette.setColor(QPalette.ColorRole.Text, theme.colour("accent"))
