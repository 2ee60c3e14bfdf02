"""Syntax colours."""

from __future__ import annotations

from PySide6.QtGui import QSyntaxHighlighter

from mapfold.gui import theme
from mapfold.gui.editor.tokens import tokens_of


class Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        tokens, state = tokens_of(self.currentBlock())
        for token in tokens:
            if token.kind != "bracket":
                self.setFormat(token.start, token.length, theme.colour(token.kind))
        self.setCurrentBlockState(state)
