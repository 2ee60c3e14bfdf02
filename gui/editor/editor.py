"""A plain-text editor with line numbers, matching brackets and a mark for a faulty line."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from mapfold.gui import theme
from mapfold.gui.actions import Handlers
from mapfold.gui.editor import edits
from mapfold.gui.editor.completion import Completion
from mapfold.gui.editor.highlighter import Highlighter
from mapfold.gui.editor.marks import tinted, underlined
from mapfold.gui.editor.tokens import PAIRS, bracket_pair
from mapfold.gui.editor.zoom import zoom

_KEYS: dict[int, Callable[[QTextCursor], None]] = {
    Qt.Key.Key_Return: edits.break_line,
    Qt.Key.Key_Enter: edits.break_line,
    Qt.Key.Key_Tab: edits.indent,
    Qt.Key.Key_Backtab: edits.dedent,
}


class CodeEditor(QPlainTextEdit):
    edited = Signal()
    pasted = Signal(str, int)  # The text, and the number of the line on which it starts.

    def __init__(self, name: str, example: str = "", parent: QWidget | None = None) -> None:
        super().__init__(parent, placeholderText=example)
        self.faulty_line: int | None = None
        self.underlined_line: int | None = None
        self._matches: list[QTextCursor] = []
        self.completion = Completion(self)
        self._highlighter = Highlighter(self.document())
        self._gutter = _Gutter(self)
        self.setAccessibleName(name)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._fit_font()
        zoom().changed.connect(self._fit_font)
        # Unlike textChanged, this stays quiet when only the colours change.
        self.document().contentsChange.connect(self._forget_fault)
        self.textChanged.connect(self.edited)
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(self._repaint_gutter)
        self.cursorPositionChanged.connect(self._decorate)

    @property
    def code(self) -> str:
        # toPlainText would turn a no-break space inside a string into an ordinary one.
        return self.document().toRawText().replace("\u2029", "\n")

    def enabled_actions(self) -> Handlers:
        return zoom().enabled_actions()

    def replace_code(self, code: str) -> None:
        """Unlike `setPlainText`, this can be undone."""
        if code != self.code:
            cursor = self.textCursor()
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.insertText(code)
            self.moveCursor(QTextCursor.MoveOperation.Start)

    def toggle_comment(self) -> None:
        edits.toggle_comment(self.textCursor())

    def mark_fault(self, line: int) -> None:
        """Mark a line, counted from 1, until the next edit."""
        self.faulty_line = self.go_to(line)
        self._decorate()

    def go_to(self, line: int) -> int:
        """Put the cursor at the end of the nearest line that there is, and return its number."""
        line = min(max(line, 1), self.blockCount())
        cursor = QTextCursor(self.document().findBlockByNumber(line - 1))
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        self.setTextCursor(cursor)
        return line

    def clear_fault(self) -> None:
        self.faulty_line = None
        self._decorate()

    def underline(self, line: int | None) -> None:
        """Underline a line, or none, and leave the cursor where it is."""
        self.underlined_line = line and min(line, self.blockCount())
        self._decorate()

    def mark_matches(self, matches: list[QTextCursor]) -> None:
        self._matches = matches
        self._decorate()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.completion.takes(event):
            self._type(event)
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
        start = self.document().findBlock(self.textCursor().selectionStart())
        line = start.blockNumber() + 1
        super().insertFromMimeData(source)
        self.pasted.emit(source.text(), line)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._decorate()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._decorate()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self._highlighter.rehighlight()
            self._decorate()

    def _type(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        if self.isReadOnly() or event.matches(QKeySequence.StandardKey.NextChild):
            super().keyPressEvent(event)
        elif event.key() == Qt.Key.Key_Escape:
            self.focusNextChild()
        elif edit := _KEYS.get(event.key()):
            edit(cursor)
            self.setTextCursor(cursor)
        elif event.text() in PAIRS.values() and cursor.block().text().isspace():
            edits.close_bracket(cursor, event.text())
        else:
            super().keyPressEvent(event)

    def _fit_font(self) -> None:
        self.setFont(zoom().font())
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(edits.INDENT * 2))
        self._place_gutter()

    def _forget_fault(self) -> None:
        if self.faulty_line or self.underlined_line:
            self.faulty_line = self.underlined_line = None
            QTimer.singleShot(0, self, self._decorate)

    def _repaint_gutter(self) -> None:
        self._gutter.update()

    def _place_gutter(self) -> None:
        digits = max(2, len(str(self.blockCount())))
        width = self.fontMetrics().horizontalAdvance("0" * digits) + 20
        self.setViewportMargins(width, 0, 0, 0)
        inside = self.contentsRect()
        self._gutter.setGeometry(inside.left(), inside.top(), width, inside.height())

    def _decorate(self) -> None:
        marks = []
        if self.hasFocus() and not self.isReadOnly():
            marks.append(self._line_mark(self.textCursor().blockNumber(), "current_line"))
        if self.faulty_line:
            marks.append(self._line_mark(self.faulty_line - 1, "error_tint"))
        if self.underlined_line:
            marks.append(underlined(self.document().findBlockByNumber(self.underlined_line - 1)))
        marks += [tinted(match, "other") for match in self._matches if match.hasSelection()]
        if self.hasFocus():
            for position in bracket_pair(self.document(), self.textCursor().position()):
                cursor = QTextCursor(self.document())
                cursor.setPosition(position)
                cursor.setPosition(position + 1, QTextCursor.MoveMode.KeepAnchor)
                marks.append(tinted(cursor, "selection"))
        self.setExtraSelections(marks)
        self._gutter.update()

    def _line_mark(self, number: int, tint: str) -> QTextEdit.ExtraSelection:
        return tinted(QTextCursor(self.document().findBlockByNumber(number)), tint)


class _Gutter(QWidget):
    def __init__(self, editor: CodeEditor) -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self._editor
        block = editor.firstVisibleBlock()
        with QPainter(self) as painter:
            painter.setFont(editor.font())
            while block.isValid():
                top = editor.blockBoundingGeometry(block).translated(editor.contentOffset()).top()
                if top > self.height():
                    break
                area = QRectF(0, top, self.width(), editor.fontMetrics().height())
                faulty = block.blockNumber() + 1 in (editor.faulty_line, editor.underlined_line)
                if faulty:
                    painter.fillRect(area, theme.colour("error_tint"))
                painter.setPen(theme.colour("error" if faulty else "faint"))
                number = str(block.blockNumber() + 1)
                painter.drawText(area.adjusted(0, 0, -8, 0), Qt.AlignmentFlag.AlignRight, number)
                block = block.next()
