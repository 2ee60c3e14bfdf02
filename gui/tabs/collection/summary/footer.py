"""The line under a summary: the size of its answer, and what can be made of it."""

from __future__ import annotations

from PySide6.QtCore import QMargins, Qt
from PySide6.QtWidgets import QFrame

from mapfold.core.summaries.answer import Answer
from mapfold.core.summaries.columns import title_of
from mapfold.core.summaries.pivot import MOST_COLUMNS
from mapfold.core.wording import counted
from mapfold.gui.widgets.buttons import tool_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import ElidedLabel, label, tooltip


class SummaryFooter(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("footer")
        self.tally = label()
        self.about = ElidedLabel()
        self.save = tool_button("Save summary", "content-save-outline")
        self.as_pipeline = tool_button("Open as pipeline", "pipe")
        self.as_job = tool_button("Open as map/reduce job", "code-braces")
        self._buttons = self.save, self.as_pipeline, self.as_job
        for button in self._buttons:
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        line = row(self.tally, self.about, row(*self._buttons, gap=2), grow=self.about, gap=12)
        line.setContentsMargins(QMargins(12, 1, 6, 1))
        self.setLayout(line)
        self.clear()

    def clear(self) -> None:
        self.tally.clear()
        self.about.clear()
        for button in self._buttons:
            button.setEnabled(False)
        self.as_job.setToolTip("")

    def show_working(self, *, can_save: bool) -> None:
        self.clear()
        self.tally.setText("Working…")
        self.save.setEnabled(can_save)
        self.as_pipeline.setEnabled(True)

    def show_answer(self, answer: Answer) -> None:
        self.tally.setText(counted(answer.size, "row" if answer.columns.pivot else "group"))
        cut = f"Only the first {MOST_COLUMNS} columns are shown, and Total covers them all."
        advice = "Click a number to see its documents." if answer.size else ""
        self.about.setText(cut if answer.is_cut else f"{title_of(answer.summary)}. {advice}")

    def offer_job(self, obstacle: str) -> None:
        self.as_job.setEnabled(not obstacle)
        self.as_job.setToolTip(tooltip(obstacle) if obstacle else "")
