"""pymongo's client, set up to notice a lost server quickly and to let a command be steered."""

from __future__ import annotations

import os
import ssl
import sys
import threading
from typing import Any

from pymongo import MongoClient, monitoring, uri_parser
from pymongo.server_description import ServerDescription

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.remote.address import KEY_PASSWORD, Address
from mapfold.core.values.types import Document

Client = MongoClient[Document]
Host = tuple[str, int | None]

# A frozen server is noticed when a heartbeat is overdue: after the sum of the last two.
_TIMEOUTS = {
    "serverSelectionTimeoutMS": 5000,
    "connectTimeoutMS": 4000,
    "heartbeatFrequencyMS": 1000,
}


class Withdrawn(BaseException):
    """Keeps a stopped command from being sent. pymongo would swallow a listener's `Exception`."""


class Route:
    """Where one command must go, and then where it went. `with` applies it to this thread."""

    def __init__(self, name: str, host: Host | None) -> None:
        self.name = name
        self.host = host
        self.was_sent = False
        self._is_withdrawn = False
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        _thread.route = self

    def __exit__(self, *exception: object) -> None:
        _thread.route = None

    def withdraw(self) -> bool:
        """Return whether that came in time, so that no server will ever see the command."""
        with self._lock:
            self._is_withdrawn = True
            return not self.was_sent

    def mark_sent(self, host: Host) -> None:
        with self._lock:
            if self._is_withdrawn:
                raise Withdrawn
            self.host, self.was_sent = host, True


class _Thread(threading.local):
    route: Route | None = None


_thread = _Thread()


class _SendListener(monitoring.CommandListener):
    def started(self, event: monitoring.CommandStartedEvent) -> None:
        if (route := _thread.route) and event.command_name == route.name:
            route.mark_sent(event.connection_id)

    def succeeded(self, event: monitoring.CommandSucceededEvent) -> None:
        pass

    def failed(self, event: monitoring.CommandFailedEvent) -> None:
        pass


def _on_route(servers: list[ServerDescription]) -> list[ServerDescription]:
    host = _thread.route and _thread.route.host
    return [server for server in servers if not host or server.address == host]


def connect(address: Address) -> Client:
    """For `mongodb+srv://` this may wait for DNS."""
    uri = address.uri(secret_options=True)
    if query := uri.partition("?")[2]:
        uri_parser.split_options(query)  # The client would skip a bad value with a warning.
    if address.option("loadBalanced") == "true":
        raise unsupported("loadBalanced=true; connect to the routers themselves")
    if address.lacks_password:
        raise Error(ErrorCode.AuthenticationFailed, f"{address.login} needs a password")
    if address.has_encrypted_key and not address.option(KEY_PASSWORD):
        # OpenSSL would wait for it on the terminal, where nobody may be looking.
        message = f"{address.key_file} is encrypted, and needs its password ({KEY_PASSWORD})"
        raise Error(ErrorCode.AuthenticationFailed, message)
    defaults = {**_TIMEOUTS, "appName": "mapfold"}
    options: dict[str, Any] = {n: value for n, value in defaults.items() if not address.option(n)}
    if address.password:
        options["password"] = address.password
    _ensure_authorities()
    return MongoClient(
        uri,
        connect=False,
        timeoutMS=None,  # `Transport` keeps it: pymongo would add a maxTimeMS that getMore refuses.
        server_selector=_on_route,
        event_listeners=[_SendListener()],
        **options,
    )


def _ensure_authorities() -> None:
    """Give OpenSSL Mozilla's certificates if it has none of its own.

    Python on macOS does not read the keychain, and a bundle's OpenSSL looks for them where the
    system that built it had them. The option `tlsCAFile` would also turn TLS on.
    """
    own = ssl.get_default_verify_paths()
    if sys.platform != "win32" and not (own.cafile or own.capath):
        import certifi

        os.environ.setdefault(own.openssl_cafile_env, certifi.where())
