"""A plain-text editor with line numbers, matching brackets and a mark for a faulty line."""

from __future__ import annotations

import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from mapfold.core.javascript.editing.formatting import INDENT
from mapfold.gui.actions import Handlers
from mapfold.gui.editor import edits
from mapfold.gui.editor.completion import Completion
from mapfold.gui.editor.gutter import Gutter
from mapfold.gui.editor.highlighter import Highlighter
from mapfold.gui.editor.highlights import selection, tinted
from mapfold.gui.editor.pairs import Pairs
from mapfold.gui.editor.text import EditorText
from mapfold.gui.editor.tokens import PAIRS, bracket_pair
from mapfold.gui.editor.zoom import zoom

_SIDE_MARGIN = 32
_KEYS: dict[int, Callable[[QTextCursor], None]] = {
    Qt.Key.Key_Return: edits.break_line,
    Qt.Key.Key_Enter: edits.break_line,
    Qt.Key.Key_Tab: edits.indent,
    Qt.Key.Key_Backtab: edits.dedent,
}


class CodeEditor(QPlainTextEdit):
    edited = Signal()
    restyled = Signal()  # The theme's colours have changed.
    pasted = Signal(str)

    def __init__(self, name: str, example: str = "", parent: QWidget | None = None) -> None:
        super().__init__(parent, placeholderText=example)
        self.faulty_line: int | None = None
        self.text = EditorText(self.document())
        self.completion = Completion(self, self.text)
        self.gutter = Gutter(self)
        self.overlays: list[Callable[[QPainter], None]] = []  # Each paints over the text.
        self._highlights: dict[str, list[QTextEdit.ExtraSelection]] = {}
        self._pairs = Pairs()
        self._highlighter = Highlighter(self)
        self.setAccessibleName(name)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._fit_font()
        zoom().changed.connect(self._fit_font)
        self.textChanged.connect(self._forget_fault)
        self.textChanged.connect(self.edited)
        self.cursorPositionChanged.connect(self._decorate)

    @property
    def code(self) -> str:
        return self.text.exact

    @property
    def caret_line(self) -> int:
        return self.textCursor().blockNumber() + 1

    def line(self, number: int) -> QTextBlock:
        """The nearest line that there is, counted from 1."""
        return self.document().findBlockByNumber(min(max(number, 1), self.blockCount()) - 1)

    def enabled_actions(self) -> Handlers:
        return zoom().enabled_actions()

    def set_code(self, code: str) -> None:
        """With nothing to undo."""
        self.setPlainText(self.text.displayed(self.text.adopt_line_ends(code)))

    def replace_code(self, code: str) -> None:
        """As one step to undo, with the caret at the start."""
        if code != self.code:
            self.change_source(self.text.adopt_line_ends(code))
            self.moveCursor(QTextCursor.MoveOperation.Start)

    def change_source(self, source: str) -> None:
        """As one step to undo, with the caret and the view on the code where they were."""
        top, scroll = QTextCursor(self.firstVisibleBlock()), self.verticalScrollBar()
        top.setKeepPositionOnInsert(top.atStart())
        rows = scroll.value() - top.block().firstLineNumber()
        self.text.change_to(source)
        scroll.setValue(top.block().firstLineNumber() + rows)

    def show_cursor(self, cursor: QTextCursor) -> None:
        """Make it the caret, in the middle of the view if it was out of sight."""
        before = self.verticalScrollBar().value()
        self.setTextCursor(cursor)
        self.ensureCursorVisible()  # Again, since a fold may have opened.
        if self.verticalScrollBar().value() != before:
            self.centerCursor()

    def highlight(self, layer: str, highlights: list[QTextEdit.ExtraSelection]) -> None:
        self._highlights[layer] = highlights
        self._decorate()

    def toggle_comment(self) -> None:
        edits.toggle_comment(self.textCursor())

    def mark_fault(self, line: int) -> None:
        """Mark a line, counted from 1, until the next edit."""
        self.faulty_line = self.go_to(line)
        self._decorate()

    def go_to(self, line: int) -> int:
        """Put the cursor at the end of the nearest line that there is, and return its number."""
        cursor = QTextCursor(self.line(line))
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        self.setTextCursor(cursor)
        return self.caret_line

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.completion.takes(event):
            scrolled = self.horizontalScrollBar().value()
            self._type(event)
            self._scroll_least(scrolled)
            self.completion.follow(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            turn = event.angleDelta().y()
            zoom().step((turn > 0) - (turn < 0))
        else:
            super().wheelEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """A dropped file is for the window to open or import."""
        has_files = any(url.isLocalFile() for url in source.urls())
        return not has_files and super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if source.hasText() and not self.isReadOnly():
            text = re.sub(r"\r\n?", "\n", source.text())
            self.insertPlainText(self.text.displayed(text))
            self.ensureCursorVisible()
            self.pasted.emit(text)

    def createMimeDataFromSelection(self) -> QMimeData:
        """Qt's own text has an ordinary space for each no-break one."""
        data = super().createMimeDataFromSelection()
        data.text()  # It fills itself in when first read, and would overwrite what is set.
        data.clear()
        data.setText(self.text.selected(self.textCursor()))
        return data

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            for overlay in self.overlays:
                overlay(painter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.gutter.place()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._decorate()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._decorate()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self.restyled.emit()
            self._decorate()

    def _type(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        if self.isReadOnly() or event.matches(QKeySequence.StandardKey.NextChild):
            super().keyPressEvent(event)
        elif event.key() == Qt.Key.Key_Escape:
            QWidget.focusNextPrevChild(self, True)  # A text edit's own would keep the focus.
        elif edit := _KEYS.get(event.key()):
            edit(cursor)
            self.setTextCursor(cursor)
        elif self._pairs.type(cursor, event.text()) or (
            event.key() == Qt.Key.Key_Backspace and self._pairs.erase(cursor)
        ):
            self.setTextCursor(cursor)
        elif event.text() in PAIRS.values() and cursor.block().text().isspace():
            edits.close_bracket(cursor, event.text())
        else:
            super().keyPressEvent(event)

    def _scroll_least(self, before: int) -> None:
        """Qt centres a caret that leaves the view sideways, which hides the start of every line."""
        bar = self.horizontalScrollBar()
        if bar.value() != before:
            caret, margin = self.cursorRect().left() + bar.value(), _SIDE_MARGIN
            least = caret + margin - self.viewport().width()
            bar.setValue(least if least <= 0 or least > before else caret - margin)

    def _fit_font(self) -> None:
        self.setFont(zoom().font())
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(INDENT * 2))
        self.gutter.place()

    def _forget_fault(self) -> None:
        if self.faulty_line:
            self.faulty_line = None
            QTimer.singleShot(0, self, self._decorate)

    def _decorate(self) -> None:
        marks = []
        if self.hasFocus() and not self.isReadOnly():
            marks.append(tinted(QTextCursor(self.textCursor().block()), "current_line"))
        if self.faulty_line:
            marks.append(tinted(QTextCursor(self.line(self.faulty_line)), "error_tint"))
        marks += [mark for layer in self._highlights.values() for mark in layer]
        if self.hasFocus():
            for position in bracket_pair(self.document(), self.textCursor().position()):
                marks.append(
                    tinted(selection(self.document(), position, position + 1), "selection")
                )
        self.setExtraSelections(marks)
        self.gutter.numbers.faulty = self.faulty_line
        self.gutter.update()
