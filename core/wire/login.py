"""The server's one account, and a connection's proof that it knows the password."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from scramp import ScramException, ScramMechanism
from scramp.core import ScramServer

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wire.throttle import LoginThrottle

# Clients written in C and C++ accept only MongoDB's own lengths of salt.
_SALT_BYTES = {"SCRAM-SHA-256": 28, "SCRAM-SHA-1": 16}
_ITERATIONS = 15_000
MECHANISMS = list(_SALT_BYTES)


class Account:
    def __init__(self, user: str, password: str) -> None:
        if not user or not password:
            raise Error(ErrorCode.BadValue, "the user's name and the password cannot be empty")
        self.user = user
        self.throttle = LoginThrottle()
        try:
            self._keys = {
                name: ScramMechanism(name).make_auth_info(
                    _secret(name, user, password), _ITERATIONS, secrets.token_bytes(size)
                )
                for name, size in _SALT_BYTES.items()
            }
        except (ScramException, UnicodeError):
            message = "the name or the password has a character that SCRAM does not allow"
            raise Error(ErrorCode.BadValue, message) from None

    def exchange(self, mechanism: str) -> ScramServer:
        return ScramMechanism(mechanism).make_server({self.user: self._keys[mechanism]}.get)


class Login:
    def __init__(self, account: Account, watch: Watch) -> None:
        self.is_authenticated = False
        self._account = account
        self._watch = watch
        self._exchange: ScramServer | None = None
        self._ends_early = False

    def start(self, command: Document) -> Document:
        mechanism, options = command.get("mechanism"), command.get("options")
        if mechanism not in MECHANISMS:
            message = f"mapfold authenticates with {' or '.join(MECHANISMS)} only"
            raise Error(ErrorCode.AuthenticationFailed, message)
        self._ends_early = type(options) is dict and bool(options.get("skipEmptyExchange"))
        self._exchange = None
        exchange = self._account.exchange(str(mechanism))
        with _refusing_faults():
            exchange.set_client_first(_payload(command))
        self._exchange = exchange
        return _step(exchange.get_server_first(), done=False)

    def proceed(self, command: Document) -> Document:
        exchange, self._exchange = self._exchange, None
        if exchange is None:
            if not self.is_authenticated:
                raise _failure()
            return _step("", done=True)  # Older clients end with an empty step.
        with self._account.throttle.turn(self._watch), _refusing_faults():
            exchange.set_client_final(_payload(command))
        self.is_authenticated = True
        return _step(exchange.get_server_final(), done=self._ends_early)

    def status(self, command: Document) -> Document:
        users = [{"user": self._account.user, "db": "admin"}] if self.is_authenticated else []
        roles = [{"role": "readWriteAnyDatabase", "db": "admin"}] if self.is_authenticated else []
        return {"authInfo": {"authenticatedUsers": users, "authenticatedUserRoles": roles}}

    def end(self, command: Document) -> Document:
        self.is_authenticated = False
        return {}


def _secret(mechanism: str, user: str, password: str) -> str:
    """MongoDB's SCRAM-SHA-1 starts from a digest rather than from the password."""
    if mechanism != "SCRAM-SHA-1":
        return password
    return hashlib.md5(f"{user}:mongo:{password}".encode(), usedforsecurity=False).hexdigest()


def _payload(command: Document) -> str:
    payload = command.get("payload")
    if not isinstance(payload, bytes):
        raise _failure()
    return payload.decode()


def _step(payload: str, *, done: bool) -> Document:
    return {"conversationId": 1, "done": done, "payload": payload.encode()}


@contextmanager
def _refusing_faults() -> Iterator[None]:
    try:
        yield
    except (ScramException, ValueError):
        raise _failure() from None


def _failure() -> Error:
    return Error(ErrorCode.AuthenticationFailed, "Authentication failed.")
