"""The faults that a check found, each with its counterexample and cure, and what it tried."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mapfold.core.insight.check.report import CheckReport
from mapfold.core.insight.preview.focus import AtKey
from mapfold.gui.tabs.job.insight.lines import Line, code, heading, link, prose, remark
from mapfold.gui.tabs.job.insight.panel import Panel, place


def verdict(report: CheckReport) -> tuple[str, str]:
    """The words and the tone for a report without findings."""
    if not report.has_tried_reduce:
        return "Reduce not checked", "muted"
    return ("No fault so far", "muted") if report.was_cut_short else ("No fault found", "success")


class CheckPanel(Panel[CheckReport]):
    verb = "Check again"
    doing = "Checking"
    invitation = (
        "Not checked yet",
        "Press Check, or F7, to try the job under other orders and groupings, as a server may.",
    )

    def show_answer(self, answer: CheckReport) -> None:
        self.show_lines(self._lines(answer))

    def _lines(self, report: CheckReport) -> Iterator[Line]:
        if not report.findings:
            yield heading(*verdict(report))
        for finding in report.findings:
            where = place(self.context, finding.stage, finding.line)
            yield heading(f"Fault: {finding.kind}", "error", *where)
            yield prose(finding.summary)
            follow = partial(self.context.preview, AtKey(finding.key))
            yield heading("Counterexample", "muted", link("Preview this key", follow))
            yield replace(code(finding.counterexample, above=4), hangs=False)
            yield heading("Cure", "muted")
            yield prose(finding.cure)
        yield heading("What was tried", "muted")
        yield prose(report.tried)
        if self.result.is_background:
            thorough = link("Check for longer", self.again.click)
            yield Line(
                (remark("This was the quick check that follows a run. "), thorough), above=12
            )
