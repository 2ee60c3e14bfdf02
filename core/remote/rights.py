"""Asking a server for as much as its user has the right to know."""

from __future__ import annotations

from mapfold.core.database import Database
from mapfold.core.errors import ErrorCode, ignoring
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


def permitted_listing(db: Database, name: str, watch: Watch) -> Document:
    """`Database.listing`, which lacks `options` for a user with rights to some collections only."""
    with ignoring(ErrorCode.Unauthorized):
        return db.listing(name, watch)
    return db.listing(name, watch, nameOnly=True, authorizedCollections=True)
