"""Taking back what was recorded under a token. Do it within `WorkspaceFile.writing`."""

from __future__ import annotations

from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.query.indexes.building import ensure_indexes
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog, journal
from mapfold.core.store.batches import read_stored
from mapfold.core.store.collection import Collection, StoredDocument
from mapfold.core.store.entries import drop_index
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.stored import decode
from mapfold.core.watch import Watch


def undo(file: WorkspaceFile, token: str, watch: Watch) -> None:
    """This is recorded under the same token, so a second call is a redo."""
    if not journal.has_steps(file, token) and token not in file.idle_tokens:
        reason = "it was forgotten, or not used since the workspace was opened"
        raise Error(ErrorCode.BadValue, f"there is nothing to undo under {token!r}: {reason}")
    with journal.recording(token):
        for identifier, kind, facts in journal.take_steps(file, token):
            watch.check()
            collection = catalog.with_id(file, identifier)
            if not collection or (collection.hidden and kind != "moved"):
                raise _refusal("its collection has been dropped or replaced since")
            _STEPS[kind](collection, watch, *facts)


def forget(file: WorkspaceFile, token: str) -> None:
    """Free the steps, and the dropped collections that only they could bring back."""
    identifiers = journal.collection_ids(file, token)
    journal.forget(file, token)
    for identifier in identifiers:
        collection = catalog.with_id(file, identifier)
        if collection and collection.hidden and not journal.is_needed(collection):
            catalog.drop(collection)


def _rows(
    collection: Collection, watch: Watch, before: int, after: int, changes: list[Any]
) -> None:
    now = dict(read_stored(collection, [number for number, _, _ in changes]))
    if any(journal.fingerprint(now.get(number)) != left for number, _, left in changes):
        raise _refusal(f"a document in {collection.name} has changed since")
    writer = Writer(collection, None, before if collection.stamp == after else None)
    writer.delete([StoredDocument(at, now[at]) for at, old, _ in changes if old is None])
    writer.replace(
        [(StoredDocument(at, now[at]), old) for at, old, _ in changes if old and at in now]
    )
    writer.restore([StoredDocument(at, old) for at, old, _ in changes if at not in now])


def _moved(collection: Collection, watch: Watch, stamp: int, place: list[Any] | None) -> None:
    if place is None:
        if collection.stamp != stamp or collection.hidden:
            raise _refusal(f"{collection.name} has changed since")
        catalog.drop(collection)
        return
    database, name, temporary = place
    if catalog.entry(collection.file, Namespace.checked(database, name)):
        raise _refusal(f"there is another collection named {name} now")
    catalog.publish(collection, Namespace.checked(database, name), temporary=temporary)


def _index(collection: Collection, watch: Watch, text: str, existed: bool) -> None:
    if existed:
        ensure_indexes(collection, [decode(text)], watch)
    for index in () if existed else collection.indexes():
        if index.spec == decode(text):
            drop_index(collection, index)


def _options(collection: Collection, watch: Watch, before: str | None, after: str | None) -> None:
    if collection.stored_options != after:
        raise _refusal(f"the options of {collection.name} have changed since")
    catalog.set_options(collection, decode(before) if before else {})


def _refusal(reason: str) -> Error:
    return Error(ErrorCode.WriteConflict, reason)


_STEPS: dict[str, Any] = {"rows": _rows, "moved": _moved, "index": _index, "options": _options}
