"""The left pane of a pipeline's tab: its row of stages, and its text with a band for each."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QTabBar, QWidget

from mapfold.core.errors import Error
from mapfold.core.javascript.script.stages import ListedStage
from mapfold.core.wording import shortened
from mapfold.gui import theme
from mapfold.gui.editor.bands import EditorBand
from mapfold.gui.editor.marks import Mark
from mapfold.gui.editor.suggestions import Suggestion
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.pipeline.stages import Stages
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.pane import ScriptPane
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import tooltip, without_mnemonic

_NAME_LENGTH = 20


class PipelinePane(ScriptPane):
    stage_chosen = Signal()  # In the row of stages.

    def __init__(self, state: WindowState, document: ScriptDocument, parent: QWidget) -> None:
        super().__init__(state, document, parent)
        self.stages = Stages(document, self.editor)
        self.chooser = QTabBar(expanding=False, usesScrollButtons=True, iconSize=QSize(14, 14))
        self.chooser.setAccessibleName("Stages")
        self.chooser.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._errors: list[Error] = []
        self._lay_out(row(self.chooser, grow=self.chooser, gap=0))
        self.editor.set_fields(lambda line: {})
        self.editor.editor.completion.special = self._suggest

        self.chooser.tabBarClicked.connect(self._choose)
        self.chooser.currentChanged.connect(self._choose)
        self.stages.listed.connect(self._show_bands)
        self.stages.moved.connect(self._show_stages)
        self.stages.refused.connect(state.notifications.error)
        self._show_bands()

    def show_errors(self, errors: list[Error]) -> None:
        """They are located in the script as it now is."""
        self._errors = errors
        marks = {
            Mark(place.line, "error", error.details.get("reason", error.message)): None
            for error in errors
            if (place := error.details.get("place")) and not place.file
        }
        self.editor.set_marks(list(marks))
        self._show_stages()

    def _choose(self, position: int) -> None:
        """The focus stays on the row, so that arrow keys go on through the stages."""
        if position >= 0:
            has_focus = self.chooser.hasFocus()
            self.stages.choose(position)
            self.stage_chosen.emit()
            if has_focus:
                self.chooser.setFocus()

    def _show_bands(self) -> None:
        if self._document.outline.text == self.editor.text:  # Or else they follow the typing.
            firsts = {each.written: each for each in reversed(self.stages.all)}
            bands = [
                EditorBand(
                    "stage" if each.is_on else "off", caption(each), at.first_line, at.last_line
                )
                for at, each in firsts.items()
                if at
            ]
            self.editor.set_bands(bands)
        self._show_stages()

    def _show_stages(self) -> None:
        chooser, stages = self.chooser, self.stages.all
        failing = {error.details.get("stageIndex"): error for error in self._errors}
        with QSignalBlocker(chooser):
            while chooser.count() > len(stages):
                chooser.removeTab(chooser.count() - 1)
            for position, stage in enumerate(stages):
                if position == chooser.count():
                    chooser.addTab("")
                error = failing.get(stage.index) if stage.is_on else None
                tip = error.message if error else "" if stage.is_on else "Switched off"
                chooser.setTabText(position, without_mnemonic(caption(stage)))
                chooser.setTabIcon(
                    position, theme.icon("close-circle", "error") if error else QIcon()
                )
                chooser.setTabToolTip(position, tip and tooltip(tip))
            chooser.setCurrentIndex(self.stages.position)
        self.navigator.setVisible(self._document.kind == "pipeline")

    def _suggest(self, before: str, asked: bool) -> list[Suggestion] | None:
        from mapfold.core.jobs.pipelines.completion import names_at

        names = names_at(before, self.stages.fields_at_caret(), asked=asked)
        return None if names is None else [Suggestion(*name) for name in names]


def caption(stage: ListedStage) -> str:
    name = shortened(stage.name, _NAME_LENGTH)
    return f"{stage.index + 1}  {name}" if stage.is_on else f"Off  {name}"
