"""Which of MongoDB's commands read, and which may write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from mapfold.core.values.types import Document

READS = frozenset(
    {
        *("find", "count", "distinct", "group", "explain", "ping"),
        *("listCollections", "listDatabases", "listIndexes"),
        *("collStats", "collstats", "dbStats", "dbstats"),
    }
)
WRITES = frozenset(
    {
        *("insert", "update", "delete", "findAndModify", "findandmodify"),
        *("create", "collMod", "drop", "dropDatabase", "renameCollection"),
        *("createIndexes", "dropIndexes", "deleteIndexes"),
    }
)
MAP_REDUCE = frozenset({"mapReduce", "mapreduce"})
TRANSACTION_FIELDS = frozenset(
    {"startTransaction", "autocommit", "txnNumber", "commitTransaction", "abortTransaction"}
)


def may_write(name: str, command: Document) -> bool:
    """False says nothing about a command that is in none of the lists, and is no `aggregate`."""
    if name in MAP_REDUCE:
        out = command.get("out")
        return not (type(out) is dict and list(out) == ["inline"])
    if name == "aggregate":
        return _has_output_stage(command.get("pipeline"))
    return name in WRITES


def joined(stages: Any) -> Iterator[str]:
    """The collections and views that a pipeline's stages read. It may yet prove unsound."""
    for stage in stages if type(stages) is list else ():
        for name, spec in stage.items() if type(stage) is dict else ():
            if name == "$unionWith" and type(spec) is str:
                yield spec
            elif name == "$facet" and type(spec) is dict:
                yield from (each for inner in spec.values() for each in joined(inner))
            elif name in ("$lookup", "$graphLookup", "$unionWith") and type(spec) is dict:
                yield from (spec[key] for key in ("from", "coll") if type(spec.get(key)) is str)
                yield from joined(spec.get("pipeline"))


def _has_output_stage(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(
            name.lower() in ("$out", "$merge") or _has_output_stage(item)
            for name, item in value.items()
        )
    return isinstance(value, list | tuple) and any(map(_has_output_stage, value))
