"""Running a script with its writes kept apart, so that its database stays as it is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from mapfold.core.browsing.sources import DocumentSource, Query
from mapfold.core.command_effects import MAP_REDUCE, may_write
from mapfold.core.comparing.read_write_set import ReadWriteSet
from mapfold.core.comparing.scratch import Scratch, refusal
from mapfold.core.database import Database, DatabaseView, canonical_command
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.inputs import RUN_HERE
from mapfold.core.jobs.running import JobRun, StepResult
from mapfold.core.jobs.script import Script
from mapfold.core.mapreduce.request import JobRequest
from mapfold.core.namespace import Namespace
from mapfold.core.remote.read_only import require_reading
from mapfold.core.transfer.definition import CollectionDefinition
from mapfold.core.transfer.views import sources_of
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

# Their answers would leave out what has been written.
_SUMMARIES = frozenset({"listDatabases", "dbStats", "dbstats", "dbHash", "dataSize"})
_NOT_IN_A_WORKSPACE = frozenset(
    {ErrorCode.CommandNotSupported, ErrorCode.CommandNotFound, ErrorCode.IDLUnknownField}
)
_FOR_WRITING = ("writeConcern", "bypassDocumentValidation", "keeptemp")


class DryRun(NamedTuple):
    """The rows of a script's last step, as a run would leave them, and how many steps ran."""

    rows: DocumentSource
    steps: int


@contextmanager
def dry_run(database: Database, script: Script, watch: Watch) -> Iterator[DryRun]:
    results: list[StepResult] = []
    run = JobRun(script, name="", author="", history=None)
    run.on_result = results.append
    with CopyOnWriteDatabase(database) as overlay:
        run.execute(overlay, watch, whole=False)
        rows = results[-1].outcome.rows
        by_key = replace(rows, sort={"_id": 1}) if isinstance(rows, Query) else rows
        yield DryRun(by_key, len(results))


