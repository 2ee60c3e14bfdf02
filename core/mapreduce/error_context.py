"""Errors from JavaScript, extended with the document or key at which they happened."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.builtins import OBJECT_MEMBERS
from mapfold.core.javascript.notation import brief, shell_text
from mapfold.core.query.filters import All
from mapfold.core.query.language import parse_filter
from mapfold.core.query.scan import Scan
from mapfold.core.store.batches import Fields, read_document
from mapfold.core.values.types import MISSING, Document

# By how QuickJS's message ends: what the field holds, and what the document lacks.
_LACKS: dict[str, tuple[Any, str]] = {
    "of undefined": (MISSING, "field"),
    "of null": (None, "value in"),
}


def at_key(error: Error, key: Any) -> Error:
    return Error(error.code, f"{error}\n  at the key {brief(key)}", error.details | {"key": key})


def too_many_values(key: Any, heap_mb: int) -> Error:
    reason = (
        f"this key's values do not fit in JavaScript's memory (the limit is {heap_mb} MB). Reduce"
        " needs them all at once, since it is not provably a sum, an extreme or another fold"
    )
    details = {"stage": "reduce", "reason": reason, "heapLimitMB": heap_mb}
    return at_key(Error(ErrorCode.ExceededMemoryLimit, f"reduce: {reason}", details), key)


def in_document(error: Error, document: Document) -> Error:
    identity = {"_id": document.get("_id")}
    return Error(error.code, f"{error}\n  in document {brief(identity)}", error.details | identity)


def at_document(error: Error, scan: Scan, number: int, fields: Fields) -> Error:
    document = read_document(scan.collection, number)
    error = in_document(error, document)
    message, names = error.message, (fields or frozenset()) - OBJECT_MEMBERS
    for ending, (empty, has) in _LACKS.items():
        lacked = [name for name in names if document.get(name, MISSING) is empty]
        if len(lacked) == 1 and error.details.get("reason", "").endswith(ending):
            message += f", which has no {has} '{lacked[0]}'" + _advice(scan, lacked[0])
    return Error(error.code, message, error.details)


def _advice(scan: Scan, field: str) -> str:
    """How many documents have no value in the field, and the plainest query that skips them all."""
    scan = replace(scan, blocks=None, selection=replace(scan.selection, limit=0))

    def count(query: Document) -> int:
        narrower = All((scan.selection.filter, parse_filter(query, scan.context)))
        return replace(scan, selection=replace(scan.selection, filter=narrower)).count()

    present: Document = {field: {"$exists": True}}
    filled: Document = {field: {"$ne": None}}
    total, having = scan.count(), count(filled)
    if not having:
        return "; nor has any other"
    query = present if count(present) == having else filled
    lacking = f"{total - having:,} of {total:,} documents lack it"
    return f" ({lacking})\n  To skip them, add the query {shell_text(query)}"
