"""A few documents as text, in the shell's JSON, which keeps every type."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from PySide6.QtCore import QEvent, QRegularExpression, Qt
from PySide6.QtGui import QSyntaxHighlighter, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from mapfold.core.browsing.cells import excerpt
from mapfold.core.browsing.places import ValuePosition
from mapfold.core.values.types import Document
from mapfold.gui import theme

_LONGEST_DOCUMENT = 20_000
_PAGE_LENGTH = 60_000  # Shared by the documents on show, so that laying them out is quick.
_COLOURED_LENGTH = 15_000
# The groups are named after colours. A field's name is matched first, and so stays plain.
TOKENS = (
    r'(?:"(?:[^"\\]|\\.)*+"|[\w$]++):|(?P<string>"(?:[^"\\]|\\.)*+")|(?P<builtin>[A-Z]\w*+(?=\())'
    r"|(?P<number>-?\d[\d.e+-]*|\b(?:true|false|null|NaN|Infinity)\b)"
)
_TOKEN = QRegularExpression(TOKENS)
_KINDS = _TOKEN.namedCaptureGroups()


class _Colours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if self.currentBlock().position() < _COLOURED_LENGTH:
            matches = _TOKEN.globalMatch(text)
            while matches.hasNext():
                match = matches.next()
                if kind := _KINDS[match.lastCapturedIndex()]:
                    start, length = match.capturedStart(), match.capturedLength()
                    self.setFormat(start, length, theme.colour(kind))


class DocumentListing(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True)
        self._first = 0
        self._starts = [0]  # The line on which each document starts.
        self._colours = _Colours(self.document())
        self.setAccessibleName(name)
        by_keys = Qt.TextInteractionFlag.TextSelectableByKeyboard
        self.setTextInteractionFlags(self.textInteractionFlags() | by_keys)
        self.setFont(theme.code_font())
        self.document().setDocumentMargin(12)

    def show_documents(self, first: int, documents: list[Document]) -> None:
        texts: list[str] = []
        room = _PAGE_LENGTH
        for left, document in zip(range(len(documents), 0, -1), documents, strict=True):
            texts.append(excerpt(document, min(_LONGEST_DOCUMENT, 2 * room // (left + 1)), ""))
            room -= len(texts[-1])
        # Qt would start a new line at a paragraph separator within a string.
        texts = [text.replace("\u2029", "\\u2029") for text in texts]
        self._first = first
        self._starts = list(accumulate((text.count("\n") + 1 for text in texts[:-1]), initial=0))
        self.setPlainText("\n".join(texts))

    def current_place(self) -> ValuePosition:
        return ValuePosition(
            self._first + bisect_right(self._starts, self.textCursor().blockNumber()) - 1
        )

    def reveal(self, place: ValuePosition) -> None:
        line = self.document().findBlockByNumber(self._starts[place.row - self._first])
        self.setTextCursor(QTextCursor(line))
        self.centerCursor()

    def mark(self, text: str) -> None:
        """Select `text` where it next occurs in the current document, if it is on show."""
        row, start = self.current_place().row, self.textCursor()
        if self.find(text) and self.current_place().row != row:
            self.setTextCursor(start)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._colours.rehighlight()
