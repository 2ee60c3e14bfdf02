"""The commonest query, one indexed field equal to one value, answered without planning."""

from __future__ import annotations

from datetime import datetime

from bson import Int64, ObjectId

from mapfold.core.store.collection import Collection, StoredDocument
from mapfold.core.store.entries import documents_with_key
from mapfold.core.values.order import inverted, sort_key
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document, exact

_FEW = 100
_PLAIN = frozenset({ObjectId, str, int, Int64, float, datetime})


def look_up(collection: Collection, query: Document) -> list[Document] | None:
    """The matches in natural order; or None if this is no such query, or they are not few."""
    found = first_matches(collection, query, _FEW)
    if found is None or len(found) == _FEW:
        return None
    documents: list[Document] = decode(f"[{','.join([each.body for each in found])}]")
    return documents


def equality(query: Document) -> tuple[str, bytes] | None:
    """The field and the value's sort key, if the index entries with that key are the matches."""
    if len(query) != 1:
        return None
    [(name, value)] = query.items()
    if type(value) not in _PLAIN or (name != "_id" and any(map(str.isdigit, name.split(".")))):
        return None
    return name, sort_key(value)


def first_matches(
    collection: Collection, query: Document, most: int
) -> list[StoredDocument] | None:
    """So many matches at most, in natural order; or None if this is no such query."""
    if not (sought := equality(query)):
        return None
    name, key = sought
    if name == "_id":
        return list(collection.with_keys([key]).values())
    for index in collection.indexes():
        is_whole = "partialFilterExpression" not in index.spec
        if is_whole and list(index.spec["key"]) == [name]:
            key = inverted(key) if exact(index.spec["key"][name]) < 0 else key
            return documents_with_key(collection, index, key, most)
    return None
