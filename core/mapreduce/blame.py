"""Saying which document or key a failure in JavaScript happened at."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.query.filters import All
from mapfold.core.query.language import parse_filter
from mapfold.core.query.scan import Scan
from mapfold.core.store.batches import Fields, read_numbered
from mapfold.core.values.notation import brief, shell_text


def at_key(error: Error, key: Any) -> Error:
    return Error(error.code, f"{error}\n  at the key {brief(key)}", error.details | {"key": key})


def at_document(error: Error, scan: Scan, number: int, fields: Fields) -> Error:
    [document] = next(read_numbered(scan.collection, [number], None)).documents()
    message = f"{error}\n  in document {brief({'_id': document['_id']})}"
    absent = [name for name in fields or () if name not in document and name.isidentifier()]
    if len(absent) == 1 and error.details.get("reason", "").endswith("of undefined"):
        message += _advice(scan, absent[0])
    return Error(error.code, message, error.details | {"_id": document["_id"]})


def _advice(scan: Scan, field: str) -> str:
    scan = replace(scan, blocks=None, selection=replace(scan.selection, limit=0))
    query = {field: {"$exists": True}}
    narrower = All((scan.selection.filter, parse_filter(query, scan.context)))
    total = scan.count()
    having = replace(scan, selection=replace(scan.selection, filter=narrower)).count()
    if not having:
        return f", which has no field '{field}'; nor has any other"
    return (
        f", which has no field '{field}' ({total - having:,} of {total:,} documents lack it)"
        f"\n  To skip them, add the query {shell_text(query)}"
    )
