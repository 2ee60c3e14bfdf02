"""A job as a person writes it. Every part is text, so a half-typed job can be saved too."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from typing import Any, Literal

from bson import Code

from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_document
from mapfold.core.mapreduce.request import OutMode, OutOption
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.values.types import Document

RunOn = Literal["server", "client"]


@dataclass(frozen=True)
class Job:
    """A job's code and settings.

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
        try:
            return parse_document(getattr(self, part))
        except Error as error:
            details = {**error.details, "stage": part, "reason": error.message}
            raise Error(error.code, f"{part}: {error}", details) from None

    def out(self) -> Document | None:
        if self.out_mode == "temporary":
            return None
        if self.out_mode == "inline":
            return {"inline": 1}
        database = {"db": self.out_database} if self.out_database else {}
        return {self.out_mode: self.out_collection, **database}


def input_of(job: Job) -> Namespace:
    return Namespace(job.database or DEFAULT_DATABASE, job.collection, job.connection)


def with_input(job: Job, source: Namespace) -> Job:
    """A job on a server always names its database, as a URI may have another default."""
    database = "" if source.is_default and not source.connection else source.database
    return replace(
        job, collection=source.collection, database=database, connection=source.connection
    )


def on_server_of(shown: Job, read: Job) -> Job:
    """A script names no server, so one that replaces a tab's job stays on that job's."""
    if not shown.connection:
        return read
    return replace(read, connection=shown.connection, database=read.database or shown.database)


def out_mode_of(job: Job) -> OutMode:
    """A job's options have the last word on `out`. If they are faulty, its run says so."""
    try:
        return OutOption.parse(job.document("options").get("out", job.out())).mode
    except Error:
        return job.out_mode


def out_fields(out: Any) -> dict[str, str] | None:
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
