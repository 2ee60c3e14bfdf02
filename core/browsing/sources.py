"""Where a view's documents come from. Reading a source is slow work, for a task."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Protocol

from msgspec import Struct

from mapfold.core.browsing.cells import Column
from mapfold.core.database import Database
from mapfold.core.insight.builders.columns import field_expression, has_path
from mapfold.core.namespace import Namespace
from mapfold.core.transfer.writers.batch import ExportQuery
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

PAGE_SIZE = 200

Documents = Generator[Document, None, None]


class ColumnSort(Struct, frozen=True):
    column: Column
    descending: bool


class DocumentSource(Protocol):
    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents: ...


class SortedSource(Struct, frozen=True):
    source: DocumentSource
    order: ColumnSort | None = None


@dataclass(frozen=True)
class Query:
    """The documents of a collection that match a filter. A `limit` of 0 is none.

    A `ColumnSort` overrides `sort`, but never changes which documents `skip` and `limit` leave.
    """

    database: Database
    namespace: Namespace
    filter: Document = field(default_factory=dict)
    sort: Document = field(default_factory=dict)
    projection: Document = field(default_factory=dict)
    skip: int = 0
    limit: int = 0

    @property
    def bounds(self) -> Document:
        """Those of `skip` and `limit` that are set."""
        return {name: n for name, n in {"skip": self.skip, "limit": self.limit}.items() if n}

    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents:
        yield from self.found(order).documents(watch)

    def found(self, order: ColumnSort | None) -> ExportQuery:
        if order and (self.bounds or not has_path(order.column)):
            command = self._sorting_pipeline(order)
        else:
            command = self._find(order)
        return ExportQuery(self.database.use(self.namespace.database), command)

    def count(self, watch: Watch) -> int:
        count = {"count": self.namespace.collection, "query": self.filter, **self.bounds}
        return int(self.database.use(self.namespace.database).command(count, watch)["n"])

    def _find(self, order: ColumnSort | None) -> Document:
        find = {"find": self.namespace.collection, "filter": self.filter, "batchSize": PAGE_SIZE}
        if order:
            find["sort"] = {".".join(order.column): -1 if order.descending else 1}
        elif self.sort:
            find["sort"] = self.sort
        if self.projection:
            find["projection"] = self.projection
        return find | self.bounds

    def _sorting_pipeline(self, order: ColumnSort) -> Document:
        """`find` cannot sort after its limit, or by a field whose name has a dot or a `$`."""
        pipeline = [
            {"$match": self.filter},
            *([{"$sort": self.sort}] if self.sort and self.bounds else []),
            *({f"${name}": count} for name, count in self.bounds.items()),
            *sorting_stages(order),
            *([{"$project": self.projection}] if self.projection else []),
        ]
        options = {"cursor": {"batchSize": PAGE_SIZE}, "allowDiskUse": True}
        return {"aggregate": self.namespace.collection, "pipeline": pipeline, **options}


def sorting_stages(order: ColumnSort) -> list[Document]:
    """They also sort by a field whose name has a dot or a `$`."""
    return [
        {"$replaceWith": {"key": field_expression(order.column), "document": "$$ROOT"}},
        {"$sort": {"key": -1 if order.descending else 1}},
        {"$replaceWith": "$document"},
    ]
