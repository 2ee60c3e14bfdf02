"""A saved connection to a server, and its password, which is kept apart from the workspace."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from mapfold.core.errors import Error, ErrorCode

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "mapfold"
_SCHEME = re.compile(r"mongodb(\+srv)?://")
_HOST = r"(?:\[[^\]@/?]+\]|[^\s:,@/?\[\]]+)(?::\d+)?"
_PLACE = re.compile(rf"{_HOST}(?:,{_HOST})*(?:/[^@/?]*)?")
_ESCAPED = re.compile(r"(?:[^%@:/?]|%[0-9a-fA-F]{2})*")
_SECRET_OPTION = re.compile(r"pass|pwd|secret|token", re.IGNORECASE)
_PLAIN_PROPERTY = re.compile(
    r"(SERVICE_(NAME|HOST|REALM)|CANONICALIZE_HOST_NAME|ENVIRONMENT|TOKEN_RESOURCE):"
)
_WITHOUT_PASSWORD = {"MONGODB-X509", "MONGODB-OIDC", "GSSAPI"}
_MAX_URI_LENGTH = 8000


@dataclass(frozen=True)
class Connection:
    name: str
    uri: str
    colour: str
    is_writable: bool = False

    def __post_init__(self) -> None:
        if ":" in _parts(self.uri).credentials:
            raise Error(ErrorCode.BadValue, "a saved connection's URI cannot hold a password")

    @property
    def needs_password(self) -> bool:
        parts = _parts(self.uri)
        mechanism = dict(_options(parts.query)).get("authmechanism")
        return bool(parts.credentials) and mechanism not in _WITHOUT_PASSWORD


def split_secrets(typed_uri: str) -> tuple[str, str | None]:
    """The URI that may be saved and shown, and the password that was in it.

    A password that is not properly percent-escaped is taken as typed. Raises `Error` for what is
    no MongoDB URI, and for a secret among the options, which would have nowhere to be kept.
    """
    parts = _parts(typed_uri.strip())
    user, _, password = parts.credentials.partition(":")
    if parts.credentials and not user:
        raise Error(ErrorCode.FailedToParse, "the URI has a password but no user name")
    login = f"{quote(user, safe='%+')}@" if user else ""
    if _ESCAPED.fullmatch(password):
        with suppress(UnicodeDecodeError):
            password = unquote(password, errors="strict")
    return f"{parts.scheme}{login}{parts.place}{parts.query}", password or None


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
    digest = hashlib.sha256(connection.uri.encode(errors="surrogatepass")).hexdigest()
    return f"{connection.uri.partition('?')[0][:200]} {digest}"


@dataclass(frozen=True)
class _Parts:
    scheme: str
    credentials: str
    place: str
    query: str


def _parts(uri: str) -> _Parts:
    """Errors never quote the URI: in a malformed one, any part may be the password."""
    scheme = _SCHEME.match(uri)
    if not scheme:
        raise Error(ErrorCode.FailedToParse, "a URI starts with mongodb:// or mongodb+srv://")
    if len(uri) > _MAX_URI_LENGTH:
        raise Error(ErrorCode.FailedToParse, f"a URI has at most {_MAX_URI_LENGTH:,} characters")
    rest = uri[scheme.end() :]
    for end in re.finditer(r"\?|\Z", rest):
        credentials, _, place = rest[: end.start()].rpartition("@")
        query = rest[end.start() :]
        if _PLACE.fullmatch(place) and ("@" not in query or _starts_with_an_option(query)):
            _refuse_secret_options(query)
            return _Parts(scheme[0], credentials, place, query)
    message = "the URI names no host; it should look like mongodb://user@host:27017/database"
    raise Error(ErrorCode.FailedToParse, message)


def _starts_with_an_option(query: str) -> bool:
    """Tells an @ in an option's value from the one that ends a password with a ? in it."""
    from pymongo.common import URI_OPTIONS_VALIDATOR_MAP

    return next(_options(query))[0] in URI_OPTIONS_VALIDATOR_MAP


def _options(query: str) -> Iterator[tuple[str, str]]:
    for option in re.split("[&;?]", query[1:]):
        name, _, value = option.partition("=")
        yield unquote(name).lower(), unquote(value)


def _refuse_secret_options(query: str) -> None:
    for name, value in _options(query):
        if name == "authmechanismproperties":
            is_secret = not all(_PLAIN_PROPERTY.match(each) for each in value.split(","))
        else:
            is_secret = bool(_SECRET_OPTION.search(name))
        if is_secret:
            raise Error(
                ErrorCode.BadValue,
                "a saved connection cannot hold a secret among its options, such as "
                "tlsCertificateKeyFilePassword or AWS_SESSION_TOKEN; take it out of the URI",
            )
