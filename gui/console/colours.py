"""The console's syntax colours. Each line records its kind, so that it can be coloured again."""

from __future__ import annotations

from enum import IntEnum

from PySide6.QtGui import QSyntaxHighlighter, QTextBlockFormat, QTextDocument, QTextFormat

from mapfold.gui import theme
from mapfold.gui.editor.tokens import tokens_of

PROMPT, CONTINUATION = "> ", "... "

_KIND = QTextFormat.Property.UserProperty
_COLOURED_CHARACTERS = 40_000  # Of one input, so that a huge paste cannot stall the window.


class LineKind(IntEnum):
    OUTPUT = 0
    INPUT = 1
    ERROR = 2

    @property
    def format(self) -> QTextBlockFormat:
        marked = QTextBlockFormat()
        marked.setProperty(_KIND, int(self))
        return marked


class ConsoleHighlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self.input_start = 0
        # A line is read here, without its prompt and however far down the console it is.
        self._scratch = QTextDocument(self)

    def highlightBlock(self, text: str) -> None:
        block = self.currentBlock()
        kind = block.blockFormat().intProperty(_KIND)
        if kind == LineKind.ERROR:
            self.setFormat(0, block.length(), theme.colour("error"))
        elif kind == LineKind.INPUT and block.position() < self.input_start + _COLOURED_CHARACTERS:
            self._colour_code(text)

    def _colour_code(self, text: str) -> None:
        continues = text.startswith(CONTINUATION)
        margin = len(CONTINUATION if continues else PROMPT)
        self._scratch.setPlainText("\n" + text[margin:])
        self._scratch.firstBlock().setUserState(self.previousBlockState() if continues else -1)
        tokens, state = tokens_of(self._scratch.lastBlock())
        self.setFormat(0, margin, theme.colour("muted"))
        for token in tokens:
            if token.kind != "bracket":
                self.setFormat(margin + token.start, token.length, theme.colour(token.kind))
        self.setCurrentBlockState(state)
