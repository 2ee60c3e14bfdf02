"""A job that the server runs."""

from __future__ import annotations

from time import perf_counter
from typing import TYPE_CHECKING

from mapfold.core.commands.job_options import result_name
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.jobs.dialect import pipeline_query, server_functions
from mapfold.core.remote.jobs.failures import explained, refusal
from mapfold.core.remote.jobs.here import system_js
from mapfold.core.remote.jobs.order import Order
from mapfold.core.remote.landing import with_remains
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

if TYPE_CHECKING:
    from mapfold.core.remote.database import RemoteDatabase


def run_there(server: RemoteDatabase, order: Order, watch: Watch) -> Document:
    """The server reports no counts or timing, so the reply has only the round trip's time."""
    if order.given("heapLimitMB"):
        raise refusal(ErrorCode.InvalidOptions, "heapLimitMB cannot be set on a server")
    order.require_input(server, watch)
    command = _command(order, system_js(server.use(order.input.namespace.database), watch))
    if order.output:
        server.expect_output(order.output)
    watch.progress("server", 0, 0)
    if limit := order.options.count("maxTimeMS", 0):
        watch = watch.within(limit)  # The server overlooks it while one call is running.
    start = perf_counter()
    try:
        reply = server.send(command, watch)
    except Error as error:
        raise _failure(error, order, watch) from None
    measured = {"timeMillis": round((perf_counter() - start) * 1000), "ok": 1.0}
    if order.output:
        doubts = {name: reply[name] for name in ("writeConcernError",) if name in reply}
        return {"result": result_name(order.options, order.output), **doubts, **measured}
    rows = sorted(reply["results"], key=lambda row: sort_key(row["_id"]))
    if order.given("cursor"):
        return (
            server.local_cursor(str(order.input.namespace), iter(rows), order.first_batch)
            | measured
        )
    return {"results": rows, **measured}


def _failure(error: Error, order: Order, watch: Watch) -> Error:
    try:
        if not error.has_remains:
            if error.code == ErrorCode.Interrupted:
                watch.check()
            error = explained(error, order.functions.sources)
    except Error as stop:
        error = stop
    # Rows are merged in batches, though none before all of the input is mapped.
    if order.output and order.output.mode != "replace" and error.details.get("stage") != "map":
        return with_remains(error, [order.output.target.name])
    return error


def _command(order: Order, stored: Document) -> Document:
    input_, output = order.input, order.output
    selection = {"query": pipeline_query(input_.query), "sort": input_.sort, "limit": input_.limit}
    command = {
        "mapReduce": input_.namespace.name,
        **server_functions(order.functions, stored),
        **{name: value for name, value in selection.items() if value},
        "out": {"inline": 1},
        **order.given("collation", "maxTimeMS", "comment", "readConcern", "$readPreference"),
        "$db": input_.namespace.database,
    }
    if output:
        command["out"] = {output.mode: output.target.name, "db": output.target.database}
        command |= order.given("writeConcern", "bypassDocumentValidation")
    return command
