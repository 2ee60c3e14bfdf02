"""The lists of collections, saved jobs and runs, kept up to date for every panel."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from msgspec import Struct
from PySide6.QtCore import QObject, Signal

from mapfold.core.browsing.kinds import CollectionKind, ListedCollection
from mapfold.core.browsing.listing import Listing, estimate_sizes, list_workspace
from mapfold.core.connections import Connection
from mapfold.core.jobs.history import Run
from mapfold.core.jobs.library import SavedJob
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.watch import Watch
from mapfold.core.workspace import Workspace
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.notifications import Notifications
from mapfold.gui.state.servers import Servers
from mapfold.gui.state.tasks import LatestTask, Tasks

_Lists = tuple[
    object, Listing, dict[Namespace, int], dict[str, SavedJob], list[Run], dict[str, Connection]
]


class JobName(Struct, frozen=True):
    """The name of a job that is saved in the workspace."""

    name: str

    @property
    def label(self) -> str:
        return self.name


# What the browser lists, and a tab can show.
Subject = Namespace | JobName


class Contents(QObject):
    """What the workspace and its servers held when they were last read."""

    changed = Signal()
    written = TypedSignal[Namespace]()  # Its documents have changed.

    def __init__(
        self, workspace: Workspace, servers: Servers, tasks: Tasks, notifications: Notifications
    ) -> None:
        super().__init__(servers)
        self.collections: dict[Namespace, int] = {}  # With 0 for a size that is unknown.
        self.jobs: dict[str, SavedJob] = {}
        self.history: list[Run] = []
        self.pending_imports: list[Namespace] = []
        self._workspace, self._servers, self._notifications = workspace, servers, notifications
        self._listing: Listing = {}
        self._local_listing: Listing = {}
        self._local_sizes: dict[Namespace, int] = {}
        self._fingerprint: object = None
        self._loading = LatestTask(tasks)
        servers.changed.connect(self._merge)
        servers.changed.connect(self.changed)

    @property
    def subjects(self) -> dict[str, Iterable[Subject]]:
        return {"Collections": self.collections, "Jobs": map(JobName, self.jobs)}

    @property
    def job_folders(self) -> dict[str, str]:
        return {name: job.folder for name, job in self.jobs.items()}

    @property
    def sizes(self) -> dict[str, int]:
        """Those of the workspace's default database."""
        return self.sizes_beside(Namespace(DEFAULT_DATABASE, ""))

    def sizes_beside(self, namespace: Namespace) -> dict[str, int]:
        """The collections of its database, with those that imports are about to fill."""
        sizes = dict.fromkeys(self.pending_imports, 0) | self.collections
        return {name.collection: n for name, n in sizes.items() if name.is_beside(namespace)}

    def size_of(self, namespace: Namespace) -> int | None:
        """An estimate on a server. None if it is unknown."""
        name = namespace.connection
        return (self._servers.named(name).sizes if name else self._local_sizes).get(namespace)

    def listed(self, namespace: Namespace) -> ListedCollection:
        """One that has not been listed is taken for a plain collection."""
        return self._listing.get(namespace, ListedCollection())

    def announce(self, written: Iterable[Namespace]) -> None:
        """The views beside them are announced too, since a pipeline can read any collection."""
        names = list(written)
        homes = {name.beside("") for name in names}
        for name, listed in self._listing.items():
            if listed.kind is CollectionKind.VIEW and name.beside("") in homes:
                names.append(name)
        for namespace in dict.fromkeys(names):
            self.written.emit(namespace)

    def refresh(self, then: Callable[[], object] = lambda: None) -> None:
        self.write_then_reload(lambda: None, then)

    def refresh_if_changed(self) -> None:
        """Look for another program's changes. If there are none, nothing is read or redrawn."""

        def compare(fingerprint: object) -> None:
            if fingerprint != self._fingerprint:
                self.refresh()

        self._loading.enqueue(
            lambda _: self._workspace.fingerprint(), compare, self._notifications.error
        )

    def write_then_reload(
        self, write: Callable[[], object], then: Callable[[], object] = lambda: None
    ) -> None:
        """`write` comes after all earlier ones, and completes even if the window closes."""
        workspace = self._workspace

        def work(watch: Watch) -> _Lists:
            write()
            fingerprint = workspace.fingerprint()  # First, so that no later change is missed.
            listing = list_workspace(workspace.database, watch)
            return (
                fingerprint,
                listing,
                estimate_sizes(workspace.database, listing, watch),
                workspace.jobs.all(),
                workspace.history.latest(),
                workspace.connections(),
            )

        def done(lists: _Lists) -> None:
            self._fingerprint, self._local_listing, self._local_sizes = lists[:3]
            self.jobs, self.history, connections = lists[3:]
            self._merge()
            self._servers.configure(connections)
            then()
            self.changed.emit()

        self._loading.enqueue(work, done, self._notifications.error)

    def save_job(self, job: SavedJob, then: Callable[[], object] = lambda: None) -> None:
        self.write_then_reload(partial(self._workspace.jobs.save, job), then)

    def job_by_id(self, id: str) -> SavedJob | None:
        return next((job for job in self.jobs.values() if job.id == id), None)

    def _merge(self) -> None:
        self._listing = dict(self._local_listing)
        for server in map(self._servers.named, self._servers.connections):
            self._listing |= server.listing or {}
        self.collections = {name: self.size_of(name) or 0 for name in self._listing}
