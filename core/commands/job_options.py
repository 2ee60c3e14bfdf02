"""The fields of a `mapReduce` command, checked and turned into what the engine takes."""

from __future__ import annotations

from typing import Any

from mapfold.core.commands.options import Options
from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.functions import DEFAULT_HEAP_MB, Functions
from mapfold.core.javascript.notation import brief
from mapfold.core.mapreduce.output import Mode, Output
from mapfold.core.mapreduce.task import Input
from mapfold.core.store.catalog import Namespace
from mapfold.core.values.types import is_true

_MODES: tuple[Mode, ...] = ("replace", "merge", "reduce")
_LEAST_HEAP_MB = 16
OPTIONS = (
    "map reduce finalize query sort limit scope out jsMode verbose keeptemp cursor"
    " skipSingleValues heapLimitMB bypassDocumentValidation runOn"
)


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
