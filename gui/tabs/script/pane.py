"""The left pane of a script's tab: a row that leads to its parts, its text, and its parameters."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QMargins
from PySide6.QtWidgets import QLayout, QWidget

from mapfold.core.javascript.source import SourcePlace
from mapfold.core.javascript.syntax import line_of
from mapfold.gui.editor.script_editor import ScriptEditor
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.options import StepOptions
from mapfold.gui.tabs.script.parameters import ParameterRow
from mapfold.gui.widgets.layout import column, frame

ROW_HEIGHT = 30


class ScriptPane(QWidget):
    file_wanted = TypedSignal[Path, int]()  # A line of a file that the script loads.

    def __init__(self, state: WindowState, document: ScriptDocument, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._document = state, document
        self.editor = ScriptEditor(parent=self)
        self.editor.set_text(document.script.text)
        self.options = StepOptions(document, self.editor)
        self.parameters = ParameterRow(document, self.editor.editor, self)
        self.setFocusProxy(self.editor)
        self.editor.edited.connect(self._take_text)
        self.editor.notified.connect(state.notifications.note)
        self.editor.definition_wanted.connect(self._find_in_loaded_files)

    def _lay_out(self, ways: QLayout) -> None:
        self.navigator = frame("navigator", ways, QMargins(4, 0, 2, 0))
        self.navigator.setFixedHeight(ROW_HEIGHT)
        self.setLayout(column(self.navigator, self.editor, self.parameters, grow=self.editor))

    def _take_text(self) -> None:
        self._document.change(replace(self._document.script, text=self.editor.text))

    def _go_to(self, place: SourcePlace) -> None:
        if place.file:
            self.file_wanted.emit(self._document.path_of(place.file), place.line)
        else:
            self.editor.go_to_line(place.line)

    def _find_in_loaded_files(self, name: str) -> None:
        outlines = self._document.steps[-1].outlines if self._document.steps else {}
        for file, outline in outlines.items():
            for binding in outline.assignments.all:
                if file and binding.name == name:
                    self._go_to(SourcePlace(line_of(binding.node), file))
                    return
        self._state.notifications.note(f"The script does not define “{name}”.")
