"""Where a view's documents come from. Reading a source is slow work, for a task."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Protocol

from mapfold.core.database import DEFAULT_DATABASE, Database
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui.documents.cells import Column

PAGE_SIZE = 200

Documents = Generator[Document, None, None]


@dataclass(frozen=True)
class Namespace:
    """`connection` names a server's connection, and is empty for the workspace."""

    database: str
    collection: str
    connection: str = ""

    @property
    def is_default(self) -> bool:
        return self.database == DEFAULT_DATABASE

    def beside(self, collection: str) -> Namespace:
        """Another collection of the same database."""
        return Namespace(self.database, collection, self.connection)

    def is_beside(self, other: Namespace) -> bool:
        return (self.connection, self.database) == (other.connection, other.database)

    def __str__(self) -> str:
        name = self.collection if self.is_default else f"{self.database}.{self.collection}"
        return f"{self.connection}: {name}" if self.connection else name


@dataclass(frozen=True)
class Order:
    column: Column
    descending: bool


class Source(Protocol):
    def documents(self, order: Order | None, watch: Watch) -> Documents: ...


@dataclass(frozen=True)
class Query:
    """The documents of a collection that match a filter. An `Order` overrides `sort`."""

    database: Database
    namespace: Namespace
    filter: Document = field(default_factory=dict)
    sort: Document = field(default_factory=dict)
    projection: Document = field(default_factory=dict)

    def documents(self, order: Order | None, watch: Watch) -> Documents:
        find = {"find": self.namespace.collection, "filter": self.filter, "batchSize": PAGE_SIZE}
        if order:
            find["sort"] = {".".join(order.column): -1 if order.descending else 1}
        elif self.sort:
            find["sort"] = self.sort
        if self.projection:
            find["projection"] = self.projection
        reply = self.database.use(self.namespace.database).command(find, watch)
        yield from self.database.rows(reply, watch)

    def count(self, watch: Watch) -> int:
        count = {"count": self.namespace.collection, "query": self.filter}
        return int(self.database.use(self.namespace.database).command(count, watch)["n"])
