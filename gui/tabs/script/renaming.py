"""Jobs and recent queries follow a collection that is renamed, and go back if that is undone."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QObject

from mapfold.core.javascript.script.outline import outline_of
from mapfold.core.javascript.script.renaming import with_renamed_collection
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.saving import after_rename
from mapfold.gui.tabs.tab_widget import Tabs


class RenameFollower(QObject):
    """A file is not rewritten, so its tab is left with a change to save."""

    def __init__(self, tabs: Tabs) -> None:
        super().__init__(tabs)
        self._tabs, self._state = tabs, tabs.state
        # For each rename, the texts as they were before it. What had the new name already keeps it
        # when the rename is undone.
        self._earlier: dict[tuple[Namespace, Namespace], dict[tuple[str, str], str]] = {}
        tabs.state.changes.renamed.connect(self._follow)

    def _follow(self, old: Namespace, new: Namespace, is_undone: bool) -> None:
        earlier = self._earlier.setdefault((old, new), {})
        library = self._state.workspace.jobs

        def moved(author: str, job: Script | SavedJob) -> str:
            if job.connection != old.connection:
                return job.text
            if is_undone and (author, job.text) in earlier:
                return earlier[author, job.text]
            names = (new, old) if is_undone else (old, new)
            text = with_renamed_collection(outline_of(job.text), *names, job.database)
            if not is_undone:
                earlier[author, text] = job.text
            return text

        def write() -> None:
            self._state.workspace.queries.move(*((new, old) if is_undone else (old, new)))
            for job in library.all().values():
                if summary := after_rename(job, *((new, old) if is_undone else (old, new))):
                    if summary != job:
                        library.save(summary)
                elif (text := moved(job.id, job)) != job.text:
                    library.save(replace(job, text=text))

        for tab in self._tabs.all:
            tab.rewrite_script(moved)
        self._state.contents.write_then_reload(write)
