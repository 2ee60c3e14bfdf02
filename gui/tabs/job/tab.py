"""A job's tab: its settings and code above, its results below, and explanations beside them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.mapreduce.job import Job, input_of, on_server_of, out_mode_of
from mapfold.core.mapreduce.script.reading import Script
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.actions import EXPORT_MENU, Action, Handlers, combined
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.contents import SavedJob
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.code import JobCode
from mapfold.gui.tabs.job.files import JobFile
from mapfold.gui.tabs.job.form import JobForm
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.insights import Insights
from mapfold.gui.tabs.job.pasting import PastedScriptReader
from mapfold.gui.tabs.job.results import ResultsPane
from mapfold.gui.tabs.job.runner import Runner
from mapfold.gui.tabs.job.storage import JobStorage, Location
from mapfold.gui.tabs.tab import Draft, DraftSummary, Tab
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.action_bar import ActionBar
from mapfold.gui.widgets.layout import column, splitter

NEW_JOB = Job(
    map="function () {\n  emit(null, 1);\n}",
    reduce="function (key, values) {\n  return Array.sum(values);\n}",
)


@dataclass(frozen=True)
class JobDraft(Draft):
    """A job's tab. The job is saved under `name`, or in the file at `path`, or not yet."""

    kind = "job"
    job: Job
    saved: Job
    title: str
    author: str
    name: str | None = None
    path: str | None = None
    shown_hex: str | None = None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**{**fields, "job": Job(**fields["job"]), "saved": Job(**fields["saved"])})

    def summary(self) -> DraftSummary | None:
        is_modified = self.job != self.saved
        if self.path is not None and self.shown_hex is None and not is_modified:
            return None  # Its tab comes once the file has been read.
        subject = None if self.name is None else SavedJob(self.name)
        path = None if self.path is None else Path(self.path)
        icon, connection = JobTab.icon_name, self.job.connection
        return DraftSummary(self.title, icon, subject, path, connection, is_modified)


