"""The table's header: each column's name and type, under the name of the object that holds it."""

from __future__ import annotations

from itertools import groupby

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QHeaderView, QToolTip

from mapfold.core.browsing.cells import Column, cell_text
from mapfold.gui import theme
from mapfold.gui.documents.frozen import FrozenTableView
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.widgets.text import LEFT, RIGHT, tooltip

_INSET, _MARK, _GRIP = 7, 14, 3
_MARKS = {
    "number": "pound",
    "string": "format-letter-case",
    "date": "calendar-blank-outline",
    "bool": "toggle-switch-outline",
    "array": "code-brackets",
    "object": "code-braces",
    "objectId": "key-outline",
    "null": "null",
    "mixed": "shuffle-variant",
}


def type_mark(kind: str) -> tuple[str, str]:
    """An icon's name and tint."""
    return _MARKS.get(kind, "shape-outline"), "warning" if kind == "mixed" else "faint"


class ColumnHeader(QHeaderView):
    """A header that paints only the sections in view. A click on a type's icon opens the menu."""

    menu_requested = Signal(int, QPoint)  # The section, and a point on the screen.
    dragged = Signal(int, int)

    def __init__(self, table: FrozenTableView, model: DocumentModel, *, has_menu: bool) -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self._table, self._model, self._has_menu = table, model, has_menu
        self._hovered, self._shift = -1, 0
        self._is_grouped = False
        self.setSectionsClickable(True)
        self.setSortIndicatorClearable(True)
        self.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSectionsMovable(has_menu)
        self.setMinimumSectionSize(2 * _MARK)
        self.setMouseTracking(True)
        self.sectionMoved.connect(self._hand_over_move)

    def follow_columns(self) -> None:
        order, columns = self._model.order, self._model.columns
        section = columns.index(order.column) if order and order.column in columns else -1
        descending = order is not None and order.descending
        direction = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        with QSignalBlocker(self):
            self.setSortIndicator(section, direction)
        self._is_grouped = any(map(_group, columns))
        self._table.updateGeometries()
        self.viewport().update()

    def section_rect(self, section: int) -> QRect:
        """Where its name is drawn."""
        is_frozen = section in self._table.frozen()[0]
        left = self.sectionPosition(section) - (0 if is_frozen else self.offset())
        return self._name_part(QRect(left, 0, self.sectionSize(section), self.height()))

    def mark_rect(self, section: int) -> QRect:
        return self._mark_in(self.section_rect(section), section)

    def name_width(self, section: int) -> int:
        name = _name(self._model.columns[section])
        return QFontMetrics(self._bold()).horizontalAdvance(name) + _INSET + _MARK + _GRIP + 2

    def sizeHint(self) -> QSize:
        return QSize(0, self._group_height() + self.fontMetrics().height() + 10)

    def sectionSizeFromContents(self, section: int) -> QSize:
        is_known = section < len(self._model.columns)
        return QSize(self.name_width(section) if is_known else 0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        frozen, edge = self._table.frozen()
        first, last = self.logicalIndexAt(edge), self.logicalIndexAt(self.width() - 1)
        scrolled = range(first, last + 1 or self.count()) if first >= 0 else range(0)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.rect(), theme.colour("surface"))
            for sections, left, right in ((scrolled, edge, self.width()), (frozen, 0, edge)):
                area = QRect(left, 0, right - left, self.height())
                painter.setClipRect(area)
                for group, run in groupby(sections, lambda n: _group(self._model.columns[n])):
                    self._paint_run(painter, group, list(run), area)
            if edge and self.offset():
                painter.fillRect(edge - 1, 0, 1, self.height(), theme.colour("outline"))

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        column, rect = self._model.columns[section], self._name_part(rect)
        mark, is_numeric = self._mark_in(rect, section), self._model.is_numeric(column)
        room = rect.adjusted(_INSET, 0, -_INSET - 1, -1)
        if is_numeric:
            room.setLeft(mark.right() + 1)
        else:
            room.setRight(mark.left() - 1)
        icon = type_mark(self._model.styles[column].kind)
        order = self._model.order
        if is_sorted := order is not None and order.column == column:
            icon = "arrow-down" if order and order.descending else "arrow-up", "accent"
        if section == self._hovered and self._has_menu:
            painter.fillRect(rect.adjusted(0, 0, -1, -1), theme.colour("current_line"))
            icon = icon if is_sorted else ("chevron-down", "text")
        theme.icon(*icon).paint(painter, mark)
        painter.setFont(self._bold())
        painter.setPen(theme.colour("text" if is_sorted else "muted"))
        _draw(painter, room, RIGHT if is_numeric else LEFT, _name(column))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        section = self._section_at(point)
        is_on_mark = section >= 0 and self.mark_rect(section).adjusted(0, -5, 0, 5).contains(point)
        if self._has_menu and is_on_mark and event.button() == Qt.MouseButton.LeftButton:
            self.open_menu(section)
        else:
            super().mousePressEvent(self._unfrozen(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._section_at(event.position().toPoint()))
        super().mouseMoveEvent(self._unfrozen(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(self._unfrozen(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        super().mouseDoubleClickEvent(self._unfrozen(event))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (section := self._section_at(event.pos())) >= 0:
            self.menu_requested.emit(section, event.globalPos())

    def open_menu(self, section: int) -> None:
        self.menu_requested.emit(section, self.mapToGlobal(self.section_rect(section).bottomLeft()))

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(-1)
        elif event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self._tip(self._section_at(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def _tip(self, section: int) -> str:
        if section < 0:
            return ""
        column = self._model.columns[section]
        kinds = ", ".join(sorted(self._model.styles[column].kinds)) or "no values"
        return tooltip(f"{cell_text('.'.join(column))}\n{kinds}")

    def _paint_run(self, painter: QPainter, group: str, sections: list[int], area: QRect) -> None:
        """Neighbours of one group, whose name stays in view as long as any of them does."""
        rects = [self.section_rect(section) for section in sections]
        for section, rect in zip(sections, rects, strict=True):
            self.paintSection(painter, rect, section)
            top = rect.top() if group and section != sections[-1] else 0
            painter.fillRect(rect.right(), top, 1, self.height(), theme.colour("grid"))
            painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme.colour("outline"))
        if group:
            corner = QPoint(rects[-1].right() - 2, rects[-1].top() - 1)
            band = QRect(QPoint(rects[0].left(), 0), corner).intersected(area)
            painter.fillRect(band, theme.colour("window"))
            painter.setFont(self.font())
            painter.setPen(theme.colour("muted"))
            _draw(painter, band.adjusted(_INSET, 0, 0, 0), LEFT, group)

    def _group_height(self) -> int:
        return self.fontMetrics().height() + 3 if self._is_grouped else 0

    def _name_part(self, rect: QRect) -> QRect:
        return QRect(QPoint(rect.left(), self._group_height()), rect.bottomRight())

    def _mark_in(self, rect: QRect, section: int) -> QRect:
        """On the side away from the name, so that the name lines up with the values."""
        is_numeric = self._model.is_numeric(self._model.columns[section])
        left = rect.left() + _GRIP if is_numeric else rect.right() - _GRIP - _MARK + 1
        return QRect(left, rect.center().y() - _MARK // 2 + 1, _MARK, _MARK)

    def _bold(self) -> QFont:
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        return font

    def _section_at(self, point: QPoint) -> int:
        return self.logicalIndexAt(self._table.unfrozen(point.x()))

    def _unfrozen(self, event: QMouseEvent) -> QMouseEvent:
        x = round(event.position().x())
        if self.testAttribute(Qt.WidgetAttribute.WA_SetCursor) and event.buttons():
            x += self._shift  # While an edge is dragged, the frozen width itself changes.
        else:
            self._shift = self._table.unfrozen(x) - x
            x += self._shift
        point = QPointF(x, event.position().y())
        state = event.button(), event.buttons(), event.modifiers()
        return QMouseEvent(event.type(), point, event.globalPosition(), *state)

    def _hover(self, section: int) -> None:
        if section != self._hovered:
            self._hovered = section
            self.viewport().update()

    def _hand_over_move(self, section: int, old: int, new: int) -> None:
        """The model holds the order, so that positions mean the same everywhere."""
        with QSignalBlocker(self):
            self.moveSection(new, old)
        self.dragged.emit(old, new)


def _group(column: Column) -> str:
    return cell_text(column[0]) if column[1:] else ""


def _name(column: Column) -> str:
    return cell_text(".".join(column[1:] or column))


def _draw(painter: QPainter, rect: QRect, alignment: Qt.AlignmentFlag, text: str) -> None:
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, rect.width() + 1)
    painter.drawText(rect, alignment, text)
