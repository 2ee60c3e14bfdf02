"""Being sure of a write on a server.

One that could not be confirmed still gets `ok`, with a field in the reply that says so. And a
secondary may not have it yet.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from mapfold.core.database import Database, DatabaseView
from mapfold.core.errors import Error
from mapfold.core.rejections import write_error
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_PRIMARY = {"$readPreference": {"mode": "primary"}}
FROM_PRIMARY = _PRIMARY | {"readConcern": {"level": "local"}}  # For a query.


def on_primary(db: Database) -> Database:
    """A view that never asks a secondary."""
    return db.adding(_PRIMARY)


def confirmed(reply: Document) -> Document:
    """The reply, unless it has a `writeConcernError`."""
    if fault := reply.get("writeConcernError"):
        message = (
            f"the server made a write that is not confirmed, and may be lost ({fault['errmsg']})"
        )
        raise Error(fault["code"], message, {"writeConcernError": fault})
    return reply


def without_write_errors(reply: Document) -> Document:
    """The reply, unless a statement failed."""
    for fault in reply.get("writeErrors", ()):
        raise write_error(fault)
    return reply


def is_unconfirmed(error: Error) -> bool:
    return "writeConcernError" in error.details


class ConfirmingDatabase(DatabaseView):
    """A view on which a write that is not confirmed is an error."""

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        return confirmed(super().command(command, watch))
