"""The rows of a job that ran on the client, written to the server.

They fill a staging collection, which one pipeline then publishes. So a failure in JavaScript, or a
Stop before that last step, leaves `out` as it was. `reducing` has `out: {reduce}`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from mapfold.core.batching import in_batches
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.output import OutputCollection
from mapfold.core.mapreduce.request import JobRequest
from mapfold.core.mapreduce.results import FinishedRows
from mapfold.core.namespace import Namespace
from mapfold.core.remote.confirmation import FROM_PRIMARY, confirmed, is_unconfirmed, on_primary
from mapfold.core.remote.jobs.reducing import Reduction, out_error
from mapfold.core.remote.publishing import with_partial_writes
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_BATCH_CHARACTERS = 2**21


@dataclass(frozen=True)
class ServerSink:
    server: Database
    request: JobRequest
    watch: Watch

    def require_target(self) -> None:
        """Refuse before the run what would fail, or lose rows, after it."""
        if not (output := self.request.output):
            return
        db = on_primary(self.server.use(output.target.database))
        found = db.listing(output.target.collection, self.watch)
        options = found.get("options", {})
        if (kind := found.get("type", "collection")) != "collection":
            reason = f"is a {kind}"
        elif "collation" in options and output.mode != "replace":
            reason = "has a collation, so keys that differ here may be one row there"
        elif options.get("capped"):
            reason = "is capped, so it would push out rows to make room"
        else:
            return
        raise Error(ErrorCode.InvalidOptions, f"out: {output.target} {reason}")

    def write(self, output: OutputCollection, results: FinishedRows) -> int:
        target = output.target
        bodies = (entry.body for entries in results.entries() for entry in entries)
        batches = in_batches(bodies, _BATCH_CHARACTERS)
        if output.mode == "reduce":
            bypass = self.request.given("bypassDocumentValidation")
            db = self.server.use(target.database)
            reduction = Reduction(
                db, target.collection, results, lambda write: self._ask(write | bypass, target)
            )
            reduction.run(batches)
        else:
            self._stage_and_publish(output, batches)
        if output.mode == "replace":
            return results.tally.keys
        # The rows are in: it is too late to stop.
        return self.server.use(target.database).count(target.collection, None)

    def _stage_and_publish(self, output: OutputCollection, batches: Iterator[list[str]]) -> None:
        staging = Namespace.unique(output.target.database, "tmp.mapfold.")
        try:
            self._send({"create": staging.collection, "hidden": True}, staging)
            for texts in batches:
                rows = decode(f"[{','.join(texts)}]")
                self._send({"insert": staging.collection, "documents": rows}, staging)
            self._publish(staging, output)
        finally:
            with suppress(Error):  # A hidden collection is dropped on close at the latest.
                self.server.command({"drop": staging.collection, "$db": staging.database})

    def _publish(self, staging: Namespace, output: OutputCollection) -> None:
        name = output.target.collection
        pipeline: list[Document] = [{"$out": name}]
        nulls: list[Document] = []
        if output.mode != "replace":
            # $merge refuses this key.
            find = {"find": staging.collection, "filter": {"_id": None}, "$db": staging.database}
            nulls = list(self.server.fetch(find | FROM_PRIMARY, self.watch))
            merge = {"into": name, "whenMatched": "replace", "whenNotMatched": "insert"}
            pipeline = [{"$match": {"_id": {"$ne": None}}}, {"$merge": merge}]
        bypass = self.request.given("bypassDocumentValidation")
        aggregate = {"aggregate": staging.collection, "pipeline": pipeline, "cursor": {}}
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
            is_untouched = output.mode == "replace" and not is_unconfirmed(error)
            raise with_partial_writes(error, [] if is_untouched else [name]) from None

    def _send(self, command: Document, beside: Namespace) -> None:
        for fault in self._ask(command, beside).get("writeErrors", ()):
            raise out_error(fault)

    def _ask(self, command: Document, beside: Namespace) -> Document:
        fields = command | self.request.given("writeConcern", "comment")
        return confirmed(self.server.command(fields | {"$db": beside.database}, self.watch))
