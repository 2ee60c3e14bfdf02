"""A collection's sizes. They count bytes of the stored form, not of BSON."""

from __future__ import annotations

from mapfold.core.command_options import Options
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.indexes.index import Index
from mapfold.core.store.collection import Collection
from mapfold.core.values.types import Document, integer


def scale_of(options: Options) -> int:
    if scale := options.count("scale", 1):
        return scale
    raise Error(ErrorCode.BadValue, "scale must be 1 or more")


def sizes_of(collection: Collection, scale: int) -> Document:
    size = collection.size()
    indexes = {index.name: index.entries.size() for index in Index.all_of(collection)}
    return {
        "ns": str(collection),
        "size": integer(size // scale),
        "count": integer(collection.count),
        "avgObjSize": size // max(collection.count, 1),
        "storageSize": integer(size // scale),
        "capped": False,
        "nindexes": len(indexes),
        "totalIndexSize": integer(sum(indexes.values()) // scale),
        "totalSize": integer((size + sum(indexes.values())) // scale),
        "indexSizes": {name: integer(each // scale) for name, each in indexes.items()},
        "scaleFactor": scale,
    }
