"""Saved and open jobs follow a collection that is renamed, and go back if that is undone."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from mapfold.core.mapreduce.job import Job, input_of
from mapfold.core.namespace import Namespace
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.tab import JobTab
from mapfold.gui.tabs.tab_widget import Tabs

# By a job's name, or its tab's author if it is unsaved: those of its fields that name a collection.
_Mentions = dict[str, set[str]]


class RenameFollower(QObject):
    def __init__(self, state: WindowState, tabs: Tabs) -> None:
        super().__init__(tabs)
        self._state = state
        self._tabs = tabs
        # What had the new name before a rename keeps it when the rename is undone.
        self._earlier: dict[tuple[Namespace, Namespace], _Mentions] = {}
        state.changes.renamed.connect(self._follow)

    def _follow(self, old: Namespace, new: Namespace, is_undone: bool) -> None:
        if is_undone:
            self._move(new, old, self._earlier[old, new])
            return
        earlier = {_identity(tab): _fields_naming(tab.job(), new) for tab in self._job_tabs()}
        self._earlier[old, new] = earlier

        def note_saved_jobs() -> None:
            saved = self._state.workspace.jobs()
            earlier.update({name: _fields_naming(job, new) for name, job in saved.items()})

        self._state.contents.write_then_reload(note_saved_jobs)
        self._move(old, new, {})

    def _move(self, source: Namespace, target: Namespace, spared: _Mentions) -> None:
        workspace = self._state.workspace

        def moved(name: str, job: Job) -> Job:
            fields = _fields_naming(job, source) - spared.get(name, set())
            job = replace(job, collection=target.collection) if "collection" in fields else job
            return replace(job, out_collection=target.collection) if "out" in fields else job

        def write() -> None:
            for name, job in workspace.jobs().items():
                if (followed := moved(name, job)) != job:
                    workspace.save_job(name, followed)

        self._state.contents.write_then_reload(write)
        for tab in self._job_tabs():
            tab.follow_collection(partial(moved, _identity(tab)))

    def _job_tabs(self) -> list[JobTab]:
        return [tab for tab in self._tabs.all if isinstance(tab, JobTab)]


def _identity(tab: JobTab) -> str:
    return tab.subject.name if tab.subject else tab.runner.author


def _fields_naming(job: Job, namespace: Namespace) -> set[str]:
    source = input_of(job)
    out = Namespace(job.out_database or source.database, job.out_collection, job.connection)
    return {field for field, named in (("collection", source), ("out", out)) if named == namespace}
