"""The left pane of a job's tab: the way to its steps and functions, its text, its parameters."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QMargins, QSignalBlocker, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QTabBar, QWidget

from mapfold.core.insight.schema.description import Schema, describe
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.script.outline import Band
from mapfold.core.namespace import Namespace
from mapfold.core.wording import shortened
from mapfold.gui import theme
from mapfold.gui.editor.bands import EditorBand
from mapfold.gui.editor.script_editor import ScriptEditor
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.document import JobDocument
from mapfold.gui.tabs.job.parameters import ParameterRow
from mapfold.gui.tabs.job.runs import StepResults
from mapfold.gui.widgets.buttons import tool_button
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import tooltip, without_mnemonic

ROW_HEIGHT = 30
_NAME_LENGTH = 16


class CodePane(QWidget):
    def __init__(
        self, state: WindowState, document: JobDocument, results: StepResults, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._state, self._document, self._results = state, document, results
        self._sampled: Namespace | None = None
        self._fields: dict[str, list[str]] = {}
        self._sampling = LatestTask(state.background, self)
        self.editor = ScriptEditor(parent=self)
        self.editor.set_text(document.script.text)
        self.editor.set_fields(self._fields_at)
        self.steps = QTabBar(expanding=False, usesScrollButtons=True)
        self.steps.setAccessibleName("Steps")
        self.jumps = {kind: tool_button(kind.title()) for kind in (*STAGES, "call")}
        for kind, button in self.jumps.items():
            button.setProperty("band", kind)
            button.setToolTip(f"Go to {'the call' if kind == 'call' else kind}")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self.go_to_band, kind))
        self.parameters = ParameterRow(document)
        ways = row(*self.jumps.values(), None, self.steps, gap=0)
        navigator = frame("navigator", ways, QMargins(6, 0, 0, 0))
        navigator.setFixedHeight(ROW_HEIGHT)
        self.setLayout(column(navigator, self.editor, self.parameters, grow=self.editor))
        self.setFocusProxy(self.editor)

        self.editor.edited.connect(self._take_text)
        self.editor.caret_moved.connect(self._follow_caret)
        self.editor.notified.connect(state.notifications.note)
        self.editor.definition_wanted.connect(self._find_in_loaded_files)
        self.steps.currentChanged.connect(self._choose_step)
        document.outlined.connect(self._show_bands)
        document.step_changed.connect(self._show_steps)
        results.changed.connect(self._show_steps)
        state.contents.written.connect(self._sample_again)
        state.servers.opened.connect(lambda _: self._sample_again(self._sampled))
        self._show_bands()

    def go_to_band(self, kind: str) -> None:
        if band := self._band(kind):
            self.editor.go_to_line(band.first_line)

    def go_to_blank(self) -> None:
        """Put the caret where a new job's map is still to be written."""
        lines = self.editor.text.split("\n")
        if "  " in lines:
            self.editor.go_to_line(lines.index("  ") + 1)
            self.editor.editor.moveCursor(QTextCursor.MoveOperation.EndOfBlock)

    def _take_text(self) -> None:
        self._document.change(replace(self._document.script, text=self.editor.text))

    def _band(self, kind: str) -> Band | EditorBand | None:
        """The current step's own, or else the first of its kind."""
        outline, call = self._document.outline, self._document.call
        if outline.text != self.editor.text:  # The editor has moved its bands with the typing.
            return next((band for band in self.editor.bands if band.kind == kind), None)
        node = call and (call.node if kind == "call" else outline.function(call, kind))
        line = node.start_point[0] + 1 if node else None
        bands = [band for band in outline.bands if band.kind == kind]
        is_any = not call or len(outline.calls) == 1
        return next((band for band in bands if band.first_line == line or is_any), None)

    def _show_bands(self) -> None:
        outline = self._document.outline
        is_numbered = len(outline.calls) > 1
        bands = []
        for band in outline.bands:
            label = f"Step {band.step + 1}" if is_numbered and band.kind == "call" else band.kind
            bands.append(EditorBand(band.kind, label.title(), band.first_line, band.last_line))
        self.editor.set_bands(bands)
        self._show_steps()

    def _show_steps(self) -> None:
        document = self._document
        count = len(document.steps) or len(document.outline.calls)
        with QSignalBlocker(self.steps):
            while self.steps.count() > count:
                self.steps.removeTab(count)
            for number in range(count):
                if number == self.steps.count():
                    self.steps.addTab("")
                self._show_step(number)
            self.steps.setCurrentIndex(document.number)
        self.steps.setVisible(count > 1)
        for kind, button in self.jumps.items():
            button.setEnabled(self._band(kind) is not None)
        if document.source != self._sampled:
            self._sampled, self._fields = document.source, {}
            self._sample_again(self._sampled)

    def _show_step(self, number: int) -> None:
        steps, staleness = self._document.steps, self._results.staleness(number)
        job = steps[number].job if number < len(steps) else None
        name = (job.out_collection or job.collection) if job else ""
        route = f": {job.collection} → {job.out_collection or 'rows'}" if job else ""
        icon = theme.icon("circle-outline", "faint")
        if number in self._results:
            icon = theme.icon(*(("history", "warning") if staleness else ("check", "success")))
        self.steps.setTabText(
            number, without_mnemonic(f"{number + 1} {shortened(name, _NAME_LENGTH)}")
        )
        self.steps.setTabIcon(number, icon)
        self.steps.setTabToolTip(number, tooltip(f"Step {number + 1}{route}\n{staleness}".strip()))

    def _choose_step(self, number: int) -> None:
        self._document.choose_step(number)
        if self._document.step and not self._band("call"):
            self.editor.go_to_line(self._document.step.line)
        self.go_to_band("call")

    def _follow_caret(self) -> None:
        """A function that several steps share leaves the current one as it is."""
        document, line = self._document, self.editor.caret_line
        outline = document.outline
        if len(outline.calls) < 2 or outline.text != document.script.text:
            return
        owners = [
            index
            for index, call in enumerate(outline.calls)
            for node in (call.node, *(outline.function(call, stage) for stage in STAGES))
            if node and node.start_point[0] < line <= node.end_point[0] + 1
        ]
        if owners and document.call_index(document.number) not in owners:
            document.choose_call(owners[0])

    def _find_in_loaded_files(self, name: str) -> None:
        outlines = self._document.steps[-1].outlines if self._document.steps else {}
        for file, outline in outlines.items():
            for binding in outline.bindings.all:
                if file and binding.name == name:
                    line = binding.node.start_point[0] + 1
                    self._state.notifications.note(f"“{name}” is defined in {file}, line {line}.")
                    return
        self._state.notifications.note(f"The script does not define “{name}”.")

    def _fields_at(self, line: int) -> dict[str, list[str]]:
        """`this` is a document only in map, which may not have its band yet."""
        kinds = {
            band.kind for band in self.editor.bands if band.first_line <= line <= band.last_line
        }
        return self._fields if "map" in kinds or kinds.isdisjoint(STAGES) else {}

    def _sample_again(self, namespace: Namespace | None) -> None:
        if namespace and namespace == self._sampled and namespace.collection:
            database = self._state.servers.database_of(namespace).use(namespace.database)
            self._sampling.start(partial(describe, database, namespace.collection), self._learn)

    def _learn(self, schema: Schema) -> None:
        self._fields = {field.path: list(field.types) for field in schema.fields}
        self.editor.set_fields(self._fields_at)
