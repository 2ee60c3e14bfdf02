"""A collection's indexes, with their sizes and usage as far as the user may read those."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from msgspec import Struct, field

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

T = TypeVar("T")


class IndexUsage(Struct, frozen=True):
    """How many operations have used an index, summed over the shards."""

    operations: int
    since: datetime
    is_building: bool


class IndexListing(Struct, frozen=True):
    """`kind` is the collection's type in `listCollections`, and `sizes` the reply of `collStats`.

    `missing` has the reason for each of "indexes", "sizes" and "usage" that could not be read.
    """

    kind: str = "collection"
    indexes: list[Document] = field(default_factory=list)
    sizes: Document = field(default_factory=dict)
    usage: dict[str, IndexUsage] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)


def list_indexes(database: Database, collection: str, watch: Watch) -> IndexListing:
    entry = database.listing(collection, watch, nameOnly=True, authorizedCollections=True)
    kind = entry.get("type", "collection")
    if kind == "view":
        return IndexListing(kind)
    missing: dict[str, str] = {}

    def attempt(part: str, read: Callable[[], T]) -> T | None:
        """Each part takes a privilege of its own."""
        try:
            return read()
        except Error as error:
            watch.check()
            missing[part] = str(error)
            return None

    indexes = attempt("indexes", lambda: list(database.fetch({"listIndexes": collection}, watch)))
    sizes = attempt("sizes", lambda: database.command({"collStats": collection}, watch))
    usage = None
    if database.is_remote:
        usage = attempt("usage", lambda: _usage(database, collection, watch))
    return IndexListing(kind, indexes or [], sizes or {}, usage or {}, missing)


def is_built_in(index: Document) -> bool:
    """Whether it can be neither dropped nor hidden."""
    return index["name"] == "_id_" or bool(index.get("clustered"))


def _usage(database: Database, collection: str, watch: Watch) -> dict[str, IndexUsage]:
    command = {"aggregate": collection, "pipeline": [{"$indexStats": {}}], "cursor": {}}
    by_name: dict[str, list[Document]] = {}
    for row in database.fetch(command, watch):
        by_name.setdefault(row["name"], []).append(row)
    return {
        name: IndexUsage(
            sum(int(row["accesses"]["ops"]) for row in rows),
            min(row["accesses"]["since"] for row in rows),
            any(row.get("building") for row in rows),
        )
        for name, rows in by_name.items()
    }
