"""Commands about collections and databases."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing

from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.query.encoding import EncodedDocument
from mapfold.core.query.indexes.building import copy_indexes
from mapfold.core.query.indexes.index import ID_SPEC
from mapfold.core.query.language import parse_filter
from mapfold.core.query.staging import entries_of
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog
from mapfold.core.store.collection import Collection
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document


@command("create", options="hidden idIndex")
def create(request: Request) -> Document:
    """`hidden` is mapfold's own: a collection to fill and then `publish`."""
    id_index = Options("idIndex", request.document("idIndex", {}), ("key", "name", "ns", "v"))
    if id_index.document("key", {"_id": 1}) != {"_id": 1}:
        raise Error(ErrorCode.BadValue, "the key of idIndex must be {_id: 1}")
    with request.file.writing(request.watch):
        if request.flag("hidden"):
            catalog.create(request.file, request.namespace, hidden=True)
        else:
            catalog.find_or_create(request.file, request.namespace)
    return {}


@command("drop")
def drop(request: Request) -> Document:
    with request.file.writing(request.watch):
        collection = catalog.find(request.file, request.namespace)
        if not collection:
            return {}
        indexes = len(collection.indexes()) + 1
        catalog.abandon(collection)
    return {"nIndexesWas": indexes, "ns": str(collection)}


@command("publish", options="drop onDuplicate databases")
def publish(request: Request) -> Document:
    """Move hidden collections into place atomically: `{publish: {hidden: target}}`.

    The command is mapfold's own. `databases` has the database of each one that lies in another.
    """
    moves, databases = request.document("publish"), request.document("databases", {})
    homes = Options("publish", databases, moves)
    targets = Options("publish", moves, moves)
    policy = request.text("onDuplicate", "fail")
    if policy not in _ON_DUPLICATE:
        raise Error(ErrorCode.BadValue, f"onDuplicate is one of {', '.join(_ON_DUPLICATE)}")
    landed = []
    with request.file.writing(request.watch):
        for name in moves:
            database = homes.text(name, request.database)
            source = catalog.require(request.file, Namespace.checked(database, name))
            target = Namespace.checked(database, targets.text(name))
            try:
                duplicates = _publish_one(request, source, target, policy)
            except Error as error:
                error.details["collection"] = target.collection
                raise
            skipped = duplicates if policy == "skip" else 0
            landed.append({"n": source.count - skipped, "nDuplicates": duplicates})
    return {"landed": landed}


def _publish_one(request: Request, source: Collection, target: Namespace, policy: str) -> int:
    """Return how many of the documents had an `_id` that was taken."""
    if not source.hidden:
        raise Error(ErrorCode.IllegalOperation, f"{source} is not a hidden collection")
    existing = catalog.find(request.file, target)
    if request.flag("drop") or not existing:
        catalog.publish(source, target)
        return 0
    writer, land = Writer(existing), _ON_DUPLICATE[policy]
    with closing(entries_of(source, request.watch)) as batches:
        duplicates = sum(land(writer, batch) or 0 for batch in batches)
    copy_indexes(source, catalog.require(request.file, target), request.watch)
    catalog.drop(source)
    return duplicates


_ON_DUPLICATE: dict[str, Callable[[Writer, list[EncodedDocument]], int | None]] = {
    "fail": Writer.insert,
    "skip": lambda writer, batch: sum(1 for _ in writer.insert_each(batch)),
    "replace": Writer.save,
}


@command("listCollections", options="filter nameOnly authorizedCollections cursor")
def list_collections(request: Request) -> Document:
    wanted = parse_filter(request.document("filter", {}), request.context)
    details = {"options": {}, "info": {"readOnly": False}, "idIndex": ID_SPEC}
    with request.file.reading():
        rows = (
            {"name": each.name, "type": "collection"}
            | ({} if request.flag("nameOnly") else canonical(details))
            for each in catalog.collections(request.file)
            if each.database == request.database and not each.hidden
        )
        return request.cursor("$cmd.listCollections", filter(wanted.matches, rows))


@command("renameCollection", options="to dropTarget")
def rename(request: Request) -> Document:
    source, target = (Namespace.parse(request.text(name)) for name in (request.owner, "to"))
    with request.file.writing(request.watch):
        collection = catalog.require(request.file, source)
        if source == target:
            raise Error(ErrorCode.IllegalOperation, "a collection cannot be renamed to itself")
        if catalog.find(request.file, target) and not request.flag("dropTarget"):
            raise Error(ErrorCode.NamespaceExists, f"there is already a collection {target}")
        catalog.publish(collection, target)
    return {}


@command("dropDatabase")
def drop_database(request: Request) -> Document:
    with request.file.writing(request.watch):
        for collection in catalog.collections(request.file):
            if collection.database == request.database and not collection.hidden:
                catalog.drop(collection)
    return {}
