"""The collections of a workspace, or of a server as far as its user may know."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mapfold.core.browsing.kinds import ListedCollection
from mapfold.core.browsing.sources import Query
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, ignoring
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

T = TypeVar("T")
Listing = dict[Namespace, ListedCollection]

_INTERNAL = ("admin", "config", "local")
_AT_ONCE = 8


def list_workspace(workspace: Database, watch: Watch) -> Listing:
    """With the default database first."""
    reply = workspace.command({"listDatabases": 1, "nameOnly": True}, watch)
    homes = [Namespace(entry["name"], "") for entry in reply["databases"]]
    listing: Listing = {}
    for home in sorted(homes, key=lambda home: (not home.is_default, home.database)):
        listing |= collections_in(workspace, home, watch)
    return listing


def list_collections(database: Database, connection: str, home: str, watch: Watch) -> Listing:
    """`home` is the database that the URI names, for a user who may list no others."""
    asking = {"listDatabases": 1, "nameOnly": True, "authorizedDatabases": True, "$db": "admin"}
    names = {entry["name"] for entry in _if_allowed(database, asking, watch).get("databases", ())}
    listing: Listing = {}
    for name in sorted(names.union(filter(None, [home])).difference(_INTERNAL), key=str.casefold):
        listing |= collections_in(database, Namespace(name, "", connection), watch)
    return listing


def collections_in(database: Database, home: Namespace, watch: Watch) -> Listing:
    """Those of the database that `home` lies in, by name, without MongoDB's own."""
    database = database.use(home.database)
    narrow = {"listCollections": 1, "nameOnly": True, "authorizedCollections": True}
    reply = _if_allowed(database, {"listCollections": 1}, watch)
    reply = reply or _if_allowed(database, narrow, watch)
    found = database.rows(reply, watch) if reply else ()
    return {
        home.beside(entry["name"]): ListedCollection.of(entry)
        for entry in sorted(found, key=lambda entry: entry["name"].casefold())
        if not (database.is_remote and _is_internal(entry["name"]))
    }


def estimate_sizes(database: Database, listing: Listing, watch: Watch) -> dict[Namespace, int]:
    """From metadata, which a workspace keeps exact. Those that it does not count are left out."""

    def size(namespace: Namespace) -> int | None:
        with ignoring(ErrorCode.Unauthorized):
            return Query(database, namespace).count(watch)
        return None

    names = [name for name, listed in listing.items() if listed.kind.stores_documents]
    sizes = zip(names, for_each(database, size, names), strict=True)
    return {namespace: size for namespace, size in sizes if size is not None}


def for_each(database: Database, ask: Callable[[Namespace], T], names: list[Namespace]) -> list[T]:
    """A server is asked several at a time, since each answer takes a round trip."""
    if not database.is_remote:
        return list(map(ask, names))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(ask, names))


def _is_internal(name: str) -> bool:
    return name.startswith("system.") and name != "system.js"


def _if_allowed(database: Database, command: Document, watch: Watch) -> Document:
    try:
        return database.command(command, watch)
    except Error as error:
        # The same code tells someone who has not logged in at all, which is no matter of rights.
        if error.code != ErrorCode.Unauthorized or "requires authentication" in error.message:
            raise
        return {}
