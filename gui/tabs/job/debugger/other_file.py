"""The code of a moment that is not in the script: in a file that it loads, or in `system.js`."""

from __future__ import annotations

from PySide6.QtCore import QMargins, QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.insight.debugger.breakpoints import Breakpoint
from mapfold.core.jobs.script import Step
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.tabs.job.debugger.breakpoints import Breakpoints
from mapfold.gui.tabs.job.debugger.code_marks import CodeMarks
from mapfold.gui.tabs.job.debugger.inspector import FrameSnapshot, Inspector
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import ElidedLabel


class OtherFile(QWidget):
    """It keeps the breakpoints of every file that it has shown."""

    breakpoints_changed = Signal()

    def __init__(self, inspector: Inspector, parent: QWidget) -> None:
        super().__init__(parent)
        self.title = ElidedLabel()
        self.editor = CodeEditor("Code outside the script", parent=self)
        self.editor.setReadOnly(True)
        self._shown = Breakpoints(self.editor, self)
        self._by_file: dict[str, list[Breakpoint]] = {}
        self.marks = CodeMarks(self.editor, self._shown, inspector)
        heading = frame("views", row(self.title), QMargins(12, 4, 8, 4))
        self.setLayout(column(heading, self.editor, grow=self.editor))
        self._shown.changed.connect(self.breakpoints_changed)
        self.hide()

    @property
    def breakpoints(self) -> list[Breakpoint]:
        by_file = self._by_file | {self._shown.file: self._shown.all}
        return [each for file in sorted(by_file) for each in by_file[file]]

    def clear_breakpoints(self) -> None:
        self._by_file = {}
        self._shown.set(())
        self.breakpoints_changed.emit()

    def show_snapshot(self, snapshot: FrameSnapshot | None, step: Step | None) -> None:
        file = snapshot.point.place.file if snapshot else ""
        self.setVisible(bool(file))
        if snapshot and step and file:
            outline = step.outlines.get(file)
            self._show_text(file, outline.text if outline else snapshot.point.source.text)
            self.title.setText(file if outline else f"{file}, which the script does not spell out")
        self.marks.show(snapshot if file else None)

    def _show_text(self, file: str, text: str) -> None:
        if (file, text) == (self._shown.file, self.editor.text.source):
            return
        self._by_file[self._shown.file] = self._shown.all
        with QSignalBlocker(self._shown):
            self.editor.set_code(text)
            self._shown.file = file
            kept = self._by_file.get(file, ())
            self._shown.set((each.place.line, each.condition) for each in kept)
