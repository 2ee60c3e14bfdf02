"""A view from a dump or another database, made at its destination."""

from __future__ import annotations

from contextlib import suppress

from mapfold.core.command_effects import joined
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.confirmation import ConfirmingDatabase, on_primary
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


def create_view(db: Database, name: str, options: Document, *, drop: bool, watch: Watch) -> None:
    """With `drop` it replaces a view, but never a collection. After an error, the old one stays."""
    db = on_primary(ConfirmingDatabase(db))
    old = db.listing(name, watch)
    if old and old.get("type") != "view":
        raise Error(ErrorCode.NamespaceExists, "a collection has that name")
    if old and sort_key(old["options"]) == sort_key(options):  # A $sort's fields have an order.
        return
    if old and not drop:
        raise Error(ErrorCode.NamespaceExists, "another view has that name")
    if old:
        db.command({"drop": name}, watch)
    try:
        db.command({"create": name, **options})
    except Error:
        if old:
            with suppress(Error):
                db.command({"create": name, **old["options"]})
        raise


def sources_of(options: Document) -> list[str]:
    """The collections and views that a view reads."""
    return list(dict.fromkeys([options["viewOn"], *joined(options.get("pipeline", []))]))
