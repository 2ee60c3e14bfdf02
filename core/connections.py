"""A saved connection to a server, and its passwords, which are kept apart from the workspace."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING
from urllib.parse import quote

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.address import KEY_PASSWORD, Address, without_secrets

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "mapfold"
_LOGIN = re.compile(r"(\s*mongodb(?:\+srv)?://)([^:]*)(?::(.*))?(@[^@]*)", re.DOTALL)
_ESCAPED = re.compile(r"(?:[^%@:/?]|%[0-9a-fA-F]{2})*")
_OPTION = re.compile(r"\?\w+=")
_MAX_URI_LENGTH = 8000


@dataclass(frozen=True)
class Secrets:
    """The passwords of a connection's user and of its key file. It is false without either."""

    password: str = field(default="", repr=False)
    key_password: str = field(default="", repr=False)

    def __bool__(self) -> bool:
        return bool(self.password or self.key_password)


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
    def needed_secrets(self) -> list[str]:
        """The fields of `Secrets` without which it cannot connect."""
        address = Address.split(self.uri)
        needs = {"password": address.lacks_password, "key_password": address.has_encrypted_key}
        return [name for name, is_needed in needs.items() if is_needed]


def split_secrets(typed_uri: str) -> tuple[str, Secrets]:
    """The URI that may be saved and shown, and the passwords that were in it.

    A password that is not properly percent-escaped is taken as typed. Raises `Error` for what is
    no MongoDB URI, and for any other secret among the options, which would have nowhere to be kept.
    """
    if len(typed_uri) > _MAX_URI_LENGTH:
        raise Error(ErrorCode.FailedToParse, f"a URI has at most {_MAX_URI_LENGTH:,} characters")
    login = _LOGIN.fullmatch(typed_uri)
    # An @ in an option's value must not make a host of what follows it.
    if login and not _OPTION.search(typed_uri.rpartition("@")[0]):
        scheme, user, password, rest = login.groups("")
        typed_uri = f"{scheme}{_escaped(user)}:{_escaped(password)}{rest}"
    address = Address.parse(typed_uri)
    if address.with_option(KEY_PASSWORD, "").uri(secret_options=True) != str(address):
        raise Error(
            ErrorCode.BadValue,
            "a saved connection cannot hold a secret such as AWS_SESSION_TOKEN among its options; "
            "take it out of the URI",
        )
    return str(address), Secrets(address.password or "", address.option(KEY_PASSWORD))


class Passwords:
    """The system's keyring or, where that is absent or locked, this process's memory.

    Any call may wait for the user to unlock the keyring.
    """

    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._has_failed = False

    @property
    def is_durable(self) -> bool:
        """Whether a kept password outlasts this process. A locked keyring shows only once used."""
        return not self._has_failed and _keyring().priority > 0

    def get(self, connection: Connection, typed: Secrets | None = None) -> Secrets | None:
        """All that the connection needs, from `typed` or else as kept. None if any is missing."""
        found = {
            name: getattr(typed, name, "") or self._read(_entry(connection, name))
            for name in connection.needed_secrets
        }
        return Secrets(**found) if all(found.values()) else None

    def keep(self, connection: Connection, secrets: Secrets) -> None:
        """An empty one leaves what is kept."""
        for name, secret in asdict(secrets).items():
            if secret:
                self._known[entry := _entry(connection, name)] = secret
                with self._noting_failure():
                    _keyring().set_password(_SERVICE, entry, secret)

    def forget(self, connection: Connection) -> None:
        for each in fields(Secrets):
            self._known[entry := _entry(connection, each.name)] = ""
            with self._noting_failure():
                if _keyring().get_password(_SERVICE, entry) is not None:
                    _keyring().delete_password(_SERVICE, entry)

    def _read(self, entry: str) -> str:
        if entry not in self._known and self.is_durable:
            with self._noting_failure():
                return _keyring().get_password(_SERVICE, entry) or ""
        return self._known.get(entry, "")

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        from keyring.errors import KeyringError

        failures: tuple[type[Exception], ...] = (KeyringError,)
        if sys.platform == "win32":  # That backend lets the system's errors through.
            from win32ctypes.pywin32 import pywintypes

            failures += (pywintypes.error,)
        try:
            yield
        except failures:
            self._has_failed = True
        else:
            self._has_failed = False


def _keyring() -> KeyringBackend:
    import keyring

    return keyring.get_keyring()


def _entry(connection: Connection, secret: str) -> str:
    # Options such as tls, authMechanism and proxyHost decide where a password goes, and how
    # safely, as much as the hosts do. So a URI that differs at all gets another entry.
    uri = str(Address.split(connection.uri))
    digest = hashlib.sha256(uri.encode(errors="surrogatepass")).hexdigest()
    return f"{uri.partition('?')[0][:200]} {digest}" + ("" if secret == "password" else " key")


def _escaped(text: str) -> str:
    return text if _ESCAPED.fullmatch(text) else quote(text, safe="", errors="replace")
