"""A copy of a collection in the same database, with its options and indexes."""

from __future__ import annotations

from contextlib import closing, suppress

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.confirmation import ConfirmingDatabase, on_primary, without_write_errors
from mapfold.core.transfer.copying import records_of
from mapfold.core.transfer.definition import CollectionDefinition
from mapfold.core.transfer.source import batched
from mapfold.core.watch import Watch

_DROP_MILLISECONDS = 3000


def duplicate_collection(db: Database, name: str, new_name: str, watch: Watch) -> None:
    """A failure leaves no `new_name`. The copy of a view is a view."""
    db = on_primary(ConfirmingDatabase(db))
    if not (definition := CollectionDefinition.read(db, name, watch)):
        raise Error(ErrorCode.NamespaceNotFound, f"there is no collection {name}")
    if db.listing(new_name, watch):
        raise Error(ErrorCode.NamespaceExists, f"there is already a collection {new_name}")
    try:
        if definition.options:
            db.command({"create": new_name, **definition.options}, watch)
        if definition.kind != "view":
            _fill(db, name, new_name, definition, watch)
        if indexes := list(map(definition.exact, definition.indexes)):
            db.command({"createIndexes": new_name, "indexes": indexes}, watch)
    except Error as error:
        if error.code != ErrorCode.NamespaceExists:  # Then it is somebody else's.
            with suppress(Error):
                db.command({"drop": new_name}, Watch().within(_DROP_MILLISECONDS))
        raise


def _fill(
    db: Database, name: str, new_name: str, definition: CollectionDefinition, watch: Watch
) -> None:
    is_plain = definition.kind == "collection" and not definition.options.get("capped")
    copy = _copy_there if is_plain else _copy_through_here  # $out writes to no other.
    try:
        copy(db, name, new_name, watch)
    except Error as error:
        if error.code != ErrorCode.DocumentValidationFailure or not is_plain:
            raise
        # Documents can be older than their validator. Passing it takes a right of its own.
        copy(db.adding({"bypassDocumentValidation": True}), name, new_name, watch)


def _copy_there(db: Database, name: str, new_name: str, watch: Watch) -> None:
    db.command({"aggregate": name, "pipeline": [{"$out": new_name}], "cursor": {}}, watch)


def _copy_through_here(db: Database, name: str, new_name: str, watch: Watch) -> None:
    with closing(records_of(db, {"find": name}, watch)) as records:
        for batch in batched(records):
            insert = {"insert": new_name, "documents": [record.document for record in batch]}
            without_write_errors(db.command(insert, watch))
