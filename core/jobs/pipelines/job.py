"""An `aggregate` or a `find` as the step of a script."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

from mapfold.core.command_effects import may_write
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief, shell_text
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.request import OutMode
from mapfold.core.remote.targets import targets_of
from mapfold.core.values.types import Document, whole

OUTPUT_STAGES = ("$out", "$merge")


@dataclass(frozen=True)
class PipelineJob(Job):
    """A step without functions. `options` has all of its command but the `verb` and the database.

    For the warnings before a run, the `out_` fields describe its `$out` or `$merge`, and `query`
    is its leading `$match`. `collection` is empty for a pipeline that starts with `$documents`.
    """

    verb: str = "aggregate"

    @classmethod
    def of_command(cls, command: Document, connection: str = "") -> Self:
        (verb, collection), *_ = command.items()
        if type(collection) is not str and (verb == "find" or whole(collection) != 1):
            message = f"{verb} needs a collection's name, not {brief(collection)}"
            raise Error(ErrorCode.InvalidNamespace, message)
        options = {name: value for name, value in command.items() if name not in (verb, "$db")}
        stages = options.get("pipeline", [])
        if type(stages) is not list or any(type(stage) is not dict for stage in stages):
            message = f"a pipeline is an array of documents, not {brief(stages)}"
            raise Error(ErrorCode.TypeMismatch, message)
        database, target = next(targets_of(command | {"$db": ""}), ("", ""))
        query = stages[0].get("$match") if stages else None
        job = cls(
            collection if type(collection) is str else "",
            query=shell_text(query) if type(query) is dict else "",
            out_mode=_out_mode(stages[-1]) if target else "inline",
            out_collection=target,
            out_database=database,
            options=shell_text(options),
            database=command.get("$db", ""),
            connection=connection,
            verb=verb,
        )
        job._documents["options"] = options
        return job

    @property
    def stages(self) -> list[Document]:
        """A query has none."""
        return list(self.document("options").get("pipeline", []))

    @property
    def only_adds(self) -> bool:
        """Whether its `$merge` leaves the documents that are there as they are."""
        stages = self.stages
        return bool(stages) and _when_matched(stages[-1]) in ("keepExisting", "fail")

    def command(self) -> Document:
        database = {"$db": self.database} if self.database else {}
        return {self.verb: self.collection or 1, **self.document("options"), **database}

    def reading(self, stages: list[Document]) -> Document:
        """The command with these stages in place of its own, which is sure not to write."""
        command = self.command() | {"pipeline": stages, "cursor": {}}
        if may_write("aggregate", command):
            raise Error(40601, "$out and $merge can only be a pipeline's last stage")
        return {name: value for name, value in command.items() if name != "writeConcern"}

    def without_output(self) -> Document:
        """The command that gives the rows that this one would write, or else this one."""
        stages = self.stages
        if self.verb == "find":
            return self.command()
        return self.reading(stages[:-1] if stages and is_output(stages[-1]) else stages)


def name_of(stage: Document) -> str:
    return next(iter(stage), "{}")


def is_output(stage: Document) -> bool:
    return name_of(stage) in OUTPUT_STAGES


def _when_matched(stage: Document) -> Any:
    merge = stage.get("$merge")
    return merge.get("whenMatched") if type(merge) is dict else None


def _out_mode(stage: Document) -> OutMode:
    if "$out" in stage:
        return "replace"
    return "reduce" if type(_when_matched(stage)) is list else "merge"
