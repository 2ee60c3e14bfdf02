"""What a server's clients are running, and killing one of those operations."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

# Drivers' heartbeats are always under way, and so is the question itself.
_ROUTINE_COMMANDS = frozenset({"hello", "isMaster", "ismaster", "currentOp"})
_ROUTINE_FIELDS = frozenset({"lsid", "$clusterTime", "$db", "$readPreference"})


class Operation(Struct, frozen=True):
    id: int | str  # A router puts the shard's name before the number.
    seconds: float
    name: str
    namespace: str
    user: str
    application: str
    address: str
    state: str
    command: Document

    def is_same(self, other: Operation) -> bool:
        """A server that restarts, or takes over as primary, gives out the same numbers again."""
        return (self.id, self.address) == (other.id, other.address)


class Activity(Struct, frozen=True):
    """Operations, the longest first. Without `is_everyones`, the user may see only their own."""

    operations: list[Operation]
    is_everyones: bool


def current_activity(server: Database, watch: Watch) -> Activity:
    asking = {"currentOp": 1, "active": True, "$db": "admin"}
    try:
        reply, is_everyones = server.command(asking, watch), True
    except Error as error:
        if error.code not in (ErrorCode.Unauthorized, ErrorCode.AtlasError):
            raise
        reply, is_everyones = server.command(asking | {"$ownOps": True}, watch), False
    found = [_operation(entry) for entry in reply["inprog"] if "opid" in entry]
    wanted = [each for each in found if each.address and each.name not in _ROUTINE_COMMANDS]
    return Activity(sorted(wanted, key=lambda each: -each.seconds), is_everyones)


def kill_operation(server: Database, operation: Operation, watch: Watch) -> bool:
    """Return whether it was still running. The server ends it at its next safe point."""
    if not any(map(operation.is_same, current_activity(server, watch).operations)):
        return False
    server.command({"killOp": 1, "op": operation.id, "$db": "admin"}, watch)
    return True


def _operation(entry: Document) -> Operation:
    command = entry.get("command", {})
    is_named = entry.get("op") in ("command", "query") and "$truncated" not in command
    shown = entry.get("cursor", {}).get("originatingCommand", command)
    return Operation(
        id=entry["opid"],
        seconds=entry.get("microsecs_running", 0) / 1e6,
        name=next(iter(command), "") if is_named else entry.get("op", ""),
        namespace=entry.get("ns", "").removesuffix(".$cmd"),
        user=", ".join(each["user"] for each in entry.get("effectiveUsers", ())),
        application=entry.get("appName", ""),
        address=entry.get("client") or entry.get("client_s", ""),
        state=_state(entry),
        command={name: value for name, value in shown.items() if name not in _ROUTINE_FIELDS},
    )


def _state(entry: Document) -> str:
    if entry.get("killPending"):
        return "Being killed"
    if entry.get("waitingForLock"):
        return "Waiting for a lock"
    return str(entry.get("msg") or entry.get("planSummary", ""))
