"""A job that the server runs."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.input_collection import collection_type, system_js
from mapfold.core.mapreduce.reply import OpenCursor
from mapfold.core.mapreduce.request import JobRequest
from mapfold.core.remote.jobs.dialect import pipeline_query, server_functions
from mapfold.core.remote.jobs.failures import explained, refusal
from mapfold.core.remote.publishing import with_partial_writes
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


def run_on_server(
    server: Database,
    send: Callable[[Document, Watch], Document],
    request: JobRequest,
    open_cursor: OpenCursor,
    watch: Watch,
) -> Document:
    """Run the job through `send`. A server reports no statistics, so only the whole is timed."""
    if request.given("heapLimitMB"):
        raise refusal(ErrorCode.InvalidOptions, "heapLimitMB cannot be set on a server")
    db = server.use(request.input.namespace.database)
    collection_type(db, request.input.namespace.collection, watch)  # It must exist.
    command = _command(request, system_js(db, watch))
    watch.progress("server", 0, 0)
    if limit := request.options.count("maxTimeMS", 0):
        watch = watch.within(limit)  # The server overlooks it while one call is running.
    start = perf_counter()
    try:
        reply = send(command, watch)
    except Error as error:
        raise _failure(error, request, watch) from None
    measured = {"timeMillis": round((perf_counter() - start) * 1000), "ok": 1.0}
    if request.output:
        doubts = {name: reply[name] for name in ("writeConcernError",) if name in reply}
        return {"result": request.result, **doubts, **measured}
    rows = sorted(reply["results"], key=lambda row: sort_key(row["_id"]))
    return (open_cursor(iter(rows)) if request.given("cursor") else {"results": rows}) | measured


def _failure(error: Error, request: JobRequest, watch: Watch) -> Error:
    try:
        if not error.may_have_written:
            if error.code == ErrorCode.Interrupted:
                watch.check()
            error = explained(error, request.functions.sources)
    except Error as stop:
        error = stop
    # Rows are merged in batches, though none before all of the input is mapped.
    if request.output and request.output.mode != "replace" and error.details.get("stage") != "map":
        return with_partial_writes(error, [request.output.target.collection])
    return error


def _command(request: JobRequest, stored: Document) -> Document:
    input_, output = request.input, request.output
    selection = {"query": pipeline_query(input_.query), "sort": input_.sort, "limit": input_.limit}
    command = {
        "mapReduce": input_.namespace.collection,
        **server_functions(request.functions, stored),
        **{name: value for name, value in selection.items() if value},
        "out": {"inline": 1},
        **request.given("collation", "maxTimeMS", "comment", "readConcern", "$readPreference"),
        "$db": input_.namespace.database,
    }
    if output:
        command["out"] = {output.mode: output.target.collection, "db": output.target.database}
        command |= request.given("writeConcern", "bypassDocumentValidation")
    return command
