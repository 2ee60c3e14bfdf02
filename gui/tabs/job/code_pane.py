"""The left pane of a job's tab: the way to its steps and functions, its text, its parameters."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error
from mapfold.core.insight.schema.description import Schema, describe
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.script.outline import Band, outline_of
from mapfold.core.javascript.script.writing import named_database, new_script
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.javascript.syntax import line_of, parts
from mapfold.core.namespace import Namespace
from mapfold.gui.editor.bands import EditorBand
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.steps import StepChooser
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.pane import ScriptPane
from mapfold.gui.tabs.script.runs import StepResults
from mapfold.gui.widgets.buttons import tool_button
from mapfold.gui.widgets.layout import row

_PARTS = {stage: f"the {stage} function" for stage in STAGES} | {"call": "the call"}
_NEW_FINALIZE = "function (key, value) {\n  return value;\n}"
_BLANK_FUNCTIONS = new_script().rpartition("\n\n")[0]


class CodePane(ScriptPane):
    def __init__(
        self, state: WindowState, document: ScriptDocument, results: StepResults, parent: QWidget
    ) -> None:
        super().__init__(state, document, parent)
        self._text_before_edit: str | None = None
        self._sampled: Namespace | None = None
        self._fields: dict[str, list[str]] = {}
        self._sampling = LatestTask(state.background, self)
        self.editor.set_fields(self._fields_at)
        self.steps = StepChooser(state.actions, document, results)
        self.jumps = {kind: tool_button(kind.title()) for kind in (*STAGES, "call")}
        for kind, button in self.jumps.items():
            button.setProperty("band", kind)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self.go_to_band, kind))
        self._lay_out(row(*self.jumps.values(), self.steps, grow=self.steps, gap=0))

        self.editor.caret_moved.connect(self._follow_caret)
        self.editor.editor.pasted.connect(self._replace_template)
        self.steps.chosen.connect(self._choose_step)
        document.outlined.connect(self._show_bands)
        document.step_changed.connect(self._show_step)
        state.contents.written.connect(self._sample_again)
        state.servers.opened.connect(self._sample_after_login)
        self._show_bands()

    def go_to_band(self, kind: str) -> None:
        if band := self._band(kind):
            self.editor.go_to_line(band.first_line)
        elif place := self._place(kind):
            self._go_to(place)
        elif self._can_add(kind):
            self._add_finalize()

    def go_to_blank(self) -> None:
        """Put the caret where a new job's map is still to be written."""
        lines = self.editor.text.split("\n")
        if "  " in lines:
            self.editor.go_to_line(lines.index("  ") + 1)
            self.editor.editor.moveCursor(QTextCursor.MoveOperation.EndOfBlock)

    def _take_text(self) -> None:
        script, is_first = self._document.script, self._text_before_edit is None
        if self.editor.text != script.text:
            self._text_before_edit = script.text
            super()._take_text()
            if is_first and script.connection:
                self._sample_again(self._sampled)

    def _replace_template(self, pasted: str) -> None:
        """A whole script takes the place of a blank one, and starts in the same database."""
        before, document = self._text_before_edit or "", self._document
        is_blank = before.startswith(_BLANK_FUNCTIONS) and len(parts(outline_of(before).root)) == 3
        if is_blank and outline_of(pasted).step_calls:
            database = named_database(document.source) if document.source else ""
            self.editor.replace_text(pasted)
            document.change(replace(document.script, database=database))

    def _can_add(self, kind: str) -> bool:
        is_only_step = self._document.step_count == 1 and self._document.call is not None
        return kind == "finalize" and is_only_step and not self.options.written(kind)

    def _add_finalize(self) -> None:
        try:
            self.options.set("finalize", _NEW_FINALIZE)
        except Error as error:
            self._state.notifications.error(error)
        else:
            before = self.editor.text.partition(_NEW_FINALIZE)[0]
            self.editor.go_to_line(before.count("\n") + 2)

    def _place(self, kind: str) -> SourcePlace | None:
        """Where the current step has a part without a band, such as in a file that it loads."""
        if not (step := self._document.step):
            return None
        return SourcePlace(step.line) if kind == "call" else step.place(kind, 1)

    def _band(self, kind: str) -> Band | EditorBand | None:
        """The current step's own, or else the first of its kind."""
        outline, call = self._document.outline, self._document.call
        if outline.text != self.editor.text:  # The editor has moved its bands with the typing.
            return next((band for band in self.editor.bands if band.kind == kind), None)
        node = call and (call.node if kind == "call" else outline.function(call, kind))
        line = line_of(node) if node else None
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
        self._show_step()

    def _show_step(self) -> None:
        document = self._document
        for kind, button in self.jumps.items():
            is_there = bool(self._band(kind) or self._place(kind))
            can_add = not is_there and self._can_add(kind)
            button.setEnabled(is_there or can_add)
            button.setText("+ " * can_add + kind.title())
            button.setToolTip(f"{'Add' if can_add else 'Go to'} {_PARTS[kind]}")
        if document.source != self._sampled:
            self._sampled, self._fields = document.source, {}
            self._sample_again(self._sampled)

    def _choose_step(self, number: int) -> None:
        """The focus stays, so that arrow keys go on through the steps."""
        focused = self.window().focusWidget()
        self._document.choose_step(number)
        self.go_to_band("call")
        if focused and self.steps.isAncestorOf(focused):
            focused.setFocus()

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

    def _fields_at(self, line: int) -> dict[str, list[str]]:
        """`this` is a document only in map, which may not have its band yet."""
        kinds = {
            band.kind for band in self.editor.bands if band.first_line <= line <= band.last_line
        }
        return self._fields if "map" in kinds or kinds.isdisjoint(STAGES) else {}

    def _sample_after_login(self, connection: str) -> None:
        if self._sampled and self._sampled.connection == connection:
            self._sample_again(self._sampled)

    def _sample_again(self, namespace: Namespace | None) -> None:
        """A server is not read until the user types, and so may want its fields completed."""
        may_read = self._text_before_edit is not None or not self._document.script.connection
        if may_read and namespace and namespace == self._sampled and namespace.collection:
            database = self._state.servers.database_of(namespace).use(namespace.database)
            self._sampling.start(partial(describe, database, namespace.collection), self._learn)

    def _learn(self, schema: Schema) -> None:
        self._fields = {field.path: list(field.types) for field in schema.fields}
        self.editor.set_fields(self._fields_at)
