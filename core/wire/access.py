"""Which of the database's commands a client may send. mapfold's own are not among them."""

from __future__ import annotations

from mapfold.core.errors import Error, ErrorCode, unknown_command, unsupported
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
        *("create", "drop", "dropDatabase", "renameCollection"),
        *("createIndexes", "dropIndexes", "deleteIndexes"),
    }
)
MAP_REDUCE = frozenset({"mapReduce", "mapreduce"})
COMMANDS = READS | WRITES | MAP_REDUCE | {"aggregate"}

_OWN_FIELDS = ("$undo", "hidden")
_TRANSACTIONS = frozenset(
    {"startTransaction", "autocommit", "txnNumber", "commitTransaction", "abortTransaction"}
)


def check(name: str, command: Document) -> None:
    if command.keys() & _TRANSACTIONS:
        raise unsupported("transactions")
    if name not in COMMANDS:
        raise unknown_command(command, COMMANDS)
    for field in _OWN_FIELDS:
        if field in command:
            raise Error(ErrorCode.IDLUnknownField, f"{name} has no option named {field}")


def may_write(name: str, command: Document) -> bool:
    if name in MAP_REDUCE:
        out = command.get("out")
        return not (type(out) is dict and "inline" in out)
    if name == "aggregate" and type(stages := command.get("pipeline")) is list:
        return any(type(each) is dict and each.keys() & {"$out", "$merge"} for each in stages)
    return name in WRITES
