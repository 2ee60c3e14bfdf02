"""The few commands that editing sends to a collection."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.remote.confirmation import confirmed, on_primary, without_write_errors
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class EditedCollection(Struct, frozen=True):
    """A collection, reached from a task. What is to be edited is read from the primary."""

    database: Database
    namespace: Namespace
    watch: Watch

    def command(self, name: str, **fields: Any) -> Document:
        command = {name: self.namespace.collection, **fields, "$db": self.namespace.database}
        return without_write_errors(
            confirmed(on_primary(self.database).command(command, self.watch))
        )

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
