"""Syntax colours. Only lines in view get them, so a long script opens and changes as fast."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QTextBlock, QTextLayout
from PySide6.QtWidgets import QPlainTextEdit

from mapfold.gui import theme
from mapfold.gui.editor.gutter import visible_lines
from mapfold.gui.editor.tokens import LAST_LINE, state_after, tokens_of


class Highlighter(QObject):
    """It also keeps each line's `userState`, which `tokens_of` needs, up to date."""

    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor)
        self._editor = editor
        self._coloured: set[int] = set()
        self._line_count = 1
        editor.document().contentsChange.connect(self._follow_change)
        editor.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.StyleChange:
            self._coloured.clear()
        elif event.type() == QEvent.Type.Paint:
            for line in list(visible_lines(self._editor)):
                if line.number not in self._coloured:
                    self._coloured.add(line.number)
                    self._colour(line.block)
        return False

    def _follow_change(self, position: int, removed: int, added: int) -> None:
        document = self._editor.document()
        if document.blockCount() != self._line_count:
            self._line_count = document.blockCount()
            self._coloured.clear()
        block, end = document.findBlock(position), position + added
        state = block.previous().userState()
        for number in range(block.blockNumber() + 1, min(self._line_count, LAST_LINE) + 1):
            self._coloured.discard(number)
            state = state_after(block.text(), state)
            if block.position() > end and state == block.userState():
                break
            block.setUserState(state)
            block = block.next()
        if block.position() > end + 1:
            self._editor.viewport().update()

    def _colour(self, block: QTextBlock) -> None:
        spans = []
        for token in tokens_of(block)[0]:
            if token.kind != "bracket":
                span = QTextLayout.FormatRange()
                span.start, span.length = token.start, token.length
                span.format.setForeground(theme.colour(token.kind))
                spans.append(span)
        if spans != block.layout().formats():
            block.layout().setFormats(spans)
            self._editor.document().markContentsDirty(block.position(), block.length())
