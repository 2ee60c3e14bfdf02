"""mapfold's own commands about what was written with a `$undo` token."""

from __future__ import annotations

from mapfold.core.commands.request import Request, command
from mapfold.core.namespace import Namespace
from mapfold.core.query import undoing
from mapfold.core.query.pipeline.views import check_sources
from mapfold.core.store import catalog, journal
from mapfold.core.store.collection import Collection
from mapfold.core.values.types import Document


@command("undo")
def undo(request: Request) -> Document:
    token = request.text("undo")
    with request.file.writing(request.watch):
        undoing.undo(request.file, token, request.watch)
        for each in _present(request, token):
            if each.is_view:  # Another may have come to read it meanwhile.
                check_sources(Namespace(each.database, each.name), request.context)
    return {}


@command("describeUndo")
def describe(request: Request) -> Document:
    """Whether there is anything to undo, and which of the present collections it concerns."""
    token = request.text("describeUndo")
    with request.file.reading():
        names = [[each.database, each.name] for each in _present(request, token)]
        return {"isEmpty": not journal.has_steps(request.file, token), "collections": names}


@command("forgetUndo")
def forget(request: Request) -> Document:
    with request.file.writing(request.watch):
        undoing.forget(request.file, request.text("forgetUndo"))
    return {}


def _present(request: Request, token: str) -> list[Collection]:
    identifiers = journal.collection_ids(request.file, token)
    found = (catalog.with_id(request.file, identifier) for identifier in identifiers)
    return [each for each in found if each and not each.hidden]
