"""Tints and underlines that lie over an editor's text."""

from __future__ import annotations

from dataclasses import dataclass

from PySide6.QtGui import QTextBlock, QTextCharFormat, QTextCursor, QTextFormat
from PySide6.QtWidgets import QTextEdit

from mapfold.gui import theme


@dataclass(frozen=True)
class Mark:
    """A message about a line. `severity` is "error", "warning" or "hint"."""

    line: int
    severity: str
    message: str


def tinted(cursor: QTextCursor, tint: str) -> QTextEdit.ExtraSelection:
    """A background for the cursor's selection, or else for its whole line."""
    look = QTextCharFormat()
    look.setBackground(theme.colour(tint))
    look.setProperty(QTextFormat.Property.FullWidthSelection, not cursor.hasSelection())
    mark = QTextEdit.ExtraSelection()
    mark.cursor, mark.format = cursor, look
    return mark


def underlined(line: QTextBlock) -> QTextEdit.ExtraSelection:
    cursor = QTextCursor(line)
    cursor.setPosition(line.position() + len(line.text()) - len(line.text().lstrip()))
    cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
    look = QTextCharFormat()
    look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
    look.setUnderlineColor(theme.colour("error"))
    mark = QTextEdit.ExtraSelection()
    mark.cursor, mark.format = cursor, look
    return mark
