"""Finding the hints and the faults of a script's steps, one step after another."""

from __future__ import annotations

from collections import deque
from functools import partial

from PySide6.QtCore import QObject, Signal

from mapfold.core.errors import ErrorCode
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.check.report import CheckReport
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.insight.hints.hint import Hint
from mapfold.gui.keys import key_text
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.problems.problem import Verdict

_FULL_SECONDS, _QUICK_SECONDS = 10, 1
_MOST_STEPS = 20
_NOT_CHECKED = "Not checked"
_INVITATION = (
    f"Press Check, or {key_text('F7')}, to try the job under other orders and groupings, "
    "as a server may."
)


class StepAnalysis:
    """One step's check and hints."""

    def __init__(self, context: JobContext, number: int) -> None:
        self.checking: AsyncResult[CheckReport] = AsyncResult(context, number)
        self.hinting: AsyncResult[list[Hint]] = AsyncResult(context, number)

    @property
    def is_running(self) -> bool:
        return self.checking.is_running or self.hinting.is_running

    @property
    def verdict(self) -> Verdict:
        checking = self.checking
        report, error = (None, None) if checking.is_stale else (checking.answer, checking.error)
        if error and error.code == ErrorCode.Interrupted:
            return Verdict("Stopped", _INVITATION)
        if error and "stage" not in error.details:  # Such as an empty input.
            is_too_quick = checking.is_background and error.code == ErrorCode.MaxTimeMSExpired
            return Verdict(_NOT_CHECKED, error.message, is_quick=is_too_quick)
        if not report:
            return Verdict("Not checked yet", _INVITATION)
        is_whole = report.has_tried_reduce and not report.was_cut_short
        title = "What was tested" if report.has_tried_reduce else "Reduce not checked"
        return Verdict(title, report.tried, is_whole, checking.is_background)


class Analyzer(QObject):
    changed = Signal()

    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        self._context = context
        self._analyses: dict[int, StepAnalysis] = {}
        self._waiting: deque[int] = deque()
        self._seconds = 0.0
        self._is_quick = self._is_advancing = False

    @property
    def analyses(self) -> dict[int, StepAnalysis]:
        """By the numbers of the script's steps."""
        count = len(self._context.document.steps)
        return {
            number: self._analyses[number] for number in sorted(self._analyses) if number < count
        }

    @property
    def is_running(self) -> bool:
        return bool(self._waiting) or any(each.is_running for each in self._analyses.values())

    @property
    def is_awaited(self) -> bool:
        """Whether the user has asked for what is running."""
        checks = [each.checking for each in self._analyses.values()]
        is_checking = any(each.is_running and not each.is_background for each in checks)
        return is_checking or bool(self._waiting and not self._is_quick)

    @property
    def verdict(self) -> Verdict:
        """That of all the steps. The first one that is not clean counts most."""
        if self.is_running:
            return Verdict("Checking…", "Trying other orders and groupings. Nothing is written.")
        each = {number: self.of(number).verdict for number in self._numbers() or [0]}
        worst = min(each.values(), key=lambda verdict: verdict.is_clean)
        tried = worst.tried
        if len({verdict.tried for verdict in each.values()}) > 1:
            tried = "\n".join(f"Step {n + 1}: {verdict.tried}" for n, verdict in each.items())
        if left := len(self._context.document.steps[len(each) :]):
            tried += f"\nOnly {len(each)} of the {len(each) + left:,} steps are checked."
        titles = {verdict.title for verdict in each.values()}
        title = "Partly checked" if _NOT_CHECKED in titles and len(titles) > 1 else worst.title
        is_quick = any(verdict.is_quick for verdict in each.values())
        return Verdict(title, tried, worst.is_clean, is_quick)

    def of(self, number: int) -> StepAnalysis:
        if number not in self._analyses:
            self._analyses[number] = analysis = StepAnalysis(self._context, number)
            analysis.checking.changed.connect(self._advance)
            analysis.hinting.changed.connect(self._advance)
        return self._analyses[number]

    def check(self) -> None:
        """The steps share the time of a full check."""
        self._start(_FULL_SECONDS / max(len(self._numbers()), 1), is_quick=False)

    def analyze_quickly(self, *, checks: bool) -> None:
        """Find the hints in the background and, with `checks`, check what has not been checked."""
        if not self.is_awaited:
            self._start(_QUICK_SECONDS if checks else 0, is_quick=True)

    def stop(self) -> None:
        self._waiting.clear()
        for analysis in self._analyses.values():
            analysis.checking.stop()

    def forget(self) -> None:
        """Drop all but the full checks that still hold."""
        if self._is_quick:
            self._waiting.clear()
        for analysis in list(self._analyses.values()):
            analysis.hinting.clear()
            if (
                analysis.checking.is_background
                or analysis.checking.is_stale
                or analysis.checking.error
            ):
                analysis.checking.clear()

    def _numbers(self) -> list[int]:
        """A loop may run one call thousands of times, so each call's first step goes first."""
        document = self._context.document
        firsts = {step.stack: step.number for step in reversed(document.steps)}
        chosen = dict.fromkeys([*sorted(firsts.values()), *range(len(document.steps))])
        return sorted(list(chosen)[:_MOST_STEPS])

    def _start(self, seconds: float, *, is_quick: bool) -> None:
        self._seconds, self._is_quick = seconds, is_quick
        self._waiting = deque(self._numbers())
        self._advance(at_once=True)

    def _advance(self, *, at_once: bool = False) -> None:
        if self._is_advancing:
            return
        if self._waiting and (at_once or not any(e.is_running for e in self._analyses.values())):
            self._is_advancing = True
            self._analyze(self._waiting.popleft())
            self._is_advancing = False
        self.changed.emit()

    def _analyze(self, number: int) -> None:
        if not (about := self._context.snapshot(number)):
            self._waiting.clear()
            return
        analysis = self.of(number)
        analysis.hinting.ask(find_hints, about, in_background=True)
        if self._seconds and not (self._is_quick and analysis.checking.asked):
            work = partial(check_job, seconds=self._seconds)
            analysis.checking.ask(work, about, in_background=self._is_quick)
