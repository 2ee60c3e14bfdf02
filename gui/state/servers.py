"""A window's connections, and the way from a namespace to its `Database`."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from mapfold.core.connections import Connection, Passwords
from mapfold.core.database import Database
from mapfold.core.namespace import Namespace
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.server import ServerSession
from mapfold.gui.state.tasks import Tasks


class Servers(QObject):
    """A `ServerSession` for each connection's name. The empty name stands for the workspace."""

    changed = Signal()
    added = TypedSignal[ServerSession]()
    opened = Signal(str)  # What was read from it before should be read again.

    def __init__(self, workspace: Database, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self.sessions: dict[str, ServerSession] = {}
        self.passwords = Passwords()
        self._workspace, self._tasks = workspace, tasks

    @property
    def connections(self) -> dict[str, Connection]:
        names = sorted(self.sessions, key=str.casefold)
        return {name: found for name in names if (found := self.sessions[name].connection)}

    def named(self, name: str) -> ServerSession:
        if name not in self.sessions:
            server = self.sessions[name] = ServerSession(name, self._tasks, self.passwords, self)
            server.changed.connect(self.changed)
            server.opened.connect(lambda: self.opened.emit(name))
            self.added.emit(server)
        return self.sessions[name]

    def database_of(self, namespace: Namespace) -> Database:
        """Call it on the GUI thread, since it may connect."""
        if not namespace.connection:
            return self._workspace
        server = self.named(namespace.connection)
        server.open_if_closed()
        return server.database

    def use(self, namespace: Namespace) -> Database:
        """As `database_of`, with the namespace's database as the default."""
        return self.database_of(namespace).use(namespace.database)

    def is_writable(self, connection: str) -> bool:
        return not connection or self.named(connection).is_writable

    def configure(self, saved: dict[str, Connection]) -> None:
        """Bring the sessions into line with the workspace's saved connections."""
        for name in {**self.sessions, **saved}:
            server, connection = self.named(name), saved.get(name)
            # Settings that were read before writing was turned off must not turn it on again.
            if connection and server.connection and not server.is_writable:
                connection = replace(connection, is_writable=False)
            if connection != server.connection:
                server.configure(connection)
