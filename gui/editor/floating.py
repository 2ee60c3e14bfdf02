"""Panels that float over an editor's text, and the one that asks for a line."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QMargins, QObject, QRegularExpression, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QRegularExpressionValidator
from PySide6.QtWidgets import QFrame, QLineEdit, QPlainTextEdit, QWidget

from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import label

PADDING = QMargins(6, 6, 6, 6)

_MARGIN = 6


class FloatingPanel(QFrame):
    """It keeps to the top right of the text, and Esc closes it."""

    def __init__(self, editor: QPlainTextEdit, parent: QWidget, width: int) -> None:
        super().__init__(parent)
        self.is_low = False  # At the bottom instead.
        self._text_view = editor
        self._width = width
        self.hide()
        editor.viewport().installEventFilter(self)

    def place(self) -> None:
        view = self._text_view.viewport().geometry().translated(self._text_view.pos())
        width, height = min(self._width, view.right() - 2 * _MARGIN), self.sizeHint().height()
        top = view.bottom() - height - _MARGIN if self.is_low else view.top() + _MARGIN
        self.setGeometry(view.right() - width - _MARGIN, top, width, height)

    def pop_up(self, field: QLineEdit) -> None:
        self.show()
        self.place()
        self.raise_()
        field.setFocus()
        field.selectAll()

    def dismiss(self) -> None:
        self._text_view.setFocus()
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and not self.isHidden():
            self.place()
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        else:
            super().keyPressEvent(event)


class LinePrompt(FloatingPanel):
    chosen = Signal(int)

    def __init__(self, editor: QPlainTextEdit, parent: QWidget) -> None:
        super().__init__(editor, parent, 220)
        self.number = QLineEdit()
        self.number.setAccessibleName("Line")
        self.number.setValidator(
            QRegularExpressionValidator(QRegularExpression("[0-9]{1,9}"), self)
        )
        self.setLayout(row(label(" Go to line", "muted"), self.number, inset=PADDING))
        self.number.returnPressed.connect(self._choose)
        self.number.installEventFilter(self)

    def ask(self) -> None:
        self.number.clear()
        self.number.setPlaceholderText(f"1 to {self._text_view.blockCount()}")
        self.pop_up(self.number)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_leaving = isinstance(event, QFocusEvent) and event.lostFocus()
        if is_leaving and watched is self.number:
            self.hide()
        return super().eventFilter(watched, event)

    def _choose(self) -> None:
        self.dismiss()
        self.chosen.emit(int(self.number.text()))
