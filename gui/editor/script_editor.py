"""The editor of a whole script, with bands, marks and a find bar."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSettings, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QWidget

from mapfold.core.errors import Error
from mapfold.core.javascript.editing.formatting import formatted
from mapfold.core.javascript.editing.pasting import converted
from mapfold.core.javascript.rewrite import Splice
from mapfold.gui.actions import WRAP_SETTING, Action, Handlers
from mapfold.gui.editor.band_view import BandView
from mapfold.gui.editor.bands import Bands, EditorBand
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.find_bar import FindBar
from mapfold.gui.editor.floating import LinePrompt
from mapfold.gui.editor.highlights import selection
from mapfold.gui.editor.marks import Mark, Marks
from mapfold.gui.editor.navigation import Navigation
from mapfold.gui.editor.suggestions import FieldsAt
from mapfold.gui.editor.tokens import is_in_prose, units
from mapfold.gui.widgets.layout import column


class ScriptEditor(QWidget):
    edited = Signal()  # Not sent by `set_text`.
    caret_moved = Signal()
    definition_wanted = Signal(str)  # A name that the text does not define.
    notified = Signal(str)  # A sentence for the user, such as why Format changed nothing.

    def __init__(self, name: str = "Script", parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.editor = CodeEditor(name, parent=self)
        self.set_fields(lambda line: None)
        self.setLayout(column(self.editor))
        self.setFocusProxy(self.editor)
        self.search = FindBar(self.editor, self)
        self.line_prompt = LinePrompt(self.editor, self)
        self._bands = Bands(self.editor)
        self._marks = Marks(self.editor)
        self._navigation = Navigation(self.editor)
        gutter = self.editor.gutter
        gutter.numbers.margin = 0
        gutter.columns = [self._marks, gutter.numbers, BandView(self.editor, self._bands)]
        gutter.place()
        self.editor.edited.connect(self.edited)
        self.editor.cursorPositionChanged.connect(self.caret_moved)
        self.editor.pasted.connect(self._convert_pasted)
        self.line_prompt.chosen.connect(self.go_to_line)
        self._navigation.definition_wanted.connect(self.definition_wanted)

    @property
    def text(self) -> str:
        return self.editor.code

    @property
    def caret_line(self) -> int:
        return self.editor.caret_line

    @property
    def bands(self) -> list[EditorBand]:
        """On the lines where edits have taken them, each before those within it."""
        return [each.band for each in self._bands.all]

    @property
    def marks(self) -> list[Mark]:
        return self._marks.all

    def set_text(self, text: str) -> None:
        """Start afresh, with no bands, no marks and nothing to undo."""
        self.set_bands([])
        self.set_marks([])
        self._navigation.origins.clear()
        with QSignalBlocker(self):
            self.editor.set_code(text)

    def replace_text(self, text: str) -> None:
        """Change only what differs, as one step to undo."""
        self.editor.change_source(self.editor.text.adopt_line_ends(text))

    def go_to_line(self, line: int) -> None:
        self._navigation.go_to_line(line)

    def set_bands(self, bands: Sequence[EditorBand]) -> None:
        self._bands.set(bands)

    def set_marks(self, marks: Sequence[Mark]) -> None:
        """Only a new mark opens a fold, so that the user can close it again."""
        known = set(self.marks)
        self._marks.set(marks)
        for mark in set(self.marks) - known:
            self._bands.reveal(mark.line)

    def set_fields(self, fields_at: FieldsAt) -> None:
        """`fields_at` is asked about the line of the `this` that a name leads back to."""
        self.editor.completion.fields_at = fields_at

    def enabled_actions(self) -> Handlers:
        handlers = {
            **self.editor.enabled_actions(),
            **self.search.enabled_actions(),
            Action.GO_TO_LINE: self.line_prompt.ask,
            Action.GO_TO_DEFINITION: self._navigation.go_to_definition,
            Action.GO_BACK: self._navigation.go_back,
            Action.NEXT_MARK: lambda: self._go_to_mark(1),
            Action.PREVIOUS_MARK: lambda: self._go_to_mark(-1),
            Action.FOLD: self._bands.fold_at_caret,
            Action.UNFOLD: self._bands.unfold_at_caret,
            Action.WRAP_LINES: self._toggle_wrap,
        }
        if not self.editor.isReadOnly():
            handlers |= {
                Action.FORMAT: self._format,
                Action.TOGGLE_COMMENT: self.editor.toggle_comment,
            }
        return handlers

    def showEvent(self, event: QShowEvent) -> None:
        self._wrap_as_chosen()

    def _wrap_as_chosen(self) -> None:
        modes = CodeEditor.LineWrapMode
        wraps = QSettings().value(WRAP_SETTING, False, bool)
        self.editor.setLineWrapMode(modes.WidgetWidth if wraps else modes.NoWrap)

    def _toggle_wrap(self) -> None:
        QSettings().setValue(WRAP_SETTING, not QSettings().value(WRAP_SETTING, False, bool))
        self._wrap_as_chosen()

    def _go_to_mark(self, way: int) -> None:
        if lines := [mark.line for mark in self.marks][::way]:
            self.go_to_line(next((n for n in lines if (n - self.caret_line) * way > 0), lines[0]))
            self._marks.show_tip()

    def _format(self) -> None:
        cursor, text = self.editor.textCursor(), self.editor.text
        ends = text.offset_of(cursor.selectionStart()), text.offset_of(cursor.selectionEnd())
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            self.editor.change_source(formatted(text.source, ends if ends[0] < ends[1] else None))
        except Error as error:
            self.notified.emit(error.message)
        finally:
            QApplication.restoreOverrideCursor()

    def _convert_pasted(self, pasted: str) -> None:
        """This is a second step, so Undo gives the text as it was pasted."""
        text, end = self.editor.text, self.editor.textCursor().position()
        start = end - units(pasted)
        document = self.editor.document()
        before = selection(document, document.findBlock(start).position(), start)
        result = converted(pasted, starts_line=not before.selectedText().strip())
        if result and not is_in_prose(before):
            text.apply([Splice(text.offset_of(start), text.offset_of(end), result.code)])
            self.editor.ensureCursorVisible()
            self.notified.emit(result.message)
