"""A job's tab: its script beside its results, with its preview, problems and debugger."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.pipelines.origin import Origin
from mapfold.core.jobs.script import Script
from mapfold.gui.actions import Action, Handlers, combined
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.bar import JobBar
from mapfold.gui.tabs.job.code_pane import CodePane
from mapfold.gui.tabs.job.debugger.debugger import Debugger
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.insights import Insights
from mapfold.gui.tabs.job.why.explainer import Explainer
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.draft import ScriptDraft
from mapfold.gui.tabs.script.storage import Location
from mapfold.gui.tabs.script.tab import ScriptTab

_LIBRARY = "Nothing to run here: this script defines names for others to load()."


class JobTab(ScriptTab):
    translated = TypedSignal[Script, Origin, int]()  # A pipeline, and how many rows agreed.

    code: CodePane
    bar: JobBar

    def __init__(
        self,
        state: WindowState,
        document: ScriptDocument,
        location: Location,
        title: str,
        parent: QWidget,
    ) -> None:
        super().__init__(state, document, location, title, parent)
        code = CodePane(state, document, self.steps, self.panes)
        bar = JobBar(state, code.options, self)
        self.context = JobContext(state, code.options)
        self.insights = Insights(self.context, self.steps, self.results)
        self.debugger = Debugger(self, self.context, code.editor, self.results)
        problems = self.insights.problems
        self.why = Explainer(self.context, self.steps, self.results, problems, self.debugger)
        self._assemble(code, bar)
        self.footer.add_widget(self.insights.problem_count)
        if not location:
            code.go_to_blank()
        if not location and not self.connection:  # A server is read only when the user asks.
            self.results.setCurrentWidget(self.insights.preview_page)

        for part in (self.insights, self.debugger, self.why):
            part.changed.connect(self.changed)
            part.page_wanted.connect(self._reveal)
        self.insights.run_requested.connect(self.run)
        self.why.run_requested.connect(self.run)
        self.insights.translating.changed.connect(self._follow_translation)
        self.context.line_chosen.connect(self.go_to_line)
        document.step_changed.connect(lambda: self.footer.say(_LIBRARY * document.is_library))

    def draft(self, is_current: bool) -> ScriptDraft:
        breakpoints = [[*pair] for pair in self.debugger.breakpoints.conditions.items()]
        return replace(super().draft(is_current), breakpoints=breakpoints)

    def restore(self, draft: ScriptDraft) -> None:
        super().restore(draft)
        self.debugger.breakpoints.set((line, condition) for line, condition in draft.breakpoints)

    def refresh(self) -> None:
        super().refresh()
        self.context.invalidate_data()

    def _own_actions(self) -> Handlers:
        own: Handlers = {}
        if not self.runner.stop and self.document.step_count > 1:
            own = {Action.RUN_STEP: lambda: self.run(self.document.number)}
        parts = (self.insights, self.debugger, self.why)
        return combined(own, *(part.enabled_actions() for part in parts))

    def _own_stops(self) -> list[Callable[[], None]]:
        return [*self.insights.stops, *self.debugger.stops, *self.why.stops]

    def _show_start(self, task: Task) -> None:
        super()._show_start(task)
        self.insights.note_start()
        self.why.note_start()
        self.debugger.note_failure(None)
        task.logged.connect(self.insights.log.add)

    def _show_success(self) -> None:
        super()._show_success()
        self.insights.note_success()
        self.why.scanner.scan_results()
        if self.results.currentWidget() in (*self.insights.passing_pages, self.debugger.page):
            self.results.setCurrentWidget(self.results.rows_page)

    def _show_failure(self, error: Error, has_written: bool) -> None:
        super()._show_failure(error, has_written)
        self.insights.note_failure(error)
        if error.code != ErrorCode.Interrupted:  # Earlier steps may have given rows.
            self.why.scanner.scan_results()
        self.debugger.note_failure(error)

    def _follow_translation(self) -> None:
        translating = self.insights.translating
        self.footer.show_work("Translating… Nothing is written." * translating.is_running)
        if (translation := translating.answer) and translating.asked:
            step, script = translating.asked.step, self.document.runnable
            origin = Origin(
                self.storage.author,
                self.title,
                step.number,
                script.text,
                str(self.path or ""),
                dict(script.parameters),
                list(translation.notes),
            )
            text, database = translation.text("shell") + "\n", step.job.database or script.database
            pipeline = Script(text, connection=script.connection, database=database)
            self.translated.emit(pipeline, origin, translation.rows_compared)
