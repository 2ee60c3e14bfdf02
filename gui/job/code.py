"""A job's editors. Map and reduce are always in view; the other parts fold away."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from mapfold.core.mapreduce.job import Job
from mapfold.gui import theme
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.widgets.layout import column, frame, row, splitter
from mapfold.gui.widgets.text import label


class Part(QWidget):
    """An editor under its name."""

    def __init__(self, name: str, purpose: str, example: str, *, folds: bool = True) -> None:
        super().__init__()
        self.editor = CodeEditor(name, example)
        self.editor.setMinimumHeight(28)
        self.toggle = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.setText(name)
        self.toggle.setEnabled(folds)
        self._purpose = purpose
        self._hint = label(purpose, "caption")
        self._hint.setMinimumWidth(1)
        self._header = frame("part", row(self.toggle, self._hint, None), QMargins(8, 2, 8, 2))
        self.setLayout(column(self._header, self.editor))
        self.toggle.clicked.connect(self._toggle)
        if folds:
            self.unfold(False)
        else:
            self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)

    def unfold(self, shown: bool = True) -> None:
        self.editor.setVisible(shown)
        self.toggle.setIcon(theme.icon("chevron-down" if shown else "chevron-right"))
        hidden_code = self.editor.code.strip() and not shown
        self._hint.setText("in use" if hidden_code else self._purpose)
        self.setSizePolicy(
            QSizePolicy.Policy.Preferred,
            QSizePolicy.Policy.Expanding if shown else QSizePolicy.Policy.Fixed,
        )

    def _toggle(self) -> None:
        self.unfold(self.editor.isHidden())
        self.editor.setFocus()


class JobCode(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.parts = {
            "map": Part(
                "map",
                "emits keys and values from each document",
                "function () { emit(this.field, 1); }",
                folds=False,
            ),
            "scope": Part("scope", "variables for all three functions", "{minimum: 10}"),
            "options": Part("options", "such as a time limit", "{maxTimeMS: 60000}"),
            "reduce": Part(
                "reduce",
                "combines the values of one key",
                "function (key, values) { return Array.sum(values); }",
                folds=False,
            ),
            "finalize": Part(
                "finalize", "adjusts each reduced value", "function (key, value) { return value; }"
            ),
        }
        left, right = self._side(map=4, scope=1, options=1), self._side(reduce=3, finalize=2)
        self.setLayout(column(splitter(Qt.Orientation.Horizontal, (left, 1), (right, 1))))
        self.setFocusProxy(self.parts["map"].editor)
        for part in self.parts.values():
            part.editor.edited.connect(self.edited)

    def __getitem__(self, name: str) -> CodeEditor:
        return self.parts[name].editor

    def show_job(self, job: Job) -> None:
        for name, part in self.parts.items():
            part.editor.replace_code(getattr(job, name))
            if part.toggle.isEnabled():
                part.unfold(bool(part.editor.code.strip()))

    def applied_to(self, job: Job) -> Job:
        texts: dict[str, Any] = {name: part.editor.code for name, part in self.parts.items()}
        return replace(job, **texts)

    def mark_fault(self, name: str, line: int) -> None:
        if self.parts[name].editor.isHidden():
            self.parts[name].unfold()
        self[name].mark_fault(line)
        self[name].setFocus()

    def clear_faults(self) -> None:
        for part in self.parts.values():
            part.editor.clear_fault()

    def _side(self, **shares: int) -> QWidget:
        layout = column()
        for name, share in shares.items():
            self.parts[name].setProperty("follows", layout.count() > 0)
            layout.addWidget(self.parts[name], share)
        side = QWidget()
        side.setLayout(layout)
        return side
