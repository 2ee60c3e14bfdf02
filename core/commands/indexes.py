"""Commands about indexes."""

from __future__ import annotations

from typing import Any

from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.notation import brief
from mapfold.core.query.indexes.building import ensure_indexes
from mapfold.core.query.indexes.index import Index
from mapfold.core.store import catalog
from mapfold.core.store.entries import drop_index
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document

_IGNORED = ("v", "ns", "background", "dropDups")  # MongoDB 8.0 accepts these, to no effect.
_FLAGS = ("unique", "sparse")


@command("createIndexes", options="indexes commitQuorum ignoreUnknownIndexOptions")
def create_indexes(request: Request) -> Document:
    """mongorestore always sends `ignoreUnknownIndexOptions`. Unknown ones are still refused."""
    specs = [_spec(each) for each in request.documents("indexes")]
    if not specs:
        raise Error(ErrorCode.BadValue, "createIndexes needs at least one index")
    with request.file.writing(request.watch):
        existing = catalog.find(request.file, request.namespace)
        collection = existing or catalog.create(request.file, request.namespace)
        before = len(Index.all_of(collection))
        ensure_indexes(collection, specs, request.watch)
        return {
            "numIndexesBefore": before,
            "numIndexesAfter": len(Index.all_of(collection)),
            "createdCollectionAutomatically": not existing,
        }


@command("listIndexes", options="cursor")
def list_indexes(request: Request) -> Document:
    with request.file.reading():
        indexes = Index.all_of(catalog.require(request.file, request.namespace))
        return request.cursor(
            request.namespace.collection, (canonical(index.spec) for index in indexes)
        )


@command("dropIndexes", "deleteIndexes", options="index")
def drop_indexes(request: Request) -> Document:
    wanted = request.value("index")
    with request.file.writing(request.watch):
        indexes = Index.all_of(catalog.require(request.file, request.namespace))
        names = wanted if type(wanted) is list else [wanted]
        chosen = indexes[1:] if wanted == "*" else [_named(indexes, name) for name in names]
        for index in {index.name: index for index in chosen}.values():
            if not index.stored:
                raise Error(ErrorCode.InvalidOptions, "the index on _id cannot be dropped")
            drop_index(index.collection, index.stored)
    return {"nIndexesWas": len(indexes)}


def _named(indexes: list[Index], wanted: Any) -> Index:
    part = "key" if type(wanted) is dict else "name"
    found = [index for index in indexes if sort_key(index.spec[part]) == sort_key(wanted)]
    if len(found) > 1:
        raise Error(181, f"several indexes have the key {brief(wanted)}; give a name")
    if not found:
        raise Error(ErrorCode.IndexNotFound, f"there is no index with the {part} {brief(wanted)}")
    return found[0]


def _spec(fields: Document) -> Document:
    if "textIndexVersion" in fields or "2dsphereIndexVersion" in fields:
        raise unsupported("text and geospatial indexes")
    known = ("key", "name", "partialFilterExpression", "hidden", *_FLAGS, *_IGNORED)
    options = Options("an index", fields, known)
    if options.flag("hidden"):
        raise unsupported("hidden indexes")
    key = options.document("key")
    name = options.text("name", "_".join(f"{path}_{way}" for path, way in key.items()))
    if name in ("", "*"):
        raise Error(ErrorCode.CannotCreateIndex, "an index needs a key and a name")
    spec = {"v": 2, "key": key, "name": name} | {
        flag: True for flag in _FLAGS if options.flag(flag)
    }
    if partial := options.document("partialFilterExpression", {}):
        spec["partialFilterExpression"] = partial
    return spec