class JobTab(Tab):
    run_finished = Signal()
    job_shown = Signal()

    icon_name = "code-braces"
    keeps_changes = True
    view: DocumentView

    def __init__(
        self, state: WindowState, job: Job, location: Location, title: str, parent: QWidget
    ) -> None:
        """`title` stands until the job has a place."""
        super().__init__(state, parent)
        self.runner = Runner(self, state)
        self.form = JobForm(self)
        self.form.offer_builder(state)
        sides = splitter(Qt.Orientation.Horizontal)
        sides.addWidget(halves := splitter(Qt.Orientation.Vertical))
        self.setLayout(
            layout := column(self.server_bar, self._make_bar(), self.form, sides, grow=sides)
        )
        self.code = JobCode(halves)
        self.results = ResultsPane(state.tasks, lambda: self.title, halves)
        layout.addWidget(self.results.footer)
        self.view, self.banner = self.results.view, self.results.banner
        self.setFocusProxy(self.code)

        self._list_inputs()
        self.show_job(job)
        self.storage = JobStorage(self, state, self.job, location, title)
        self.context = JobContext(self, state, self.job, lambda: self.database)
        self.insights = Insights(self.context, self.code, self.results, sides)
        sides.setSizes([5000, 3000])
        self._asked = self.context.now
        self._follow_file()
        self._connect_insights()
        PastedScriptReader(state.tasks, self.code, self.banner).recognised.connect(self._fill_from)
        for part in self.code.parts.values():
            part.editor.document().clearUndoRedoStacks()
        for signal in (
            self.form.edited,
            self.code.edited,
            self.storage.changed,
            self.runner.changed,
        ):
            signal.connect(self.changed)
        self.job_shown.connect(self.changed)
        self.view.model.changed.connect(self.changed)
        self.view.selection_changed.connect(self.changed)
        self.results.enlarged.connect(self.code.setHidden)
        self.results.enlarged.connect(self.changed)
        self.results.crowded.connect(self.code.make_room)
        self.code.wanted.connect(self.results.make_way)
        self.results.reported.connect(state.notifications.success)
        self.storage.deleted.connect(self.removed)
        self.storage.reloaded.connect(self.show_job)
        self.storage.outdated.connect(self.banner.show_note)
        self.storage.failed.connect(self.banner.show_error)
        self.runner.started.connect(self._show_start)
        self.runner.succeeded.connect(self.results.show_outcome)
        self.runner.succeeded.connect(self.insights.note_success)
        self.runner.failed.connect(self._fail)
        self.form.input.currentIndexChanged.connect(self._follow_input)
        state.contents.changed.connect(self._list_inputs)
        if isinstance(location, JobFile) and location.shown is None:
            self.banner.show_note(
                f"{location.path.name} holds more than this job, so it will not be overwritten. "
                "Save keeps your changes in the workspace."
            )

    @property
    def title(self) -> str:
        return self.storage.title

    @property
    def subject(self) -> SavedJob | None:
        return self.storage.location if isinstance(self.storage.location, SavedJob) else None

    @property
    def path(self) -> Path | None:
        return self.storage.location.path if isinstance(self.storage.location, JobFile) else None

    @property
    def source(self) -> Namespace | None:
        return self.form.source

    @property
    def modified(self) -> bool:
        return self.job() != self.storage.saved

    @property
    def database(self) -> Database:
        """Where the job's input is."""
        return self.state.servers.database_of(input_of(self.job()))

    def job(self) -> Job:
        return self.code.applied_to(self.form.applied_to(Job()))

    def enabled_actions(self) -> Handlers:
        running = {Action.STOP: self._stop} if self._stops() else {}
        if not self.runner.stop:
            running[Action.RUN] = self.run
        editing = {} if self.code.isHidden() else self.code.enabled_actions()
        finding = {
            **super().enabled_actions(),
            **editing,
        }  # Find searches the code while that shows.
        return combined(
            finding, self.storage.enabled_actions(), self.insights.enabled_actions(), running
        )

    def draft(self, is_current: bool) -> JobDraft:
        draft = JobDraft(is_current, self.job(), self.storage.saved, self.title, self.runner.author)
        if isinstance(file := self.storage.location, JobFile):
            shown = None if file.shown is None else file.shown.hex()
            return replace(draft, path=str(file.path.absolute()), shown_hex=shown)
        return replace(draft, name=file.name if file else None)

    def refresh(self) -> None:
        self.context.invalidate_data()

    def confirm_close(self, then: Callable[[], object]) -> None:
        if self.modified:
            answers = {
                "Save": lambda: self.storage.save(lambda: self.confirm_close(then)),
                "Discard": then,
            }
            dialogs.ask(self, f"Save the changes to “{self.title}”?", answers)
        else:
            then()

    def run(self, pipeline: list[Document] | None = None) -> None:
        """Run the job, or else its translation."""
        if self.runner.stop:
            return
        job = self.job()
        if not job.collection:
            self.banner.show_error("Choose the collection to read, under Input.")
            self.form.input.setFocus()
            return
        self.code.clear_faults()
        self._asked = self.context.now
        self.runner.run(
            job, self.title, is_saved=self.storage.location is not None, pipeline=pipeline
        )

    def rename_connection(self, old: str, new: str) -> None:
        if self.storage.saved.connection == old:
            self.storage.saved = replace(self.storage.saved, connection=new)
        if self.connection == old:
            self.form.show_job(replace(self.job(), connection=new))
            self._list_inputs()
            self._follow_input()
        self.job_shown.emit()

    def rewrite_job(self, rewrite: Callable[[str, Job], Job]) -> None:
        """A file is not rewritten, so its tab is left with a change to save."""
        name = self.subject.name if self.subject else self.runner.author
        if not isinstance(self.storage.location, JobFile):
            self.storage.saved = rewrite(name, self.storage.saved)
        if (job := rewrite(name, self.job())) != self.job():
            self.form.show_job(job)
            self._list_inputs()
            self._follow_input()
            self.job_shown.emit()

    def show_job(self, job: Job) -> None:
        self.form.show_job(job)
        self.code.show_job(job)
        self._follow_input()
        self.job_shown.emit()

    def _make_bar(self) -> ActionBar:
        bar, actions = ActionBar(self), self.state.actions
        bar.add_primary(actions[Action.RUN], "play")
        for action in (Action.STOP, Action.PREVIEW, Action.CHECK, Action.TRANSLATE):
            bar.add(actions[action])
        bar.add_stretch()
        bar.add(actions[Action.SAVE])
        bar.add_menu("Export", "tray-arrow-up", actions.menu(EXPORT_MENU))
        return bar

    def _fill_from(self, script: Script) -> None:
        before = self.job()
        self.show_job(on_server_of(before, script.job))
        self.insights.hint_finder.definitions = script.outer
        rest = "" if script.complete else " Its other code and comments were left out."
        undo = ("Undo", lambda: self.show_job(before))
        self.banner.show_note(f"Filled in from the pasted script.{rest}", undo)

    def _connect_insights(self) -> None:
        insights = self.insights
        for signal in (self.form.edited, self.code.edited, self.job_shown):
            signal.connect(self.context.note_edit)
        self.context.line_chosen.connect(self._go_to)
        insights.changed.connect(self.changed)
        insights.run_requested.connect(self.run)
        self.context.pipeline_chosen.connect(self.run)
        self.results.charting.connect(insights.pane.make_way)
        insights.pane.wanted.connect(lambda: self.results.pages.setCurrentIndex(0))
        self.storage.changed.connect(self._follow_file)

    def _go_to(self, stage: str, line: int) -> None:
        if stage in self.form.lines:
            self.form.lines[stage].setFocus()
        elif stage in self.code.parts:
            self.code.go_to(stage, line)

    def _follow_file(self) -> None:
        if isinstance(file := self.storage.location, JobFile) and file.definitions:
            self.insights.hint_finder.definitions = file.definitions

    def _stops(self) -> list[Callable[[], None]]:
        return [*filter(None, [self.runner.stop]), *self.insights.stops]

    def _stop(self) -> None:
        for stop in self._stops():
            stop()

    def _show_start(self, task: Task) -> None:
        job = self._asked.job
        self.results.show_start(is_atomic=not job.connection or out_mode_of(job) == "inline")
        self.insights.note_start(self._asked)
        task.progressed.connect(self.results.show_progress)
        task.logged.connect(self.results.show_lines)
        task.ended.connect(self.run_finished)

    def _fail(self, error: Error) -> None:
        self.results.show_failure(error)
        self.insights.note_failure(error)
        stage, line = error.details.get("stage"), error.details.get("line")
        if stage in self.form.lines:
            self.form.lines[stage].mark_fault()
        elif stage in self.code.parts and line:
            self.code.mark_fault(stage, line)

    def _list_inputs(self) -> None:
        self.form.list_inputs(self.state.contents.collections)

    def _follow_input(self) -> None:
        if (job := self.job()).collection:
            self.code.set_input(self.state, input_of(job))
