"""One map/reduce, with every expression evaluated. It is immutable, so it can key a cache."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Literal, Self

from bson import Code

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.notation import brief, shell_text
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.mapreduce.request import OutMode, OutOption
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.values.types import Document, whole

RunOn = Literal["server", "client"]

_DOCUMENTS = ("query", "sort", "scope")


@dataclass(frozen=True)
class Job:
    """The functions and settings of one step of a script.

    `query`, `sort`, `scope` and `options` are documents in the shell's syntax, or empty.

    `options` holds the command's other fields, such as `maxTimeMS`. An empty `database` is the
    caller's current one, and an empty `out_database` is the input's.

    `connection` names the window's connection that holds the input, and is no part of the command
    or the script. With `run_on` "client", mapfold's engine runs the job on a server's documents.
    """

    collection: str = ""
    map: str = ""
    reduce: str = ""
    finalize: str = ""
    query: str = ""
    sort: str = ""
    limit: int = 0
    scope: str = ""
    out_mode: OutMode = "inline"
    out_collection: str = ""
    out_database: str = ""
    options: str = ""
    database: str = ""
    connection: str = ""
    run_on: RunOn = "server"

    @classmethod
    def of_command(cls, command: Document, connection: str = "") -> Self:
        """The inverse of `command`. What has no field goes to `options`, for the run to judge."""
        rest = {name: value for name, value in command.items() if value is not None}
        fields: dict[str, Any] = {"connection": connection, "database": rest.pop("$db", "")}
        for name in (next(iter(command)), *STAGES):
            value = rest.pop(name, "" if name == "finalize" else None)
            if not isinstance(value, str):
                wanted = "a function" if name in STAGES else "a collection's name"
                raise Error(ErrorCode.BadValue, f"{name} must be {wanted}, not {brief(value)}")
            fields[name if name in STAGES else "collection"] = str(value)
        documents = {part: rest.pop(part) for part in _DOCUMENTS if type(rest.get(part)) is dict}
        if (limit := whole(rest.get("limit"))) is not None and limit >= 0:
            fields["limit"] = limit
            del rest["limit"]
        if rest.get("runOn") == "client":
            fields["run_on"] = rest.pop("runOn")
        if out := _out_fields(rest.get("out")):
            del rest["out"]
        documents["options"] = rest
        fields |= {part: shell_text(value) for part, value in documents.items() if value}
        job = cls(**fields, **(out or {"out_mode": "temporary"}))
        job._documents.update(documents)
        return job

    def command(self) -> Document:
        """The `mapReduce` command. A part that cannot be read is the error's `stage`."""
        optional = {
            "finalize": self.finalize.strip() and Code(self.finalize),
            "query": self.document("query"),
            "sort": self.document("sort"),
            "limit": self.limit,
            "scope": self.document("scope"),
            "out": self.out(),
            "runOn": self.run_on == "client" and self.run_on,
            "$db": self.database,
        }
        return {
            "mapReduce": self.collection,
            "map": Code(self.map),
            "reduce": Code(self.reduce),
            **{name: value for name, value in optional.items() if value},
            **self.document("options"),
        }

    def document(self, part: Literal["query", "sort", "scope", "options"]) -> Document:
        if part not in self._documents:
            try:
                self._documents[part] = parse_document(getattr(self, part))
            except Error as error:
                details = {**error.details, "stage": part, "reason": error.message}
                raise Error(error.code, f"{part}: {error}", details) from None
        return dict(self._documents[part])

    @cached_property
    def _documents(self) -> dict[str, Document]:
        """The parts that have been read. A scope may hold a large table."""
        return {}

    def out(self) -> Document | None:
        if self.out_mode == "temporary":
            return None
        if self.out_mode == "inline":
            return {"inline": 1}
        database = {"db": self.out_database} if self.out_database else {}
        return {self.out_mode: self.out_collection, **database}


def input_of(job: Job) -> Namespace:
    return Namespace(job.database or DEFAULT_DATABASE, job.collection, job.connection)


def out_mode_of(job: Job) -> OutMode:
    """A job's options have the last word on `out`. If they are faulty, its run says so."""
    try:
        return OutOption.parse(job.document("options").get("out", job.out())).mode
    except Error:
        return job.out_mode


def _out_fields(out: Any) -> dict[str, Any] | None:
    """The inverse of `Job.out`, or None if the fields of a job cannot hold all of `out`."""
    if type(out) is dict:
        defaults = [("nonAtomic", False), ("sharded", False)]
        out = dict(pair for pair in out.items() if pair not in defaults)
    if out is None or (type(out) is dict and "nonAtomic" in out):
        return None
    try:
        mode, collection, database = astuple(OutOption.parse(out))
    except Error:
        return None
    return {"out_mode": mode, "out_collection": collection, "out_database": database or ""}
