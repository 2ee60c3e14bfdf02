"""One job tab's preview, trace, problems, log and translation: asking for each, and showing it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.check.report import CheckReport
from mapfold.core.insight.preview.focus import Focus
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.preview import PreviewPanel
from mapfold.gui.tabs.job.insight.problems.gathering import Problems
from mapfold.gui.tabs.job.insight.problems.page import ProblemCount, ProblemsPage
from mapfold.gui.tabs.job.insight.read_ahead import ReadAhead
from mapfold.gui.tabs.job.insight.tracer import Tracer
from mapfold.gui.tabs.script.log import LogModel, LogPage
from mapfold.gui.tabs.script.results import ResultsPane
from mapfold.gui.tabs.script.runs import StepResults
from mapfold.gui.widgets.lazy_page import LazyPage

if TYPE_CHECKING:  # The translator is slow to import, so that waits until it is wanted.
    from mapfold.core.translate.translation import Translation

_AFTER_ROWS_MS = 200  # The rows have the cores to themselves until they are painted.


class Insights(QObject):
    changed = Signal()  # Its enabled actions.
    run_requested = Signal()
    page_wanted = TypedSignal[QWidget]()

    def __init__(self, context: JobContext, steps: StepResults, pane: ResultsPane) -> None:
        super().__init__(context)
        self._context, self._pane = context, pane
        self._has_succeeded = False
        self._read_ahead = ReadAhead(context)
        self.tracer = Tracer(context, steps, pane, self.run_requested.emit)
        self.translating: AsyncResult[Translation] = AsyncResult(context)
        self.problems = Problems(context, self.translating)
        self.problem_count = ProblemCount(self.problems)
        self.log = LogModel(self)
        self.preview_page = LazyPage(pane, "Preview", partial(PreviewPanel, context))
        self.problems_page = LazyPage(
            pane, "Problems", partial(ProblemsPage, self.problems, self.check)
        )
        self.log_page = LazyPage(pane, "Log", partial(LogPage, self.log, context.preview))
        self._results = (self.tracer.result, self.translating)
        self._after_rows = debounced(self, _AFTER_ROWS_MS, self._find_hints_and_check)

        self.tracer.begun.connect(lambda: self.page_wanted.emit(pane.rows_page))
        self.problems.changed.connect(self._show_counts)
        self.log.changed.connect(self._show_counts)
        self.problem_count.clicked.connect(self._show_problems)
        self.translating.changed.connect(self._show_refusal)
        context.focus_chosen.connect(self.preview)
        for source in (*self._results, self.problems.analyzer):
            source.changed.connect(self.changed)

    @property
    def checking(self) -> AsyncResult[CheckReport]:
        """That of the current step."""
        return self.problems.analyzer.of(self._context.document.number).checking

    @property
    def stops(self) -> list[Callable[[], None]]:
        """For what the user has asked for, and is waiting for."""
        analyzer = self.problems.analyzer
        stops = [each.stop for each in self._results if each.is_running and not each.is_background]
        return [*stops, analyzer.stop] if analyzer.is_awaited else stops

    @property
    def passing_pages(self) -> list[QWidget]:
        """Those that give way to the rows of a run."""
        return [self.preview_page, self.problems_page]

    def enabled_actions(self) -> Handlers:
        handlers: dict[Action, Callable[[], object]] = {
            Action.PREVIEW: self.preview,
            Action.CHECK: self.check,
            Action.TRANSLATE: self.translate,
            **self.tracer.enabled_actions(),
        }
        if self._pane.currentWidget() is self.preview_page:
            handlers[Action.PREVIOUS_DOCUMENT] = lambda: self.preview_page.content.step(-1)
            handlers[Action.NEXT_DOCUMENT] = lambda: self.preview_page.content.step(1)
        return handlers

    def preview(self, focus: Focus | None = None) -> None:
        if focus:
            self.preview_page.content.look_at(focus)
        self._context.document.when_evaluated(lambda: None)
        self.page_wanted.emit(self.preview_page)

    def check(self) -> None:
        self.page_wanted.emit(self.problems_page)
        self._when_sound(self.problems.check)

    def translate(self) -> None:
        from mapfold.core.translate.translation import translate_job

        def ask() -> None:
            self.translating.ask(partial(translate_job, step=self._context.document.step))

        self._when_sound(ask)

    def note_start(self) -> None:
        self._after_rows.stop()
        self._read_ahead.stop()
        self.problems.set_failure(None)
        self.problems.analyzer.forget()
        self.log.clear()

    def note_success(self) -> None:
        self._has_succeeded = True
        self._after_rows.start()

    def note_failure(self, error: Error) -> None:
        self._has_succeeded = False
        if error.code != ErrorCode.Interrupted:
            self.problems.set_failure(error)
            self.page_wanted.emit(self.problems_page)
            self._after_rows.start()

    def _when_sound(self, then: Callable[[], object]) -> None:
        """Call `then` if the script, as it now is, reaches the current step."""
        document = self._context.document

        def decide() -> None:
            if document.error or not document.step:
                self.page_wanted.emit(self.problems_page)
            else:
                then()

        document.when_evaluated(decide)

    def _find_hints_and_check(self) -> None:
        document = self._context.document
        if document.step and (self._has_succeeded or not document.error):
            # Hints read a bounded sample, but a check may read much of a server's collection.
            checks = self._has_succeeded and not document.job.connection
            self.problems.analyzer.analyze_quickly(checks=checks)

    def _show_problems(self) -> None:
        self.page_wanted.emit(self.problems_page)
        self.problems_page.content.setFocus()

    def _show_counts(self) -> None:
        self._pane.show_count(self.problems_page, "Problems", len(self.problems.current))
        self._pane.show_count(self.log_page, "Log", self.log.total)

    def _show_refusal(self) -> None:
        if (error := self.translating.error) and error.code != ErrorCode.Interrupted:
            self.page_wanted.emit(self.problems_page)
            place = self.translating.located(error).details.get("place")
            if place and not place.file:
                self._context.go_to(place.line)
