"""A job's bar: running it, and the current step's input, query and output."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from mapfold.core.errors import Error
from mapfold.core.mapreduce.request import OutOption
from mapfold.gui import theme
from mapfold.gui.actions import Action
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.option_fields import OptionLine, document_option
from mapfold.gui.tabs.job.option_popups import OUT_MODES, InputPopup, OutputPopup
from mapfold.gui.tabs.script.bar import ScriptBar
from mapfold.gui.tabs.script.options import StepOptions
from mapfold.gui.widgets.buttons import tool_button
from mapfold.gui.widgets.fields import restyle
from mapfold.gui.widgets.text import tooltip, without_mnemonic

_ORDER_WIDTH, _OUTPUT_WIDTH = 128, 156
_FULL_WIDTH, _OUTPUT_SHARE = 1000, 0.3  # The output gets this share of any more room.
_ICON_ROOM, _PADDING = 24, 10


class JobBar(ScriptBar):
    def __init__(self, state: WindowState, options: StepOptions, parent: QWidget) -> None:
        super().__init__(state, options, parent)
        self._out: OutOption | None = None
        actions = state.actions
        self.query = OptionLine(options, "query", "Query: {field: value}", document_option)
        self.query.setMinimumWidth(150)
        self.input_popup = InputPopup(state, options, self.query, self)
        self.output_popup = OutputPopup(options, self)
        self.order = tool_button()
        self.order.setAccessibleName("Query builder, and the input's sort and limit")
        self.output = tool_button("", "arrow-right")
        self.output.setAccessibleName("Output")
        for button, width in ((self.order, _ORDER_WIDTH), (self.output, _OUTPUT_WIDTH)):
            button.setFixedWidth(width)  # So that nothing moves from one step to the next.
            button.setProperty("role", "option")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        build = QAction(theme.icon("filter-outline"), "Build the query", self)
        self.query.addAction(build, QLineEdit.ActionPosition.LeadingPosition)

        self.add_widget(self.query, grows=True)
        self._row.setStretchFactor(self.input, 1)
        self._row.setStretchFactor(self.query, 3)
        self.add_widget(self.order)
        self.add_widget(self.output)
        self.add_separator()
        for action in (Action.DEBUG, Action.CHECK, Action.TRANSLATE):
            self.add(actions[action])
        self._add_save_and_export()

        for signal in (self.order.clicked, build.triggered):
            signal.connect(lambda: self.input_popup.open_under(self.order))
        self.output.clicked.connect(self._open_output)
        for signal in (options.document.outlined, options.document.step_changed):
            signal.connect(self._show_options)
        self._show_options()

    def commit(self) -> None:
        for line in self._lines:
            try:
                line.commit()
            except Error:
                if line is not self.query:
                    self.input_popup.open_under(self.order)
                line.mark_fault()
                raise

    def commit_what_is_sound(self) -> None:
        for line in self._lines:
            line.commit_if_sound()

    def resizeEvent(self, event: QResizeEvent) -> None:
        spare = max(self.width() - _FULL_WIDTH, 0)
        self.output.setFixedWidth(_OUTPUT_WIDTH + round(spare * _OUTPUT_SHARE))
        self._show_output()
        super().resizeEvent(event)

    @property
    def _lines(self) -> tuple[OptionLine, ...]:
        return self.query, self.input_popup.sort, self.input_popup.limit

    def _show_options(self) -> None:
        has_call = self._options.document.call is not None
        for part in (self.order, self.output):
            part.setEnabled(has_call)
        for line in self._lines:
            line.show_option()
        self._show_order()
        self._show_output()

    def _show_order(self) -> None:
        sort, limit = self.input_popup.sort.text(), self.input_popup.limit.text()
        told = f"{'top' if sort else 'first'} {limit}" if limit else "sorted" * bool(sort)
        text = f"Input: {told}" if told else "Sort or limit input"
        _set_caption(self.order, text, "Choose which documents map gets, and in what order")
        restyle(self.order, "set", bool(told))

    def _show_output(self) -> None:
        written = self._options.written("out")
        try:
            is_computed = written and not written.is_literal
            self._out = None if is_computed else OutOption.parse(written.value if written else None)
        except Error:
            self._out = None
        if out := self._out:
            name = ".".join(filter(None, (out.database, out.collection)))
            mode, tip = OUT_MODES[out.mode], "Choose where the rows go"
            text = f"{mode.split()[0]}: {name}" if name else mode
        else:
            assert written
            text, tip = " ".join(written.text.split()), f"Go to the output, on line {written.line}"
        text = text if self._options.document.call else "Output"
        _set_caption(self.output, text, tip)

    def _open_output(self) -> None:
        if self._out:
            self.output_popup.show_out(self._out)
            self.output_popup.open_under(self.output)
        elif written := self._options.written("out"):
            self._options.editor.go_to_line(written.line)


def _set_caption(button: QToolButton, text: str, tip: str) -> None:
    button.ensurePolished()
    room = button.maximumWidth() - _PADDING - (0 if button.icon().isNull() else _ICON_ROOM)
    # Outputs of one script tend to begin alike, so the end stays.
    shown = button.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room)
    button.setText(without_mnemonic(shown))
    button.setToolTip(tooltip(f"{text}\n{tip}"))
