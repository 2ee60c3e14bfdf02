"""A `Database` offered to MongoDB's clients, on loopback and behind a password."""

from __future__ import annotations

import secrets
import socket
import threading
import time
from collections.abc import Callable
from typing import Self
from urllib.parse import quote

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.wire.connection import ClientConnection
from mapfold.core.wire.cursors import ClientCursors
from mapfold.core.wire.job_queue import JobQueue
from mapfold.core.wire.login import Account
from mapfold.core.wire.session import ServerState

MAX_CONNECTIONS = 200
_HOST = "127.0.0.1"
_TICK_SECONDS = 0.1


class WireServer:
    """A server on `port`, or any free one for 0. Without a `password`, `uri` has a random one.

    `on_write` is called on a connection's thread, after a command that may have changed data.
    """

    def __init__(
        self,
        database: Database,
        *,
        port: int = 0,
        user: str | None = None,
        password: str | None = None,
        on_write: Callable[[], object] | None = None,
    ) -> None:
        user = "mapfold" if user is None else user
        generated = secrets.token_hex(16)
        account = Account(user, generated if password is None else password)
        self.port = port
        self._credentials = quote(user, safe="") + (f":{generated}" if password is None else "")
        jobs, on_write = JobQueue(database), on_write or (lambda: None)
        self._service = ServerState(database, account, ClientCursors(database), jobs, on_write)
        self._connections: list[ClientConnection] = []
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def uri(self) -> str:
        """Once started. A password that the caller chose is left out."""
        return f"mongodb://{self._credentials}@{_HOST}:{self.port}/"

    def start(self) -> None:
        if self.port not in range(2**16):
            raise Error(ErrorCode.BadValue, f"a port is from 0 to 65535, not {self.port}")
        try:
            listener = socket.create_server((_HOST, self.port))
        except OSError as error:
            reason = str(error.strerror).partition(" (while")[0]  # The rest repeats the address.
            message = f"cannot listen on port {self.port}: {reason}"
            raise Error(ErrorCode.IllegalOperation, message) from None
        listener.settimeout(_TICK_SECONDS)
        self.port = listener.getsockname()[1]
        self._closing.clear()
        self._thread = threading.Thread(target=self._listen, args=[listener], daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop clients' commands and drop what was theirs. The database stays open."""
        self._closing.set()
        if self._thread:
            self._thread.join()
        for connection in self._connections:
            connection.hang_up()
        for connection in self._connections:
            connection.join()
        self._service.cursors.close_all()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _listen(self, listener: socket.socket) -> None:
        with listener:
            while not self._closing.is_set():
                self._accept(listener)
                for connection in self._connections:
                    connection.stop_if_abandoned()
                self._service.cursors.expire(time.monotonic())

    def _accept(self, listener: socket.socket) -> None:
        try:
            client, (host, port) = listener.accept()
        except TimeoutError:
            return
        except OSError:  # Out of descriptors, or the client has already left.
            self._closing.wait(_TICK_SECONDS)
            return
        if not self._make_room():
            client.close()
            return
        connection = ClientConnection(client, f"{host}:{port}", self._service)
        self._connections.append(connection)
        connection.start()

    def _make_room(self) -> bool:
        """Those without the password cannot keep out those who have it."""
        self._connections = [each for each in self._connections if each.is_alive()]
        if len(self._connections) < MAX_CONNECTIONS:
            return True
        if oldest := next((each for each in self._connections if each.is_anonymous), None):
            oldest.hang_up()
            oldest.join(_TICK_SECONDS)
        return oldest is not None
