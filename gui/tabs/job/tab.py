"""A job's tab: its bar, its script beside its results, and the run's statistics."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.actions import Action, Handlers, combined
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.contents import JobName
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.bar import JobBar
from mapfold.gui.tabs.job.code_pane import CodePane
from mapfold.gui.tabs.job.debugger.debugger import Debugger
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.insights import Insights
from mapfold.gui.tabs.job.why.explainer import Explainer
from mapfold.gui.tabs.script.changes.baseline import BaselineComparer
from mapfold.gui.tabs.script.document import JobDocument
from mapfold.gui.tabs.script.draft import JOB_ICON, JobDraft
from mapfold.gui.tabs.script.footer import RunFooter
from mapfold.gui.tabs.script.results import ResultsPane
from mapfold.gui.tabs.script.runner import Runner
from mapfold.gui.tabs.script.runs import FinishedStep, StepResults
from mapfold.gui.tabs.script.storage import JobStorage, Location
from mapfold.gui.tabs.script.timeline import TimelineDialog, TimelineEntry
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.tabs.two_panes import TwoPanes
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.layout import column, order_focus


class JobTab(Tab):
    run_finished = Signal()

    icon_name = JOB_ICON
    keeps_changes = True
    view: DocumentView

    def __init__(
        self, state: WindowState, script: Script, location: Location, title: str, parent: QWidget
    ) -> None:
        """`title` stands until the job has a place."""
        super().__init__(state, parent)
        self.document = document = JobDocument(state, script, self)
        self.storage = JobStorage(self, state, document, location, title)
        self.runner = Runner(self, state)
        self.steps = StepResults(state, document)
        self.panes = TwoPanes(state.actions, "job", self, share=0.53)
        self.code = CodePane(state, document, self.steps, self.panes)
        self.editor = self.code.editor
        self.results = ResultsPane(state, document, self.steps, lambda: self.title, self.panes)
        self.view = self.results.view
        self.bar = JobBar(state, self.code.options, self)
        self.footer = RunFooter(self.steps, state.actions, self)
        self.context = JobContext(state, self.code.options)
        self.insights = Insights(self.context, self.steps, self.results)
        self.debugger = Debugger(self, self.context, self.editor, self.results)
        problems = self.insights.problems
        self.why = Explainer(self.context, self.steps, self.results, problems, self.debugger)
        self.comparer = BaselineComparer(state, document, self.steps, self.results, self.footer)
        self.footer.add_widget(self.insights.problem_count)
        self._last_step = 0
        self.panes.set_panes(self.code, self.results)
        self.setLayout(column(self.server_bar, self.bar, self.panes, self.footer, grow=self.panes))
        self.setFocusProxy(self.code)
        code = (self.code.navigator, self.editor, self.code.parameters)
        order_focus(self.server_bar, self.bar, *code, self.results, self.footer)
        if not location:
            self.code.go_to_blank()
        if not location and not script.connection:  # A server is read only when the user asks.
            self.results.setCurrentWidget(self.insights.preview_page)
        self._connect()

    @property
    def title(self) -> str:
        return self.storage.title

    @property
    def subject(self) -> JobName | None:
        location = self.storage.location
        return JobName(location.name) if isinstance(location, SavedJob) else None

    @property
    def path(self) -> Path | None:
        location = self.storage.location
        return location.path if isinstance(location, ScriptFile) else None

    @property
    def source(self) -> Namespace | None:
        return self.document.source

    @property
    def connection(self) -> str:
        return self.document.script.connection

    @property
    def modified(self) -> bool:
        return self.storage.is_modified

    def enabled_actions(self) -> Handlers:
        own: Handlers = {Action.TIMELINE: self._show_timeline}
        if stops := self._stops():
            own = {**own, Action.STOP: lambda: [stop() for stop in stops]}
        if not self.runner.stop:
            own = {**own, Action.RUN: self.run}
            if self.document.step_count > 1:
                own = {**own, Action.RUN_STEP: lambda: self.run(self.document.number)}
        # Find searches the pane that has the focus.
        panes = [super().enabled_actions(), self.editor.enabled_actions()]
        if self.results.isAncestorOf(self.window().focusWidget()) or self.code.isHidden():
            panes.reverse()
        saving = self.storage.enabled_actions().items()
        return combined(
            own,
            {**panes[0], **panes[1]},
            {action: partial(self._after_typing, call) for action, call in saving},
            *(part.enabled_actions() for part in (self.insights, self.comparer, self.panes)),
            *(part.enabled_actions() for part in (self.debugger, self.why)),
        )

    def draft(self, is_current: bool) -> JobDraft:
        script, location, is_modified = self.document.script, self.storage.location, self.modified
        is_file = isinstance(location, ScriptFile)
        return JobDraft(
            is_current,
            self.title,
            self.storage.author,
            text=script.text if is_modified or not location else None,
            is_modified=is_modified,
            parameters=dict(script.parameters),
            connection=script.connection,
            database=script.database,
            name=location.name if isinstance(location, SavedJob) else None,
            path=str(self.path) if is_file else None,
            file_hex=location.content.hex()
            if isinstance(location, ScriptFile) and is_modified
            else None,
            breakpoints=[[*pair] for pair in self.debugger.breakpoints.conditions.items()],
        )

    def refresh(self) -> None:
        self.document.evaluate_again()
        self.context.invalidate_data()

    def confirm_close(self, then: Callable[[], object]) -> None:
        self.bar.commit_what_is_sound()
        if self.modified:
            answers = {
                "Save": lambda: self.storage.save(lambda: self.confirm_close(then)),
                "Discard": then,
            }
            dialogs.ask(self, f"Save the changes to “{self.title}”?", answers)
        else:
            then()

    def rename_connection(self, old: str, new: str) -> None:
        if self.connection == old:
            self.document.change(replace(self.document.script, connection=new))

    def rewrite_script(self, rewrite: Callable[[str, Script], str]) -> None:
        script, storage = self.document.script, self.storage
        storage.foresee(rewrite(storage.author, replace(script, text=storage.saved_text)))
        self.editor.replace_text(rewrite(storage.author, script))

    def go_to_line(self, line: int) -> None:
        self.panes.reveal(self.code)
        self.editor.go_to_line(line)

    def run(self, step: int | None = None, pipeline: list[Document] | None = None) -> None:
        """Run the whole script, or one step, or that step's translation."""
        if self.runner.stop:
            return
        try:
            self.bar.commit()
        except Error as error:
            self.footer.show_refusal(str(error))
            return
        if self.document.lacks_input:
            self.footer.show_refusal("Choose the input first, in the bar.")
            self.bar.input.setFocus()
            return
        self.runner.run(self.document.runnable, self.title, self.storage.author, step, pipeline)

    def _connect(self) -> None:
        document, runner, storage = self.document, self.runner, self.storage
        for signal in (
            *(document.edited, document.step_changed, storage.changed, runner.changed),
            *(self.view.model.changed, self.view.selection_changed, self.results.currentChanged),
            *(self.insights.changed, self.panes.changed, self.comparer.changed),
            *(self.debugger.changed, self.why.changed),
        ):
            signal.connect(self.changed)
        document.edited.connect(self.footer.clear_refusal)
        storage.deleted.connect(self.removed)
        storage.reloaded.connect(self.editor.replace_text)
        runner.started.connect(self._show_start)
        runner.step_finished.connect(self._show_step)
        runner.snapshots_taken.connect(self.comparer.compare)
        runner.succeeded.connect(self._show_success)
        runner.failed.connect(self._show_failure)
        self.comparer.wanted.connect(partial(self._reveal, self.comparer.page))
        self.insights.page_wanted.connect(self._reveal)
        self.debugger.page_wanted.connect(self._reveal)
        self.why.page_wanted.connect(self._reveal)
        self.why.run_requested.connect(self.run)
        self.insights.run_requested.connect(self.run)
        self.context.line_chosen.connect(self.go_to_line)
        self.context.pipeline_chosen.connect(lambda stages: self.run(document.number, stages))

    def _stops(self) -> list[Callable[[], None]]:
        rehearsing = self.comparer.copying.cancel if self.comparer.copying.is_running else None
        return [
            *filter(None, [self.runner.stop, rehearsing]),
            *self.insights.stops,
            *self.debugger.stops,
            *self.why.stops,
        ]

    def _reveal(self, page: QWidget) -> None:
        self.panes.reveal(self.results)
        self.results.setCurrentWidget(page)

    def _after_typing(self, call: Callable[[], object]) -> None:
        self.bar.commit_what_is_sound()
        call()

    def _show_start(self, task: Task) -> None:
        self.used.emit()
        self.footer.show_start()
        self.insights.note_start()
        self.why.note_start()
        self.debugger.note_failure(None)
        task.progressed.connect(self.footer.show_progress)
        task.logged.connect(self.insights.log.add)
        task.ended.connect(self.run_finished)

    def _show_step(self, finished: FinishedStep) -> None:
        self._last_step = finished.step.number
        self.footer.show_step_done(finished.step.number, self.document.step_count)
        self.steps.add(finished)

    def _show_success(self) -> None:
        if not self.steps.current:
            self.document.choose_step(self._last_step)
        self.footer.show_end()
        self.insights.note_success()
        self.why.surveys.survey_results()
        if self.results.currentWidget() in (*self.insights.passing_pages, self.debugger.page):
            self.results.setCurrentWidget(self.results.rows_page)

    def _show_failure(self, error: Error, has_written: bool) -> None:
        self.footer.show_end(error, has_written)
        if "step" in error.details:
            self.document.choose_step(error.details["step"])
        self.insights.note_failure(error)
        if error.code != ErrorCode.Interrupted:  # Earlier steps may have given rows.
            self.why.surveys.survey_results()
        self.debugger.note_failure(error)

    def _show_timeline(self) -> None:
        text = self.document.script.text
        dialog = TimelineDialog(self.state, self.title, self.storage.author, text, self)
        dialog.restored.connect(self._restore)
        dialog.baseline_chosen.connect(self.comparer.pin_version)
        dialogs.open_once(dialog)

    def _restore(self, entry: TimelineEntry) -> None:
        self.editor.replace_text(entry.text)
        self.document.change(replace(self.document.script, parameters=entry.parameters))
