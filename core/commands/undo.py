"""mapfold's own commands about what was written with a `$undo` token."""

from __future__ import annotations

from mapfold.core.commands.request import Request, command
from mapfold.core.query import undoing
from mapfold.core.store import catalog, journal
from mapfold.core.values.types import Document


@command("undo")
def undo(request: Request) -> Document:
    with request.file.writing(request.watch):
        undoing.undo(request.file, request.text("undo"), request.watch)
    return {}


@command("describeUndo")
def describe(request: Request) -> Document:
    """Whether there is anything to undo, and which of the present collections it concerns."""
    with request.file.reading():
        identifiers = journal.collection_ids(request.file, request.text("describeUndo"))
        found = (catalog.with_id(request.file, identifier) for identifier in identifiers)
        names = [[each.database, each.name] for each in found if each and not each.hidden]
    return {"isEmpty": not identifiers, "collections": names}


@command("forgetUndo")
def forget(request: Request) -> Document:
    with request.file.writing(request.watch):
        undoing.forget(request.file, request.text("forgetUndo"))
    return {}
