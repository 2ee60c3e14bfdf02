"""Sizes of collections and databases. They count bytes of the stored form, not of BSON."""

from __future__ import annotations

from mapfold.core.commands.request import Request, command
from mapfold.core.query.language import parse_filter
from mapfold.core.query.sizes import scale_of, sizes_of
from mapfold.core.store import catalog
from mapfold.core.store.collection import Collection
from mapfold.core.values.types import Document, integer


@command("collStats", "collstats", options="scale")
def collection_statistics(request: Request) -> Document:
    with request.file.reading():
        return sizes_of(catalog.require(request.file, request.namespace), scale_of(request))


@command("dbStats", "dbstats", options="scale freeStorage")
def database_statistics(request: Request) -> Document:
    scale = scale_of(request)
    with request.file.reading():
        entries = _by_database(request).get(request.database, [])
        each = [sizes_of(one, 1) for one in entries if not one.is_view]
    count, size, indexes, index_size = (
        sum(sizes[name] for sizes in each)
        for name in ("count", "size", "nindexes", "totalIndexSize")
    )
    return {
        "db": request.database,
        "collections": len(each),
        "views": len(entries) - len(each),
        "objects": integer(count),
        "avgObjSize": size / count if count else 0.0,
        "dataSize": size / scale,
        "storageSize": size / scale,
        "indexes": indexes,
        "indexSize": index_size / scale,
        "totalSize": (size + index_size) / scale,
        "scaleFactor": scale,
    }


@command("listDatabases", options="filter nameOnly authorizedDatabases")
def list_databases(request: Request) -> Document:
    wanted = parse_filter(request.document("filter", {}), request.context)
    rows: list[Document] = []
    with request.file.reading():
        for name, collections in _by_database(request).items():
            rows.append({"name": name})
            if not request.flag("nameOnly"):
                size = sum(collection.size() for collection in collections)
                rows[-1] |= {"sizeOnDisk": integer(size), "empty": False}
    return {"databases": list(filter(wanted.matches, rows))}


def _by_database(request: Request) -> dict[str, list[Collection]]:
    databases: dict[str, list[Collection]] = {}
    for collection in catalog.collections(request.file):
        if not collection.hidden:
            databases.setdefault(collection.database, []).append(collection)
    return databases
