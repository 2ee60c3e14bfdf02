"""One job tab's preview, trace, check, hints and translation: when each is asked for, and shown."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.check.report import CheckReport
from mapfold.core.insight.preview.focus import AtDocument, AtKey, Focus
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.job.code import JobCode
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.badge import Badge
from mapfold.gui.tabs.job.insight.check import CheckPanel
from mapfold.gui.tabs.job.insight.context import JobContext, JobSnapshot
from mapfold.gui.tabs.job.insight.hint_finder import HintFinder
from mapfold.gui.tabs.job.insight.pane import LatePage, SidePane
from mapfold.gui.tabs.job.insight.panel import Panel
from mapfold.gui.tabs.job.insight.preview import PreviewPanel
from mapfold.gui.tabs.job.insight.trace import TracePanel
from mapfold.gui.tabs.job.insight.tracer import Tracer
from mapfold.gui.tabs.job.results import ResultsPane
from mapfold.gui.widgets.lazy_page import LazyPage

if TYPE_CHECKING:  # The translator is slow to import, so that waits until it is wanted.
    from mapfold.core.translate.translation import Translation
    from mapfold.gui.tabs.job.insight.translation import TranslationPanel

_AFTER_ROWS_MS = 200  # The rows have the cores to themselves until they are painted.
_QUICK_SECONDS = 1

Kind = TypeVar("Kind", bound=Panel[Any])


class Insights(QObject):
    changed = Signal()  # Its enabled actions.
    run_requested = Signal()

    def __init__(
        self, context: JobContext, code: JobCode, results: ResultsPane, parent: QWidget
    ) -> None:
        super().__init__(context)
        self._context, self._code = context, code
        self._ran = context.now
        self._has_succeeded = False
        self.pane = SidePane(parent)
        self.tracer = Tracer(context, results.view)
        self.checking: AsyncResult[CheckReport] = AsyncResult(context)
        self.translating: AsyncResult[Translation] = AsyncResult(context)
        self.hint_finder = HintFinder(context, self.pane, code, results.banner)
        self.badge = Badge(self.checking)
        results.statistics.add_badge(self.badge)
        pages = self.pane.pages
        self.preview_page = LatePage(pages, "Preview", partial(PreviewPanel, context))
        self.trace_page = self._page(
            "Trace", TracePanel, self.tracer.result, self.run_requested.emit
        )
        self.check_page = self._page("Check", CheckPanel, self.checking, self.check)
        self.translation_page = self._page(
            "Pipeline", _translation_panel, self.translating, self.translate
        )
        self._results = (self.tracer.result, self.checking, self.translating)
        self._after_rows = debounced(self, _AFTER_ROWS_MS, self._find_hints_and_check)

        self.badge.clicked.connect(self._open_check)
        self.tracer.begun.connect(partial(self.pane.open, self.trace_page))
        self.pane.changed.connect(lambda: self.tracer.follow(self.trace_page.isVisible()))
        self.translating.changed.connect(self._mark_refusal)
        context.focus_chosen.connect(self.preview)
        for source in (*self._results, self.pane):
            source.changed.connect(self.changed)

    @property
    def stops(self) -> list[Callable[[], None]]:
        """For what the user has asked for, and is waiting for."""
        return [each.stop for each in self._results if each.is_running and not each.is_background]

    def enabled_actions(self) -> Handlers:
        handlers: dict[Action, Callable[[], object]] = {
            Action.SIDE_PANE: self.pane.toggle,
            Action.PREVIEW: self.preview,
            Action.CHECK: self.check,
            Action.TRANSLATE: self.translate,
            **self.tracer.enabled_actions(),
        }
        if self.preview_page.isVisibleTo(self.pane):
            handlers[Action.PREVIOUS_DOCUMENT] = lambda: self.preview_page.content.step(-1)
            handlers[Action.NEXT_DOCUMENT] = lambda: self.preview_page.content.step(1)
        return handlers

    def preview(self, focus: Focus | None = None) -> None:
        if focus:
            self.preview_page.content.look_at(focus)
        self.pane.open(self.preview_page)

    def check(self) -> None:
        self.checking.ask(check_job)
        self.pane.open(self.check_page)

    def translate(self) -> None:
        from mapfold.core.translate.translation import translate_job

        self.translating.ask(translate_job)
        self.pane.open(self.translation_page)

    def note_start(self, ran: JobSnapshot) -> None:
        self._ran = ran
        self._after_rows.stop()
        self.tracer.set_run(None)
        self.hint_finder.result.clear()
        if self.checking.is_background or self.checking.is_stale or self.checking.error:
            self.checking.clear()

    def note_success(self) -> None:
        self._has_succeeded = True
        self.tracer.set_run(self._ran)
        self._after_rows.start()

    def note_failure(self, error: Error) -> None:
        self._has_succeeded = False
        if error.code == ErrorCode.Interrupted:
            return
        self._after_rows.start()
        if "_id" in error.details:
            self.preview(AtDocument(error.details["_id"]))
        elif "key" in error.details:
            self.preview(AtKey(error.details["key"]))

    def _find_hints_and_check(self) -> None:
        self.hint_finder.look(self._ran.job)
        if self._ran.job.connection:
            return  # Hints read a bounded sample, but a check may read much of the collection.
        if self._has_succeeded and self.checking.asked is None:
            about = JobSnapshot(self._ran.job, self._context.data_version)
            self.checking.ask(partial(check_job, seconds=_QUICK_SECONDS), about, in_background=True)

    def _open_check(self) -> None:
        if self.checking.is_stale:
            self.check()
        else:
            self.pane.open(self.check_page)

    def _mark_refusal(self) -> None:
        if (error := self.translating.error) and not self.translating.is_stale:
            stage, line = error.details.get("stage"), error.details.get("line")
            if stage in self._code.parts and line:
                self._code.mark_fault(stage, line)

    def _page(
        self,
        title: str,
        kind: Callable[..., Kind],
        result: AsyncResult[Any],
        ask: Callable[[], object],
    ) -> LazyPage[Kind]:
        def make(parent: QWidget) -> Kind:
            panel = kind(result, ask, parent)
            panel.present()
            return panel

        return LazyPage(self.pane.pages, title, make)


def _translation_panel(
    result: AsyncResult[Translation], ask: Callable[[], object], parent: QWidget
) -> TranslationPanel:
    from mapfold.gui.tabs.job.insight.translation import TranslationPanel

    return TranslationPanel(result, ask, parent)
