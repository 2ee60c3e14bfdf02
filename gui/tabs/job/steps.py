"""The control that chooses one of a script's steps, and shows which have run or are stale."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QComboBox, QTabBar, QWidget

from mapfold.core.wording import shortened
from mapfold.gui import theme
from mapfold.gui.actions import Action, Actions
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.runs import StepResults
from mapfold.gui.widgets.buttons import bound, icon_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import tooltip, without_mnemonic

_MOST_TABS = 4
_NAME_LENGTH = 24


class StepChooser(QWidget):
    """Tabs for a few steps, a list for more, and nothing for one."""

    chosen = Signal(int)

    def __init__(self, actions: Actions, document: ScriptDocument, results: StepResults) -> None:
        super().__init__()
        self._document, self._results = document, results
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False, iconSize=QSize(14, 14))
        self.tabs.setElideMode(Qt.TextElideMode.ElideRight)
        self.list = QComboBox(minimumContentsLength=20, maxVisibleItems=20)
        self.list.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        action = actions[Action.RUN_STEP]
        self.run = bound(icon_button(action.iconText(), Action.RUN_STEP.value.icon), action)
        for control in (self.tabs, self.list):
            control.setAccessibleName("Steps")
        self.setLayout(row(None, self.tabs, self.list, self.run, gap=2))

        self.tabs.currentChanged.connect(self.chosen)
        self.list.activated.connect(self.chosen)
        # A loop may finish hundreds of steps between two paints.
        results.changed.connect(debounced(self, 0, self._show_steps).start)
        self._show_steps()

    def _show_steps(self) -> None:
        count = self._document.step_count
        with QSignalBlocker(self.tabs):
            while self.tabs.count() > min(count, _MOST_TABS):
                self.tabs.removeTab(self.tabs.count() - 1)
            while self.list.count() > count:
                self.list.removeItem(count)
            for number in range(count):
                self._show_step(number, count)
            self.tabs.setCurrentIndex(self._document.number)
        self.list.setCurrentIndex(self._document.number)
        self.tabs.setVisible(1 < count <= _MOST_TABS)
        self.list.setVisible(count > _MOST_TABS)
        self.run.setVisible(count > 1)

    def _show_step(self, number: int, count: int) -> None:
        steps, staleness = self._document.steps, self._results.staleness(number)
        job = steps[number].job if number < len(steps) else None
        name = shortened(job.out_collection or job.collection, _NAME_LENGTH) if job else ""
        route = f": {job.collection} → {job.out_collection or 'rows'}" if job else ""
        icon, tip = self._icon(number, staleness), f"Step {number + 1}{route}\n{staleness}"
        if number == self.list.count():
            self.list.addItem("")
        self.list.setItemText(number, f"Step {number + 1} of {count}  {name}")
        self.list.setItemIcon(number, icon)
        self.list.setItemData(number, tooltip(tip.strip()), Qt.ItemDataRole.ToolTipRole)
        if number < _MOST_TABS:
            if number == self.tabs.count():
                self.tabs.addTab("")
            self.tabs.setTabText(number, without_mnemonic(f"{number + 1} {name}"))
            self.tabs.setTabIcon(number, icon)
            self.tabs.setTabToolTip(number, tooltip(tip.strip()))

    def _icon(self, number: int, staleness: str) -> QIcon:
        if number not in self._results:
            return theme.icon("circle-outline", "faint")
        return theme.icon("history", "warning") if staleness else theme.icon("check", "success")
