"""The tab of any script: its bar, its script beside its results, and the run's statistics."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.errors import Error
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import Action, Handlers, combined
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.contents import JobName
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.bar import ScriptBar
from mapfold.gui.tabs.script.changes.baseline import BaselineComparer
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.draft import ScriptDraft, draft_of
from mapfold.gui.tabs.script.footer import RunFooter
from mapfold.gui.tabs.script.kind_change import KindWatcher, restore_typing
from mapfold.gui.tabs.script.pane import ScriptPane
from mapfold.gui.tabs.script.results import ResultsPane
from mapfold.gui.tabs.script.runner import Runner
from mapfold.gui.tabs.script.runs import FinishedStep, StepResults
from mapfold.gui.tabs.script.storage import Location, ScriptStorage
from mapfold.gui.tabs.script.timeline import TimelineDialog, TimelineEntry
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.tabs.two_panes import TwoPanes
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.layout import column, order_focus
from mapfold.gui.widgets.script_kinds import SCRIPT_ICONS


class ScriptTab(Tab):
    """Each kind makes its pane, its bar and its pages, and then calls `_assemble`."""

    run_finished = Signal()

    keeps_changes = True
    view: DocumentView

    def __init__(
        self,
        state: WindowState,
        document: ScriptDocument,
        location: Location,
        title: str,
        parent: QWidget,
    ) -> None:
        """`title` stands until the script has a place."""
        super().__init__(state, parent)
        document.setParent(self)
        self.document, self.icon_name = document, SCRIPT_ICONS[document.kind]
        self.storage = ScriptStorage(self, state, document, location, title)
        self.runner = Runner(self, state)
        self.steps = StepResults(state, document)
        self.panes = TwoPanes(state.actions, "job", self, share=0.53)
        self.results = ResultsPane(state, document, self.steps, lambda: self.title, self.panes)
        self.view = self.results.view
        self.footer = RunFooter(self.steps, state.actions, self)
        self._last_step = 0

    def _assemble(self, code: ScriptPane, bar: ScriptBar) -> None:
        self.code, self.editor, self.bar = code, code.editor, bar
        self.comparer = BaselineComparer(
            self.state, self.document, self.steps, self.results, self.footer
        )
        self.panes.set_panes(code, self.results)
        self.setLayout(column(self.server_bar, bar, self.panes, self.footer, grow=self.panes))
        self.setFocusProxy(code)
        parts = (code.navigator, code.editor, code.parameters)
        order_focus(self.server_bar, bar, *parts, self.results, self.footer)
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
        # Find searches the pane that has the focus.
        panes = [self._result_actions(), self.editor.enabled_actions()]
        if self.results.isAncestorOf(self.window().focusWidget()) or self.code.isHidden():
            panes.reverse()
        saving = self.storage.enabled_actions().items()
        return combined(
            own,
            {**panes[0], **panes[1]},
            {action: partial(self._after_typing, call) for action, call in saving},
            *(part.enabled_actions() for part in (self.comparer, self.panes)),
            self._own_actions(),
        )

    def draft(self, is_current: bool) -> ScriptDraft:
        return draft_of(self.storage, self.document, is_current)

    def restore(self, draft: ScriptDraft) -> None:
        """Take what a draft has besides the script and its place."""
        if not self.storage.location:
            self.storage.author = draft.author
            self.storage.saved_text = "" if draft.is_modified else self.document.script.text
        if draft.earlier_text is not None:
            restore_typing(self.editor, self.document.script.text, draft.earlier_text, draft.caret)
            if self.isVisible():
                self.setFocus()
        self.changed.emit()

    def refresh(self) -> None:
        self.document.evaluate_again()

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
        storage.expect_saved_text(rewrite(storage.author, replace(script, text=storage.saved_text)))
        self.editor.replace_text(rewrite(storage.author, script))

    def go_to_line(self, line: int) -> None:
        self.panes.reveal(self.code)
        self.editor.go_to_line(line)

    def run(self, step: int | None = None) -> None:
        """Run the whole script, or one step."""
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
        self.runner.run(self.document.runnable, self.title, self.storage.author, step)

    def _connect(self) -> None:
        document, runner, storage = self.document, self.runner, self.storage
        document.step_changed.connect(self._show_kind)
        KindWatcher(document, runner, self.editor, self.draft).kind_changed.connect(self.replaced)
        for signal in (
            *(document.edited, document.step_changed, storage.changed, runner.changed),
            *(self.view.model.changed, self.view.selection_changed, self.results.currentChanged),
            *(self.panes.changed, self.comparer.changed),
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

    def _own_actions(self) -> Handlers:
        raise NotImplementedError

    def _own_stops(self) -> list[Callable[[], None]]:
        raise NotImplementedError

    def _result_actions(self) -> Handlers:
        return super().enabled_actions()

    def _stops(self) -> list[Callable[[], None]]:
        stop_dry_run = self.comparer.copying.cancel if self.comparer.copying.is_running else None
        return [*filter(None, [self.runner.stop, stop_dry_run]), *self._own_stops()]

    def _show_kind(self) -> None:
        self.icon_name = SCRIPT_ICONS[self.document.kind]

    def _reveal(self, page: QWidget) -> None:
        self.panes.reveal(self.results)
        self.results.setCurrentWidget(page)

    def _after_typing(self, call: Callable[[], object]) -> None:
        self.bar.commit_what_is_sound()
        call()

    def _show_start(self, task: Task) -> None:
        self.used.emit()
        self.footer.show_start()
        task.progressed.connect(self.footer.show_progress)
        task.ended.connect(self.run_finished)

    def _show_step(self, finished: FinishedStep) -> None:
        self._last_step = finished.step.number
        self.footer.show_step_done(finished.step.number, self.document.step_count)
        self.steps.add(finished)

    def _show_success(self) -> None:
        if not self.steps.current:
            self.document.choose_step(self._last_step)
        self.footer.show_end()

    def _show_failure(self, error: Error, has_written: bool) -> None:
        self.footer.show_end(error, has_written)
        if "step" in error.details:
            self.document.choose_step(error.details["step"])

    def _show_timeline(self) -> None:
        text = self.document.script.text
        dialog = TimelineDialog(self.state, self.title, self.storage.author, text, self)
        dialog.restored.connect(self._restore)
        dialog.baseline_chosen.connect(self.comparer.pin_version)
        dialog.open()

    def _restore(self, entry: TimelineEntry) -> None:
        self.editor.replace_text(entry.text)
        self.document.change(replace(self.document.script, parameters=entry.parameters))
