"""What the bar of any script's tab has: Run, Stop, the input, Save and Export."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QWidget

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import Action
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.options import StepOptions
from mapfold.gui.widgets.action_bar import ActionBar
from mapfold.gui.widgets.fields import NameBox
from mapfold.gui.widgets.layout import GAP
from mapfold.gui.widgets.text import tooltip

_WIDEST_LIST = 480


class ScriptBar(ActionBar):
    """Each kind adds its own controls, and then calls `_add_save_and_export`."""

    def __init__(self, state: WindowState, options: StepOptions, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._options = state, options
        self._inputs: list[Namespace] = []
        self.input = NameBox(placeholderText="Choose input…", minimumContentsLength=10)
        self.input.setAccessibleName("Input")
        self.input.view().setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.input.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.add_primary(state.actions[Action.RUN], "play")
        self.add_icon(state.actions[Action.STOP])
        self.add_separator()
        self.add_widget(self.input)

        self.input.activated.connect(self._choose_input)
        document = options.document
        for signal in (document.outlined, document.step_changed, state.contents.changed):
            signal.connect(self._list_inputs)
        self._list_inputs()

    def commit(self) -> None:
        """Put whatever is still being typed into the script, or raise `Error` at its field."""

    def commit_what_is_sound(self) -> None:
        pass

    def _add_save_and_export(self) -> None:
        actions = self._state.actions
        self.add_icon(actions[Action.SAVE])
        self.add(actions[Action.EXPORT])

    def _list_inputs(self) -> None:
        chosen, inputs = self._options.document.source, list(self._state.contents.collections)
        chosen = chosen if chosen and chosen.collection else None
        # A job keeps its input even while no such collection exists.
        inputs += [chosen] if chosen and chosen not in inputs else []
        with QSignalBlocker(self.input):
            if inputs != self._inputs:
                self._inputs = inputs
                self.input.clear()
                self.input.addItems([namespace.label for namespace in inputs])
                view = self.input.view()
                view.setMinimumWidth(min(view.sizeHintForColumn(0) + 4 * GAP, _WIDEST_LIST))
            self.input.setCurrentIndex(inputs.index(chosen) if chosen else -1)
        self.input.setToolTip(tooltip(f"Input: {chosen.label}") if chosen else "")

    def _choose_input(self, index: int) -> None:
        source = self._inputs[index]
        is_view = self._state.contents.listed(source).kind == CollectionKind.VIEW
        try:
            self._options.set_input(source, is_view=is_view)
        except Error as error:
            self._list_inputs()
            self._state.notifications.error(error)
            if line := error.details.get("line"):
                self._options.editor.go_to_line(line)
