"""A saved summary, in a tab of its own under its name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from mapfold.core.jobs.library import SavedJob
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.saving import summary_in, with_summary
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.script.library import ask_to_rename, copy_of, delete_job
from mapfold.gui.tabs.tab import Draft, DraftSummary, Tab
from mapfold.gui.tabs.tab_widget import TabKind, Tabs
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.action_bar import ActionBar
from mapfold.gui.widgets.layout import column
from mapfold.gui.widgets.text import label

_MORE = (Action.RENAME_JOB, Action.MOVE_JOB, Action.DUPLICATE_JOB, Action.DELETE_JOB)


@dataclass(frozen=True)
class SummaryDraft(Draft):
    """A saved summary's tab. `choices` are those that are not saved, as JSON, if any."""

    kind = "summary"
    name: str
    connection: str = ""
    choices: str = ""

    def summary(self) -> DraftSummary:
        subject, icon = JobName(self.name), SummaryTab.icon_name
        return DraftSummary(self.name, icon, subject, None, self.connection, bool(self.choices))


class SummaryTab(Tab):
    icon_name = "sigma"
    keeps_changes = True

    def __init__(self, tabs: Tabs, job: SavedJob, choices: str, parent: QWidget) -> None:
        super().__init__(tabs.state, parent)
        found = summary_in(job)
        assert found
        saved, source = found
        self.job, self._saved, self._open = job, saved, tabs.open
        self.bar = bar = ActionBar(self)
        # Not before, so that the window starts sooner.
        from mapfold.gui.tabs.collection.summary.page import SummaryPage, restored

        self.page = SummaryPage(
            self.state, source, restored(choices, source) if choices else saved, self
        )
        self.setLayout(column(self.server_bar, bar, self.page, grow=self.page))
        bar.add_widget(label(f" Summary of {source.label}", "muted", shrinks=True), grows=True)
        actions = self.state.actions
        bar.add(actions[Action.EXPORT])
        bar.add_menu("More", "dots-horizontal", actions.menu(_MORE), is_labelled=False)

        for signal in (self.page.changed, self.page.edited):
            signal.connect(self.changed)
        self.page.edited.connect(self.used)
        self.page.script_requested.connect(self.script_requested)
        self.page.save_requested.connect(self._save)
        self.state.contents.changed.connect(self._follow_library)
        self.state.servers.opened.connect(self.refresh_if_on)

    @property
    def title(self) -> str:
        return self.job.name

    @property
    def subject(self) -> JobName:
        return JobName(self.job.name)

    @property
    def source(self) -> Namespace:
        return self.page.source

    @property
    def query_text(self) -> str:
        return self.page.query.text()

    @property
    def exported_view(self) -> DocumentView:
        return self.page.results.exported_view

    @property
    def modified(self) -> bool:
        return self._saved not in (self.page.chosen, self.page.asked)

    def draft(self, is_current: bool) -> SummaryDraft:
        choices = self.page.chosen.to_json() if self.modified else ""
        return SummaryDraft(is_current, self.job.name, self.connection, choices)

    def refresh(self) -> None:
        self.page.reload()

    def enabled_actions(self) -> Handlers:
        handlers = dict(self.page.enabled_actions())
        if not self.state.workspace.is_read_only:
            ask = partial(ask_to_rename, self, self.state, "summary", self.job.name)
            handlers[Action.RENAME_JOB] = partial(ask, self._rename)
            handlers[Action.DUPLICATE_JOB] = self._duplicate
            handlers[Action.DELETE_JOB] = lambda: delete_job(self.state, self._as_shown())
        return handlers

    def confirm_close(self, then: Callable[[], object]) -> None:
        if not self.modified:
            then()
            return
        saving = {"Save": partial(self._save, then)} if self.page.footer.save.isEnabled() else {}
        dialogs.ask(self, f"“{self.title}” has unsaved changes.", {**saving, "Discard": then})

    def release(self) -> None:
        self.page.results.release()

    def _as_shown(self) -> SavedJob:
        asked = self.page.asked
        return with_summary(self.job, asked, self.source) if asked else self.job

    def _write(self, job: SavedJob, then: Callable[[], object]) -> None:
        self.state.contents.save_job(job, lambda: isValid(self) and then())

    def _save(self, then: Callable[[], object] = lambda: None) -> None:
        def finish(job: SavedJob, summary: Summary) -> None:
            self.job, self._saved = job, summary
            self.changed.emit()
            then()

        if asked := self.page.asked:
            self._write(job := self._as_shown(), partial(finish, job, asked))

    def _rename(self, name: str) -> None:
        self.state.contents.save_job(replace(self.job, name=name))

    def _duplicate(self) -> None:
        copy = copy_of(self.state, self._as_shown())
        self._write(copy, partial(self._open, JobName(copy.name)))

    def _follow_library(self) -> None:
        before, job = self.job, self.state.contents.job_by_id(self.job.id)
        if job is None:
            self.removed.emit()
        elif job != before:
            self.job = job
            if (job.text, job.connection) == (before.text, before.connection):
                self.changed.emit()
            else:
                self.replaced.emit(self.draft(False))


def _is_summary(tabs: Tabs, subject: JobName) -> bool:
    job = tabs.state.contents.jobs.get(subject.name)
    return bool(job and summary_in(job))


def _open(tabs: Tabs, subject: JobName, choices: str = "") -> SummaryTab:
    tabs.add(tab := SummaryTab(tabs, tabs.state.contents.jobs[subject.name], choices, tabs.holder))
    return tab


def _restore(tabs: Tabs, draft: SummaryDraft) -> Tab | None:
    """A job whose text has been edited since is a summary no longer, and opens as a script."""
    subject = JobName(draft.name)
    if _is_summary(tabs, subject) and not tabs.find_subject(subject):
        return _open(tabs, subject, draft.choices)
    return tabs.open(subject) if draft.name in tabs.state.contents.jobs else None


SUMMARY_KIND = TabKind(JobName, _open, SummaryDraft, _restore, _is_summary)
