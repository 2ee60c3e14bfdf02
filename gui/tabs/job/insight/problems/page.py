"""The page that lists a script's problems and says what was tested, and their count."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QToolButton, QWidget

from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.editor.marks import LOOKS
from mapfold.gui.tabs.job.insight.problems.gathering import Problems
from mapfold.gui.tabs.job.insight.problems.problem import Problem, Verdict
from mapfold.gui.tabs.job.insight.problems.row import ROW_INSET, ProblemRow, paragraph, sign_of
from mapfold.gui.widgets.buttons import link
from mapfold.gui.widgets.layout import Item, column, frame, row
from mapfold.gui.widgets.text import label, tooltip

_MOST_ROWS = 100
_CLEAN = ("check-circle", "success")
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class ProblemsPage(QScrollArea):
    """The arrow keys move between its rows."""

    def __init__(self, problems: Problems, check: Callable[[], object], parent: QWidget) -> None:
        super().__init__(parent, widgetResizable=True)
        self.setAccessibleName("Problems")
        self.rows: list[ProblemRow] = []
        self._problems, self._check = problems, check
        self._summary: tuple[Verdict, QFrame] | None = None
        self._list = column()
        self._body = column(self._list, None)
        self._content = frame("problems", self._body, QMargins())
        self.setWidget(self._content)
        problems.changed.connect(self._present)
        self._present()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self.rows and event.reason() != Qt.FocusReason.BacktabFocusReason:
            self.rows[0].setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _STEPS or not self.rows:
            super().keyPressEvent(event)
            return
        focus = self.focusWidget()
        at = next((n for n, each in enumerate(self.rows) if each.isAncestorOf(focus)), -1)
        chosen = self.rows[min(max(at + _STEPS[event.key()], 0), len(self.rows) - 1)]
        chosen.setFocus()
        self.ensureWidgetVisible(chosen)

    def _present(self) -> None:
        """A row that has not changed is kept, with its focus."""
        old = {each.problem: each for each in self.rows}
        shown = self._problems.all[:_MOST_ROWS]
        self.rows = [old.pop(each) if each in old else self._row(each) for each in shown]
        for each in old.values():
            self._discard(each)
        for index, each in enumerate(self.rows):
            if self._list.indexOf(each) != index:
                self._list.insertWidget(index, each)
        verdict = self._problems.verdict
        if not self._summary or self._summary[0] != verdict:
            if self._summary:
                self._discard(self._summary[1])
            self._summary = verdict, self._summarise(verdict)
            self._body.insertWidget(1, self._summary[1])

    def _discard(self, widget: QWidget) -> None:
        """One of its own buttons may be the cause, so it is deleted later."""
        if widget.isAncestorOf(self.window().focusWidget()):
            self._content.setFocus()
        widget.hide()
        self._list.removeWidget(widget)
        self._body.removeWidget(widget)
        widget.deleteLater()

    def _row(self, problem: Problem) -> ProblemRow:
        is_named = problem.step is not None and len(self._problems.context.document.steps) > 1
        step = f"step {(problem.step or 0) + 1}" if is_named else ""
        return ProblemRow(problem, step, partial(self._go_to, problem), self._content)

    def _go_to(self, problem: Problem) -> None:
        if problem.place and not problem.place.file:
            self._problems.context.go_to(problem.place.line)

    def _summarise(self, verdict: Verdict) -> QFrame:
        title = label(verdict.title, "success" if verdict.is_clean else "muted")
        parts: list[Item] = [title, paragraph(verdict.tried, "muted")]
        if verdict.is_quick:
            quick = label("This was a quick check.", "muted")
            parts.append(row(quick, link("Check for longer", self._check), None))
        body = column(*parts, gap=6)
        sign = sign_of(*(_CLEAN if verdict.is_clean else ("information-outline", "faint")))
        return frame("verdict", row(column(sign, None), body, grow=body, gap=4), ROW_INSET)


class ProblemCount(QToolButton):
    """For the footer: how many problems there are, or that a check found none."""

    def __init__(self, problems: Problems) -> None:
        super().__init__(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._problems = problems
        self.hide()
        problems.changed.connect(self._present)

    def _present(self) -> None:
        current, verdict = self._problems.current, self._problems.verdict
        self.setVisible(bool(current) or verdict.is_clean)
        self.setText(counted(len(current), "problem") if current else "No problems")
        self.setIcon(theme.icon(*(LOOKS[current[0].severity] if current else _CLEAN)))
        self.setToolTip(tooltip("\n".join(each.title for each in current[:10]) or verdict.tried))
