"""The list of suggestions under an editor's cursor."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QStandardItem, QStandardItemModel, QTextCursor
from PySide6.QtWidgets import QCompleter, QPlainTextEdit, QTreeView

from mapfold.gui import theme
from mapfold.gui.editor.suggestions import FieldsAt, Suggestion, suggestions
from mapfold.gui.editor.text import EditorText
from mapfold.gui.editor.tokens import LAST_LINE, is_in_prose, units

_ACCEPTING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
_MOST = 200
_WIDEST_COLUMN = 360


class Completion(QCompleter):
    def __init__(self, editor: QPlainTextEdit, text: EditorText) -> None:
        super().__init__(editor)
        self.fields_at: FieldsAt | None = None
        # Asked first, within strings too, with the text before the cursor. None passes.
        self.special: Callable[[str, bool], list[Suggestion] | None] = lambda before, asked: None
        self.offered: list[Suggestion] = []
        self._editor, self._text = editor, text
        self._rows = QStandardItemModel(self)
        self.setModel(self._rows)
        self.setWidget(editor)
        self.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.setMaxVisibleItems(10)

    @cached_property
    def _list(self) -> QTreeView:
        """Made at the first key press, since most editors never get one."""
        view = QTreeView(headerHidden=True, rootIsDecorated=False, uniformRowHeights=True)
        view.setObjectName("completion")
        view.setAccessibleName("Suggestions")
        self.setPopup(view)
        view.clicked.connect(self._accept)
        return view

    @property
    def is_open(self) -> bool:
        return self._list.isVisible()

    def takes(self, event: QKeyEvent) -> bool:
        """Act on a key that is meant for the list, and say whether it was."""
        control = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
        if event.key() == Qt.Key.Key_Space and event.modifiers() & control:
            self._suggest(asked=True)
        elif self.is_open and event.key() in _ACCEPTING:
            self._accept(self._list.currentIndex())
        elif self.is_open and event.key() == Qt.Key.Key_Escape:
            self._list.hide()
        else:
            return False
        return True

    def follow(self, event: QKeyEvent) -> None:
        """Keep up with a key that the editor has dealt with."""
        erased = self.is_open and event.key() == Qt.Key.Key_Backspace
        if erased or (event.text() and event.text().isprintable()):
            self._suggest(asked=False)
        elif event.key() != Qt.Key.Key_Shift:
            self._list.hide()

    def _suggest(self, *, asked: bool) -> None:
        cursor = self._editor.textCursor()
        self.offered = []
        is_editable = not self._editor.isReadOnly() and self._editor.blockCount() <= LAST_LINE
        if self.fields_at and is_editable:
            source, offset = self._text.source, self._text.offset_of(cursor.position())
            found = self.special(source[:offset], asked)
            if found is None and not is_in_prose(cursor):
                found = suggestions(source[:offset], self.fields_at, source[offset:], asked=asked)
            self.offered = (found or [])[:_MOST]
        if self.offered:
            self._show()
        else:
            self._list.hide()

    def _show(self) -> None:
        self._rows.setRowCount(0)
        for suggestion in self.offered:
            name, kind = QStandardItem(suggestion.name), QStandardItem(suggestion.kind)
            name.setFont(self._editor.font())
            kind.setForeground(theme.colour("muted"))
            self._rows.appendRow([name, kind])
        place = self._editor.cursorRect().translated(self._editor.viewport().pos())
        self.complete(place)  # Columns can be measured only once the list has its rows.
        widths = [min(self._list.sizeHintForColumn(n), _WIDEST_COLUMN) + 16 for n in (0, 1)]
        self._list.setColumnWidth(0, widths[0])
        place.setWidth(sum(widths) + 16)
        self.complete(place)
        self._list.setCurrentIndex(self.completionModel().index(0, 0))

    def _accept(self, index: QModelIndex) -> None:
        self._list.hide()
        suggestion = self.offered[max(index.row(), 0)]
        cursor = self._editor.textCursor()
        start = cursor.position() - units(suggestion.typed)
        cursor.setPosition(start, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(suggestion.text)
        self._editor.setTextCursor(cursor)
