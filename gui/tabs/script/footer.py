"""The line under a job's panes: a run's progress, its statistics, or why it failed."""

from __future__ import annotations

from PySide6.QtCore import QMargins
from PySide6.QtWidgets import QFrame, QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.gui.actions import Action, Actions
from mapfold.gui.tabs.script.runs import StepResults
from mapfold.gui.tabs.script.statistics import Statistics
from mapfold.gui.widgets.buttons import bound, icon_button
from mapfold.gui.widgets.fields import restyle
from mapfold.gui.widgets.layout import GAP, row, stacked
from mapfold.gui.widgets.progress import Progress
from mapfold.gui.widgets.text import ElidedLabel

_HEIGHT = 42
_DOING = {"map": "Mapping", "reduce": "Reducing", "finalize": "Finalizing", "write": "Writing"}


class RunFooter(QFrame):
    """A status line of fixed height, so that a run resizes nothing."""

    def __init__(self, results: StepResults, actions: Actions, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("footer")
        self.setFixedHeight(_HEIGHT)
        self._results = results
        self._is_running = self._has_failed = self._is_refusal = False
        self._step = ""
        self._idle_text = ""
        self.message = ElidedLabel()
        self.progress = Progress()
        self.statistics = Statistics()
        self._pages = stacked(self.message, self.progress, self.statistics)
        timeline = bound(icon_button("Timeline", "history"), actions[Action.TIMELINE])
        self._row = row(
            self._pages, timeline, grow=self._pages, gap=GAP // 2, inset=QMargins(12, 3, 8, 3)
        )
        self.setLayout(self._row)
        results.changed.connect(self._show_result)
        self._show_result()

    def add_widget(self, widget: QWidget) -> None:
        self._row.insertWidget(1, widget)

    def say(self, text: str) -> None:
        """Show this while there is no run to tell of."""
        if text != self._idle_text:
            self._idle_text = text
            self._show_result()

    def show_refusal(self, reason: str) -> None:
        """Say why no run could start, until the script is next edited."""
        self._has_failed = self._is_refusal = True
        self._say(reason, "error")

    def clear_refusal(self) -> None:
        if self._is_refusal:
            self._has_failed = self._is_refusal = False
            self._show_result()

    def show_work(self, text: str) -> None:
        """Tell of other work than a run while it lasts, or with no text that it has ended."""
        if self._is_running:
            return
        if text:
            self.progress.advance(text)
            self._pages.setCurrentWidget(self.progress)
        else:
            self._pages.setCurrentWidget(self.message)
            self._show_result()

    def show_start(self) -> None:
        self._is_refusal = False
        self._is_running, self._has_failed, self._step = True, False, ""
        self.progress.advance("Starting…")
        self._pages.setCurrentWidget(self.progress)

    def show_step_done(self, number: int, count: int) -> None:
        self._step = f"Step {number + 2} of {count}: " if number + 1 < count else ""

    def show_progress(self, stage: str, done: int, total: int) -> None:
        if stage == "server":
            self.progress.advance(f"{self._step}Running on the server…")
        elif stage == "map" and 0 < total <= done:
            self.progress.advance(f"{self._step}Sorting the keys…")
        else:
            amount = f"{done:,} of {total:,}" if total else f"{done:,}"
            self.progress.advance(f"{self._step}{_DOING.get(stage, stage)}… {amount}", done, total)

    def show_end(self, error: Error | None = None, has_written: bool = False) -> None:
        self._is_running, self._has_failed = False, error is not None
        if error and error.code == ErrorCode.Interrupted:
            left = "What it had written stays." if has_written else "Nothing was written."
            own_words = error.message[:1].upper() + error.message[1:]
            self._say(own_words if error.may_have_written else f"Stopped. {left}", "muted")
        elif error:
            self._say(str(error), "error")
        self._show_result()

    def _show_result(self) -> None:
        if self._is_running or self._has_failed:
            return
        if finished := self._results.current:
            self.statistics.show_outcome(finished.outcome)
            self._pages.setCurrentWidget(self.statistics)
        else:
            self._say(self._idle_text or "Not run yet.", "muted")

    def _say(self, text: str, role: str) -> None:
        self.message.say(text.partition("\n")[0], text)
        restyle(self.message, "role", role)
        self._pages.setCurrentWidget(self.message)
