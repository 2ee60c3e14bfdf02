"""Prose, values and links, in one text that can be selected and copied."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QUrl
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextBrowser, QWidget

from mapfold.gui import theme
from mapfold.gui.tabs.job.insight.lines import Line, Span

_HANG = 16
_LEADING = 2


class Sheet(QTextBrowser):
    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent, openLinks=False)
        self._lines: list[Line] = []
        self._calls: list[Callable[[], object]] = []
        self._code_font = theme.code_font()
        self._code_font.setPixelSize(12)
        self.setAccessibleName(name)
        self.document().setDocumentMargin(12)
        self.document().setUndoRedoEnabled(False)
        self.anchorClicked.connect(self._follow)

    def show_lines(self, lines: Iterable[Line]) -> None:
        """The scroll position stays, and so does the selection if nothing has changed."""
        before, self._lines = self._lines, list(lines)
        self._calls = [span.call for line in self._lines for span in line.spans if span.call]
        if self._lines != before:
            self._write()

    def dim(self) -> None:
        self.show_lines(line.dimmed() for line in self._lines)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._write()

    def _follow(self, url: QUrl) -> None:
        self._calls[int(url.fragment())]()

    def _write(self) -> None:
        scrolled = self.verticalScrollBar().value()
        cursor, links = QTextCursor(self.document()), 0
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.removeSelectedText()
        for number, line in enumerate(self._lines):
            block = QTextBlockFormat()
            block.setTopMargin(line.above if number else 0)
            block.setLineHeight(_LEADING, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
            block.setLeftMargin(_HANG * line.hangs)
            block.setTextIndent(-_HANG * line.hangs)
            (cursor.insertBlock if number else cursor.setBlockFormat)(block)
            for span in line.spans:
                cursor.insertText(span.text.replace("\n", "\u2028"), self._look(span, links))
                links += bool(span.call)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.verticalScrollBar().setValue(scrolled)

    def _look(self, span: Span, link: int) -> QTextCharFormat:
        look = QTextCharFormat()
        if span.is_code:
            look.setFont(self._code_font)
        if span.is_bold:
            look.setFontWeight(QFont.Weight.DemiBold)
        if span.call:
            look.setAnchor(True)
            look.setAnchorHref(f"#{link}")
        look.setForeground(theme.colour(span.colour))
        return look
