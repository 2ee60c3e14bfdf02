"""Every way in which a collection or a job comes to have a tab."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.wording import counted
from mapfold.core.workspace import Run
from mapfold.gui.actions import Action, Offers
from mapfold.gui.samples import FIRST_JOB, add_samples, has_samples
from mapfold.gui.state.catalog import Catalog, unused_name
from mapfold.gui.tabs.collection.admin import ask_for_new_collection
from mapfold.gui.tabs.collection.tab import CollectionTab
from mapfold.gui.tabs.job.builder import JobBuilder
from mapfold.gui.tabs.job.files import JobFile, open_job_file
from mapfold.gui.tabs.job.home import NEW_TITLE
from mapfold.gui.tabs.job.run import input_of, with_input
from mapfold.gui.tabs.job.tab import NEW_JOB, JobTab
from mapfold.gui.tabs.tab import Subject, Tab, Tabs
from mapfold.gui.widgets import file_dialogs

_COUNTS: dict[str, Callable[[int], str]] = {
    "input": lambda count: f"{counted(count, 'document')} read",
    "emit": lambda count: f"{count:,} emitted",
    "output": lambda count: f"{counted(count, 'row')} output",
}


class Opener(QObject):
    failed = Signal(object)

    def __init__(self, catalog: Catalog, tabs: Tabs) -> None:
        super().__init__(tabs)
        self._catalog = catalog
        self._tabs = tabs

    def offers(self) -> Offers:
        window, catalog = self._tabs.window(), self._catalog
        offers = {
            Action.NEW_JOB: self.new_job,
            Action.OPEN_SCRIPT: lambda: file_dialogs.ask_files(
                window, "Open job file", "Jobs (*.js)", self.open_scripts
            ),
        }
        source, _ = self._in_view()
        tab = self._tabs.current
        home = (
            source
            if source and tab and source.connection == tab.connection != ""
            else Namespace(DEFAULT_DATABASE, "")
        )
        if catalog.is_writable(home.connection):
            offers[Action.NEW_COLLECTION] = lambda: ask_for_new_collection(
                window, catalog, home, self.open
            )
        if source:
            offers[Action.BUILD_JOB] = self._build_job
        if not has_samples(catalog.sizes, catalog.jobs):
            offers[Action.ADD_SAMPLES] = self.add_samples
        return offers

    def open(self, subject: Subject) -> Tab:
        """Show a collection or a saved job, in the tab that has it or in a new one."""
        if tab := self._tabs.find_subject(subject):
            self._tabs.setCurrentWidget(tab)
            return tab
        if isinstance(subject, str):
            return self.add_job(self._catalog.jobs[subject], subject)
        tab = CollectionTab(self._catalog, subject, self.open, self._tabs.holder)
        self._tabs.add(tab)
        return tab

    def add_job(self, job: Job, place: str | JobFile | None, title: str = NEW_TITLE) -> JobTab:
        """`title` is for a job that has no place yet."""
        taken = {tab.title for tab in self._tabs.all} | self._catalog.jobs.keys()
        tab = JobTab(self._catalog, job, place, unused_name(title, taken), self._tabs.holder)
        tab.home.duplicated.connect(self.open)
        self._tabs.add(tab)
        return tab

    def new_job(self) -> JobTab:
        """Start a job on the collection in view, with its query."""
        source, query = self._in_view()
        job = replace(NEW_JOB, query=query)
        if source:
            job = with_input(job, source)
        return self.add_job(job, None)

    def reopen(self, run: Run) -> None:
        """Show a run's code as it was, apart from the job that it came from."""
        started = run.started.astimezone()
        title = f"{run.name} at {started:%H:%M:%S}"
        if tab := next((tab for tab in self._tabs.all if tab.title == title), None):
            self._tabs.setCurrentWidget(tab)
            return
        banner = self.add_job(run.job, None, title).banner
        when = f"on {started:%Y-%m-%d at %H:%M:%S}"
        if run.error:
            banner.show_note(f"This run, {when}, did not finish.\n{run.error}")
        else:
            told = [tell(run.counts[name]) for name, tell in _COUNTS.items() if name in run.counts]
            counts = f": {', '.join(told)}" if told else ""
            banner.show_note(f"This ran {when}, in {run.milliseconds:,.0f} ms{counts}.")

    def open_scripts(self, paths: list[Path]) -> None:
        for path in paths:
            self._catalog.tasks.start(
                partial(open_job_file, path), lambda opened: self.add_job(*opened), self.failed.emit
            )

    def add_samples(self) -> None:
        add = partial(add_samples, self._catalog.workspace)
        self._catalog.change(add, lambda: self.open(FIRST_JOB))

    def _build_job(self) -> None:
        source, query = self._in_view()
        assert source
        builder = JobBuilder(self._catalog, source, query, self._tabs.window())
        builder.built.connect(lambda job, name: self.add_job(job, None, name))
        builder.open()

    def _in_view(self) -> tuple[Namespace | None, str]:
        """The collection that the user is working on, and the query that narrows it."""
        tab, collections = self._tabs.current, self._catalog.collections
        if isinstance(tab, CollectionTab):
            return tab.namespace, tab.query_text
        if isinstance(tab, JobTab) and (source := input_of(tab.job())) in collections:
            return source, ""
        return next(iter(collections), None), ""
