"""Which collections and views there are. Call these inside one of the file's transactions."""

from __future__ import annotations

import difflib
from contextlib import nullcontext

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.store import journal, ordering
from mapfold.core.store.collection import Collection
from mapfold.core.store.entries import drop_index
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.models import CollectionRow, ColumnRow, TypedColumnRow
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document


def entry(file: WorkspaceFile, namespace: Namespace) -> Collection | None:
    """The collection or the view that has this name."""
    where = (namespace.database, namespace.collection)
    row = file.execute(f"{_select(file)} WHERE database = ? AND name = ?", where).fetchone()
    return Collection(file, *row) if row else None


def find(file: WorkspaceFile, namespace: Namespace) -> Collection | None:
    """A view is refused, since it has no documents or indexes of its own."""
    if (found := entry(file, namespace)) and found.is_view:
        message = f"{namespace} is a view, not a collection"
        raise Error(ErrorCode.CommandNotSupportedOnView, message)
    return found


def with_id(file: WorkspaceFile, identifier: int) -> Collection | None:
    row = file.execute(f"{_select(file)} WHERE id = ?", (identifier,)).fetchone()
    return Collection(file, *row) if row else None


def require(file: WorkspaceFile, namespace: Namespace) -> Collection:
    return find(file, namespace) or require_entry(file, namespace)


def require_entry(file: WorkspaceFile, namespace: Namespace) -> Collection:
    if found := entry(file, namespace):
        return found
    names = {str(each).casefold(): each for each in collections(file) if not each.hidden}
    near = difflib.get_close_matches(str(namespace).casefold(), names, n=1, cutoff=0.85)
    hint = f"; did you mean {names[near[0]]}?" if near else ""
    raise Error(ErrorCode.NamespaceNotFound, f"there is no collection {namespace}{hint}")


def collections(file: WorkspaceFile) -> list[Collection]:
    """Those of every database, with the hidden ones and the views."""
    rows = file.execute(f"{_select(file)} ORDER BY database, name")
    return [Collection(file, *row) for row in rows]


def create(
    file: WorkspaceFile,
    namespace: Namespace,
    options: Document | None = None,
    *,
    hidden: bool = False,
) -> Collection:
    """A hidden collection is temporary too. A view's `options` start with `viewOn`."""
    if existing := entry(file, namespace):
        kind = "view" if existing.is_view else "collection"
        raise Error(ErrorCode.NamespaceExists, f"the {kind} {namespace} already exists")
    file.run(
        CollectionRow.insert(
            database=namespace.database,
            name=namespace.collection,
            owner=file.owner if hidden else None,
            hidden=hidden,
            options=encode(options) if options else None,
        )
    )
    collection = require_entry(file, namespace)
    columns = "number INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, body TEXT NOT NULL"
    columns += ", checksum INTEGER"
    file.execute(f"CREATE TABLE {collection.table} ({columns})")
    ordering.mark(file, collection.table)
    if not hidden:
        journal.record(collection, "moved", collection.stamp, None)
    return collection


def find_or_create(file: WorkspaceFile, namespace: Namespace) -> Collection:
    return find(file, namespace) or create(file, namespace)


def set_options(collection: Collection, options: Document) -> None:
    if (text := encode(options) if options else None) != collection.stored_options:
        journal.record(collection, "options", collection.stored_options, text)
        change = CollectionRow.update(options=text).where(CollectionRow.id == collection.id)
        collection.file.run(change)


def drop(collection: Collection) -> None:
    """While the journal is recording, the collection is only hidden."""
    file = collection.file
    if journal.is_recording() and not collection.hidden:
        _move(
            collection, Namespace.unique(collection.database, "tmp.undo."), file.owner, hidden=True
        )
        return
    for index in collection.indexes():
        drop_index(collection, index)
    file.execute(f"DROP TABLE {collection.table}")
    ordering.unmark(file, collection.table)
    for cache in (ColumnRow, TypedColumnRow):
        file.delete(cache, cache.collection == collection.id)
    file.delete(CollectionRow, CollectionRow.id == collection.id)


def abandon(collection: Collection) -> None:
    """Drop it. If it was being filled, the disk gets its space back at once."""
    is_staging = collection.hidden and not journal.is_needed(collection)
    with collection.file.discarding() if is_staging else nullcontext():
        drop(collection)


def publish(collection: Collection, namespace: Namespace, *, temporary: bool = False) -> None:
    """Give a collection this name, in place of any that has it."""
    file = collection.file
    collection = require_entry(file, Namespace(collection.database, collection.name))
    if (old := find(file, namespace)) and old.id != collection.id:
        drop(old)
    _move(collection, namespace, file.owner if temporary else None, hidden=False)


def _move(collection: Collection, to: Namespace, owner: str | None, *, hidden: bool) -> None:
    place = (collection.database, collection.name, collection.owner is not None)
    journal.record(collection, "moved", collection.stamp, None if collection.hidden else place)
    renaming = CollectionRow.update(
        database=to.database, name=to.collection, owner=owner, hidden=hidden
    )
    collection.file.run(renaming.where(CollectionRow.id == collection.id))


def _select(file: WorkspaceFile) -> str:
    """Every command starts with this query, and building it with peewee costs more than running."""
    columns = "id, database, name, documents, last_number, version, stamp, owner, hidden"
    return f"SELECT {columns}, {'options' if file.version > 1 else 'NULL'} FROM collection"
