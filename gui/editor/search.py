"""Find and replace, across several editors as if they were one text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QPushButton, QWidget

from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.buttons import close_button, icon_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import label

_MOST_MARKED = 1000


class SearchBar(QFrame):
    reached = TypedSignal[CodeEditor]()  # The editor that holds the current match.

    def __init__(self, editors: Sequence[CodeEditor]) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._editors = list(editors)
        self._editor = editors[0]
        self.wanted = _field("Find")
        self.replacement = _field("Replace with")
        self.exact_case = QCheckBox("Match case")
        self.whole_words = QCheckBox("Whole words")
        self.tally = label(role="muted")
        self.tally.setMinimumWidth(80)
        back = icon_button("Previous match", "chevron-up")
        forward = icon_button("Next match", "chevron-down")
        one, every = QPushButton("Replace"), QPushButton("Replace all")
        self._replacing = QWidget()
        self._replacing.setLayout(row(self.replacement, one, every))
        finding = (self.wanted, self.tally, back, forward, self._replacing)
        layout = row(
            *finding,
            self.exact_case,
            self.whole_words,
            None,
            close_button(self),
            inset=QMargins(12, 4, 12, 4),
        )
        self.setLayout(layout)
        self.hide()

        for signal in (self.wanted.textChanged, self.exact_case.toggled, self.whole_words.toggled):
            signal.connect(self._search_anew)
        back.clicked.connect(lambda: self._advance(-1))
        forward.clicked.connect(lambda: self._advance(1))
        one.clicked.connect(self._replace_one)
        every.clicked.connect(self._replace_all)
        for editor in editors:
            editor.edited.connect(self._mark)

    def enabled_actions(self) -> Handlers:
        return {
            Action.FIND: lambda: self._open(replacing=False),
            Action.REPLACE: lambda: self._open(replacing=True),
            Action.FIND_NEXT: self._find_next,
        }

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._editor.setFocus()
            self.hide()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.replacement.hasFocus():
            self._replace_one()
        else:
            self._advance(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def hideEvent(self, event: QHideEvent) -> None:
        if self.isHidden():
            for editor in self._editors:
                editor.mark_matches([])

    def _open(self, *, replacing: bool) -> None:
        self._editor = self._focused()
        self._replacing.setVisible(replacing)
        self.show()
        selected = self._editor.textCursor().selectedText()
        if selected and "\u2029" not in selected:
            self.wanted.setText(selected)
        self.wanted.setFocus()
        self.wanted.selectAll()
        self._mark()

    def _find_next(self) -> None:
        if not self.wanted.text():
            self._open(replacing=False)
            return
        was_editing = self._focused().hasFocus()
        self._editor = self._focused()
        self._advance(1)
        if was_editing:
            self._editor.setFocus()

    def _focused(self) -> CodeEditor:
        return next((editor for editor in self._editors if editor.hasFocus()), self._editor)

    def _find(self, editor: CodeEditor, start: QTextCursor, step: int = 1) -> QTextCursor:
        flags = QTextDocument.FindFlag(0)
        for flag, is_set in (
            (QTextDocument.FindFlag.FindCaseSensitively, self.exact_case.isChecked()),
            (QTextDocument.FindFlag.FindWholeWords, self.whole_words.isChecked()),
            (QTextDocument.FindFlag.FindBackward, step < 0),
        ):
            if is_set:
                flags |= flag
        return editor.document().find(self.wanted.text(), start, flags)

    def _matches(self, editor: CodeEditor) -> Iterator[QTextCursor]:
        match = QTextCursor(editor.document())
        while not (match := self._find(editor, match)).isNull():
            yield match

    def _search_anew(self) -> None:
        cursor = self._editor.textCursor()
        cursor.setPosition(cursor.selectionStart())
        self._editor.setTextCursor(cursor)
        self._advance(1)

    def _advance(self, step: int) -> None:
        first, count = self._editors.index(self._editor), len(self._editors)
        edge = QTextCursor.MoveOperation.Start if step > 0 else QTextCursor.MoveOperation.End
        for turn in range(count + 1):
            editor = self._editors[(first + turn * step) % count]
            start = editor.textCursor()
            if turn:
                start.movePosition(edge)
            if not (match := self._find(editor, start, step)).isNull():
                if editor is not self._editor:
                    self._editor.setTextCursor(_collapsed(self._editor.textCursor()))
                self._editor = editor
                self.reached.emit(editor)
                editor.setTextCursor(match)
                break
        self._mark()

    def _mark(self) -> None:
        if self.isHidden():
            return
        total, current = 0, 0
        for editor in self._editors:
            matches = list(islice(self._matches(editor), _MOST_MARKED - total))
            editor.mark_matches(matches)
            if editor is self._editor and editor.textCursor() in matches:
                current = total + matches.index(editor.textCursor()) + 1
            total += len(matches)
        amount = f"{total:,}{'+' if total == _MOST_MARKED else ''}"
        text = f"{current:,} of {amount}" if current else f"{amount} found"
        self.tally.setText(text if self.wanted.text() else "")

    def _replace_one(self) -> None:
        selection = self._editor.textCursor()
        if (
            selection.hasSelection()
            and self._find(self._editor, _collapsed(selection)) == selection
        ):
            self._editor.insertPlainText(self.replacement.text())
        self._advance(1)

    def _replace_all(self) -> None:
        replaced = 0
        for editor in self._editors:
            step = editor.textCursor()
            step.beginEditBlock()
            for match in self._matches(editor):
                match.insertText(self.replacement.text())
                replaced += 1
            step.endEditBlock()
        self.tally.setText(f"{replaced:,} replaced")


def _collapsed(selection: QTextCursor) -> QTextCursor:
    cursor = QTextCursor(selection)
    cursor.setPosition(selection.selectionStart())
    return cursor


def _field(name: str) -> QLineEdit:
    field = QLineEdit(placeholderText=name)
    field.setAccessibleName(name)
    field.setFont(theme.code_font())
    return field
