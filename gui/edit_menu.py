"""The Edit menu acts on the widget that has the focus."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.cell_editor import CellEditor
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.state.undo import next_moment
from mapfold.gui.tabs.tab import Tab

_TYPED_AT = "typedAt"
_UNDO_KEYS = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
# On X11, a box would use these to go to the end of its line, and to delete up to there.
_WINDOW_KEYS = (*Action.EXPORT.value.keys, *Action.OPEN_FOLDER.value.keys)


class EditMenu(QObject):
    """The Edit menu's actions. In a one-line box, Undo takes back the later of typing and data."""

    def __init__(self, window: QWidget, data_changed_at: Callable[[], int]) -> None:
        """`data_changed_at` gives a moment, or 0 where Undo does not reach the data."""
        super().__init__(window)
        self._window = window
        self._data_changed_at = data_changed_at
        theme.application().focusChanged.connect(self._follow_focus)

    def enabled_actions(self) -> Handlers:
        """Those of the focused widget and its ancestors. The innermost overrides the rest."""
        widget = self._window.focusWidget()
        handlers = dict(self._text_actions(_line_of(widget) or widget))
        for holder in _holders(widget):
            if own := getattr(holder, "enabled_actions", None):
                handlers = {**own(), **handlers}
        return handlers

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep the keys from a box, which would take them before any menu could."""
        is_key = event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress)
        if not (is_key and isinstance(event, QKeyEvent)):
            return False
        if any(map(event.matches, _UNDO_KEYS)):
            line = _line_of(watched)
            return line is not None and not self._keeps_undo(line)
        return QKeySequence(event.keyCombination()).toString() in _WINDOW_KEYS

    def _follow_focus(self, before: QWidget | None, now: QWidget | None) -> None:
        line = _line_of(now)
        if now and line and now.window() is self._window and line.property(_TYPED_AT) is None:
            line.setProperty(_TYPED_AT, 0)
            line.textEdited.connect(self._note_typing)
            now.installEventFilter(self)

    def _note_typing(self) -> None:
        self.sender().setProperty(_TYPED_AT, next_moment())

    def _keeps_undo(self, line: QLineEdit) -> bool:
        in_cell = any(isinstance(holder, CellEditor) for holder in _holders(line))
        return in_cell or bool((line.property(_TYPED_AT) or 0) >= self._data_changed_at())

    def _text_actions(self, widget: QWidget | None) -> Handlers:
        if isinstance(widget, DocumentTable):
            return {Action.COPY: widget.copy}
        if not isinstance(widget, QLineEdit | QPlainTextEdit):
            return {}
        if widget.isReadOnly():
            return {Action.COPY: widget.copy}
        handlers = {Action.CUT: widget.cut, Action.COPY: widget.copy, Action.PASTE: widget.paste}
        if isinstance(widget, QPlainTextEdit) or (
            (widget.isUndoAvailable() or widget.isRedoAvailable()) and self._keeps_undo(widget)
        ):
            handlers |= {Action.UNDO: widget.undo, Action.REDO: widget.redo}
        if isinstance(widget, CodeEditor):
            handlers[Action.TOGGLE_COMMENT] = widget.toggle_comment
        return handlers


def _holders(widget: QWidget | None) -> Iterator[QWidget]:
    """The widget, and those around it within its tab."""
    while widget is not None and not isinstance(widget, Tab):
        yield widget
        widget = widget.parentWidget()


def _line_of(widget: QObject | None) -> QLineEdit | None:
    line = widget.lineEdit() if isinstance(widget, QComboBox) else widget
    return line if isinstance(line, QLineEdit) else None
