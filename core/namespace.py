"""The full name of a collection."""

from __future__ import annotations

import re
import uuid
from dataclasses import dataclass

from mapfold.core.errors import Error, ErrorCode

DEFAULT_DATABASE = "test"
STORED_FUNCTIONS = "system.js"  # The collection whose entries JavaScript sees as globals.


@dataclass(frozen=True)
class Namespace:
    """A collection of a database, which `str` writes as MongoDB does: `test.orders`.

    `connection` names a saved connection. It is empty for the workspace, and within a `Database`.
    A name may be half typed, so a command's names go through `checked`.
    """

    database: str
    collection: str
    connection: str = ""

    def __str__(self) -> str:
        return f"{self.database}.{self.collection}"

    @classmethod
    def checked(cls, database: str, collection: str) -> Namespace:
        """Raises `Error` for a name that MongoDB would refuse."""
        namespace = cls(database, collection)
        if not re.fullmatch(r'[^/\\. "$\x00]{1,63}', database):
            rule = 'it takes 1 to 63 characters, without spaces or any of / \\ . " $'
            raise Error(ErrorCode.InvalidNamespace, f"{database!r} cannot name a database: {rule}")
        if not re.fullmatch(r"[^.$\x00][^$\x00]*", collection) or len(str(namespace)) > 255:
            rule = "it cannot be empty or very long, hold a $, or start with a dot"
            message = f"{collection!r} cannot name a collection: {rule}"
            raise Error(ErrorCode.InvalidNamespace, message)
        return namespace

    @classmethod
    def parse(cls, text: str) -> Namespace:
        database, dot, name = text.partition(".")
        if not dot:
            raise Error(ErrorCode.InvalidNamespace, f"name the database too, as in test.{text}")
        return cls.checked(database, name)

    @classmethod
    def unique(cls, database: str, prefix: str) -> Namespace:
        return cls.checked(database, f"{prefix}{uuid.uuid4().hex[:12]}")

    @property
    def is_default(self) -> bool:
        return self.database == DEFAULT_DATABASE

    @property
    def label(self) -> str:
        """What the user sees: `orders`, `shop.orders` or `Production: shop.orders`."""
        name = self.collection if self.is_default else str(self)
        return f"{self.connection}: {name}" if self.connection else name

    def beside(self, collection: str) -> Namespace:
        """Another collection of the same database."""
        return Namespace(self.database, collection, self.connection)

    def is_beside(self, other: Namespace) -> bool:
        return (self.connection, self.database) == (other.connection, other.database)
