"""The page that lists a job's problems, and says what the check has tried."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mapfold.core.errors import ErrorCode
from mapfold.gui.tabs.job.insight.lines import Line, code, heading, link, prose, remark
from mapfold.gui.tabs.job.insight.panel import place_link
from mapfold.gui.tabs.job.insight.problems import Problem, Problems
from mapfold.gui.tabs.job.insight.sheet import Sheet

_COLOURS = {"error": "error", "warning": "warning", "hint": "accent"}
_INVITATION = (
    "Press Check, or F7, to try the job under other orders and groupings, as a server may."
)


class ProblemsPage(Sheet):
    def __init__(self, problems: Problems, check: Callable[[], object], parent: QWidget) -> None:
        super().__init__("Problems", parent)
        self._problems, self._check = problems, check
        problems.changed.connect(self._present)
        self._present()

    def _present(self) -> None:
        listed = (line for problem in self._problems.all for line in self._problem_lines(problem))
        self.show_lines([*listed, *self._check_lines()])

    def _problem_lines(self, problem: Problem) -> Iterator[Line]:
        remarks = place_link(self._problems.context, problem.place)
        remarks += [remark("  from before the last change")] * problem.is_stale
        colour = "muted" if problem.is_stale else _COLOURS[problem.severity]
        yield heading(problem.title, colour, *remarks)
        yield prose(re.sub(r"`([^`]*)`", r"“\1”", problem.message))
        if problem.example:
            yield replace(code(problem.example, above=4), hangs=False)
        if problem.cure:
            yield prose(problem.cure, "muted")
        yield from (Line((link(*remedy),)) for remedy in problem.remedies)

    def _check_lines(self) -> Iterator[Line]:
        checking, is_clean = self._problems.checking, not self._problems.all
        report, error = (None, None) if checking.is_stale else (checking.answer, checking.error)
        if checking.is_running:
            yield heading("Checking…", "muted")
            yield prose("Trying other orders and groupings. Nothing is written.", "muted")
        elif error and error.code == ErrorCode.Interrupted:
            yield heading("Stopped", "muted")
            yield prose(_INVITATION, "muted")
        elif error and "stage" not in error.details:
            yield heading("Not checked", "muted")
            yield prose(error.message, "muted")
        elif not report:
            yield heading("Not checked yet" if is_clean else "Check", "muted")
            yield prose(_INVITATION, "muted")
        else:
            if not report.has_tried_reduce:
                yield heading("Reduce not checked", "muted")
            elif is_clean and not report.was_cut_short:
                yield heading("No problem found", "success")
            else:
                yield heading("What was tried", "muted")
            yield prose(report.tried, "muted")
            if checking.is_background:
                said = remark("This was the quick check that follows a run. ")
                yield Line((said, link("Check for longer", self._check)), above=8)
