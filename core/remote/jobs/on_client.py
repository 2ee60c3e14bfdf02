"""A job that mapfold's engine runs on a server's documents."""

from __future__ import annotations

import functools
from collections.abc import Generator
from contextlib import closing
from time import perf_counter

from mapfold.core.database import Database
from mapfold.core.mapreduce.input_collection import (
    collection_type,
    projecting,
    require_binary_order,
    system_js,
)
from mapfold.core.mapreduce.reply import OpenCursor, answer
from mapfold.core.mapreduce.request import JobRequest
from mapfold.core.mapreduce.sources import StreamSource
from mapfold.core.remote.jobs.dialect import find_query
from mapfold.core.remote.jobs.sink import ServerSink
from mapfold.core.store.batches import Fields
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_FIRST_BATCH, _LARGEST_BATCH, _GROWTH = 100, 20_000, 4
# Batches are sized to take about this long, so a slow map never lets the cursor time out.
# Hosted services refuse `noCursorTimeout`, and it would outlive a killed client.
_BATCH_SECONDS = 2.0
_PASSED_ON = ("collation", "comment", "readConcern", "$readPreference")


def run_on_client(
    server: Database, request: JobRequest, open_cursor: OpenCursor, watch: Watch
) -> Document:
    if limit := request.options.count("maxTimeMS", 0):
        watch = watch.within(limit)
    db, name = server.use(request.input.namespace.database), request.input.namespace.collection
    is_stored = collection_type(db, name, watch) == "collection"
    require_binary_order(db, name, request.given("collation").get("collation"), watch)
    sink = ServerSink(server, request, watch)
    sink.require_target()
    total = (
        db.count(name, watch, request.input.limit) if is_stored and not request.input.query else 0
    )
    source = StreamSource(total, functools.partial(_batches, db, request, watch))
    reply = answer(request, source, system_js(db, watch), sink.write, open_cursor, watch)
    return reply | {"ok": 1.0}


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
