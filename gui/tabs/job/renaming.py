"""Saved and open jobs follow a collection that is renamed, and go back if that is undone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject

from mapfold.core.mapreduce.job import Job, input_of
from mapfold.core.namespace import Namespace
from mapfold.gui.tabs.tab_widget import Tabs

# By a job's name, or its tab's author if it is unsaved: those of its fields that name a collection.
_Mentions = dict[str, set[str]]


class RenameFollower(QObject):
    def __init__(self, tabs: Tabs) -> None:
        super().__init__(tabs)
        self._tabs, self._state = tabs, tabs.state
        # What had the new name before a rename keeps it when the rename is undone.
        self._earlier: dict[tuple[Namespace, Namespace], _Mentions] = {}
        tabs.state.changes.renamed.connect(self._follow)

    def _follow(self, old: Namespace, new: Namespace, is_undone: bool) -> None:
        if is_undone:
            self._move(new, old, self._earlier[old, new])
            return
        earlier = self._earlier[old, new] = {}

        def note(name: str, job: Job) -> Job:
            earlier[name] = _fields_naming(job, new)
            return job

        self._rewrite_all(note)
        self._move(old, new, {})

    def _move(self, source: Namespace, target: Namespace, spared: _Mentions) -> None:
        def moved(name: str, job: Job) -> Job:
            fields = _fields_naming(job, source) - spared.get(name, set())
            job = replace(job, collection=target.collection) if "collection" in fields else job
            return replace(job, out_collection=target.collection) if "out" in fields else job

        self._rewrite_all(moved)

    def _rewrite_all(self, rewrite: Callable[[str, Job], Job]) -> None:
        workspace = self._state.workspace

        def write() -> None:
            for name, job in workspace.jobs().items():
                if (rewritten := rewrite(name, job)) != job:
                    workspace.save_job(name, rewritten)

        for tab in self._tabs.all:
            tab.rewrite_job(rewrite)
        self._state.contents.write_then_reload(write)


def _fields_naming(job: Job, namespace: Namespace) -> set[str]:
    source = input_of(job)
    out = Namespace(job.out_database or source.database, job.out_collection, job.connection)
    return {field for field, named in (("collection", source), ("out", out)) if named == namespace}
