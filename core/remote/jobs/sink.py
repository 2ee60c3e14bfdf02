"""The rows of a job that ran here, written to the server.

They fill a staging collection, which one pipeline then publishes. So a failure in JavaScript, or a
Stop before that last step, leaves `out` as it was.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.output import Output
from mapfold.core.mapreduce.results import Results
from mapfold.core.remote.jobs.order import Order
from mapfold.core.remote.landing import with_remains
from mapfold.core.store.catalog import Namespace
from mapfold.core.store.spool import in_batches
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

if TYPE_CHECKING:
    from mapfold.core.remote.database import RemoteDatabase

_BATCH_CHARACTERS = 2**21
_PRIMARY = {"$readPreference": {"mode": "primary"}}  # A secondary's rows may be stale.


@dataclass(frozen=True)
class ServerSink:
    server: RemoteDatabase
    order: Order
    watch: Watch

    def cursor(self, rows: Iterator[Document]) -> Document:
        return self.server.local_cursor(
            str(self.order.input.namespace), rows, self.order.first_batch
        )

    def require_target(self) -> None:
        """Refuse before the run what would fail, or lose rows, after it."""
        if not (output := self.order.output):
            return
        found = self.server.use(output.target.database).listing(output.target.name, self.watch)
        if (kind := found.get("type", "collection")) != "collection":
            raise Error(ErrorCode.InvalidOptions, f"out: {output.target} is a {kind}")
        if "collation" in found.get("options", {}) and output.mode != "replace":
            reason = "has a collation, so keys that differ here may be one row there"
            raise Error(ErrorCode.InvalidOptions, f"out: {output.target} {reason}")

    def write(self, output: Output, results: Results) -> int:
        staging = Namespace.unique(output.target.database, "tmp.mapfold.")
        if output.temporary:
            self.server.drop_on_close(output.target)
        try:
            self._send({"create": staging.name, "hidden": True}, staging)
            for rows in self._rows(output, results):
                self._send({"insert": staging.name, "documents": rows}, staging)
            self._publish(staging, output)
        finally:
            with suppress(Error):  # A hidden collection is dropped on close at the latest.
                self.server.command({"drop": staging.name, "$db": staging.database})
        if output.mode == "replace":
            return results.tally.keys
        count = {"count": output.target.name, "$db": output.target.database, **_PRIMARY}
        return int(self.server.command(count)["n"])  # The rows are in: it is too late to stop.

    def _rows(self, output: Output, results: Results) -> Iterator[list[Document]]:
        bodies = (entry.body for entries in results.entries() for entry in entries)
        for texts in in_batches(bodies, _BATCH_CHARACTERS):
            if output.mode == "reduce":
                texts = self._reduced(texts, output.target, results)
            # A stored row may have made its new one much larger.
            yield from map(_decoded, in_batches(texts, _BATCH_CHARACTERS))

    def _reduced(self, texts: list[str], target: Namespace, results: Results) -> list[str]:
        keys = [row["_id"] for row in _decoded(texts)]
        old = {sort_key(row["_id"]): encode(row) for row in self._stored(target, keys)}
        pairs = [(old.get(sort_key(key)), new) for key, new in zip(keys, texts, strict=True)]
        merged = results.reduced_with([(stored, new) for stored, new in pairs if stored])
        return [new for stored, new in pairs if not stored] + [entry.body for entry in merged]

    def _stored(self, namespace: Namespace, keys: list[Any]) -> list[Document]:
        find = {"find": namespace.name, "filter": {"_id": {"$in": keys}}, "batchSize": len(keys)}
        find |= {"$db": namespace.database, **_PRIMARY}
        return list(self.server.rows(self.server.command(find, self.watch), self.watch))

    def _publish(self, staging: Namespace, output: Output) -> None:
        name = output.target.name
        pipeline: list[Document] = [{"$out": name}]
        nulls: list[Document] = []
        if output.mode != "replace":
            nulls = self._stored(staging, [None])  # $merge refuses this key.
            merge = {"into": name, "whenMatched": "replace", "whenNotMatched": "insert"}
            pipeline = [{"$match": {"_id": {"$ne": None}}}, {"$merge": merge}]
        bypass = self.order.given("bypassDocumentValidation")
        aggregate = {"aggregate": staging.name, "pipeline": pipeline, "cursor": {}}
        self.watch.check()
        try:
            self._send(aggregate | bypass, staging)
            for row in nulls:  # The other rows are in: it is too late to stop.
                update = {
                    "update": name,
                    "updates": [{"q": {"_id": None}, "u": row, "upsert": True}],
                }
                replace(self, watch=Watch())._send(update | bypass, staging)
        except Error as error:
            raise with_remains(error, [] if output.mode == "replace" else [name]) from None

    def _send(self, command: Document, beside: Namespace) -> None:
        fields = {**command, **self.order.given("writeConcern", "comment"), "$db": beside.database}
        reply = self.server.command(fields, self.watch)
        for fault in filter(None, [*reply.get("writeErrors", ()), reply.get("writeConcernError")]):
            raise Error(fault["code"], f"out: {fault['errmsg']}", {"stage": "out"})


def _decoded(texts: list[str]) -> list[Document]:
    rows: list[Document] = decode(f"[{','.join(texts)}]")
    return rows
