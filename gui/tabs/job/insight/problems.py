"""All that is wrong with a job, in one list: errors, reducer faults and hints."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal, SignalInstance

from mapfold.core.errors import Error
from mapfold.core.insight.check.report import CheckReport, Finding
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.insight.preview.focus import AtDocument, AtKey
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.jobs.script import Step
from mapfold.gui.editor.marks import Mark
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext

Remedy = tuple[str, Callable[[], object]]


@dataclass(frozen=True)
class Problem:
    """`severity` is that of a `Mark`. A stale one was found before the last change."""

    severity: str
    title: str
    message: str
    place: SourcePlace | None = None
    example: str = ""
    cure: str = ""
    is_stale: bool = False
    remedies: tuple[Remedy, ...] = field(default=(), compare=False)


class Problems(QObject):
    """It gathers them from the evaluation, the last run, the check and the hints.

    It also keeps the editor's marks, which include the line that has no translation.
    """

    changed = Signal()

    def __init__(self, context: JobContext, translating: AsyncResult[Any]) -> None:
        super().__init__(context)
        self.context = context
        self.checking: AsyncResult[CheckReport] = AsyncResult(context)
        self.hinting: AsyncResult[list[Hint]] = AsyncResult(context)
        self.all: list[Problem] = []
        self._sources: list[Callable[[], Iterable[Problem]]] = []
        self._translating = translating
        self._failure: Error | None = None
        self._failed_text = ""
        for source in (self.checking, self.hinting, translating, context):
            source.changed.connect(self._gather)

    def add_source(self, source: Callable[[], Iterable[Problem]], changed: SignalInstance) -> None:
        """List what `source` gives too. It is asked again at each change, so it must be quick."""
        self._sources.append(source)
        changed.connect(self._gather)

    def set_failure(self, error: Error | None) -> None:
        self._failure, self._failed_text = error, self.context.document.script.text
        self._gather()

    def _gather(self) -> None:
        self.all = [*self._errors(), *self._unscoped(), *self._findings(), *self._hints()]
        self.all += [problem for source in self._sources for problem in source()]
        fresh = [each for each in (*self.all, *self._refusals()) if not each.is_stale]
        marks = [
            Mark(each.place.line, each.severity, each.message)
            for each in fresh
            if each.place and not each.place.file
        ]
        self.context.options.editor.set_marks(marks)
        self.changed.emit()

    def _errors(self) -> Iterator[Problem]:
        document, failure = self.context.document, self._failure
        is_stale = self._failed_text != document.script.text
        if failure:
            yield self._error("The run failed", failure, is_stale)
        error = None if document.needs_reads or document.lacks_input else document.error
        if error and (is_stale or not failure or failure.message != error.message):
            yield self._error("The script has an error", error, is_stale=False)
        # An error without a stage, such as an empty input, only kept the check from starting.
        error = self.checking.error if is_stale or not failure else None
        if error and "stage" in error.details:
            located = self.checking.located(error)
            yield self._error("The check failed", located, self.checking.is_stale)

    def _refusals(self) -> Iterator[Problem]:
        translating = self._translating
        if (error := translating.error) and "stage" in error.details:
            error = translating.located(error)
            place, reason = error.details.get("place"), error.details.get("reason", error.message)
            yield Problem("warning", "No pipeline", reason, place, is_stale=translating.is_stale)

    def _error(self, title: str, error: Error, is_stale: bool) -> Problem:
        details, preview = error.details, self.context.preview
        remedies: tuple[Remedy, ...] = ()
        if "_id" in details:
            remedies = (("Preview this document", partial(preview, AtDocument(details["_id"]))),)
        elif "key" in details:
            remedies = (("Preview this key", partial(preview, AtKey(details["key"]))),)
        if remedies:
            remedies = (("Open in the debugger", partial(self.context.debug, error)), *remedies)
        place = details.get("place")
        return Problem("error", title, error.message, place, is_stale=is_stale, remedies=remedies)

    def _unscoped(self) -> Iterator[Problem]:
        document = self.context.document
        if document.error or not document.step or not (names := document.unscoped):
            return
        listed = ", ".join(f"`{name}`" for name in names)
        message = (
            f"The job uses {listed}, which `scope` lacks. A job's functions cannot see the script "
            "around them."
        )
        fix = ("Add to scope", partial(self._add_to_scope, {name: name for name in names}))
        place = SourcePlace(document.step.line)
        yield Problem("warning", "Not in scope", message, place, remedies=(fix,))

    def _findings(self) -> Iterator[Problem]:
        step, report = self.context.step_of(self.checking.asked), self.checking.answer
        for finding in report.findings if report else ():
            assert step
            yield self._finding(finding, step)

    def _finding(self, finding: Finding, step: Step) -> Problem:
        example, place = step.moved(finding.counterexample, finding.stage, finding.line)
        follow = ("Preview this key", partial(self.context.preview, AtKey(finding.key)))
        return Problem(
            "error",
            f"Fault: {finding.kind}",
            finding.summary,
            place or step.place(finding.stage or "reduce", 1),
            example,
            finding.cure,
            self.checking.is_stale,
            (follow,),
        )

    def _hints(self) -> Iterator[Problem]:
        step = self.context.step_of(self.hinting.asked)
        for hint in self.hinting.answer or ():
            if step and hint.variable not in self.context.document.unscoped:
                message, place = step.moved(hint.message, hint.stage, hint.line)
                yield Problem("hint", "Hint", message, place, is_stale=self.hinting.is_stale)

    def _add_to_scope(self, values: dict[str, str]) -> None:
        notifications = self.context.state.notifications
        try:
            self.context.options.add_to_scope(values)
        except Error as error:
            notifications.error(error)
        else:
            self.hinting.clear()
            notifications.success(f"Added {', '.join(values)} to scope")
