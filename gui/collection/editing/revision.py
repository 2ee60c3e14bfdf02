"""One document as the user saw it and as they want it, and how that reaches the database."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.paths import Path
from mapfold.core.values.types import MISSING, Document
from mapfold.core.watch import Watch
from mapfold.gui.collection.editing.differences import differences, same
from mapfold.gui.documents.sources import Namespace

_NAMED_DIFFERENCES = 3


@dataclass(frozen=True)
class Target:
    """A collection, reached from a task."""

    database: Database
    namespace: Namespace
    watch: Watch

    def command(self, name: str, **fields: Any) -> Document:
        command = {name: self.namespace.collection, **fields, "$db": self.namespace.database}
        reply = self.database.command(command, self.watch)
        for error in reply.get("writeErrors", []):
            raise Error(error["code"], error["errmsg"])
        return reply

    def find(
        self, query: Document, limit: int, projection: Document | None = None
    ) -> list[Document]:
        reply = self.command("find", filter=query, limit=limit, projection=projection or {})
        return list(self.database.rows(reply, self.watch))

    def stored(self, document: Document, projection: Document | None = None) -> Document:
        """What the collection now holds under the document's `_id`."""
        for found in self.find({"_id": {"$eq": document["_id"]}}, 1, projection):
            return found
        raise Error(ErrorCode.BadValue, "This document has been deleted meanwhile.")

    def count(self, query: Document) -> int:
        return int(self.command("count", query=query)["n"])

    def delete(self, query: Document) -> int:
        return int(self.command("delete", deletes=[{"q": query, "limit": 0}])["n"])


@dataclass(frozen=True)
class Revision:
    """`before` may be just the part of the document that `projection` shows."""

    before: Document
    after: Document
    projection: Document = field(default_factory=dict)

    def save(
        self, target: Target, *, anyway: bool = False, own: Document | None = None
    ) -> Document:
        """The document as saved. Having become `own`, the user's last save, is no conflict."""
        if not same(self.before["_id"], self.after.get("_id", MISSING)):
            message = "A document's _id cannot change. Clone the document to give it another."
            raise Error(ErrorCode.ImmutableField, message)
        current = target.stored(self.before)
        if not anyway and not same(current, own):
            shown = target.stored(self.before, self.projection) if self.projection else current
            if not same(shown, self.before):
                raise _conflict(self.before, shown)
        new: Document = merged(self.before, self.after, current)
        # Whole documents as literals, since a dotted path cannot spell every field's name.
        unchanged = {"$eq": ["$$ROOT", {"$literal": current}]}
        statement = {
            "q": {"_id": {"$eq": current["_id"]}, "$expr": unchanged},
            "u": [{"$replaceWith": {"$literal": new}}],
        }
        if not target.command("update", updates=[statement])["n"]:
            raise _conflict(current, target.stored(current))
        return new


def merged(before: Any, after: Any, current: Any) -> Any:
    """`current`, with the changes that lead from `before` to `after`."""
    if same(before, after):
        return current
    if same(before, current) or (type(before) not in (dict, list)):
        return after
    if type(before) is type(after) is type(current) is dict:
        names = {**after, **current} if list(before) == list(current) else {**current, **after}
        fields = {
            name: merged(*(side.get(name, MISSING) for side in (before, after, current)))
            for name in names
        }
        return {name: value for name, value in fields.items() if value is not MISSING}
    is_array = type(before) is type(after) is type(current) is list
    if is_array and len(before) == len(after) == len(current):
        return list(map(merged, before, after, current))
    raise Error(
        ErrorCode.BadValue,
        "This would overwrite parts of an array or object that are hidden, or that have changed "
        "meanwhile. Copy what you typed, and open the whole document afresh.",
    )


def with_value(holder: Any, path: Path, value: Any) -> Any:
    """A copy of `holder` that has `value` at `path`."""
    if not path:
        return value
    name, rest = path[0], path[1:]
    if type(holder) is list and name.isdecimal() and int(name) < len(holder):
        place = int(name)
        return [*holder[:place], with_value(holder[place], rest, value), *holder[place + 1 :]]
    fields = holder if type(holder) is dict else {}
    return {**fields, name: with_value(fields.get(name, MISSING), rest, value)}


def _conflict(seen: Document, current: Document) -> Error:
    changes = [f"{each.field} is now {each.after}" for each in differences(seen, current)]
    named = "; ".join(changes[:_NAMED_DIFFERENCES]) or "its fields are in another order"
    more = "; and more" if len(changes) > _NAMED_DIFFERENCES else ""
    return Error(ErrorCode.WriteConflict, f"This document has changed meanwhile: {named}{more}.")
