"""The state of one connection, and the last listing of its server."""

from __future__ import annotations

from collections.abc import Callable, Collection
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from mapfold.core.browsing.listing import Listing, estimate_sizes, list_collections
from mapfold.core.connections import Connection, Passwords, Secrets
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.remote.address import Address
from mapfold.core.servers.switching import SwitchableDatabase, log_in
from mapfold.core.watch import Watch
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask, Task, Tasks

T = TypeVar("T")

LOST = (
    *(ErrorCode.HostUnreachable, ErrorCode.HostNotFound, ErrorCode.SocketException),
    *(ErrorCode.SSLHandshakeFailed, ErrorCode.AuthenticationFailed),
)


class ConnectionStatus(Enum):
    CLOSED = auto()
    OPENING = auto()
    OPEN = auto()
    FAILED = auto()


class ServerSession(QObject):
    """One connection's login and listing. `connection` is None while its name is not saved."""

    changed = Signal()
    opened = Signal()  # Commands go to another login than before, so cursors are gone.
    password_needed = Signal()
    _refused = TypedSignal[Database, Error]()  # From any thread: a login, and its error.

    def __init__(self, name: str, tasks: Tasks, passwords: Passwords, parent: QObject) -> None:
        super().__init__(parent)
        self.name = name
        self.connection: Connection | None = None
        self.status = ConnectionStatus.CLOSED
        self.error: Error | None = None
        self.listing: Listing | None = None
        self.sizes: dict[Namespace, int] = {}
        self.secrets: Secrets | None = None
        self.database = SwitchableDatabase(self._refused.emit)
        self._tasks, self._passwords = tasks, passwords
        self._login: Database | None = None
        self._request = LatestTask(tasks)
        self._changes: list[Task] = []
        self._stale: set[Namespace] = set()
        self._is_wanted = self._is_password_new = self._is_password_wrong = False
        self._refused.connect(self._note_refusal)
        self._end_login()

    @property
    def is_writable(self) -> bool:
        return self.connection is not None and self.connection.is_writable

    def configure(self, connection: Connection | None, secrets: Secrets | None = None) -> None:
        """Take on new settings. Changes under way are stopped if their login ends."""
        former, was_writable, self.connection = self.connection, self.is_writable, connection
        is_elsewhere = not (former and connection and former.uri == connection.uri)
        if is_elsewhere or secrets is not None:
            self.secrets, self._is_password_wrong = secrets, False
        if is_elsewhere:
            self.listing, self.sizes = None, {}
        if is_elsewhere or secrets is not None or was_writable != self.is_writable:
            self._end_login()
            if self._is_wanted:
                self.open()
        self.changed.emit()

    def open_if_closed(self) -> None:
        """Something needs the server. One that has failed waits for the user's Retry."""
        if self.status is ConnectionStatus.CLOSED:
            self.open()

    def open(self) -> None:
        self._is_wanted = True
        if not (connection := self.connection) or self.status is ConnectionStatus.OPENING:
            return
        if self._login:
            self._enter(ConnectionStatus.OPENING)
            self._list()
        elif self.secrets is not None or not connection.needed_secrets:
            self.log_in(self.secrets)
        else:
            self._wait_for(partial(self._passwords.get, connection), self._use_kept)

    def log_in(self, secrets: Secrets | None, *, keep: bool = False) -> None:
        """With `keep`, the password goes to the keyring once the server has accepted it."""
        if connection := self.connection:
            self.secrets, self._is_password_new = secrets, keep
            complete = partial(self._passwords.get, connection, secrets)
            self._wait_for(lambda: log_in(connection, complete() or Secrets()), self._use_login)

    def decline(self) -> None:
        self._fail(Error(ErrorCode.AuthenticationFailed, f"{self.name} needs its password."))

    def log_out(self) -> None:
        self._is_wanted = False
        self._end_login()
        self.changed.emit()

    def refresh(self, written: Collection[Namespace] | None = None) -> None:
        """List the collections again, and count those written, or else all."""
        self._stale.update(self.listing or () if written is None else written)
        if self.status is ConnectionStatus.OPEN:
            self._list()

    def cancel_at_logout(self, change: Task) -> None:
        self._changes.append(change)
        change.ended.connect(lambda: self._changes.remove(change))

    def _wait_for(self, call: Callable[[], T], then: Callable[[T], object]) -> None:
        self._login = None
        self.database.switch_to(None)
        self._request.start(lambda _: self.database.call_unless_closed(call), then, self._fail)
        self._enter(ConnectionStatus.OPENING)

    def _use_login(self, login: Database) -> None:
        def ping(watch: Watch) -> None:
            self.database.call_unless_closed(partial(login.command, {"ping": 1}, watch))

        def admit(_: None) -> None:
            self._login = login
            self.database.admit(login)
            self._list()

        self.database.switch_to(login)
        self._request.start(ping, admit, self._fail)

    def _use_kept(self, secrets: Secrets | None) -> None:
        if secrets is None or self._is_password_wrong:
            self.password_needed.emit()
        else:
            self.log_in(secrets)

    def _list(self) -> None:
        assert self.connection
        home = Address.split(self.connection.uri).named_database
        work = partial(list_collections, self.database, self.name, home)
        self._request.start(work, self._show_listing, self._fail)

    def _show_listing(self, listing: Listing) -> None:
        was_open, self.listing = self.status is ConnectionStatus.OPEN, listing
        counted = {name for name, listed in listing.items() if listed.kind.stores_documents}
        self.sizes = {name: size for name, size in self.sizes.items() if name in counted}
        known = self.sizes.keys() - self._stale if was_open else ()
        wanted = {name: listed for name, listed in listing.items() if name not in known}
        work = partial(estimate_sizes, self.database, wanted)
        self._request.start(work, self._show_sizes, self._fail)
        self._enter(ConnectionStatus.OPEN)
        if not was_open:
            self._keep_password()
            self.opened.emit()

    def _show_sizes(self, sizes: dict[Namespace, int]) -> None:
        self._stale.clear()
        self.sizes = self.sizes | sizes
        self.changed.emit()

    def _keep_password(self) -> None:
        if self._is_password_new and self.connection and self.secrets:
            keep = partial(self._passwords.keep, self.connection, self.secrets)
            self._tasks.start(lambda _: self.database.call_unless_closed(keep))
        self._is_password_new = self._is_password_wrong = False

    def _note_refusal(self, login: Database, error: Error) -> None:
        if login is self._login and self.status is ConnectionStatus.OPEN and error.code in LOST:
            self._fail(error)

    def _fail(self, error: Error) -> None:
        self._request.abandon()
        if error.code == ErrorCode.AuthenticationFailed:
            self._is_password_wrong |= self.secrets is not None
            self.secrets = self._login = None
        if not self._login:
            self.database.switch_to(error)
        self._enter(ConnectionStatus.FAILED, error)

    def _end_login(self) -> None:
        self._request.abandon()
        for change in self._changes:
            change.cancel()
        self._login, self.status, self.error = None, ConnectionStatus.CLOSED, None
        absent = f"This workspace has no connection named “{self.name}”."
        reason = f"{self.name} is not connected." if self.connection else absent
        self.database.switch_to(Error(ErrorCode.HostUnreachable, reason))

    def _enter(self, status: ConnectionStatus, error: Error | None = None) -> None:
        self.status, self.error = status, error
        self.changed.emit()
