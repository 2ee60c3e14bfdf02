"""Saved and open jobs follow a collection that is renamed, and go back if that is undone."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import Namespace
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.tabs.job.run import input_of
from mapfold.gui.tabs.job.tab import JobTab
from mapfold.gui.tabs.tab import Tabs

# By a job's name, or its tab's author if it is unsaved: those of its fields that name a collection.
_Mentions = dict[str, set[str]]


class RenameFollower(QObject):
    def __init__(self, catalog: Catalog, tabs: Tabs) -> None:
        super().__init__(tabs)
        self._catalog = catalog
        self._tabs = tabs
        # What had the new name before a rename keeps it when the rename is undone.
        self._earlier: dict[tuple[Namespace, Namespace], _Mentions] = {}
        catalog.renamed.connect(self._follow)

    def _follow(self, old: Namespace, new: Namespace, is_undone: bool) -> None:
        if is_undone:
            self._move(new, old, self._earlier[old, new])
            return
        earlier = {_identity(tab): _fields_naming(tab.job(), new) for tab in self._job_tabs()}
        self._earlier[old, new] = earlier

        def note_saved_jobs() -> None:
            saved = self._catalog.workspace.jobs()
            earlier.update({name: _fields_naming(job, new) for name, job in saved.items()})

        self._catalog.change(note_saved_jobs)
        self._move(old, new, {})

    def _move(self, source: Namespace, target: Namespace, spared: _Mentions) -> None:
        workspace = self._catalog.workspace

        def moved(name: str, job: Job) -> Job:
            fields = _fields_naming(job, source) - spared.get(name, set())
            job = replace(job, collection=target.collection) if "collection" in fields else job
            return replace(job, out_collection=target.collection) if "out" in fields else job

        def write() -> None:
            for name, job in workspace.jobs().items():
                if (followed := moved(name, job)) != job:
                    workspace.save_job(name, followed)

        self._catalog.change(write)
        for tab in self._job_tabs():
            tab.follow_collection(partial(moved, _identity(tab)))

    def _job_tabs(self) -> list[JobTab]:
        return [tab for tab in self._tabs.all if isinstance(tab, JobTab)]


def _identity(tab: JobTab) -> str:
    return tab.subject or tab.runner.author


def _fields_naming(job: Job, namespace: Namespace) -> set[str]:
    source = input_of(job)
    out = Namespace(job.out_database or source.database, job.out_collection, job.connection)
    return {field for field, named in (("collection", source), ("out", out)) if named == namespace}
