"""A collection's saved and recent queries, behind two buttons of its query bar."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from mapfold.core.javascript.script.kinds import kind_of
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.queries import TypedQuery, plain_query
from mapfold.core.namespace import Namespace
from mapfold.core.wording import shortened, unused_name
from mapfold.gui import theme
from mapfold.gui.actions import Action
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.buttons import bound, icon_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.popup import context_menu
from mapfold.gui.widgets.text import tooltip, without_mnemonic

_SETTLED_MS = 2000
_CAPTION_LENGTH = 90


def plain_query_of(job: SavedJob) -> tuple[Namespace, TypedQuery] | None:
    is_query = kind_of(job.text) == "query"
    return plain_query(job.text, job.connection, job.database) if is_query else None


class QueryLibrary(QWidget):
    """`opened` is the `id` of the saved query that was last opened or saved here."""

    chosen = TypedSignal[TypedQuery]()

    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__()
        self._state, self._namespace = state, namespace
        self.opened = ""
        self._history = state.workspace.queries
        self._reading, self._writing = LatestTask(state.tasks, self), LatestTask(state.background)
        self._pending: TypedQuery | None = None
        self._settling = debounced(self, _SETTLED_MS, self.record_now)
        self.recent = icon_button("Saved and recent queries", "history", self._read)
        save = icon_button("Save this query", Action.SAVE_QUERY.value.icon)
        self.setLayout(row(self.recent, bound(save, state.actions[Action.SAVE_QUERY]), gap=0))

    def note_run(self, query: TypedQuery | None) -> None:
        """It is recorded once it has stayed a while: the builder's rows apply as they are typed."""
        self._pending = query
        self._settling.start()

    def record_now(self) -> None:
        """If the workspace cannot take it, the query has still run, so nothing is reported."""
        if query := self._pending:
            self._writing.enqueue(partial(self._history.record, self._namespace, query))
        self._pending = None

    def open(self, job: SavedJob, query: TypedQuery) -> None:
        self.opened = job.id
        self.chosen.emit(query)

    def save(self, query: TypedQuery) -> None:
        """Under the name of the one that was opened, it takes that one's place."""
        state, source = self._state, self._namespace
        jobs = state.contents.jobs
        own = {name: job for name, job in jobs.items() if job.id == self.opened}

        def store(name: str) -> None:
            job = own.get(name) or SavedJob(name, "")
            job = replace(job, text=query.script(source), connection=source.connection, database="")
            self.opened = job.id
            done = partial(state.notifications.success, f"Saved “{name}” under Queries")
            state.contents.save_job(job, done)

        name = next(iter(own), unused_name(f"{source.collection} query", jobs))
        warning = f"Keep the name to replace “{name}”, or change it to keep both." if own else ""
        dialogs.ask_name(self.window(), "Save query", name, jobs.keys() - own, store, warning)

    def _read(self) -> None:
        failed = self._state.notifications.error
        self._reading.start(lambda _: self._history.latest(self._namespace), self._offer, failed)

    def _offer(self, recent: list[TypedQuery]) -> None:
        menu = context_menu(self)
        menu.setToolTipsVisible(True)
        for job in self._state.contents.jobs.values():
            if (plain := plain_query_of(job)) and plain[0] == self._namespace:
                icon, name = theme.icon(Action.SAVE_QUERY.value.icon), without_mnemonic(job.name)
                entry = menu.addAction(icon, name, partial(self.open, job, plain[1]))
                entry.setToolTip(tooltip(shortened(plain[1].caption, 1000)))
        menu.addSeparator()
        for query in recent:
            caption = without_mnemonic(shortened(query.caption, _CAPTION_LENGTH))
            entry = menu.addAction(caption, partial(self.chosen.emit, query))
            entry.setToolTip(tooltip(shortened(query.caption, 1000)))
        if not recent:
            menu.addAction("The queries that you run here will be listed").setEnabled(False)
        corner = self.recent.mapToGlobal(self.recent.rect().bottomRight())
        corner.setX(corner.x() - menu.sizeHint().width())
        menu.popup(corner)
