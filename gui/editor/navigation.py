"""Jumps within an editor, and the way back from them."""

from __future__ import annotations

from collections import deque

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent, QTextCursor

from mapfold.core.javascript.editing.definitions import definition_at
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.highlights import selection

_MOST_REMEMBERED = 100


class Navigation(QObject):
    definition_wanted = Signal(str)

    def __init__(self, editor: CodeEditor) -> None:
        super().__init__(editor)
        self.origins: deque[QTextCursor] = deque(maxlen=_MOST_REMEMBERED)
        self._editor = editor
        editor.viewport().installEventFilter(self)

    def go_to_line(self, line: int) -> None:
        """To where its code starts."""
        block = self._editor.line(line)
        indent = len(block.text()) - len(block.text().lstrip())
        self._jump(block.position() + indent)
        self._editor.centerCursor()

    def go_to_definition(self) -> None:
        text = self._editor.text
        found = definition_at(text.source, text.offset_of(self._editor.textCursor().position()))
        if found and found.offset is not None:
            self._jump(*text.positions([found.offset]))
        elif found:
            self.definition_wanted.emit(found.name)

    def go_back(self) -> None:
        if self.origins:
            self._editor.show_cursor(self.origins.pop())
            self._editor.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QMouseEvent)
            and event.type() == QEvent.Type.MouseButtonRelease
            and event.button() == Qt.MouseButton.LeftButton
            and event.modifiers() == Qt.KeyboardModifier.ControlModifier
        ):
            self.go_to_definition()  # The press has put the caret there.
        return False

    def _jump(self, position: int) -> None:
        if position != self._editor.textCursor().position():
            self.origins.append(self._editor.textCursor())
        self._editor.show_cursor(selection(self._editor.document(), position, position))
        self._editor.setFocus()
