"""The editor of a whole script, with bands, marks and a find bar."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mapfold.gui.actions import Handlers
from mapfold.gui.editor.bands import EditorBand
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.marks import Mark
from mapfold.gui.editor.search import SearchBar
from mapfold.gui.editor.suggestions import Vocabulary
from mapfold.gui.widgets.layout import column

# The types found at each dotted path of the input that `this` means at a line.
FieldsAt = Callable[[int], Mapping[str, Iterable[str]] | None]


class ScriptEditor(QWidget):
    edited = Signal()  # Not sent by `set_text`.
    caret_moved = Signal()
    definition_wanted = Signal(str)  # A name that the text does not define.
    notified = Signal(str)  # A sentence for the user, such as why Format changed nothing.

    def __init__(self, name: str = "Script", parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.editor = CodeEditor(name)
        self.search = SearchBar([self.editor])
        self.bands: list[EditorBand] = []
        self._fields_at: FieldsAt = lambda line: None
        self.setLayout(column(self.search, self.editor))
        self.setFocusProxy(self.editor)
        self.editor.edited.connect(self.edited)
        self.editor.cursorPositionChanged.connect(self.caret_moved)
        self.caret_moved.connect(self._update_vocabulary)

    @property
    def text(self) -> str:
        return self.editor.code

    @property
    def caret_line(self) -> int:
        return self.editor.textCursor().blockNumber() + 1

    def set_text(self, text: str) -> None:
        """Start afresh, with nothing to undo."""
        self.blockSignals(True)
        self.editor.setPlainText(text)
        self.blockSignals(False)

    def replace_text(self, text: str) -> None:
        """Change the text as one step to undo."""
        self.editor.replace_code(text)

    def go_to_line(self, line: int) -> None:
        self.editor.go_to(line)
        self.editor.centerCursor()
        self.editor.setFocus()

    def set_read_only(self, is_read_only: bool) -> None:
        self.editor.setReadOnly(is_read_only)

    def set_bands(self, bands: Sequence[EditorBand]) -> None:
        self.bands = list(bands)

    def set_marks(self, marks: Sequence[Mark]) -> None:
        self.editor.underline(marks[0].line if marks else None)

    def set_fields(self, fields_at: FieldsAt) -> None:
        self._fields_at = fields_at
        self._update_vocabulary()

    def enabled_actions(self) -> Handlers:
        return {**self.search.enabled_actions(), **self.editor.enabled_actions()}

    def _update_vocabulary(self) -> None:
        self.editor.completion.vocabulary = Vocabulary(self._fields_at(self.caret_line) or {})
