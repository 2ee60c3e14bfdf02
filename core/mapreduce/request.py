"""The parser of the `mapReduce` command, for a workspace and a server alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, Self

from msgspec import Struct

from mapfold.core.command_options import Options
from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.functions import DEFAULT_HEAP_MB, Functions
from mapfold.core.javascript.notation import brief
from mapfold.core.mapreduce.output import OutputCollection, WriteMode
from mapfold.core.mapreduce.task import Input
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document, is_true

OutMode = Literal["inline", "temporary", WriteMode]

_WRITE_MODES: tuple[WriteMode, ...] = ("replace", "merge", "reduce")
_LEAST_HEAP_MB = 16
OPTIONS = (
    "map reduce finalize query sort limit scope out jsMode verbose keeptemp cursor"
    " skipSingleValues heapLimitMB bypassDocumentValidation runOn"
)


@dataclass(frozen=True)
class OutOption:
    """The option `out`, as it was given. `database` is None where it names none."""

    mode: OutMode
    collection: str = ""
    database: str | None = None

    @classmethod
    def parse(cls, out: Any) -> Self:
        if out is None:
            return cls("temporary")
        if type(out) is str:
            return cls("replace", out)
        if type(out) is dict and list(out) == ["inline"] and is_true(out["inline"]):
            return cls("inline")
        modes = [mode for mode in _WRITE_MODES if type(out) is dict and mode in out]
        if len(modes) != 1 or out.keys() - {*modes, "db", "nonAtomic", "sharded"}:
            forms = "{inline: 1}, or {replace | merge | reduce: name, db: name}"
            message = f"out is a collection's name, {forms}, not {brief(out)}"
            raise Error(ErrorCode.BadValue, message)
        given = Options("out", out, out)
        if given.flag("sharded"):
            raise Error(ErrorCode.InvalidOptions, unsupported("sharded output").message)
        database = None if out.get("db") is None else given.text("db")
        return cls(modes[0], given.text(modes[0]), database)

    @property
    def names_collection(self) -> bool:
        return self.mode in _WRITE_MODES

    def resolve(self, database: str, *, keep_temporary: bool = False) -> OutputCollection | None:
        """The collection to write for an input in `database`, or None for inline rows."""
        if self.mode == "inline":
            return None
        if self.mode == "temporary":
            target = Namespace.unique(database, "tmp.mr.")
            return OutputCollection("replace", target, temporary=not keep_temporary)
        database = database if self.database is None else self.database
        return OutputCollection(self.mode, Namespace.checked(database, self.collection))


class JobRequest(Struct, frozen=True):
    """A checked `mapReduce` command. `first_batch` is the size of its cursor's first batch."""

    options: Options
    functions: Functions
    input: Input
    out: OutOption
    output: OutputCollection | None
    first_batch: int
    runs_on_client: bool

    @classmethod
    def parse(cls, command: Document, default_database: str) -> Self:
        """Check every option, so that none fails after a write. The caller refuses unknown ones."""
        options = Options(next(iter(command)), command, command)
        place = options.text("runOn", "server")
        if place not in ("server", "client"):
            raise Error(ErrorCode.BadValue, f'runOn is "server" or "client", not {brief(place)}')
        for flag in ("verbose", "jsMode", "bypassDocumentValidation"):
            options.flag(flag)
        functions, out = functions_of(options), OutOption.parse(command.get("out"))
        database = options.text("$db", default_database)
        output = out.resolve(database, keep_temporary=options.flag("keeptemp"))
        namespace = Namespace.checked(database, options.collection)
        query, sort = options.document("query", {}), options.document("sort", {})
        input_ = Input(namespace, query, sort, options.count("limit", 0))
        cursor = Options("cursor", options.document("cursor", {}), ["batchSize"])
        first_batch = cursor.count("batchSize", 101)
        return cls(options, functions, input_, out, output, first_batch, place == "client")

    def given(self, *names: str) -> Document:
        """Those of these fields that the command has."""
        fields = self.options.fields
        return {name: fields[name] for name in names if fields.get(name) is not None}

    @property
    def target(self) -> Namespace | None:
        """The collection that `out` names, which may hold documents already."""
        return self.output.target if self.output and self.out.names_collection else None

    @property
    def result(self) -> str | Document:
        """The output collection, as the reply names it."""
        assert self.output
        target = self.output.target
        named = {"db": target.database, "collection": target.collection}
        return named if self.out.database else target.collection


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
