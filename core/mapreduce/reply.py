"""The reply to a `mapReduce` command that mapfold's engine runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from time import perf_counter

from mapfold.core.mapreduce.output import OutputCollection
from mapfold.core.mapreduce.request import JobRequest
from mapfold.core.mapreduce.results import FinishedRows
from mapfold.core.mapreduce.run import running
from mapfold.core.mapreduce.sources import InputSource
from mapfold.core.values.types import Document, integer
from mapfold.core.watch import Watch

OpenCursor = Callable[[Iterator[Document]], Document]  # Gives a reply with the first batch.


def answer(
    request: JobRequest,
    source: InputSource,
    stored_variables: Document,
    write: Callable[[OutputCollection, FinishedRows], int],
    open_cursor: OpenCursor,
    watch: Watch,
) -> Document:
    """Run the job and make the reply. `write` stores the rows and returns the collection's size."""
    start = perf_counter()
    variables = stored_variables | request.functions.variables
    functions = replace(request.functions, variables=variables)
    is_listed = not request.output and not request.given("cursor")
    with running(functions, source, watch, decodes=is_listed) as results:
        writing, size = perf_counter(), results.tally.keys
        reply: Document
        if request.output:
            size, reply = write(request.output, results), {"result": request.result}
        elif request.given("cursor"):
            reply = open_cursor(results.rows())
        else:
            reply = {"results": results.decoded}
    end, tally = perf_counter(), results.tally
    reply["timeMillis"] = round((end - start) * 1000)
    if request.options.flag("verbose"):
        reply |= _explanation(results, write_time=end - writing, total=end - start)
    counts = {"input": tally.input, "emit": tally.emit, "reduce": tally.reduce, "output": size}
    return reply | {"counts": {name: integer(count) for name, count in counts.items()}}


def _explanation(results: FinishedRows, write_time: float, total: float) -> Document:
    tally, plan = results.tally, results.plan
    seconds = {
        "readTime": tally.read_time,
        "mapTime": tally.map_time,
        "reduceTime": tally.reduce_time,
        "finalizeTime": tally.finalize_time,
        "writeTime": write_time,
        "emitLoop": tally.emit_loop,
        "total": total,
    }
    timing = {name: round(time * 1000, 3) for name, time in seconds.items()}
    fields = None if plan.fields is None else sorted(plan.fields)
    return {
        "timing": {**timing, "mode": "mixed" if tally.shuffled else "js"},
        "plan": {
            "workers": plan.workers,
            "fields": fields,
            "folds": bool(plan.fold),
            "columns": plan.columns is not None,
            "spilled": integer(tally.spilled),
            "reason": plan.reason,
        },
    }
