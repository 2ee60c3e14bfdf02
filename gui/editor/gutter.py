"""The strip beside an editor's lines. Each of its columns paints one thing for each line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QTextBlock
from PySide6.QtWidgets import QPlainTextEdit, QToolTip, QWidget

from mapfold.gui import theme
from mapfold.gui.widgets.text import RIGHT, tooltip


class VisibleLine(NamedTuple):
    """A line in view. `area` is in the viewport, and holds all its rows if it wraps."""

    number: int
    block: QTextBlock
    area: QRect


def visible_lines(editor: QPlainTextEdit) -> Iterator[VisibleLine]:
    block, view = editor.firstVisibleBlock(), editor.viewport().rect()
    top = editor.blockBoundingGeometry(block).translated(editor.contentOffset()).top()
    while block.isValid() and top <= view.bottom():
        if block.isVisible():
            height = editor.blockBoundingRect(block).height()
            rows = round(block.layout().boundingRect().height())  # The last has a margin too.
            yield VisibleLine(
                block.blockNumber() + 1, block, QRect(0, int(top), view.width(), rows)
            )
            top += height
        block = block.next()


class GutterColumn:
    def width(self) -> int:
        raise NotImplementedError

    def paint(self, painter: QPainter, line: VisibleLine, cell: QRect) -> None:
        """`cell` is beside the line's first row."""
        raise NotImplementedError

    def tip(self, line: int) -> str:
        """Plain text."""
        return ""

    def click(self, line: int) -> None:
        pass


class LineNumbers(GutterColumn):
    def __init__(self, editor: QPlainTextEdit) -> None:
        self.faulty: int | None = None
        self.margin = 8
        self._editor = editor

    def width(self) -> int:
        digits = max(2, len(str(self._editor.blockCount())))
        return self._editor.fontMetrics().horizontalAdvance("0" * digits) + 2 * self.margin + 2

    def paint(self, painter: QPainter, line: VisibleLine, cell: QRect) -> None:
        is_current = line.block == self._editor.textCursor().block() and self._editor.hasFocus()
        painter.setPen(theme.colour("text" if is_current else "faint"))
        if line.number == self.faulty:
            painter.fillRect(cell, theme.colour("error_tint"))
            painter.setPen(theme.colour("error"))
        painter.drawText(cell.adjusted(0, 0, -self.margin, 0), RIGHT, str(line.number))


class Gutter(QWidget):
    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor)
        self.numbers = LineNumbers(editor)
        self.columns: list[GutterColumn] = [self.numbers]
        self._editor = editor
        editor.blockCountChanged.connect(self.place)
        editor.updateRequest.connect(self._follow_text)

    def place(self) -> None:
        """Call this when a column's width changes."""
        width = sum(column.width() for column in self.columns)
        self._editor.setViewportMargins(width, 0, 0, 0)
        inside = self._editor.contentsRect()
        self.setGeometry(inside.left(), inside.top(), width, self._editor.viewport().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        lines = list(visible_lines(self._editor))
        height = self._editor.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setFont(self._editor.font())
            for column, left, width in self._spans():
                for line in lines:
                    column.paint(painter, line, QRect(left, line.area.top(), width, height))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell = self._cell_at(event.position().toPoint())
        if cell and event.button() == Qt.MouseButton.LeftButton:
            cell[0].click(cell[1])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            cell = self._cell_at(event.pos())
            tip = cell[0].tip(cell[1]) if cell else ""
            QToolTip.showText(event.globalPos(), tip and tooltip(tip), self)
            return True
        return super().event(event)

    def _follow_text(self) -> None:
        self.update()

    def _spans(self) -> Iterator[tuple[GutterColumn, int, int]]:
        left = 0
        for column in self.columns:
            yield column, left, (width := column.width())
            left += width

    def _cell_at(self, point: QPoint) -> tuple[GutterColumn, int] | None:
        line = line_at(self._editor, point.y())
        columns = [column for column, left, _ in self._spans() if left <= point.x()]
        return (columns[-1], line) if line and columns else None


def line_at(editor: QPlainTextEdit, y: int) -> int | None:
    lines = visible_lines(editor)
    return next((line.number for line in lines if line.area.top() <= y <= line.area.bottom()), None)
