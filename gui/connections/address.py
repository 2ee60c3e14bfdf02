"""A URI without a password, in the parts that the connection dialog shows apart."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

_PARTS = re.compile(r"(\w[\w+]*://)?(?:([^/?]*)@)?([^/?]*)/?([^?]*)\??(.*)", re.DOTALL)


@dataclass(frozen=True)
class Address:
    """`user` is plain text, and the other parts are as the URI spells them."""

    scheme: str
    user: str
    hosts: str
    database: str
    options: tuple[str, ...]

    @classmethod
    def parse(cls, uri: str) -> Address:
        parts = _PARTS.fullmatch(uri.strip())
        assert parts
        scheme, user, hosts, database, options = parts.groups("")
        listed = tuple(filter(None, options.split("&")))
        return cls(scheme or "mongodb://", unquote(user), hosts, database, listed)

    def option(self, name: str) -> str:
        pairs = (option.partition("=") for option in self.options)
        return next((unquote(value) for key, _, value in pairs if key.lower() == name.lower()), "")

    def with_option(self, name: str, value: str) -> Address:
        """An empty value removes the option."""
        others = [each for each in self.options if each.partition("=")[0].lower() != name.lower()]
        return replace(self, options=(*others, *([f"{name}={quote(value)}"] if value else [])))

    def __str__(self) -> str:
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        options = f"?{'&'.join(self.options)}" if self.options else ""
        path = f"/{self.database}{options}" if self.database or options else ""
        return f"{self.scheme}{user}{self.hosts}{path}"
