"""Draws the sidebar's lines."""

from __future__ import annotations

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from mapfold.gui import theme
from mapfold.gui.browser.nodes import Node
from mapfold.gui.widgets.item_views import Index
from mapfold.gui.widgets.text import LEFT, RIGHT

_HEIGHT, _EDGE, _STEP, _ICON, _GAP = 24, 6, 10, 16, 5
_TEXT_COLOURS = {"link": "accent", "remark": "muted", "error": "error"}
_WRAPPING_ROLES = ("error", "remark")  # The roles whose text wraps.
_WRAPPED = LEFT | Qt.TextFlag.TextWordWrap


class NodeItem(QTreeWidgetItem):
    """A node in the tree. `keys` lead to it from a root."""

    node: Node
    is_highlighted = False  # Its tab is in front, or a job is about to be dropped on it.

    def __init__(self, keys: tuple[str, ...]) -> None:
        super().__init__()
        self.keys = keys


class NodeDelegate(QStyledItemDelegate):
    def __init__(self, tree: QTreeWidget) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        item, metrics = self._item(index), QFontMetrics(option.font)
        height = metrics.height()
        if item.node.role in _WRAPPING_ROLES:
            area = self._text_area(item, QRect(0, 0, self._tree.viewport().width(), 0))
            height = metrics.boundingRect(area, _WRAPPED, item.node.text).height()
        return QSize(0, max(_HEIGHT, height + 8))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item = self._item(index)
        node, area = item.node, self._text_area(item, option.rect)
        painter.save()
        self._paint_background(painter, option, item)
        if node.children or node.role == "root":  # A server has none until it is connected.
            arrow = theme.icon("chevron-down" if item.isExpanded() else "chevron-right", "faint")
            arrow.paint(painter, _square(_indent(item), area))
        if node.icon:
            theme.icon(node.icon, node.tint).paint(painter, _square(_indent(item) + _ICON, area))
        if node.badge:
            theme.icon(*node.badge).paint(painter, _square(area.right() - _ICON + 2, area))
            area.setRight(area.right() - _ICON - _GAP)
        font = QFont(option.font)
        if node.note:
            painter.setFont(font)
            painter.setPen(theme.colour("muted"))
            painter.drawText(area, RIGHT, node.note)
            area.setRight(area.right() - painter.fontMetrics().horizontalAdvance(node.note) - _GAP)
        font.setWeight(QFont.Weight.DemiBold if node.role == "root" else QFont.Weight.Normal)
        painter.setFont(font)
        painter.setPen(theme.colour(_TEXT_COLOURS.get(node.role, "text")))
        if node.role in _WRAPPING_ROLES:
            painter.drawText(area, _WRAPPED, node.text)
        else:
            metrics, right = painter.fontMetrics(), Qt.TextElideMode.ElideRight
            text = metrics.elidedText(" ".join(node.text.splitlines()), right, area.width())
            painter.drawText(area, LEFT, text)
        painter.restore()

    def _paint_background(
        self, painter: QPainter, option: QStyleOptionViewItem, item: NodeItem
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if item.is_highlighted:
            painter.setBrush(theme.colour("selection"))
        elif (
            option.state & QStyle.StateFlag.State_MouseOver
            and item.node.role not in _WRAPPING_ROLES
        ):
            painter.setBrush(theme.colour("hover"))
        is_by_keys = self._tree.property("usesKeys")
        if option.state & QStyle.StateFlag.State_HasFocus and is_by_keys:
            painter.setPen(theme.colour("accent"))
        painter.drawRoundedRect(option.rect.toRectF().adjusted(4.5, 0.5, -4.5, -0.5), 5, 5)

    def _item(self, index: Index) -> NodeItem:
        item = self._tree.itemFromIndex(index)
        assert isinstance(item, NodeItem)
        return item

    def _text_area(self, item: NodeItem, line: QRect) -> QRect:
        left = _indent(item) + _ICON + (_ICON + _GAP if item.node.icon else 0)
        return line.adjusted(left, 0, -2 * _EDGE, 0)


def _indent(item: NodeItem) -> int:
    return _EDGE + _STEP * (len(item.keys) - 1)


def _square(left: int, line: QRect) -> QRect:
    return QRect(left, line.top() + (line.height() - _ICON) // 2, _ICON, _ICON)
