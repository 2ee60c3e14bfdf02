"""Closing brackets and quotes. Typing a closer that was added passes over it."""

from __future__ import annotations

from PySide6.QtGui import QTextCursor

from mapfold.gui.editor.edits import one_step
from mapfold.gui.editor.tokens import PAIRS, is_in_prose

_CLOSERS = PAIRS | {quote: quote for quote in "\"'`"}
_MAY_FOLLOW = " \t\u2029)]},;:"
_MOST_REMEMBERED = 50


class Pairs:
    def __init__(self) -> None:
        self._added: list[QTextCursor] = []  # Each selects a closer that nobody typed.

    def type(self, cursor: QTextCursor, character: str) -> bool:
        """Deal with a character if it opens or closes a pair, and say whether it did."""
        if cursor.hasSelection():
            return character in _CLOSERS and _surround(cursor, character)
        return self._pass_over(cursor, character) or self._open(cursor, character)

    def erase(self, cursor: QTextCursor) -> bool:
        """Backspace within an empty pair takes both halves."""
        opener = cursor.document().characterAt(cursor.position() - 1)
        closer = self._next_added(cursor, _CLOSERS.get(opener, ""))
        if cursor.hasSelection() or not closer or closer.selectionStart() != cursor.position():
            return False
        with one_step(cursor):
            cursor.deleteChar()
            cursor.deletePreviousChar()
        return True

    def _open(self, cursor: QTextCursor, opener: str) -> bool:
        if opener not in _CLOSERS:
            return False
        before, after = (cursor.document().characterAt(cursor.position() + n) for n in (-1, 0))
        is_apostrophe = opener not in PAIRS and (before.isalnum() or before == opener)
        if after not in _MAY_FOLLOW or before == "\\" or is_apostrophe or is_in_prose(cursor):
            return False
        cursor.insertText(opener + _CLOSERS[opener])
        closer = QTextCursor(cursor)
        closer.movePosition(QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor)
        self._added = [*self._added[-_MOST_REMEMBERED:], closer]
        cursor.movePosition(QTextCursor.MoveOperation.Left)
        return True

    def _pass_over(self, cursor: QTextCursor, character: str) -> bool:
        """Enter puts a closer on a line of its own, and typing it from the line above finds it."""
        closer = self._next_added(cursor, character)
        if not closer or _is_escaped(cursor):
            return False
        if character in PAIRS.values() and is_in_prose(cursor):
            return False
        start, end = cursor.position(), closer.selectionStart()
        if cursor.block() != closer.block() and not cursor.block().text().strip():
            start, end = cursor.block().position(), closer.block().position()
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        cursor.setPosition(closer.selectionStart() + 1)
        self._added.remove(closer)
        return True

    def _next_added(self, cursor: QTextCursor, character: str) -> QTextCursor | None:
        """The added closer that comes next, if only white space is before it."""
        document, position = cursor.document(), cursor.position()
        while character in PAIRS.values() and document.characterAt(position).isspace():
            position += 1
        if document.characterAt(position) != character:
            return None
        here = (each for each in self._added if each.selectionStart() == position)
        return next((each for each in here if each.hasSelection()), None)


def _surround(cursor: QTextCursor, opener: str) -> bool:
    start, end = cursor.selectionStart(), cursor.selectionEnd()
    with one_step(cursor):
        for position, text in ((end, _CLOSERS[opener]), (start, opener)):
            cursor.setPosition(position)
            cursor.insertText(text)
    cursor.setPosition(end + 1, QTextCursor.MoveMode.KeepAnchor)
    return True


def _is_escaped(cursor: QTextCursor) -> bool:
    position = cursor.position()
    while cursor.document().characterAt(position - 1) == "\\":
        position -= 1
    return (cursor.position() - position) % 2 == 1
