"""A pipeline's bar: running it, changing its stages, and explaining, verifying and copying it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from mapfold.core.jobs.pipelines.templates import TEMPLATES
from mapfold.gui.actions import COPY_MENU, Action
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.bar import ScriptBar
from mapfold.gui.tabs.script.options import StepOptions

_INPUT_WIDTH = 200


class PipelineBar(ScriptBar):
    def __init__(
        self,
        state: WindowState,
        options: StepOptions,
        add_stage: Callable[[str], object],
        parent: QWidget,
    ) -> None:
        super().__init__(state, options, parent)
        actions = state.actions
        self.input.setFixedWidth(_INPUT_WIDTH)
        self.templates = QMenu()
        for name, template in TEMPLATES.items():
            self.templates.addAction(f"{name}\t{template.purpose}", partial(add_stage, name))
        self.add_separator()
        self._adding = self.add_menu("Add stage", Action.ADD_STAGE.value.icon, self.templates)
        self._editing = [
            self._adding,
            *(self.add_icon(actions[each]) for each in (Action.STAGE_UP, Action.STAGE_DOWN)),
            self.add_icon(actions[Action.SWITCH_STAGE]),
        ]
        self.add_stretch()
        self._verifying = self.add(actions[Action.VERIFY])
        self.add(actions[Action.EXPLAIN])
        self.add_menu("Copy as", "code-tags", actions.menu(COPY_MENU))
        self._editing.append(self.add_icon(actions[Action.SAVE_AS_VIEW]))
        self._add_save_and_export()

    def offer(self, *, has_stages: bool, is_tied: bool) -> None:
        for button in self._editing:
            button.setVisible(has_stages)
        self._verifying.setVisible(is_tied)

    def show_templates(self) -> None:
        self.templates.popup(self._adding.mapToGlobal(self._adding.rect().bottomLeft()))
