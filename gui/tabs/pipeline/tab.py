"""The tab of a pipeline or a saved query: its script beside its stages, rows and plan."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.pipelines.origin import Origin
from mapfold.core.jobs.script import Script
from mapfold.core.mapreduce.job import input_of
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import COPY_LANGUAGES, Action, Handlers, combined
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.pipeline.bar import PipelineBar
from mapfold.gui.tabs.pipeline.code_pane import PipelinePane
from mapfold.gui.tabs.pipeline.plan_page import PlanPage
from mapfold.gui.tabs.pipeline.previewer import StagePreviewer
from mapfold.gui.tabs.pipeline.stage_page import StagePage
from mapfold.gui.tabs.pipeline.verifier import Verifier
from mapfold.gui.tabs.pipeline.verify_page import VerifyPage
from mapfold.gui.tabs.pipeline.view_saving import ask_to_save_view
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.draft import ScriptDraft
from mapfold.gui.tabs.script.log import LogModel, LogPage
from mapfold.gui.tabs.script.storage import Location
from mapfold.gui.tabs.script.tab import ScriptTab
from mapfold.gui.widgets.lazy_page import LazyPage


class PipelineTab(ScriptTab):
    job_wanted = Signal()  # The one that it was translated from.
    view_saved = TypedSignal[Namespace]()

    code: PipelinePane
    bar: PipelineBar

    def __init__(
        self,
        state: WindowState,
        document: ScriptDocument,
        location: Location,
        title: str,
        parent: QWidget,
        open_draft: Callable[[str], ScriptDraft | None],
    ) -> None:
        super().__init__(state, document, location, title, parent)
        code, results = PipelinePane(state, document, self.panes), self.results
        self.stages = stages = code.stages
        self.previewer = StagePreviewer(state, document, stages)
        self.verifier = Verifier(state, document, self.storage, open_draft)
        self.log = LogModel(self)
        self._failure: tuple[Script, Error] | None = None
        make_stage_page = partial(StagePage, state, document, stages, self.previewer)
        self.stage_page = LazyPage(results, "Stage", make_stage_page)
        self.verify_page = LazyPage(results, "Verify", self._make_verify_page)
        self.plan_page = LazyPage(results, "Plan", partial(PlanPage, state, document))
        self.log_page = LazyPage(results, "Log", partial(LogPage, self.log, None))
        self._assemble(code, PipelineBar(state, code.options, stages.add, self))

        for signal in (stages.moved, self.previewer.changed, self.verifier.changed):
            signal.connect(self.changed)
        for signal in (document.step_changed, self.verifier.changed):
            signal.connect(self._offer_what_fits)
        self.previewer.changed.connect(self._mark_errors)
        self.verifier.failed.connect(self._note_failure)
        self.verifier.translated.connect(self._take_translation)
        self.log.changed.connect(lambda: results.show_count(self.log_page, "Log", self.log.total))
        code.stage_chosen.connect(partial(self._reveal, self.stage_page))
        self._offer_what_fits()
        if document.kind == "pipeline":
            results.setCurrentWidget(self.stage_page)

    def show_translation(self, origin: Origin, rows: int) -> None:
        """Its script has just come from that job, with which it agreed on so many rows."""
        self.verifier.tie(origin)
        self.verify_page.content.show_translated(rows)
        self._reveal(self.verify_page)

    def draft(self, is_current: bool) -> ScriptDraft:
        origin = self.verifier.origin
        return replace(super().draft(is_current), origin=asdict(origin) if origin else None)

    def restore(self, draft: ScriptDraft) -> None:
        super().restore(draft)
        if draft.origin:
            self.verifier.tie(Origin(**draft.origin))

    def refresh(self) -> None:
        super().refresh()
        self.previewer.ask_again()

    def showEvent(self, event: QShowEvent) -> None:
        self.previewer.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.previewer.set_active(False)

    def _own_actions(self) -> Handlers:
        handlers: dict[Action, Callable[[], object]] = {
            action: partial(self._when_valid, partial(self._copy, action))
            for action in COPY_LANGUAGES
        }
        handlers[Action.EXPLAIN] = partial(self._when_valid, self._explain)
        if self.verifier.origin and not self.verifier.stop:
            handlers[Action.VERIFY] = partial(self._when_valid, self._verify)
        if self.document.kind == "pipeline":
            handlers |= {Action.PREVIEW: self._preview, Action.ADD_STAGE: self.bar.show_templates}
            if self.state.servers.is_writable(self.connection):
                handlers[Action.SAVE_AS_VIEW] = partial(self._when_valid, self._save_as_view)
        return combined(handlers, self.stages.enabled_actions())

    def _result_actions(self) -> Handlers:
        if self.results.currentWidget() is self.stage_page:
            return self.stage_page.content.focused_view.enabled_actions()
        return super()._result_actions()

    def _own_stops(self) -> list[Callable[[], None]]:
        return list(filter(None, [self.previewer.stop, self.verifier.stop]))

    def _show_start(self, task: Task) -> None:
        super()._show_start(task)
        self._failure = None
        self.log.clear()
        task.logged.connect(self.log.add)
        self._mark_errors()

    def _show_success(self) -> None:
        self.document.choose_step(self._last_step)
        super()._show_success()
        if self.results.currentWidget() in (self.stage_page, self.verify_page, self.plan_page):
            self.results.setCurrentWidget(self.results.rows_page)

    def _show_failure(self, error: Error, has_written: bool) -> None:
        super()._show_failure(error, has_written)
        self._note_failure(error)

    def _note_failure(self, error: Error) -> None:
        if error.code != ErrorCode.Interrupted:
            self._failure = self.document.script, error
            self._mark_errors()

    def _mark_errors(self) -> None:
        document, errors = self.document, self.previewer.errors
        if not document.is_settled:  # The marks follow the typing until then.
            return
        if document.error and not (document.needs_reads or document.lacks_input):
            errors.append(document.error)
        if self._failure and self._failure[0] == document.script:
            errors.append(self._failure[1])
        self.code.show_errors(errors)

    def _offer_what_fits(self) -> None:
        has_stages, is_tied = self.document.kind == "pipeline", self.verifier.origin is not None
        self.bar.offer(has_stages=has_stages, is_tied=is_tied)
        for page, is_offered in ((self.stage_page, has_stages), (self.verify_page, is_tied)):
            if self.results.isTabVisible(index := self.results.indexOf(page)) != is_offered:
                self.results.setTabVisible(index, is_offered)

    def _when_valid(self, then: Callable[[PipelineJob], object]) -> None:
        def decide() -> None:
            if job := self.stages.job:
                then(job)
            elif error := self.document.error:
                self.footer.show_refusal(str(error))

        self.document.when_evaluated(decide)

    def _preview(self) -> None:
        self._reveal(self.stage_page)
        self.previewer.ask()

    def _explain(self, job: PipelineJob) -> None:
        self._reveal(self.plan_page)
        self.plan_page.content.explain(job)

    def _verify(self, job: PipelineJob) -> None:
        assert self.document.step
        self._reveal(self.verify_page)
        self.verify_page.content.show()
        self.verifier.verify(self.document.step)

    def _copy(self, action: Action, job: PipelineJob) -> None:
        from mapfold.core.translate.texts import as_code

        try:
            QApplication.clipboard().setText(as_code(job.command(), COPY_LANGUAGES[action]))
        except Error as error:
            self.state.notifications.error(error)
        else:
            self.state.notifications.success(
                f"Copied the {self.document.kind} as {action.value.short}"
            )

    def _save_as_view(self, job: PipelineJob) -> None:
        source = input_of(job)
        try:
            ask_to_save_view(self, self.state, source, job, self.view_saved.emit)
        except Error as error:
            self.footer.show_refusal(str(error))

    def _take_translation(self, text: str, rows: int) -> None:
        self.editor.replace_text(text)
        self.verify_page.content.show_translated(rows)

    def _make_verify_page(self, parent: QWidget) -> VerifyPage:
        page = VerifyPage(self.state, self.document, self.verifier, parent)
        page.job_wanted.connect(self.job_wanted)
        return page
