"""What a read-only connection may send. A command that is not listed here is refused."""

from __future__ import annotations

from mapfold.core.command_effects import MAP_REDUCE, READS, may_write
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import Document

_ALLOWED = READS.union(
    MAP_REDUCE,
    ("aggregate", "getMore", "killCursors"),  # Only this connection's own cursors can be named.
    ("hello", "isMaster", "ismaster", "buildInfo", "buildinfo", "connectionStatus", "whatsmyuri"),
    ("serverStatus", "hostInfo", "currentOp", "listCommands", "getCmdLineOpts", "getParameter"),
    ("dataSize", "dbHash", "usersInfo", "rolesInfo"),
    ("listShards", "balancerStatus", "replSetGetStatus", "replSetGetConfig"),
)
_WRITERS = {
    **dict.fromkeys(MAP_REDUCE, "a job whose out is not {inline: 1}"),
    "aggregate": "a pipeline with $out or $merge",
}


def require_reading(command: Document) -> None:
    name = next(iter(command), "")
    if name not in _ALLOWED or may_write(name, command):
        raise _refusal(_WRITERS.get(name, name))
    if name == "explain":
        if type(command[name]) is not dict:
            raise _refusal("explain without a command")
        require_reading(command[name])


def _refusal(what: str) -> Error:
    message = f"this connection is read-only, so it does not run {what}"
    return Error(ErrorCode.IllegalOperation, message, {"readOnly": True})
