"""The `bulkWrite` command of MongoDB 8.0, run as inserts, updates and deletes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby

from msgspec import Struct

from mapfold.core.command_options import ROUTINE_FIELDS, Options
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_FIELDS = ROUTINE_FIELDS | {
    *("bulkWrite", "ops", "nsInfo", "ordered", "errorsOnly", "cursor", "let"),
    *("bypassDocumentValidation", "bypassEmptyTsReplacement"),
}
_STATEMENTS = {"insert": "documents", "update": "updates", "delete": "deletes"}
_PASSED_ON = {
    "insert": ("ordered", "bypassDocumentValidation"),
    "update": ("ordered", "bypassDocumentValidation", "let"),
    "delete": ("ordered", "let"),
}
_RENAMED = {"filter": "q", "updateMods": "u", "constants": "c"}
_COUNTS = ("nErrors", "nInserted", "nMatched", "nModified", "nUpserted", "nDeleted")


class _Write(Struct, frozen=True):
    place: int
    kind: str
    target: Namespace
    statement: Document


class BulkWrite:
    """A parsed command. `send` runs one write command."""

    def __init__(self, command: Document, send: Callable[[Document, Watch], Document]) -> None:
        options = Options("bulkWrite", command, _FIELDS)
        targets = [
            Namespace.parse(Options("bulkWrite.nsInfo", each, ["ns"]).text("ns"))
            for each in options.documents("nsInfo")
        ]
        self._writes = [_parsed(*each, targets) for each in enumerate(options.documents("ops"))]
        if not self._writes:
            raise Error(ErrorCode.InvalidLength, "bulkWrite needs at least one entry in ops")
        self._command, self._send = command, send
        self._is_ordered = options.flag("ordered", True)
        self._is_verbose = not options.flag("errorsOnly")
        self._time_limit = options.count("maxTimeMS", 0)
        self._counts = dict.fromkeys(_COUNTS, 0)
        self._rows: list[Document] = []

    def run(self, watch: Watch) -> Document:
        """The reply, with all its rows in the first batch."""
        watch = watch.within(self._time_limit) if self._time_limit else watch
        for batch in self._batches():
            self._apply(batch, watch)
        cursor = {"id": 0, "ns": "admin.$cmd.bulkWrite", "firstBatch": self._rows}
        return {"cursor": cursor, **self._counts}

    def _batches(self) -> Iterator[list[_Write]]:
        """Neighbours share a command, unless each must report how many documents it matched."""
        for (kind, _), writes in groupby(self._writes, lambda each: (each.kind, each.target)):
            if self._is_verbose and kind != "insert":
                yield from ([each] for each in writes)
            else:
                yield list(writes)

    def _apply(self, batch: list[_Write], watch: Watch) -> None:
        if self._is_ordered and self._counts["nErrors"]:
            return
        kind, target = batch[0].kind, batch[0].target
        command = {kind: target.collection, _STATEMENTS[kind]: [each.statement for each in batch]}
        command |= {name: self._command[name] for name in _PASSED_ON[kind] if name in self._command}
        try:
            reply = self._send(command | {"$db": target.database}, watch)
        except Error as error:
            watch.check()
            if len(batch) > 1:  # One malformed statement refuses them all, and nothing is written.
                for each in batch:
                    self._apply([each], watch)
                return
            fault = {"index": 0, "code": error.code, "errmsg": error.message}
            reply = {"n": 0, "writeErrors": [fault]}
        self._count(kind, reply)
        self._report(batch, reply)

    def _count(self, kind: str, reply: Document) -> None:
        upserted = len(reply.get("upserted", ()))
        name = {"insert": "nInserted", "update": "nMatched", "delete": "nDeleted"}[kind]
        self._counts[name] += reply["n"] - upserted
        self._counts["nUpserted"] += upserted
        self._counts["nModified"] += reply.get("nModified", 0)
        self._counts["nErrors"] += len(reply.get("writeErrors", ()))

    def _report(self, batch: list[_Write], reply: Document) -> None:
        faults = {each.pop("index"): each for each in reply.get("writeErrors", ())}
        for index, write in enumerate(batch):
            if index in faults:
                self._rows.append({"ok": 0.0, "idx": write.place, **faults[index], "n": 0})
                if self._is_ordered:
                    return
            elif self._is_verbose:
                row = {"ok": 1.0, "idx": write.place}
                row["n"] = 1 if write.kind == "insert" else reply["n"]
                self._rows.append(row | (_update_outcome(reply) if write.kind == "update" else {}))


def _update_outcome(reply: Document) -> Document:
    outcome = {"nModified": reply["nModified"]}
    if upserted := reply.get("upserted"):
        outcome["upserted"] = {"_id": upserted[0]["_id"]}
    return outcome


def _parsed(place: int, entry: Document, targets: list[Namespace]) -> _Write:
    kind = next(iter(entry), "")
    if kind not in _STATEMENTS:
        message = "bulkWrite: each entry in ops starts with insert, update or delete"
        raise Error(ErrorCode.FailedToParse, message)
    options = Options("bulkWrite.ops", entry, [kind, "document"] if kind == "insert" else entry)
    if (number := options.count(kind)) >= len(targets):
        raise Error(ErrorCode.BadValue, f"bulkWrite: nsInfo has no entry {number}")
    if kind == "insert":
        return _Write(place, kind, targets[number], options.document("document"))
    statement = {_RENAMED.get(name, name): entry[name] for name in entry if name != kind}
    if kind == "delete":
        statement.pop("multi", None)
        statement["limit"] = 0 if options.flag("multi") else 1
    return _Write(place, kind, targets[number], statement)
