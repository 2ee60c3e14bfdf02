"""A job's editors. Map and reduce are always in view; the other parts fold away."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import Handlers
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.search import SearchBar
from mapfold.gui.editor.zoom import zoom
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.diagnostics import EditorDiagnostics
from mapfold.gui.tabs.job.part import Part
from mapfold.gui.tabs.job.stack import Stack
from mapfold.gui.widgets.layout import column

# The editors take this share of the height that they split with the results.
_LEAST_SHARE, _MOST_SHARE, _MOST_BESIDE_ROWS = 0.3, 0.6, 0.5
_PARTS = {
    "map": ("emits keys and values from each document", "function () { emit(this.field, 1); }"),
    "reduce": (
        "combines the values of one key",
        "function (key, values) { return Array.sum(values); }",
    ),
    "finalize": ("adjusts each reduced value", "function (key, value) { return value; }"),
    "scope": ("variables for all three functions", "{minimum: 10}"),
    "options": ("such as a time limit", "{maxTimeMS: 60000}"),
}


class JobCode(QWidget):
    edited = Signal()
    wanted = Signal()  # A line is about to be shown.

    def __init__(self, halves: QSplitter) -> None:
        super().__init__(halves)
        self._halves = halves
        self._stack = stack = Stack(self)
        self.parts = {
            name: Part(stack, name, purpose, example, folds=name not in ("map", "reduce"))
            for name, (purpose, example) in _PARTS.items()
        }
        stack.hold(self.parts)
        self._is_fitted = self._is_dragged = False
        self._diagnostics: EditorDiagnostics | None = None
        self.search = SearchBar([part.editor for part in self.parts.values()])
        self.search.reached.connect(self._reveal)
        self.setLayout(column(self.search, stack, grow=stack))
        self.setFocusProxy(self.parts["map"].editor)
        for part in self.parts.values():
            part.editor.edited.connect(self.edited)
            part.reshaped.connect(self._grow)
        halves.splitterMoved.connect(self._leave_to_user)

    def __getitem__(self, name: str) -> CodeEditor:
        return self.parts[name].editor

    def enabled_actions(self) -> Handlers:
        return {**self.search.enabled_actions(), **zoom().enabled_actions()}

    def set_input(self, state: WindowState, namespace: Namespace) -> None:
        """From the first call on, the editors suggest names and point out syntax errors."""
        self._diagnostics = self._diagnostics or EditorDiagnostics(self, state, self.parts)
        self._diagnostics.set_input(namespace)

    def show_job(self, job: Job) -> None:
        for name, part in self.parts.items():
            part.editor.replace_code(getattr(job, name))
            if part.toggle.isEnabled():
                part.unfold(bool(part.editor.code.strip()))

    def applied_to(self, job: Job) -> Job:
        texts: dict[str, Any] = {name: part.editor.code for name, part in self.parts.items()}
        return replace(job, **texts)

    def mark_fault(self, name: str, line: int) -> None:
        self._reveal(self[name])
        self[name].mark_fault(line)
        self[name].setFocus()

    def go_to(self, name: str, line: int) -> None:
        self._reveal(self[name])
        self[name].go_to(line)
        self[name].setFocus()

    def clear_faults(self) -> None:
        for part in self.parts.values():
            part.editor.clear_fault()

    def make_room(self) -> None:
        """For rows, unless the user has shared out the height."""
        if self.isVisible() and not self._is_dragged:
            self._fit(_MOST_BESIDE_ROWS)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._is_fitted:
            self._is_fitted = True
            QTimer.singleShot(0, self, self._fit)

    def _fit(self, most_share: float = _MOST_SHARE, at_least: int = 0) -> None:
        """Leave to the results what short functions do not need."""
        needed, room = self._stack.needed_height, sum(self._halves.sizes())
        height = max(round(min(max(needed, room * _LEAST_SHARE), room * most_share)), at_least)
        self._halves.setStretchFactor(1, 1)  # The statistics take their room from the results.
        self._halves.setSizes([height, room - height])

    def _grow(self) -> None:
        if self.isVisible() and not self._is_dragged and self._stack.needed_height > self.height():
            self._fit(at_least=self.height())

    def _leave_to_user(self) -> None:
        self._is_dragged = True

    def _reveal(self, editor: CodeEditor) -> None:
        self.wanted.emit()
        if editor.isHidden():
            self.parts[editor.accessibleName()].unfold()
