"""What the workspace and its servers hold. Changes go through here, so that every panel hears."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from mapfold.core.browsing.sources import Query
from mapfold.core.connections import Connection, Passwords
from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.remote.confirmation import ConfirmingDatabase
from mapfold.core.servers.writes import WriteTrackingDatabase
from mapfold.core.watch import Watch
from mapfold.core.workspace import Run, Workspace
from mapfold.gui.state.server import Server
from mapfold.gui.state.tasks import Task, Tasks
from mapfold.gui.state.undo import Change, UndoStack

_Contents = tuple[dict[Namespace, int], dict[str, Job], list[Run], dict[str, Connection]]
_HOME = Namespace(DEFAULT_DATABASE, "")
T = TypeVar("T")


class Catalog(QObject):
    changed = Signal()
    written = Signal(object)  # A namespace whose documents have changed.
    renamed = Signal(object, object, bool)  # The old name, the new, and whether that is undone.
    failed = Signal(object)
    server_added = Signal(object)
    server_opened = Signal(str)  # What was read from it before should be read again.

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.database = workspace.database
        self.tasks = Tasks(self)
        self.background = Tasks(self)  # Work that nobody asked for, or waits for.
        self.collections: dict[Namespace, int] = {}  # With 0 for a size that is unknown.
        self.servers: dict[str, Server] = {}
        self.passwords = Passwords()
        self.jobs: dict[str, Job] = {}
        self.promised: list[Namespace] = []  # The collections that imports are about to fill.
        self.history: list[Run] = []
        self.undo = UndoStack(self)
        self._own: dict[Namespace, int] = {}
        self._latest: Task | None = None
        self._performing: set[Task] = set()

    @property
    def is_performing(self) -> bool:
        """Whether closing would cancel something that `perform` has started."""
        return any(not task.has_ended for task in self._performing)

    @property
    def sizes(self) -> dict[str, int]:
        """Those of the workspace's default database."""
        return self.sizes_beside(_HOME)

    @property
    def connections(self) -> dict[str, Connection]:
        names = sorted(self.servers, key=str.casefold)
        return {name: found for name in names if (found := self.servers[name].connection)}

    def sizes_beside(self, namespace: Namespace) -> dict[str, int]:
        """The collections of its database, with those that are promised."""
        sizes = dict.fromkeys(self.promised, 0) | self.collections
        return {name.collection: n for name, n in sizes.items() if name.is_beside(namespace)}

    def size_of(self, namespace: Namespace) -> int | None:
        """An estimate on a server. None if it is unknown."""
        name = namespace.connection
        return (self.server(name).sizes if name else self._own).get(namespace)

    def server(self, name: str) -> Server:
        if name not in self.servers:
            server = self.servers[name] = Server(name, self.tasks, self.passwords, self)
            server.changed.connect(self._gather)
            server.opened.connect(lambda: self.server_opened.emit(name))
            self.server_added.emit(server)
        return self.servers[name]

    def database_of(self, namespace: Namespace) -> Database:
        """The workspace's, or the server's. Call it on the GUI thread, since it may connect."""
        if not namespace.connection:
            return self.database
        server = self.server(namespace.connection)
        server.want()
        return server.link

    def is_writable(self, connection: str) -> bool:
        return not connection or self.server(connection).is_writable

    def refresh(self, then: Callable[[], object] | None = None) -> None:
        self.change(lambda: None, then)

    def announce(self, written: list[Namespace], then: Callable[[], object] | None = None) -> None:
        for namespace in written:
            self.written.emit(namespace)
        self.refresh(then)

    def perform(
        self,
        label: str,
        work: Callable[[Database, Watch], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[Error], object] | None = None,
        *,
        owner: QObject | None = None,
        after: Task | None = None,
        connection: str = "",
        turned: Callable[[bool], object] | None = None,
        raw_replies: bool = False,
    ) -> Task:
        """Start `work`. All that it writes, even if it then fails, is one step to undo.

        On a `connection` nothing can be undone, which the caller must have said. A write that is
        not confirmed there is an error, unless `work` wants `raw_replies` and looks for itself.
        For `turned`, see `Change`.
        """
        if connection:
            remote = work if raw_replies else lambda db, watch: work(ConfirmingDatabase(db), watch)
            return self._perform_on(self.server(connection), remote, done, failed, owner, after)
        change = Change(label, self.database, turned)
        touched: list[Namespace] | None = None

        def recorded(watch: Watch) -> T:
            nonlocal touched
            try:
                return work(change.recording, watch)
            finally:
                touched = change.touched()

        def ended() -> None:
            self._performing.remove(task)
            if touched is not None:
                self.undo.push(change)
                self.announce(touched)

        task = self.tasks.start(recorded, done, failed or self._fail, owner=owner, after=after)
        self._performing.add(task)
        task.ended.connect(ended)
        return task

    def change(self, write: Callable[[], object], then: Callable[[], object] | None = None) -> None:
        """Write after all earlier changes, even if the window closes, and read the contents."""

        def work(watch: Watch) -> _Contents:
            write()
            return (
                _collections(self.database, watch),
                self.workspace.jobs(),
                self.workspace.history(),
                self.workspace.connections(),
            )

        def done(contents: _Contents) -> None:
            self._own, self.jobs, self.history, connections = contents
            self._merge()
            self._adopt(connections)
            if then:
                then()
            self.changed.emit()

        self._latest = self.tasks.start(work, done, self._fail, after=self._latest)

    def close(self) -> None:
        """End all tasks. A server that does not answer is left behind."""
        for tasks in (self.background, self.tasks):
            tasks.abandon()
        for server in self.servers.values():
            server.link.close()
        for tasks in (self.background, self.tasks):
            tasks.close()
        for server in self.servers.values():
            server.link.finish()

    def _perform_on(
        self,
        server: Server,
        work: Callable[[Database, Watch], T],
        done: Callable[[T], object] | None,
        failed: Callable[[Error], object] | None,
        owner: QObject | None,
        after: Task | None,
    ) -> Task:
        server.want()
        witness = WriteTrackingDatabase(server.link, server.name, is_writable=server.is_writable)

        def ended() -> None:
            self._performing.remove(task)
            for namespace in witness.touched:
                self.written.emit(namespace)
            if witness.touched:
                server.refresh(witness.touched)

        task = self.tasks.start(
            partial(work, witness), done, failed or self._fail, owner=owner, after=after
        )
        self._performing.add(task)
        server.follow(task)
        task.ended.connect(ended)
        return task

    def _adopt(self, saved: dict[str, Connection]) -> None:
        for name in {**self.servers, **saved}:
            server, connection = self.server(name), saved.get(name)
            # A reading from before the switch went off must not turn it on again.
            if connection and server.connection and not server.is_writable:
                connection = replace(connection, is_writable=False)
            if connection != server.connection:
                server.define(connection)

    def _merge(self) -> None:
        self.collections = dict(self._own)
        for server in map(self.server, self.connections):
            self.collections |= {name: server.sizes.get(name, 0) for name in server.listing or ()}

    def _gather(self) -> None:
        self._merge()
        self.changed.emit()

    def _fail(self, error: Error) -> None:
        self.failed.emit(error)


def unused_name(name: str, taken: Container[str], joiner: str = " ") -> str:
    """`name`, or else `name` with the first number that makes it new."""
    candidates = (f"{name}{joiner}{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def _collections(database: Database, watch: Watch) -> dict[Namespace, int]:
    namespaces = []
    for entry in database.command({"listDatabases": 1, "nameOnly": True}, watch)["databases"]:
        reply = database.use(entry["name"]).command({"listCollections": 1}, watch)
        namespaces += [Namespace(entry["name"], found["name"]) for found in database.rows(reply)]
    namespaces.sort(key=lambda name: (not name.is_default, name.database, name.collection.lower()))
    return {namespace: Query(database, namespace).count(watch) for namespace in namespaces}
