"""What is asked of a `Database` before a job's input is read from it."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, ignoring
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_BINARY = {"locale": "simple"}


def collection_type(db: Database, name: str, watch: Watch) -> str:
    """Such as "view". A missing collection is an error, though a server reads it as empty."""
    # With these two, a user who may read just this collection can ask too.
    found = db.listing(name, watch, nameOnly=True, authorizedCollections=True)
    if not found:
        raise Error(
            ErrorCode.NamespaceNotFound, f"there is no collection {db.default_database}.{name}"
        )
    return str(found.get("type", "collection"))


def require_binary_order(db: Database, name: str, collation: Any, watch: Watch) -> None:
    """The engine compares keys by their bytes, so it keeps apart those that a collation joins.

    `collation` is the job's own, or None.
    """
    if collation is not None:
        owner = "the job" if collation != _BINARY else ""
    else:
        owner = f"{db.default_database}.{name}" if _has_collation(db, name, watch) else ""
    if owner:
        message = (
            f"{owner} has a collation, by which only the server can group keys; run the job there, "
            'or give it collation: {locale: "simple"} to compare text exactly'
        )
        raise Error(ErrorCode.InvalidOptions, message)


def _has_collation(db: Database, name: str, watch: Watch) -> bool:
    with ignoring(ErrorCode.Unauthorized):
        return "collation" in db.listing(name, watch).get("options", {})
    # Who may only read a collection can still see how it compares: by bytes, "B" comes first.
    stages = [{"$limit": 1}, {"$project": {"_id": {"$lt": ["a", "B"]}}}]
    rows = db.fetch({"aggregate": name, "pipeline": stages, "cursor": {}}, watch)
    return any(row["_id"] for row in rows)


def system_js(db: Database, watch: Watch) -> Document:
    """The stored variables, which JavaScript sees as globals."""
    with ignoring(ErrorCode.Unauthorized):
        entries = db.fetch({"find": "system.js"}, watch)
        return {e["_id"]: e["value"] for e in entries if type(e["_id"]) is str and "value" in e}
    return {}  # A job that needs one of them fails, and names it.


def projecting(fields: Collection[str] | None) -> Document:
    """`find`'s option for just these top-level fields and `_id`, if it can spell their names."""
    if fields is None or not all(map(is_plain_name, fields)):
        return {}
    return {"projection": dict.fromkeys(["_id", *sorted(fields)], 1)}
