"""The `mapReduce` command."""

from __future__ import annotations

from itertools import chain
from time import perf_counter
from typing import Any

from mapfold.core.commands.options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.js.interpreter import DEFAULT_HEAP_MB
from mapfold.core.mapreduce.output import Mode, Output
from mapfold.core.mapreduce.run import Results, running
from mapfold.core.mapreduce.task import Functions, Input
from mapfold.core.store.catalog import Namespace
from mapfold.core.store.spool import Spool
from mapfold.core.values.notation import brief
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document, integer, is_true

_MODES: tuple[Mode, ...] = ("replace", "merge", "reduce")
_LEAST_HEAP_MB = 16


@command(
    "mapReduce",
    "mapreduce",
    options="map reduce finalize query sort limit scope out jsMode verbose keeptemp cursor"
    " skipSingleValues heapLimitMB bypassDocumentValidation",
)
def map_reduce(request: Request) -> Document:
    start = perf_counter()
    functions, input_, output = functions_of(request), input_of(request), _output(request)
    with running(functions, input_, request.context) as results:
        writing = perf_counter()
        if output:
            size = output.write(results, request.file)
            reply = {"result": _name(request, output.target)}
        else:
            size, reply = results.tally.keys, _inline(request, results)
    end, tally = perf_counter(), results.tally
    reply["timeMillis"] = round((end - start) * 1000)
    if request.flag("verbose"):
        reply |= _explanation(request, results, write_time=end - writing, total=end - start)
    counts = {"input": tally.input, "emit": tally.emit, "reduce": tally.reduce, "output": size}
    return reply | {"counts": {name: integer(count) for name, count in counts.items()}}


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


def input_of(request: Request) -> Input:
    query, sort = request.document("query", {}), request.document("sort", {})
    return Input(request.namespace, query, sort, request.count("limit", 0))


def _output(request: Request) -> Output | None:
    """None means inline."""
    out = request.value("out", None)
    if out is None:
        target = Namespace.unique(request.database, "tmp.mr.")
        return Output("replace", target, temporary=not request.flag("keeptemp"))
    if type(out) is str:
        out = {"replace": out}
    if type(out) is dict and list(out) == ["inline"] and is_true(out["inline"]):
        return None
    modes = [mode for mode in _MODES if type(out) is dict and mode in out]
    if len(modes) != 1 or out.keys() - {*modes, "db", "nonAtomic", "sharded"}:
        choices = "a collection's name, {inline: 1}, or {replace | merge | reduce: name, db: name}"
        raise Error(ErrorCode.BadValue, f"out is {choices}, not {brief(out)}")
    options = Options("out", out, out)
    if options.flag("sharded"):
        raise Error(ErrorCode.InvalidOptions, unsupported("sharded output").message)
    return Output(modes[0], Namespace(options.text("db", request.database), options.text(modes[0])))


def _name(request: Request, target: Namespace) -> Any:
    out = request.value("out", None)
    names_database = type(out) is dict and "db" in out
    return {"db": target.database, "collection": target.name} if names_database else target.name


def _inline(request: Request, results: Results) -> Document:
    if request.value("cursor", None) is None:
        return {"results": [row for text in results.texts() for row in decode(text)]}
    rows = chain.from_iterable(map(decode, Spool(results.texts())))
    return request.cursor(request.namespace.name, rows)


def _explanation(request: Request, results: Results, write_time: float, total: float) -> Document:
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
        "timing": {**timing, "mode": "js" if request.flag("jsMode") else "mixed"},
        "plan": {"workers": plan.workers, "fields": fields, "reason": plan.reason},
    }
