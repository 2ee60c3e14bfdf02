"""A server's URI, with its secrets kept apart. No message here quotes what may be a password."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote_plus

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import DEFAULT_DATABASE

KEY_FILE, KEY_PASSWORD = "tlsCertificateKeyFile", "tlsCertificateKeyFilePassword"

_PEM_BYTES = 2**20
_ENCRYPTED = re.compile(rb"BEGIN ENCRYPTED PRIVATE KEY|Proc-Type: 4,ENCRYPTED")
_SCHEME = re.compile(r"mongodb(?:\+srv)?://")
_PARTS = re.compile(
    r"(?P<scheme>\w[\w+]*://)?(?:(?P<user>[^:/?]*)(?::(?P<password>[^/]*))?@)?"
    r"(?P<hosts>[^/?]*)/?(?P<path>[^?]*)\??(?P<query>.*)",
    re.DOTALL,
)
_HOST = re.compile(r"(?:\[[\w:.%]+\]|[\w.%-]+)(?::\d{1,5})?")
_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
_SECRET_OPTION = re.compile(r"password|authMechanismProperties", re.IGNORECASE)
_MISTYPED_COLON = re.compile(r"^[^=]*[; ]")  # Not in the subject of a certificate.
_MISPLACED_SECRET = re.compile(r"(?:^[^?]*?|[?&;]\w+=[^&;]*?)password=", re.IGNORECASE)
_ESCAPING = "in a name, a password or an option, write @ as %40, / as %2F, & as %26 and % as %25"
_WITH_PASSWORD = frozenset({"", "DEFAULT", "SCRAM-SHA-1", "SCRAM-SHA-256", "PLAIN"})


@dataclass(frozen=True)
class Address:
    """A URI's parts. `user`, `path` and the options' values are escaped, as they were written."""

    scheme: str
    user: str
    hosts: str
    path: str
    options: tuple[tuple[str, str], ...] = field(repr=False)
    password: str | None = field(repr=False)

    @classmethod
    def split(cls, uri: str) -> Address:
        """The parts of any text, such as a URI that is half typed. Nothing is checked."""
        parts = _parts(uri)
        pairs = (pair.partition("=") for pair in _pairs(parts["query"]))
        options = tuple((name, value) for name, _, value in pairs)
        password = unquote_plus(parts["password"]) or None
        scheme = parts["scheme"] or "mongodb://"
        return cls(scheme, parts["user"], parts["hosts"], parts["path"], options, password)

    @classmethod
    def parse(cls, uri: str) -> Address:
        parts = _parts(uri)
        if not _SCHEME.fullmatch(scheme := parts["scheme"]):
            raise _malformed("it must start with mongodb:// or mongodb+srv://")
        has_stray_at = uri.count("@") != (1 if parts["user"] else 0)
        if has_stray_at or "/" in parts["path"] or _STRAY_PERCENT.search(parts["password"]):
            raise _malformed(_ESCAPING)
        hides_password = not parts["password"] and _MISTYPED_COLON.search(parts["user"])
        if hides_password or not all(map(_HOST.fullmatch, parts["hosts"].split(","))):
            raise _malformed(f"write {scheme}USER:PASSWORD@HOST:PORT/DATABASE; {_ESCAPING}")
        if _MISPLACED_SECRET.search(f"/{parts['path']}?{parts['query']}"):
            raise _malformed("write ? before the first option, and & before each of the others")
        _check_options(parts["query"])
        return cls.split(uri)

    def __str__(self) -> str:
        return self.uri(secret_options=False)

    def uri(self, *, secret_options: bool) -> str:
        """The URI, without the user's password."""
        query = "&".join(
            f"{name}={value}"
            for name, value in self.options
            if secret_options or not _is_secret(name, value)
        )
        user = f"{self.user}@" if self.user else ""
        return f"{self.scheme}{user}{self.hosts}/{self.path}" + (f"?{query}" if query else "")

    def option(self, name: str) -> str:
        given = {each.lower(): value for each, value in self.options}
        return unquote_plus(given.get(name.lower(), ""))

    def with_option(self, name: str, value: str) -> Address:
        """An empty value removes the option."""
        others = tuple(each for each in self.options if each[0].lower() != name.lower())
        return replace(self, options=(*others, (name, quote(value))) if value else others)

    def with_login(self, name: str) -> Address:
        return replace(self, user=quote(name, safe=""))

    @property
    def login(self) -> str:
        return unquote_plus(self.user)

    @property
    def named_database(self) -> str:
        return unquote_plus(self.path)

    @property
    def database(self) -> str:
        return self.named_database or DEFAULT_DATABASE

    @property
    def lacks_password(self) -> bool:
        """Whether it names a user who logs in with a password, and gives none."""
        uses_password = self.option("authMechanism") in _WITH_PASSWORD
        return bool(self.user) and uses_password and not self.password

    @property
    def key_file(self) -> str:
        return self.option(KEY_FILE)

    @property
    def has_encrypted_key(self) -> bool:
        """Whether it names a key file that needs a password. This reads the file."""
        path = Path(self.key_file)
        with suppress(OSError, ValueError):  # Connecting tells what is wrong with the file.
            if path.is_file():
                with path.open("rb") as file:
                    return bool(_ENCRYPTED.search(file.read(_PEM_BYTES)))
        return False

    def scrubbed(self, text: str) -> str:
        """`text` without the secret options' values, which pymongo quotes if it dislikes them."""
        for name, value in self.options:
            if _is_secret(name, value) and value:
                pieces = re.split("[,:]", unquote_plus(value))
                for secret in filter(None, (value, unquote_plus(value), *pieces)):
                    text = text.replace(secret, "…")
        return text


def without_secrets(uri: str) -> str:
    """A URI that is safe to show and to store. In a malformed one, any part may be the password."""
    try:
        return str(Address.parse(uri))
    except Error:
        scheme = _SCHEME.match(uri.strip())
        return f"{scheme[0] if scheme else ''}…"


def _is_secret(name: str, value: str) -> bool:
    if name.lower() == "authmechanismproperties":  # Most are settings, such as SERVICE_NAME.
        return bool(re.search(r"token(?!_resource)|secret|password", unquote_plus(value), re.I))
    return bool(_SECRET_OPTION.search(name))


def _parts(uri: str) -> dict[str, str]:
    parts = _PARTS.fullmatch(uri.strip())
    assert parts
    return parts.groupdict("")


def _pairs(query: str) -> list[str]:
    return [pair for pair in re.split("[&;]", query) if pair]


def _check_options(query: str) -> None:
    """pymongo only warns of an unknown option, and a mistyped `tls` would go unencrypted."""
    from pymongo.common import URI_OPTIONS_VALIDATOR_MAP  # Slow, and `split` does without.

    earlier: list[str] = []
    for pair in _pairs(query):
        name, equals, _ = pair.partition("=")
        if not equals or name.lower() not in URI_OPTIONS_VALIDATOR_MAP:
            if any(map(_SECRET_OPTION.search, earlier)) or not equals:
                raise _malformed(f"an option is unknown, or is not NAME=VALUE; {_ESCAPING}")
            raise _malformed(f"there is no option named {name}")
        earlier.append(name)


def _malformed(reason: str) -> Error:
    return Error(ErrorCode.FailedToParse, f"this is not a valid URI: {reason}")
