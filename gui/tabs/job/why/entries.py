"""The odd values in the rows as entries of the Problems list."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from mapfold.core.causes.cause import Cause, OddCell
from mapfold.gui.tabs.job.insight.context import JobContext, JobSnapshot
from mapfold.gui.tabs.job.insight.problems.problem import Problem, ProblemAction
from mapfold.gui.tabs.job.why.panel import cause_links
from mapfold.gui.tabs.job.why.scanner import OddValueScanner, StepScan

_TITLES = {
    "nan": "Not a number",
    "infinity": "Infinity",
    "undefined": "Undefined",
    "invalid-date": "Invalid date",
    "object-text": "An object as text",
    "odd-text": "Odd text",
    "glued-text": "Numbers glued into text",
    "null-key": "Null key",
}


class OddValueEntries:
    """`ask` finds a cause that is not known yet, and `debug` opens one that is."""

    def __init__(
        self,
        context: JobContext,
        scanner: OddValueScanner,
        ask: Callable[[OddCell, JobSnapshot], object],
        debug: Callable[[Cause], object],
    ) -> None:
        self._context, self._scanner, self._ask, self._debug = context, scanner, ask, debug

    def all(self) -> Iterator[Problem]:
        told = set()  # A step that passes an odd value on has the cause of the one that made it.
        for found in self._scanner.all:
            for cause, count in found.scan.causes:
                if not cause.place or (cause.place, cause.step) not in told:
                    yield self._problem(found, cause, count)
            told |= {(cause.place, cause.step) for cause, _ in found.scan.causes}

    def _problem(self, found: StepScan, cause: Cause, count: int) -> Problem:
        problem = Problem(
            "hint" if cause.cell.kind == "null" else "warning",
            _TITLES[cause.hint_kind],
            cause.summary(count),
            step=found.asked.step.number,
            kind=cause.hint_kind,
            stage=cause.call.stage if cause.call else None,
        )
        if self._scanner.is_stale(found):
            return replace(problem, is_stale=True)
        looks = cause_links(self._context, cause, self._debug)
        if not cause.reason:
            looks = {"Why?": partial(self._ask, cause.cell, found.asked), **looks}
        actions = tuple(
            ProblemAction(name, call, subject=repr(cause)) for name, call in looks.items()
        )
        return replace(problem, place=cause.place, actions=actions)
