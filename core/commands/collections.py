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


@command("drop")
def drop(request: Request) -> Document:
    with request.file.writing(request.watch):
        collection = catalog.entry(request.file, request.namespace)
        if not collection:
            return {}
        indexes = len(collection.indexes()) + 1
        catalog.abandon(collection)
    return ({} if collection.is_view else {"nIndexesWas": indexes}) | {"ns": str(collection)}


@command("publish", options="drop onDuplicate databases bypassDocumentValidation")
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
    writer, land = Writer(existing, request.context), _ON_DUPLICATE[policy]
    with closing(entries_of(source, request.watch)) as batches:
        duplicates = sum(land(writer, batch) or 0 for batch in batches)
    copy_indexes(source, catalog.require(request.file, target), request.watch)
    catalog.drop(source)
    return duplicates


def _insert_new(writer: Writer, batch: list[EncodedDocument]) -> int:
    """Return how many were duplicates."""
    refusals = [error for _, error in writer.insert_each(batch)]
    for error in refusals:
        if error.code == ErrorCode.DocumentValidationFailure:
            raise error
    return len(refusals)


_ON_DUPLICATE: dict[str, Callable[[Writer, list[EncodedDocument]], int | None]] = {
    "fail": Writer.insert,
    "skip": _insert_new,
    "replace": Writer.save,
}


@command("listCollections", options="filter nameOnly authorizedCollections cursor")
def list_collections(request: Request) -> Document:
    wanted = parse_filter(request.document("filter", {}), request.context)
    with request.file.reading():
        rows = (
            {"name": each.name, "type": "view" if each.is_view else "collection"}
            | ({} if request.flag("nameOnly") else _details(each))
            for each in catalog.collections(request.file)
            if each.database == request.database and not each.hidden
        )
        return request.cursor("$cmd.listCollections", filter(wanted.matches, rows))


def _details(entry: Collection) -> Document:
    details = {"options": entry.options, "info": {"readOnly": entry.is_view}}
    return details if entry.is_view else details | {"idIndex": canonical(ID_SPEC)}


@command("renameCollection", options="to dropTarget")
def rename(request: Request) -> Document:
    source, target = (Namespace.parse(request.text(name)) for name in (request.owner, "to"))
    with request.file.writing(request.watch):
        collection = catalog.require(request.file, source)
        if source == target:
            raise Error(ErrorCode.IllegalOperation, "a collection cannot be renamed to itself")
        old = catalog.entry(request.file, target)
        if old and (old.is_view or not request.flag("dropTarget")):
            kind = "view" if old.is_view else "collection"
            raise Error(ErrorCode.NamespaceExists, f"there is already a {kind} {target}")
        catalog.publish(collection, target)
    return {}


@command("dropDatabase")
def drop_database(request: Request) -> Document:
    with request.file.writing(request.watch):
        for collection in catalog.collections(request.file):
            if collection.database == request.database and not collection.hidden:
                catalog.drop(collection)
    return {}
