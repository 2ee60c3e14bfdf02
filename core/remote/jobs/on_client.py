"""A job that mapfold's engine runs on a server's documents."""

from __future__ import annotations

import functools
from collections.abc import Collection, Generator
from contextlib import closing
from time import perf_counter

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, ignoring
from mapfold.core.mapreduce.reply import OpenCursor, answer
from mapfold.core.mapreduce.request import JobRequest
from mapfold.core.mapreduce.sources import StreamSource
from mapfold.core.remote.jobs.dialect import find_query
from mapfold.core.remote.jobs.sink import ServerSink
from mapfold.core.store.batches import Fields
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_FIRST_BATCH, _LARGEST_BATCH, _GROWTH = 100, 20_000, 4
# Batches are sized to take about this long, so a slow map never lets the cursor time out.
# Hosted services refuse `noCursorTimeout`, and it would outlive a killed client.
_BATCH_SECONDS = 2.0
_PASSED_ON = ("collation", "comment", "readConcern", "$readPreference")
_BINARY = {"locale": "simple"}


def run_on_client(
    server: Database, request: JobRequest, open_cursor: OpenCursor, watch: Watch
) -> Document:
    if limit := request.options.count("maxTimeMS", 0):
        watch = watch.within(limit)
    db, name = server.use(request.input.namespace.database), request.input.namespace.collection
    is_stored = collection_type(db, name, watch) == "collection"
    _require_binary_order(db, request, watch)
    sink = ServerSink(server, request, watch)
    sink.require_target()
    total = (
        db.count(name, watch, request.input.limit) if is_stored and not request.input.query else 0
    )
    source = StreamSource(total, functools.partial(_batches, db, request, watch))
    reply = answer(request, source, system_js(db, watch), sink.write, open_cursor, watch)
    return reply | {"ok": 1.0}


def collection_type(db: Database, name: str, watch: Watch) -> str:
    """Such as "view". A missing collection is an error, though a server reads it as empty."""
    # With these two, a user who may read just this collection can ask too.
    found = db.listing(name, watch, nameOnly=True, authorizedCollections=True)
    if not found:
        raise Error(
            ErrorCode.NamespaceNotFound, f"there is no collection {db.default_database}.{name}"
        )
    return str(found.get("type", "collection"))


def _require_binary_order(db: Database, request: JobRequest, watch: Watch) -> None:
    """The engine compares keys by their bytes, so it keeps apart those that a collation joins."""
    if given := request.given("collation"):
        owner = "the job" if given["collation"] != _BINARY else ""
    else:
        namespace = request.input.namespace
        owner = str(namespace) if _has_collation(db, namespace.collection, watch) else ""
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


def _find(request: JobRequest, fields: Fields) -> Document:
    input_, query = request.input, find_query(request.input.query)
    find = {"find": input_.namespace.collection, "filter": query, "batchSize": _FIRST_BATCH}
    if input_.sort:
        find |= {"sort": input_.sort, "allowDiskUse": True}
    if input_.limit:
        find["limit"] = input_.limit
    return find | projecting(fields) | request.given(*_PASSED_ON)


def _batches(
    db: Database, request: JobRequest, watch: Watch, fields: Fields
) -> Generator[list[Document], None, None]:
    cursor = db.command(_find(request, fields), watch)["cursor"]
    mapped = size = _FIRST_BATCH
    with closing(db.batches(cursor, watch, lambda: size)) as batches:
        for batch in batches:
            start = perf_counter()
            yield batch  # This returns once the batch before it has been mapped.
            affordable = mapped * _BATCH_SECONDS / max(perf_counter() - start, 1e-6)
            mapped = len(batch)
            size = max(int(min(affordable, mapped * _GROWTH, _LARGEST_BATCH)), 1)
