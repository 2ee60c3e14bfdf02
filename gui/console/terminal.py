"""qtconsole's widget without a kernel. All use of its private hooks is in this module."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QApplication, QMenu, QPlainTextEdit
from qtconsole.history_console_widget import HistoryConsoleWidget  # type: ignore[import-untyped]

from mapfold.core.credentials import has_credentials, without_credentials
from mapfold.core.javascript.editing.formatting import INDENT
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.console.backlog import KEPT_LINES
from mapfold.gui.console.colours import CONTINUATION, PROMPT, ConsoleHighlighter, LineKind
from mapfold.gui.editor.tokens import units
from mapfold.gui.editor.zoom import zoom
from mapfold.gui.widgets.popup import context_menu

_Key, _Standard = Qt.Key, QKeySequence.StandardKey
_OWN_WITH_CONTROL = (_Key.Key_C, _Key.Key_Return, _Key.Key_Enter)
_MOST_COMPLETIONS, _VISIBLE_COMPLETIONS = 500, 8


class Terminal(HistoryConsoleWidget):  # type: ignore[misc]
    """The prompt. It waits for `prompt` after `entered`, and `complete` after a completion."""

    entered = Signal(str)
    completion_asked = Signal(str)
    interrupted = Signal()

    def __init__(self, is_complete: Callable[[str], bool]) -> None:
        self._is_waiting = True
        self._set_aside = ""
        self._typed_ahead: deque[QKeyEvent] = deque()
        super().__init__(
            ansi_codes=False, buffer_size=KEPT_LINES, gui_completion="droplist", paging="none"
        )
        self.text: QPlainTextEdit = self._control
        self.text.setAccessibleName("Console")
        self.text.document().setDocumentMargin(12)
        self.setFocusProxy(self.text)
        self.setAcceptDrops(False)
        self.tab_width = len(INDENT)
        self._is_input_complete = is_complete
        self._colours = ConsoleHighlighter(self.text.document())
        self._completion_widget.setObjectName("completion")
        self._set_continuation_prompt(CONTINUATION)
        # Its own shortcuts and Emacs keys would take those of the window's menus.
        self._ctrl_down_remap: dict[int, int] = {}
        for action in self.actions():
            self.removeAction(action)
        self._fit_font()
        zoom().changed.connect(self._fit_font)

    @property
    def is_typing(self) -> bool:
        return not self._executing and self._prompt_pos < self._get_end_pos()

    def editing_actions(self) -> Handlers:
        """With nothing typed, Undo and Redo are left to the data."""
        handlers = {Action.COPY: self.copy, **zoom().enabled_actions()}
        if not self._executing:
            handlers |= {Action.CUT: self.cut, Action.PASTE: self.paste}
        if self.is_typing:
            handlers |= {Action.UNDO: self.undo, Action.REDO: self.redo}
        return handlers

    def begin(self, history: list[str]) -> None:
        self._set_history(history)
        self.prompt()

    def clear_history(self) -> None:
        self._set_history([])

    def write(self, lines: list[str], kind: LineKind = LineKind.OUTPUT) -> None:
        follows = self._viewport_at_end()
        cursor = self._get_end_cursor()
        cursor.beginEditBlock()
        cursor.setBlockFormat(kind.format)
        cursor.insertText("\n".join(lines) + "\n")
        cursor.endEditBlock()
        if follows:
            self.text.moveCursor(QTextCursor.MoveOperation.End)

    def prompt(self) -> None:
        self._get_end_cursor().setBlockFormat(LineKind.INPUT.format)
        self._colours.input_start = self._get_end_pos()
        self._show_prompt(PROMPT, newline=False)
        if self._set_aside:
            self.input_buffer, self._set_aside = self._set_aside, ""
        self._resume()

    def run(self, text: str) -> None:
        """Enter `text` for the user. What they have typed comes back at the next prompt."""
        if not self._is_waiting:
            self._set_aside = self.input_buffer
            self.execute(text)

    def complete(self, typed: str, names: list[str]) -> None:
        """Offer `names` in place of `typed`, which ends at the cursor."""
        cursor = self._get_cursor()
        cursor.setPosition(cursor.position() - units(typed))
        self._complete_with_items(cursor, names[:_MOST_COMPLETIONS])
        if len(names) > 1:
            self._fit_completions()
        self._resume()

    def do_execute(self, source: str, complete: bool, indent: str) -> None:
        """qtconsole adds each input to the history here."""
        super().do_execute(source, complete, indent)
        if complete and has_credentials(source):
            self._set_history(without_credentials(self._history))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "_colours"):
            self._colours.rehighlight()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            if event.type() == QEvent.Type.ShortcutOverride:
                return self._claim(event)
            if event.type() == QEvent.Type.KeyPress and self._take(event):
                return True
        return bool(super().eventFilter(watched, event))

    def _claim(self, event: QKeyEvent) -> bool:
        """Decide whether a key is the console's or a menu's."""
        if self._control_key_down(event.modifiers()) and event.key() in _OWN_WITH_CONTROL:
            event.accept()
            return True
        is_undoing = event.matches(_Standard.Undo) or event.matches(_Standard.Redo)
        return is_undoing and not self.is_typing

    def _take(self, event: QKeyEvent) -> bool:
        key = event.key() if self._control_key_down(event.modifiers()) else None
        if key == _Key.Key_C and self._is_waiting:
            self._typed_ahead.clear()
            self.interrupted.emit()
        elif key == _Key.Key_C and not self.can_copy():
            self.input_buffer = ""
        elif self._is_waiting and not event.matches(_Standard.Copy):
            self._typed_ahead.append(event.clone())
        elif event.matches(_Standard.SelectAll):
            self.select_all_smart()
        else:
            return key == _Key.Key_D  # qtconsole would ask its kernel to exit.
        return True

    def _resume(self) -> None:
        self._is_waiting = False
        while self._typed_ahead and not self._is_waiting:
            popup = self._completion_widget
            target = popup if popup.isVisible() else self.text
            QApplication.sendEvent(target, self._typed_ahead.popleft())

    def _fit_font(self) -> None:
        font = zoom().font()
        # A font that is only set on the widget is lost when the window's style sheet arrives.
        families = ", ".join(f'"{family}"' for family in font.families())
        self.text.setStyleSheet(
            f"QPlainTextEdit {{ font-family: {families}; font-size: {font.pixelSize()}px; }}"
        )
        self._set_font(font)

    def _fit_completions(self) -> None:
        popup = self._completion_widget
        for item in map(popup.item, range(popup.count())):  # qtconsole cuts names at their dots.
            item.setText(item.data(Qt.ItemDataRole.UserRole))
        height = popup.sizeHintForRow(0) * min(popup.count(), _VISIBLE_COMPLETIONS) + 2
        popup.resize(popup.sizeHintForColumn(0) + 32, height)
        line = self.text.cursorRect()
        popup.move(self.text.mapToGlobal(line.topLeft() - QPoint(0, height)))

    def _increase_font_size(self) -> None:
        zoom().step(1)

    def _decrease_font_size(self) -> None:
        zoom().step(-1)

    def _context_menu_make(self, position: QPoint) -> QMenu:
        menu = context_menu(self)
        menu.addAction("Cut", self.cut).setEnabled(self.can_cut() and not self._is_waiting)
        menu.addAction("Copy", self.copy).setEnabled(self.can_copy())
        menu.addAction("Paste", self.paste).setEnabled(self.can_paste())
        menu.addAction("Select all", self.select_document)
        return menu

    def _register_is_complete_callback(self, source: str, callback: Callable[..., Any]) -> None:
        line = source.rpartition("\n")[2]
        # As in the mongo shell, two empty lines end an input that would never be complete.
        is_given_up = source.replace(" ", "").endswith("\n\n")
        callback(
            is_given_up or self._is_input_complete(source), line[: len(line) - len(line.lstrip())]
        )

    def _execute(self, source: str, hidden: bool) -> None:
        self._is_waiting = True
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self.entered.emit(source)

    def _tab_pressed(self) -> bool:
        """Whether to indent."""
        self._keep_cursor_in_buffer()
        before = self.input_buffer[: self._get_input_buffer_cursor_pos()]
        if self.can_copy() or not before.rpartition("\n")[2].strip():
            return True
        self._is_waiting = True
        self.completion_asked.emit(before)
        return False