class CopyOnWriteDatabase(DatabaseView):
    """A copy-on-write view, for one thread. The source is only read, and is the caller's to close.

    A command that writes, or reads what was written, runs in a scratch workspace on copies of the
    collections that it needs. Every job runs in mapfold's engine, so that two scripts do not
    differ merely in where their steps ran.
    """

    def __init__(self, source: Database) -> None:
        super().__init__(source)
        self._source = _ReadOnlySource(source)
        self._written: set[Namespace] = set()
        self._scratch_cursors: list[int] = []
        self._closing = ExitStack()

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        fields, watch = canonical_command(command, watch), watch or Watch()
        fields.setdefault("$db", self.default_database)
        name = next(iter(fields))
        if name in ("getMore", "killCursors"):
            listed = fields.get("cursors")
            numbers = listed if type(listed) is list else [fields[name]]
            is_own = any(number in self._scratch_cursors for number in numbers)
            return (self._scratch if is_own else self._source).command(fields, watch)
        if self._written and name in _SUMMARIES:
            raise refusal(f"{name} after a write")
        if self._written and name == "listCollections":
            return self._list_collections(fields, watch)
        if name == "createIndexes" and (reply := self._existing_indexes(fields, watch)):
            return reply
        used = self._read_write_set(fields, watch)
        if name in MAP_REDUCE:
            return self._map_reduce(fields, used, watch)
        if may_write(name, fields) or self._reads_written(used, watch):
            return self._run_in_scratch(fields, used, watch)
        return self._source.command(fields, watch)

    def close(self) -> None:
        self._closing.close()

    @cached_property
    def _scratch(self) -> Scratch:
        return self._closing.enter_context(Scratch(self._source))

    def _read_write_set(self, command: Document, watch: Watch) -> ReadWriteSet:
        if next(iter(command)) != "dropDatabase":
            return ReadWriteSet.of(command)
        database = command["$db"]
        listing = {"listCollections": 1, "nameOnly": True, "$db": database}
        entries = self.fetch(listing, watch)
        return ReadWriteSet(frozenset(), frozenset(Namespace(database, e["name"]) for e in entries))

    def _reads_written(self, used: ReadWriteSet, watch: Watch) -> bool:
        return bool(self._written and self._written & self._through_views(used.reads, watch))

    def _through_views(self, reads: frozenset[Namespace], watch: Watch) -> frozenset[Namespace]:
        """These, and all that the views among them read. Views may be defined on one another."""
        unseen, seen = set(reads), set()
        while unseen:
            seen.add(each := unseen.pop())
            unseen |= set(map(each.beside, self._viewed_by(each, watch))) - seen
        return frozenset(seen)

    def _viewed_by(self, namespace: Namespace, watch: Watch) -> list[str]:
        """Nothing, unless it is a view. The script may have made or changed that."""
        if (name := namespace.collection).startswith("system."):
            return []
        holder: Database = self._scratch if namespace in self._written else self._source
        db = holder.use(namespace.database)
        entry = db.listing(name, watch, nameOnly=True, authorizedCollections=True)
        return sources_of(db.listing(name, watch)["options"]) if entry.get("type") == "view" else []

    def _copy(self, namespaces: frozenset[Namespace], used: ReadWriteSet, watch: Watch) -> None:
        for each in sorted(namespaces, key=str):
            self._scratch.copy(each, watch, with_documents=each in used.reads)
        self._written |= used.writes

    def _run_in_scratch(self, command: Document, used: ReadWriteSet, watch: Watch) -> Document:
        used = replace(used, reads=self._through_views(used.reads, watch))
        self._copy(used.reads | used.writes, used, watch)
        try:
            reply = self._scratch.command(command, watch)
        except Error as error:
            self._require_supported(command, error.code, error.message)
            named = {"codeName": error.reply()["codeName"]}  # The shell takes it for a server's.
            raise Error(error.code, error.message, error.details | named) from None
        for failure in reply.get("writeErrors", ()):
            self._require_supported(command, failure["code"], failure["errmsg"])
        if number := reply.get("cursor", {}).get("id"):
            self._scratch_cursors.append(number)
        return reply

    def _require_supported(self, command: Document, code: int, message: str) -> None:
        """A server might have done what the scratch workspace cannot."""
        is_lacking = self.is_remote and code in _NOT_IN_A_WORKSPACE
        if is_lacking or code == ErrorCode.FileStreamFailed:
            raise refusal(f"{next(iter(command))}: {message}") from None

    def _map_reduce(self, command: Document, used: ReadWriteSet, watch: Watch) -> Document:
        request = JobRequest.parse(command, self.default_database)
        output = request.output
        input_only = ReadWriteSet.of(command | {"out": {"inline": 1}})
        if self._reads_written(input_only, watch) or (output and output.mode == "reduce"):
            reply = self._run_in_scratch(command, used, watch)
            if output and not request.target:
                self._adopt(output.target.beside(reply["result"]))
            return reply
        if not output:
            return self._source.command(command | RUN_HERE, watch)

        # The input may be far larger than the rows, so it stays where it is.
        self._copy(used.writes, used, watch)
        inline = {name: value for name, value in command.items() if name not in _FOR_WRITING}
        inline |= {"out": {"inline": 1}, "cursor": {}} | RUN_HERE
        reply = self._source.command(inline, watch)
        total, bypasses = reply["counts"]["output"], bool(command.get("bypassDocumentValidation"))
        with closing(self._source.batches(reply.pop("cursor"), watch)) as batches:
            size = self._scratch.write(output, batches, total, watch, bypasses_validation=bypasses)
        self._adopt(output.target)
        return reply | {"result": request.result, "counts": reply["counts"] | {"output": size}}

    def _adopt(self, namespace: Namespace) -> None:
        self._scratch.adopt(namespace)
        self._written.add(namespace)

    def _list_collections(self, command: Document, watch: Watch) -> Document:
        database = command["$db"]
        entries = [
            entry
            for holder in (self._source, self._scratch)
            for entry in holder.fetch(command, watch)
            if (Namespace(database, entry["name"]) in self._written) == (holder is self._scratch)
        ]
        cursor = {"id": 0, "ns": f"{database}.$cmd.listCollections", "firstBatch": entries}
        return {"cursor": cursor, "ok": 1.0}

    def _existing_indexes(self, command: Document, watch: Watch) -> Document | None:
        """The reply, if there is nothing to build. Scripts ask each time, and a copy is costly."""
        namespace = Namespace(command["$db"], str(command["createIndexes"]))
        wanted = command.get("indexes")
        if namespace in self._written or not wanted or type(wanted) is not list:
            return None
        found = CollectionDefinition.read(
            self._source.use(namespace.database), namespace.collection, watch
        )
        held = [_comparable(index) for index in found.indexes] if found else []
        if not all(type(index) is dict and _comparable(index) in held for index in wanted):
            return None
        count = len(held) + 1
        return {"numIndexesBefore": count, "numIndexesAfter": count, "ok": 1.0}


def _comparable(index: Document) -> Document:
    key = index.get("key")
    kept = {name: value for name, value in index.items() if name not in ("v", "ns", "background")}
    return kept | {"key": list(key.items()) if type(key) is dict else key}


class _ReadOnlySource(DatabaseView):
    """The only way to the source. It sends what a read-only connection would, and no more."""

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        try:
            require_reading(dict(command))
        except Error:
            raise refusal(f"the command {next(iter(command))}") from None
        return super().command(command, watch)
