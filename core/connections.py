"""A saved connection to a server, and its password, which is kept apart from the workspace."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.address import Address, without_secrets

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "mapfold"
_LOGIN = re.compile(r"(\s*mongodb(?:\+srv)?://)([^:]*)(?::(.*))?(@[^@]*)", re.DOTALL)
_ESCAPED = re.compile(r"(?:[^%@:/?]|%[0-9a-fA-F]{2})*")
_OPTION = re.compile(r"\?\w+=")
_MAX_URI_LENGTH = 8000


@dataclass(frozen=True)
class Connection:
    """A server's saved settings. A secret in the URI is removed, and an unreadable URI blanked."""

    name: str
    uri: str
    colour: str
    is_writable: bool = False

    def __post_init__(self) -> None:
        safe = without_secrets(self.uri)
        if Address.split(safe) != Address.split(self.uri):
            object.__setattr__(self, "uri", safe)

    @property
    def needs_password(self) -> bool:
        return Address.split(self.uri).lacks_password


def split_secrets(typed_uri: str) -> tuple[str, str | None]:
    """The URI that may be saved and shown, and the password that was in it.

    A password that is not properly percent-escaped is taken as typed. Raises `Error` for what is
    no MongoDB URI, and for a secret among the options, which would have nowhere to be kept.
    """
    if len(typed_uri) > _MAX_URI_LENGTH:
        raise Error(ErrorCode.FailedToParse, f"a URI has at most {_MAX_URI_LENGTH:,} characters")
    login = _LOGIN.fullmatch(typed_uri)
    # An @ in an option's value must not make a host of what follows it.
    if login and not _OPTION.search(typed_uri.rpartition("@")[0]):
        scheme, user, password, rest = login.groups("")
        typed_uri = f"{scheme}{_escaped(user)}:{_escaped(password)}{rest}"
    address = _address(typed_uri)
    return str(address), address.password


class Passwords:
    """The system's keyring or, where that is absent or locked, this process's memory.

    Any call may wait for the user to unlock the keyring.
    """

    def __init__(self) -> None:
        self._known: dict[str, str | None] = {}
        self._has_failed = False

    @property
    def is_durable(self) -> bool:
        """Whether a kept password outlasts this process. A locked keyring shows only once used."""
        return not self._has_failed and _keyring().priority > 0

    def get(self, connection: Connection) -> str | None:
        entry = _entry(connection)
        if entry in self._known:
            return self._known[entry]
        if connection.needs_password and self.is_durable:
            with self._noting_failure():
                return _keyring().get_password(_SERVICE, entry)
        return None

    def keep(self, connection: Connection, password: str) -> None:
        entry = _entry(connection)
        self._known[entry] = password
        with self._noting_failure():
            _keyring().set_password(_SERVICE, entry, password)

    def forget(self, connection: Connection) -> None:
        entry = _entry(connection)
        self._known[entry] = None
        with self._noting_failure():
            if _keyring().get_password(_SERVICE, entry) is not None:
                _keyring().delete_password(_SERVICE, entry)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        from keyring.errors import KeyringError

        try:
            yield
        except KeyringError:
            self._has_failed = True
        else:
            self._has_failed = False


def _keyring() -> KeyringBackend:
    import keyring

    return keyring.get_keyring()


def _entry(connection: Connection) -> str:
    # Options such as tls, authMechanism and proxyHost decide where a password goes, and how
    # safely, as much as the hosts do. So a URI that differs at all gets another entry.
    uri = str(Address.split(connection.uri))
    digest = hashlib.sha256(uri.encode(errors="surrogatepass")).hexdigest()
    return f"{uri.partition('?')[0][:200]} {digest}"


def _escaped(text: str) -> str:
    return text if _ESCAPED.fullmatch(text) else quote(text, safe="", errors="replace")


def _address(uri: str) -> Address:
    address = Address.parse(uri)
    if address.uri(secret_options=True) != str(address):
        raise Error(
            ErrorCode.BadValue,
            "a saved connection cannot hold a secret among its options, such as "
            "tlsCertificateKeyFilePassword or AWS_SESSION_TOKEN; take it out of the URI",
        )
    return address
