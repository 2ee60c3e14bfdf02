"""A connection's `Database`, which stays the same object across logins."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent import futures
from functools import partial
from typing import Any, TypeVar

from mapfold.core.connections import Connection, Secrets
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.address import KEY_PASSWORD, Address
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

T = TypeVar("T")

_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.5  # For a server that answers to kill its operations, once the link closes.


class SwitchableDatabase(Database):
    """A `Database` that forwards to the current login, so no panel can keep a writable one.

    Commands run on threads of their own, which `close` can leave behind with a silent server.
    """

    def __init__(self, failed: Callable[[Database, Error], object] = lambda *_: None) -> None:
        self.is_remote = self.is_read_only = True
        self._failed = failed
        self._target: Database | Error | None = None
        self._admitted: Database | None = None
        self._closing: list[futures.Future[None]] = []
        self._deadline = math.inf

    def switch_to(self, target: Database | Error | None) -> None:
        """From now on, commands use this login, fail with this error, or wait for either.

        They also wait until a login is admitted, so that a wrong password is tried only once.
        The former login is closed, which stops its commands and drops what they left unfinished.
        """
        former, self._target = self._target, target
        self.is_read_only = target.is_read_only if isinstance(target, Database) else True
        if isinstance(former, Database):
            self._closing = [each for each in self._closing if not each.done()]
            self._closing.append(_started(former.close))

    def admit(self, login: Database) -> None:
        self._admitted = login

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        # Jobs and panels mean the same by "no database" everywhere, whatever the URI names.
        command = {**command, "$db": command.get("$db", self.default_database)}
        while not isinstance(login := self._target, Error) and not (
            login and login is self._admitted
        ):
            (watch or Watch()).check()
            time.sleep(_POLL_SECONDS)
        if isinstance(login, Error):
            raise Error(login.code, login.message)
        try:
            return self.call_unless_closed(partial(login.command, command, watch))
        except Error as error:
            self._failed(login, error)
            raise

    def call_unless_closed(self, call: Callable[[], T]) -> T:
        """What a call returns that may block, unless the link is closed meanwhile."""
        outcome = _started(call)
        while not futures.wait([outcome], _POLL_SECONDS).done:
            if time.monotonic() > self._deadline:
                raise _closed()
        return outcome.result()

    def close(self) -> None:
        """Returns at once. Commands that are under way have a moment to stop."""
        self._deadline = min(self._deadline, time.monotonic() + _GRACE_SECONDS)
        self.switch_to(_closed())

    def finish(self) -> None:
        """After `close`, leave the rest of that moment for dropping temporary output."""
        futures.wait(self._closing, max(self._deadline - time.monotonic(), 0))


def log_in(connection: Connection, secrets: Secrets) -> Database:
    """Work for a task, since pymongo's client is slow to import."""
    from mapfold.core.remote.database import RemoteDatabase

    address = Address.parse(connection.uri).with_option(KEY_PASSWORD, secrets.key_password)
    uri = address.uri(secret_options=True)
    return RemoteDatabase(uri, password=secrets.password, read_only=not connection.is_writable)


def _started(call: Callable[[], T]) -> futures.Future[T]:
    """An executor's threads would keep the process from ending."""
    outcome: futures.Future[T] = futures.Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:  # noqa: BLE001 Whoever waits for it raises it.
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def _closed() -> Error:
    return Error(ErrorCode.Interrupted, "stopped")
