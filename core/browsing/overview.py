"""A database's collections, with their counts, sizes and indexes."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.browsing.kinds import CollectionKind, ListedCollection
from mapfold.core.browsing.listing import collections_in, for_each
from mapfold.core.database import Database
from mapfold.core.errors import ErrorCode, ignoring
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch


class CollectionStatistics(Struct, frozen=True):
    """One collection's figures, with sizes in bytes.

    None is unknown: a view has no figures, a time series no count, and a user may lack the right.
    """

    namespace: Namespace
    listed: ListedCollection
    count: int | None = None
    size: int | None = None
    index_size: int | None = None
    indexes: tuple[str, ...] | None = None


def overview(database: Database, home: Namespace, watch: Watch) -> list[CollectionStatistics]:
    """Of the database that `home` lies in. No document is read."""
    listing = collections_in(database, home, watch)

    def measure(name: Namespace) -> CollectionStatistics:
        listed = listing[name]
        if listed.kind is not CollectionKind.VIEW:
            with ignoring(ErrorCode.Unauthorized), ignoring(ErrorCode.NamespaceNotFound):
                reply = database.use(name.database).command({"collStats": name.collection}, watch)
                count = int(reply["count"]) if listed.kind.stores_documents else None
                sizes = int(reply["size"]), int(reply["totalIndexSize"])
                return CollectionStatistics(name, listed, count, *sizes, tuple(reply["indexSizes"]))
        return CollectionStatistics(name, listed)

    return for_each(database, measure, list(listing))
