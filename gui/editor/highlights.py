"""Tints and underlines that lie over an editor's text."""

from __future__ import annotations

from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextCursor, QTextDocument, QTextFormat
from PySide6.QtWidgets import QTextEdit

from mapfold.gui import theme


def selection(document: QTextDocument, start: int, end: int) -> QTextCursor:
    cursor = QTextCursor(document)
    cursor.setPosition(start)
    cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
    return cursor


def tinted(cursor: QTextCursor, tint: str) -> QTextEdit.ExtraSelection:
    """A background for the cursor's selection, or else for its whole line."""
    look = QTextCharFormat()
    look.setBackground(theme.colour(tint))
    look.setProperty(QTextFormat.Property.FullWidthSelection, not cursor.hasSelection())
    mark = QTextEdit.ExtraSelection()
    mark.cursor, mark.format = cursor, look
    return mark


def underlined(line: QTextBlock, colour: str = "error") -> QTextEdit.ExtraSelection:
    cursor = QTextCursor(line)
    cursor.setPosition(line.position() + len(line.text()) - len(line.text().lstrip()))
    cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
    look = QTextCharFormat()
    look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
    look.setUnderlineColor(theme.colour(colour))
    mark = QTextEdit.ExtraSelection()
    mark.cursor, mark.format = cursor, look
    return mark
