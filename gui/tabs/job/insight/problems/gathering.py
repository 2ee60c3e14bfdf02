"""All that is wrong with a script, in one list, and the editor's marks for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal, SignalInstance

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.quick_fixes.fix import QuickFix
from mapfold.gui.editor.marks import LOOKS, Mark
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.problems.analyzer import Analyzer, StepAnalysis
from mapfold.gui.tabs.job.insight.problems.entries import ProblemFactory
from mapfold.gui.tabs.job.insight.problems.merging import merged
from mapfold.gui.tabs.job.insight.problems.problem import Problem, Verdict


class Problems(QObject):
    """It gathers them from the evaluation, the last run, and Translate, and each step's check and
    hints. It also keeps the editor's marks.
    """

    changed = Signal()
    check_begun = Signal()

    def __init__(self, context: JobContext, translating: AsyncResult[Any]) -> None:
        super().__init__(context)
        self.context = context
        self.analyzer = Analyzer(context)
        self.all: list[Problem] = []
        self._entries = ProblemFactory(context, self._apply)
        self._sources: list[Callable[[], Iterable[Problem]]] = []
        self._pending: list[Callable[[], bool]] = []
        self._translating = translating
        self._failure: Error | None = None
        self._failed_text = ""
        for source in (self.analyzer, translating, context):
            source.changed.connect(self._gather)

    @property
    def current(self) -> list[Problem]:
        """Those that are about the script as it is now."""
        return [problem for problem in self.all if not problem.is_stale]

    @property
    def verdict(self) -> Verdict:
        verdict = self.analyzer.verdict
        if verdict.is_clean and not (self.all or any(is_pending() for is_pending in self._pending)):
            return replace(verdict, title="No problem found")
        return replace(verdict, is_clean=False)

    def add_source(
        self,
        source: Callable[[], Iterable[Problem]],
        changed: SignalInstance,
        is_pending: Callable[[], bool],
    ) -> None:
        """List what `source` gives too. It is asked again at each change, so it must be quick.

        Nothing is green while it may yet give more.
        """
        self._sources.append(source)
        self._pending.append(is_pending)
        changed.connect(self._gather)

    def set_failure(self, error: Error | None) -> None:
        self._failure, self._failed_text = error, self.context.document.script.text
        self._gather()

    def check(self) -> None:
        if self._failed_text != self.context.document.script.text:
            self._failure = None
        self.analyzer.check()
        self.check_begun.emit()

    def _gather(self) -> None:
        found = [*self._errors(), *self._unscoped(), *self._refusals()]
        for number, analysis in self.analyzer.analyses.items():
            found += _as_of(analysis.checking.is_stale, self._faults(number, analysis))
            found += _as_of(analysis.hinting.is_stale, self._hints(number, analysis))
        found += [problem for source in self._sources for problem in source()]
        # Steps that one call runs in a loop have the same problems.
        distinct: dict[object, Problem] = {}
        for each in found:
            distinct.setdefault((each.title, each.message, each.place), each)
        self.all = sorted(merged(distinct.values()), key=_rank)
        marks = [
            Mark(each.place.line, each.severity, f"{each.message}\n{each.advice}".strip())
            for each in self.current
            if each.place and not each.place.file
        ]
        self.context.options.editor.set_marks(marks)
        self.changed.emit()

    def _errors(self) -> Iterator[Problem]:
        document, failure = self.context.document, self._failure
        is_stale = self._failed_text != document.script.text
        if failure:
            yield from _as_of(is_stale, [self._entries.error("The run failed", failure)])
        is_excused = document.needs_reads or document.lacks_input or document.is_library
        error = None if is_excused else document.error
        if error and (is_stale or not failure or failure.message != error.message):
            yield self._entries.error("The script has an error", error)

    def _unscoped(self) -> Iterator[Problem]:
        document = self.context.document
        for step in () if document.error else document.steps:
            if names := document.unscoped.get(step.number):
                yield self._entries.unscoped(step, names)

    def _faults(self, number: int, analysis: StepAnalysis) -> Iterator[Problem]:
        checking = analysis.checking
        has_failed = self._failure and self._failure.details.get("step", number) == number
        # An error without a stage, such as an empty input, only kept the check from starting.
        if (error := checking.error) and "stage" in error.details and not has_failed:
            yield self._entries.error("The check failed", checking.located(error), number)
        if checking.answer and (step := checking.step):
            yield from (self._entries.finding(step, each) for each in checking.answer.findings)

    def _hints(self, number: int, analysis: StepAnalysis) -> Iterator[Problem]:
        unscoped = self.context.document.unscoped.get(number, ())
        for hint in analysis.hinting.answer or ():
            if (step := analysis.hinting.step) and hint.variable not in unscoped:
                yield self._entries.hint(step, hint)

    def _refusals(self) -> Iterator[Problem]:
        translating = self._translating
        error = translating.error
        if error and error.code != ErrorCode.Interrupted and not translating.is_stale:
            details = translating.located(error).details
            reason = details.get("reason", error.message)
            yield Problem("warning", "No pipeline", reason, details.get("place"))

    def _apply(self, number: int, fix: QuickFix) -> None:
        """Edit the script as one step to undo, and look at it again."""
        document, notifications = self.context.document, self.context.state.notifications
        document.choose_step(number)
        try:
            self.context.options.apply(fix)
        except Error as error:
            notifications.error(error)
            return
        notifications.success("Edited the script. Run it for the new rows.")

        def look_again() -> None:
            self.analyzer.forget()
            self.set_failure(None)
            self.analyzer.analyze_quickly(checks=True)

        if not document.script.connection:  # Reading a server waits until the user asks.
            document.when_evaluated(look_again)


def _as_of(is_stale: bool, problems: Iterable[Problem]) -> list[Problem]:
    """A stale problem's line may have moved, and its fix may no longer fit."""
    return [
        replace(each, is_stale=True, place=None, actions=()) if is_stale else each
        for each in problems
    ]


def _rank(problem: Problem) -> tuple[bool, int, int]:
    line = problem.place.line if problem.place else 0
    return problem.is_stale, list(LOOKS).index(problem.severity), line
