"""The `mapReduce` command."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Protocol

from mapfold.core.commands.job_options import (
    OPTIONS,
    functions_of,
    input_of,
    output_of,
    result_name,
    runs_here,
)
from mapfold.core.commands.options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.javascript.functions import Functions
from mapfold.core.mapreduce.output import Output
from mapfold.core.mapreduce.results import Results
from mapfold.core.mapreduce.run import running
from mapfold.core.mapreduce.sources import Collected, Source
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document, integer
from mapfold.core.watch import Watch


class Sink(Protocol):
    """Where a run's rows go."""

    def write(self, output: Output, results: Results) -> int:
        """Return the size of the collection."""

    def cursor(self, rows: Iterator[Document]) -> Document:
        """A reply with the first batch."""


@dataclass(frozen=True)
class _WorkspaceSink:
    request: Request

    def write(self, output: Output, results: Results) -> int:
        return output.write(results, self.request.file)

    def cursor(self, rows: Iterator[Document]) -> Document:
        return self.request.cursor(self.request.namespace.name, rows)


@command("mapReduce", "mapreduce", options=OPTIONS)
def map_reduce(request: Request) -> Document:
    runs_here(request)  # A workspace is here in any case.
    functions, output = functions_of(request), output_of(request, request.database)
    source = Collected(input_of(request, request.namespace), request.context)
    with request.file.reading():
        variables = request.context.stored_variables() | functions.variables
    functions = replace(functions, variables=variables)
    return answer(request, functions, source, output, _WorkspaceSink(request), request.watch)


def answer(
    options: Options,
    functions: Functions,
    source: Source,
    output: Output | None,
    sink: Sink,
    watch: Watch,
) -> Document:
    """Run a job in mapfold's engine, and make the command's reply."""
    start = perf_counter()
    with running(functions, source, watch) as results:
        writing = perf_counter()
        if output:
            size, reply = sink.write(output, results), {"result": result_name(options, output)}
        else:
            size, reply = results.tally.keys, _inline(options, results, sink)
    end, tally = perf_counter(), results.tally
    reply["timeMillis"] = round((end - start) * 1000)
    if options.flag("verbose"):
        reply |= _explanation(options, results, write_time=end - writing, total=end - start)
    counts = {"input": tally.input, "emit": tally.emit, "reduce": tally.reduce, "output": size}
    return reply | {"counts": {name: integer(count) for name, count in counts.items()}}


def _inline(options: Options, results: Results, sink: Sink) -> Document:
    if options.value("cursor", None) is None:
        return {"results": [row for text in results.texts() for row in decode(text)]}
    return sink.cursor(results.rows())


def _explanation(options: Options, results: Results, write_time: float, total: float) -> Document:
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
        "timing": {**timing, "mode": "js" if options.flag("jsMode") else "mixed"},
        "plan": {
            "workers": plan.workers,
            "fields": fields,
            "folds": bool(plan.fold),
            "spilled": integer(tally.spilled),
            "reason": plan.reason,
        },
    }
