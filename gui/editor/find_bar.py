"""Find and replace in one editor."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from functools import partial
from itertools import pairwise

import regex
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QLineEdit, QPushButton, QToolButton, QWidget

from mapfold.core.errors import Error
from mapfold.core.javascript.rewrite import Splice
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.floating import PADDING, FloatingPanel
from mapfold.gui.editor.gutter import visible_lines
from mapfold.gui.editor.highlights import selection, tinted
from mapfold.gui.editor.matches import TextSearch
from mapfold.gui.keys import system_keys
from mapfold.gui.state.tasks import debounced
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.fields import restyle
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.text import RIGHT, label

_MOST_HIGHLIGHTED = 2000  # Of those in view.
_PAUSE_MS = 150


class FindBar(FloatingPanel):
    def __init__(self, editor: CodeEditor, parent: QWidget) -> None:
        super().__init__(editor, parent, 460)
        self._editor = editor
        self._matches: list[regex.Match[str]] = []
        self._spans: list[tuple[int, int]] = []  # Their positions.
        self._is_stale = False
        self.wanted, self.replacement = _field("Find"), _field("Replace with")
        self.exact_case = self._switch("Match case", "format-letter-case", "Alt+A")
        self.whole_words = self._switch("Whole words", "format-letter-matches", "Alt+W")
        self.is_pattern = self._switch("Regular expression", "regex", "Alt+R")
        self.tally = label(role="caption")
        self.tally.setMinimumWidth(76)
        self.tally.setAlignment(RIGHT)
        self.error = label(role="error", wraps=True, shrinks=True)
        self._replacing = QWidget(self)
        self._lay_out()
        self._recount = debounced(self, _PAUSE_MS, self._refresh)
        self._repaint = debounced(self, 0, self._highlight)
        self._escape = QShortcut(Qt.Key.Key_Escape, editor, self.dismiss)
        self._escape.setContext(Qt.ShortcutContext.WidgetShortcut)
        self._escape.setEnabled(False)
        self.wanted.textChanged.connect(self._search_anew)
        editor.edited.connect(self._note_edit)
        editor.restyled.connect(self._note_view)
        editor.cursorPositionChanged.connect(self._note_view)
        editor.verticalScrollBar().valueChanged.connect(self._note_view)
        editor.verticalScrollBar().rangeChanged.connect(self._note_view)

    def enabled_actions(self) -> Handlers:
        finding = {
            Action.FIND: partial(self._open, replacing=False),
            Action.FIND_NEXT: partial(self._find_again, 1),
            Action.FIND_PREVIOUS: partial(self._find_again, -1),
        }
        replacing = {Action.REPLACE: partial(self._open, replacing=True)}
        return finding if self._editor.isReadOnly() else finding | replacing

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif isinstance(button := self.focusWidget(), QPushButton | QToolButton):
            button.click()
        elif event.modifiers() & Qt.KeyboardModifier.AltModifier and self._replacing.isVisible():
            self._replace_all()
        elif self.replacement.hasFocus():
            self._replace_one()
        else:
            self._advance(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def dismiss(self) -> None:
        super().dismiss()
        self._escape.setEnabled(False)
        self._editor.highlight("matches", [])
        restyle(self._editor, "atMatch", False)

    @property
    def _search(self) -> TextSearch:
        switches = (self.is_pattern, self.exact_case, self.whole_words)
        return TextSearch(self.wanted.text(), *(switch.isChecked() for switch in switches))

    @property
    def _current(self) -> int | None:
        """The index of the match that is selected."""
        span = _span(self._editor.textCursor())
        index = bisect_left(self._spans, span)
        return index if self._spans[index : index + 1] == [span] else None

    def _switch(self, name: str, icon: str, keys: str) -> QToolButton:
        button = icon_button(name, icon)
        button.setCheckable(True)
        [keys] = system_keys(keys)
        shown = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
        button.setToolTip(f"{name} ({shown})")
        shortcut = QShortcut(QKeySequence(keys), self, button.toggle)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        button.toggled.connect(self._search_anew)
        return button

    def _lay_out(self) -> None:
        back = icon_button("Previous match", "chevron-up")
        forward = icon_button("Next match", "chevron-down")
        close = icon_button("Close", "close")
        one, every = QPushButton("Replace"), QPushButton("Replace all")
        switches = (self.exact_case, self.whole_words, self.is_pattern)
        finding = row(self.wanted, *switches, self.tally, back, forward, close, gap=2)
        self._replacing.setLayout(row(self.replacement, one, every, gap=4))
        self.setLayout(column(finding, self._replacing, self.error, gap=4, inset=PADDING))
        order = (self.wanted, self.replacement, one, every, *switches, back, forward, close)
        for first, second in pairwise(order):
            self.setTabOrder(first, second)
        back.clicked.connect(lambda: self._advance(-1))
        forward.clicked.connect(lambda: self._advance(1))
        close.clicked.connect(self.dismiss)
        one.clicked.connect(self._replace_one)
        every.clicked.connect(self._replace_all)

    def _open(self, *, replacing: bool) -> None:
        selected = self._editor.text.selected(self._editor.textCursor())
        if selected and "\n" not in selected and (self._is_stale or self._current is None):
            self.wanted.setText(re.escape(selected) if self.is_pattern.isChecked() else selected)
        self._replacing.setVisible(replacing)
        self._escape.setEnabled(True)
        self.is_low = False
        self.pop_up(self.wanted)
        self._refresh()

    def _find_again(self, step: int) -> None:
        if self.wanted.text():
            self._advance(step)
        else:
            self._open(replacing=False)

    def _note_edit(self) -> None:
        self._is_stale = True
        if not self.isHidden() and not self.error.text():  # A slow pattern must not slow typing.
            self._recount.start()

    def _note_view(self) -> None:
        if not self.isHidden():
            self._repaint.start()

    def _search_anew(self) -> None:
        self._refresh()
        start = self._editor.textCursor().selectionStart()
        self._select(bisect_left(self._spans, (start, start)))

    def _refresh(self) -> None:
        self._recount.stop()
        self._matches, self._is_stale, message = [], False, ""
        try:
            self._matches = self._search.matches(self._editor.text.source)
        except Error as error:
            message = f"{error.message[0].upper()}{error.message[1:]}."
        ends = self._editor.text.positions(end for match in self._matches for end in match.span())
        self._spans = list(zip(ends, ends, strict=True))
        self.error.setText(message)
        self.error.setVisible(bool(message))
        self.place()
        self._highlight()

    def _advance(self, step: int) -> None:
        if self._is_stale:
            self._refresh()
        span = _span(self._editor.textCursor())
        self._select(
            bisect_right(self._spans, span) if step > 0 else bisect_left(self._spans, span) - 1
        )

    def _select(self, index: int) -> None:
        if self._spans:
            self._editor.show_cursor(
                selection(self._editor.document(), *self._spans[index % len(self._spans)])
            )
            self._keep_clear()
        self._highlight()

    def _keep_clear(self) -> None:
        """Scroll the match from under the bar. Where the text cannot scroll, the bar moves."""
        if self._covers_caret():
            self._editor.centerCursor()
        if self._covers_caret():
            self.is_low = not self.is_low
            self.place()

    def _covers_caret(self) -> bool:
        caret = self._editor.cursorRect().translated(self._editor.viewport().pos())
        return self.geometry().intersects(caret)

    def _highlight(self) -> None:
        if self.isHidden() or self._is_stale:
            return
        shown: dict[tuple[int, int], None] = {}
        for line in visible_lines(self._editor):
            start = line.block.position()
            first = max(bisect_left(self._spans, (start, start)) - 1, 0)
            last = bisect_left(self._spans, (start + line.block.length(), 0))
            shown |= dict.fromkeys(self._spans[first:last])
        spans = [span for span in shown if span[0] < span[1]][:_MOST_HIGHLIGHTED]
        document = self._editor.document()
        marks = [tinted(selection(document, *span), "match") for span in spans]
        self._editor.highlight("matches", marks)
        current, total = self._current, len(self._spans)
        restyle(self._editor, "atMatch", current is not None)
        count = f"{total:,} found" if current is None else f"{current + 1:,} of {total:,}"
        has_result = self.wanted.text() and not self.error.text()
        self.tally.setText((count if total else "No matches") if has_result else "")

    def _replace_one(self) -> None:
        if self._is_stale:
            self._refresh()
        if (current := self._current) is not None:
            self._replace([self._matches[current]])
        self._advance(1)

    def _replace_all(self) -> None:
        self._refresh()
        if count := self._replace(self._matches):
            self._repaint.stop()
            self.tally.setText(f"{count:,} replaced")

    def _replace(self, matches: list[regex.Match[str]]) -> int:
        if self._editor.isReadOnly():
            return 0
        search, template = self._search, self.replacement.text()
        self._editor.text.apply(
            [Splice(*match.span(), search.replacement(match, template)) for match in matches]
        )
        self._refresh()
        return len(matches)


def _span(cursor: QTextCursor) -> tuple[int, int]:
    return cursor.selectionStart(), cursor.selectionEnd()


def _field(name: str) -> QLineEdit:
    field = QLineEdit(placeholderText=name)
    field.setAccessibleName(name)
    field.setFont(theme.code_font())
    return field
