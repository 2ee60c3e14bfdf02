"""The collections of a workspace, or of a server as far as its user may know."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from mapfold.core.browsing.sources import Query
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, ignoring
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

Listing = dict[Namespace, bool]  # Whether the server knows its size without reading it.

_INTERNAL = ("admin", "config", "local")
_AT_ONCE = 8


def count_collections(workspace: Database, watch: Watch) -> dict[Namespace, int]:
    """Each collection's exact size, with the default database first."""
    names = []
    for entry in workspace.command({"listDatabases": 1, "nameOnly": True}, watch)["databases"]:
        reply = workspace.use(entry["name"]).command({"listCollections": 1}, watch)
        names += [Namespace(entry["name"], found["name"]) for found in workspace.rows(reply)]
    names.sort(key=lambda name: (not name.is_default, name.database, name.collection.lower()))
    return {name: Query(workspace, name).count(watch) for name in names}


def list_collections(database: Database, connection: str, home: str, watch: Watch) -> Listing:
    """`home` is the database that the URI names, for a user who may list no others."""
    asking = {"listDatabases": 1, "nameOnly": True, "authorizedDatabases": True, "$db": "admin"}
    names = {entry["name"] for entry in _if_allowed(database, asking, watch).get("databases", ())}
    listing: Listing = {}
    asking = {"listCollections": 1, "nameOnly": True, "authorizedCollections": True}
    for name in sorted(names.union(filter(None, [home])).difference(_INTERNAL), key=str.casefold):
        reply = _if_allowed(database.use(name), asking, watch)
        found = database.rows(reply, watch) if reply else ()
        for entry in sorted(found, key=lambda entry: entry["name"].casefold()):
            if entry["name"] == "system.js" or not entry["name"].startswith("system."):
                is_stored = entry.get("type", "collection") == "collection"
                listing[Namespace(name, entry["name"], connection)] = is_stored
    return listing


def estimate_sizes(
    database: Database, namespaces: list[Namespace], watch: Watch
) -> dict[Namespace, int]:
    """From the server's metadata. Those that cannot be counted are left out."""

    def size(namespace: Namespace) -> int | None:
        with ignoring(ErrorCode.Unauthorized):
            return Query(database, namespace).count(watch)
        return None

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        sizes = dict(zip(namespaces, pool.map(size, namespaces), strict=True))
    return {namespace: size for namespace, size in sizes.items() if size is not None}


def _if_allowed(database: Database, command: Document, watch: Watch) -> Document:
    try:
        return database.command(command, watch)
    except Error as error:
        # The same code tells someone who has not logged in at all, which is no matter of rights.
        if error.code != ErrorCode.Unauthorized or "requires authentication" in error.message:
            raise
        return {}
