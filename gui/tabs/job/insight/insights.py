"""One job tab's preview, trace, problems and translation: when each is asked for, and shown."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.insight.preview.focus import Focus
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.preview import PreviewPanel
from mapfold.gui.tabs.job.insight.problems import Problems
from mapfold.gui.tabs.job.insight.problems_page import ProblemsPage
from mapfold.gui.tabs.job.insight.tracer import Tracer
from mapfold.gui.tabs.job.results import ResultsPane
from mapfold.gui.tabs.job.runs import StepResults
from mapfold.gui.widgets.lazy_page import LazyPage

if TYPE_CHECKING:  # The translator is slow to import, so that waits until it is wanted.
    from mapfold.core.translate.translation import Translation
    from mapfold.gui.tabs.job.insight.translation import TranslationPanel

_AFTER_ROWS_MS = 200  # The rows have the cores to themselves until they are painted.
_QUICK_SECONDS = 1


class Insights(QObject):
    changed = Signal()  # Its enabled actions.
    run_requested = Signal()
    page_wanted = TypedSignal[QWidget]()

    def __init__(self, context: JobContext, steps: StepResults, pane: ResultsPane) -> None:
        super().__init__(context)
        self._context, self._pane = context, pane
        self._has_succeeded = False
        self.tracer = Tracer(context, steps, pane, self.run_requested.emit)
        self.translating: AsyncResult[Translation] = AsyncResult(context)
        self.problems = Problems(context, self.translating)
        self.checking = self.problems.checking
        self.preview_page = LazyPage(pane, "Preview", partial(PreviewPanel, context))
        self.problems_page = LazyPage(
            pane, "Problems", partial(ProblemsPage, self.problems, self.check)
        )
        pane.add_log_page()
        self.translation_page = LazyPage(pane, "Pipeline", self._make_translation_panel)
        pane.setTabVisible(pane.indexOf(self.translation_page), False)
        self._results = (self.tracer.result, self.checking, self.translating)
        self._after_rows = debounced(self, _AFTER_ROWS_MS, self._find_hints_and_check)

        self.tracer.begun.connect(lambda: self.page_wanted.emit(pane.rows_page))
        self.problems.changed.connect(self._count_problems)
        context.focus_chosen.connect(self.preview)
        for source in self._results:
            source.changed.connect(self.changed)

    @property
    def stops(self) -> list[Callable[[], None]]:
        """For what the user has asked for, and is waiting for."""
        return [each.stop for each in self._results if each.is_running and not each.is_background]

    @property
    def passing_pages(self) -> list[QWidget]:
        """Those that give way to the rows of a run."""
        return [self.preview_page, self.problems_page, self.translation_page]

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
        self._when_sound(self._check_now)

    def translate(self) -> None:
        from mapfold.core.translate.translation import translate_job

        def ask() -> None:
            self.translating.ask(translate_job)
            self._pane.setTabVisible(self._pane.indexOf(self.translation_page), True)
            self.page_wanted.emit(self.translation_page)

        self._when_sound(ask)

    def note_start(self) -> None:
        self._after_rows.stop()
        self.problems.set_failure(None)
        self.problems.hinting.clear()
        if self.checking.is_background or self.checking.is_stale or self.checking.error:
            self.checking.clear()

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

    def _check_now(self) -> None:
        self.problems.hinting.ask(find_hints, in_background=True)
        self.checking.ask(check_job)

    def _find_hints_and_check(self) -> None:
        document = self._context.document
        if not document.step or (document.error and not self._has_succeeded):
            return
        self.problems.hinting.ask(find_hints, in_background=True)
        # Hints read a bounded sample, but a check may read much of a server's collection.
        if self._has_succeeded and self.checking.asked is None and not document.job.connection:
            self.checking.ask(partial(check_job, seconds=_QUICK_SECONDS), in_background=True)

    def _count_problems(self) -> None:
        count = sum(not problem.is_stale for problem in self.problems.all)
        index = self._pane.indexOf(self.problems_page)
        self._pane.setTabText(index, f"Problems {count}" if count else "Problems")

    def _make_translation_panel(self, parent: QWidget) -> TranslationPanel:
        from mapfold.gui.tabs.job.insight.translation import TranslationPanel

        panel = TranslationPanel(self.translating, self.translate, parent)
        panel.present()
        return panel
