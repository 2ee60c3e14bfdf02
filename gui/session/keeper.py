"""Keeps a window's tabs as drafts, and brings back those of earlier windows."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.gui.session.drafts import CollectionDraft, Draft, Drafts, JobDraft
from mapfold.gui.session.opener import Opener
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.state.tasks import Tasks
from mapfold.gui.tabs.collection.tab import CollectionTab
from mapfold.gui.tabs.job.files import JobFile
from mapfold.gui.tabs.job.tab import JobTab
from mapfold.gui.tabs.tab import Tab, Tabs

_KEEP_EVERY_MS = 500


class Keeper(QObject):
    failed = Signal(object)

    def __init__(self, catalog: Catalog, tabs: Tabs, opener: Opener) -> None:
        super().__init__(tabs)
        self._catalog = catalog
        self._tabs = tabs
        self._opener = opener
        self._drafts = Drafts(catalog.workspace.path)
        self._tasks = Tasks(self)
        self._kept: list[Draft] = []
        self._is_failing = False
        self._timer = QTimer(self, interval=_KEEP_EVERY_MS)
        self._timer.timeout.connect(self._keep_changes)
        self._timer.start()

    def restore(self) -> None:
        """The catalog must have been read."""
        drafts, unreadable = self._drafts.inherit()
        current = self._tabs.current
        for draft in drafts:
            if isinstance(draft, JobDraft):
                tab = self._restore_job(draft)
            else:
                tab = self._restore_collection(draft)
            if draft.is_current:
                current = current or tab
        if current:
            self._tabs.setCurrentWidget(current)
            current.setFocus()
        for path in unreadable:
            self.failed.emit(f"The tabs in {path} cannot be read. The file was left as it is.")

    def follow_connection(self, old: str, new: str) -> None:
        """Move the tabs of a connection to its new name, with all that is typed in them."""
        tabs, current = self._tabs, self._tabs.current
        for place, tab in enumerate(tabs.all):
            if isinstance(tab, JobTab):
                tab.follow_connection(old, new)
            elif tab.connection == old:
                draft = _draft_of(tab, tab is current)
                assert isinstance(draft, CollectionDraft)
                tabs.discard(tab)
                if moved := self._restore_collection(replace(draft, connection=new)):
                    tabs.tabBar().moveTab(tabs.indexOf(moved), place)
                current = moved if draft.is_current else current
        if current:
            tabs.setCurrentWidget(current)

    def keep_now(self) -> bool:
        """Whether the tabs, as they are, would come back."""
        self._tasks.close()
        self._tasks = Tasks(self)
        try:
            self._drafts.write(drafts := self._current_drafts())
        except Error as error:
            self.failed.emit(error)
            return False
        self._note_kept(drafts)
        return True

    def close(self) -> None:
        self._timer.stop()
        self._tasks.close()
        self._drafts.close()

    def _keep_changes(self) -> None:
        if not self._tasks.busy and (drafts := self._current_drafts()) != self._kept:
            self._tasks.start(
                lambda _: self._drafts.write(drafts), lambda _: self._note_kept(drafts), self._fail
            )

    def _note_kept(self, drafts: list[Draft]) -> None:
        self._kept, self._is_failing = drafts, False

    def _fail(self, error: Error) -> None:
        """The timer tries again, but the user hears only once."""
        if not self._is_failing:
            self.failed.emit(error)
        self._is_failing = True

    def _current_drafts(self) -> list[Draft]:
        return [_draft_of(tab, tab is self._tabs.current) for tab in self._tabs.all]

    def _restore_collection(self, draft: CollectionDraft) -> Tab | None:
        namespace = Namespace(draft.database, draft.collection, draft.connection)
        if draft.connection:  # Only its server can tell whether the collection is still there.
            is_wanted = draft.connection in self._catalog.connections or bool(draft.query)
        else:
            is_wanted = namespace in self._catalog.collections
        if not (is_wanted or draft.dialogs):
            return None
        tab = self._opener.open(namespace)
        assert isinstance(tab, CollectionTab)
        if draft.query:
            tab.query_text = draft.query
            tab.search()
        for typing in draft.dialogs:
            tab.documents.edits.restore(typing)
        return tab

    def _restore_job(self, draft: JobDraft) -> Tab | None:
        name, is_modified = draft.name, draft.job != draft.saved
        if name is not None and not is_modified:
            return self._opener.open(name) if name in self._catalog.jobs else None
        if draft.path is not None and draft.shown_hex is None and not is_modified:
            self._opener.open_scripts([Path(draft.path)])
            return None
        if name is not None and name in self._catalog.jobs and not self._tabs.find_subject(name):
            tab = self._opener.add_job(self._catalog.jobs[name], name)
        elif draft.path is not None:
            shown = None if draft.shown_hex is None else bytes.fromhex(draft.shown_hex)
            tab = self._opener.add_job(draft.saved, JobFile(Path(draft.path), shown))
        else:
            tab = self._opener.add_job(draft.saved, None, draft.title)
        tab.runner.author = draft.author
        if is_modified:
            tab.show_job(draft.job)
        return tab


def _draft_of(tab: Tab, is_current: bool) -> Draft:
    if isinstance(tab, CollectionTab):
        source = tab.namespace
        return CollectionDraft(
            is_current,
            source.database,
            source.collection,
            tab.query_text,
            tab.drafts,
            source.connection,
        )
    assert isinstance(tab, JobTab)
    draft = JobDraft(is_current, tab.job(), tab.home.saved, tab.title, tab.runner.author)
    if isinstance(file := tab.home.place, JobFile):
        shown = None if file.shown is None else file.shown.hex()
        return replace(draft, path=str(file.path.absolute()), shown_hex=shown)
    return replace(draft, name=tab.subject)
