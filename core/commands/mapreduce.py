"""The `mapReduce` command."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, Protocol

from mapfold.core.commands.options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.js.interpreter import DEFAULT_HEAP_MB
from mapfold.core.mapreduce.output import Mode, Output
from mapfold.core.mapreduce.results import Results
from mapfold.core.mapreduce.run import running
from mapfold.core.mapreduce.sources import Collected, Source
from mapfold.core.mapreduce.task import Functions, Input
from mapfold.core.store.catalog import Namespace
from mapfold.core.values.notation import brief
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document, integer, is_true
from mapfold.core.watch import Watch

_MODES: tuple[Mode, ...] = ("replace", "merge", "reduce")
_LEAST_HEAP_MB = 16


OPTIONS = (
    "map reduce finalize query sort limit scope out jsMode verbose keeptemp cursor"
    " skipSingleValues heapLimitMB bypassDocumentValidation runOn"
)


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


def runs_here(options: Options) -> bool:
    place = options.text("runOn", "server")
    if place not in ("server", "client"):
        raise Error(ErrorCode.BadValue, f'runOn is "server" or "client", not {brief(place)}')
    return place == "client"


def functions_of(options: Options) -> Functions:
    heap_mb = options.count("heapLimitMB", DEFAULT_HEAP_MB)
    if not _LEAST_HEAP_MB <= heap_mb < 2**20:
        raise Error(ErrorCode.BadValue, f"heapLimitMB is from {_LEAST_HEAP_MB} to {2**20 - 1}")
    return Functions(
        map=options.code("map"),
        reduce=options.code("reduce"),
        finalize=options.code("finalize") if options.value("finalize", "") != "" else None,
        variables=options.document("scope", {}),
        skip_single_values=options.flag("skipSingleValues"),
        heap_mb=heap_mb,
    )


def input_of(options: Options, namespace: Namespace) -> Input:
    query, sort = options.document("query", {}), options.document("sort", {})
    return Input(namespace, query, sort, options.count("limit", 0))


def output_of(options: Options, database: str) -> Output | None:
    """None means inline."""
    out = options.value("out", None)
    if out is None:
        target = Namespace.unique(database, "tmp.mr.")
        return Output("replace", target, temporary=not options.flag("keeptemp"))
    if type(out) is str:
        out = {"replace": out}
    if type(out) is dict and list(out) == ["inline"] and is_true(out["inline"]):
        return None
    modes = [mode for mode in _MODES if type(out) is dict and mode in out]
    if len(modes) != 1 or out.keys() - {*modes, "db", "nonAtomic", "sharded"}:
        choices = "a collection's name, {inline: 1}, or {replace | merge | reduce: name, db: name}"
        raise Error(ErrorCode.BadValue, f"out is {choices}, not {brief(out)}")
    given = Options("out", out, out)
    if given.flag("sharded"):
        raise Error(ErrorCode.InvalidOptions, unsupported("sharded output").message)
    return Output(modes[0], Namespace(given.text("db", database), given.text(modes[0])))


def result_name(options: Options, output: Output) -> Any:
    out, target = options.value("out", None), output.target
    names_database = type(out) is dict and "db" in out
    return {"db": target.database, "collection": target.name} if names_database else target.name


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
