"""The actions that open a tab on something new: a job, a collection, a past run or a sample."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.javascript.script.writing import named_database, new_script
from mapfold.core.jobs.history import Run
from mapfold.core.jobs.pipelines.templates import new_pipeline
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.samples import FIRST_JOB, add_samples, has_samples
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.collection.admin import ask_for_new_collection
from mapfold.gui.tabs.opening import add_script, open_scripts
from mapfold.gui.tabs.script.tab import ScriptTab
from mapfold.gui.tabs.tab_widget import Tabs
from mapfold.gui.widgets import file_dialogs

if TYPE_CHECKING:  # The window starts sooner without it.
    from mapfold.gui.tabs.collection.tab import CollectionTab

_COUNTS: dict[str, Callable[[int], str]] = {
    "input": lambda count: f"{counted(count, 'document')} read",
    "emit": lambda count: f"{count:,} emitted",
    "output": lambda count: f"{counted(count, 'row')} output",
}


class Opener:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs, self._state = tabs, tabs.state

    def enabled_actions(self) -> Handlers:
        window, state = self._tabs.window(), self._state
        handlers: dict[Action, Callable[[], object]] = {
            Action.NEW_JOB: self.new_job,
            Action.NEW_PIPELINE: partial(self._start, new_pipeline),
            Action.OPEN_SCRIPT: lambda: file_dialogs.ask_files(
                window, "Open job file", "Jobs (*.js)", partial(open_scripts, self._tabs)
            ),
        }
        source, _ = self._in_view()
        tab = self._tabs.current
        home = (
            source
            if source and tab and source.connection == tab.connection != ""
            else Namespace(DEFAULT_DATABASE, "")
        )
        if state.servers.is_writable(home.connection):
            handlers[Action.NEW_COLLECTION] = lambda: ask_for_new_collection(
                window, state, home, self._tabs.open
            )
        if source:
            handlers[Action.SUMMARISE] = partial(self._summarise, source)
        if not has_samples(state.contents.sizes, state.contents.jobs):
            handlers[Action.ADD_SAMPLES] = self.add_samples
        return handlers

    def new_job(self) -> ScriptTab:
        source, _ = self._in_view()
        is_view = bool(source and self._state.contents.listed(source).kind == CollectionKind.VIEW)
        return self._start(partial(new_script, is_view=is_view))

    def _start(self, write: Callable[[str, str, str], str]) -> ScriptTab:
        """Start a script on the collection in view, with its query."""
        source, query = self._in_view()
        source = source or Namespace(DEFAULT_DATABASE, "")
        text = write(source.collection, named_database(source), query)
        return add_script(self._tabs, Script(text, connection=source.connection))

    def reopen(self, run: Run) -> None:
        """Show a run's code as it was, apart from the job that it came from."""
        started = run.started.astimezone()
        title = f"{run.name} at {started:%H:%M:%S}"
        if tab := next((tab for tab in self._tabs.all if tab.title == title), None):
            self._tabs.setCurrentWidget(tab)
            return
        script = Script(run.text, Path(), run.parameters, run.connection, run.database)
        footer = add_script(self._tabs, script, None, title).footer
        when = f"on {started:%Y-%m-%d at %H:%M:%S}"
        if run.error:
            footer.say(f"This run, {when}, did not finish: {run.error}")
        else:
            told = [tell(run.counts[name]) for name, tell in _COUNTS.items() if name in run.counts]
            counts = f": {', '.join(told)}" if told else ""
            footer.say(f"This ran {when}, in {run.milliseconds:,.0f} ms{counts}.")

    def add_samples(self) -> None:
        add = partial(add_samples, self._state.workspace)
        self._state.contents.write_then_reload(add, lambda: self._tabs.open(JobName(FIRST_JOB)))

    def _summarise(self, source: Namespace) -> None:
        cast("CollectionTab", self._tabs.open(source)).show_summary()

    def _in_view(self) -> tuple[Namespace | None, str]:
        """The collection that the user is working on, and the query that narrows it."""
        tab, collections = self._tabs.current, self._state.contents.collections
        if tab and (source := tab.source) and (source == tab.subject or source in collections):
            return source, tab.query_text
        return next(iter(collections), None), ""
