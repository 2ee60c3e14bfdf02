"""The `Database` that is a real MongoDB."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mapfold.core.command_effects import MAP_REDUCE, TRANSACTION_FIELDS, may_write
from mapfold.core.command_options import ROUTINE_FIELDS, Options
from mapfold.core.database import Database, canonical_command
from mapfold.core.errors import Error, ErrorCode, ignoring, unknown_command, unsupported
from mapfold.core.mapreduce.request import OPTIONS, JobRequest
from mapfold.core.namespace import Namespace
from mapfold.core.remote import publishing, writes
from mapfold.core.remote.address import Address
from mapfold.core.remote.concerns import QUERIES
from mapfold.core.remote.confirmation import FROM_PRIMARY
from mapfold.core.remote.cursors import RemoteCursors, ServerCursor
from mapfold.core.remote.jobs.on_client import run_on_client
from mapfold.core.remote.jobs.on_server import run_on_server
from mapfold.core.remote.read_only import require_reading
from mapfold.core.remote.replies import KEEP_RAW
from mapfold.core.remote.spooling import SpooledCollections
from mapfold.core.remote.targets import targets_of
from mapfold.core.remote.transport import SessionLease, Transport
from mapfold.core.values.types import Document
from mapfold.core.watch import RunningCommands, Watch

_NEVER_SENT = ("$undo", "lsid", "$clusterTime")
_UNDOING = frozenset({"undo", "describeUndo", "forgetUndo"})
_ADMIN_ONLY = frozenset({"listDatabases", "renameCollection"})  # A workspace takes them anywhere.
_JOB_FIELDS = ROUTINE_FIELDS.union(OPTIONS.split(), ["collation"])
_DROP_MILLISECONDS = 3000

Handler = Callable[[Options, Watch], Document]


class RemoteDatabase(Database):
    """A server, connected to at the first command. A `password` takes the place of the URI's."""

    is_remote = True

    def __init__(self, uri: str, *, password: str | None = None, read_only: bool = False) -> None:
        address = Address.parse(uri)
        self.address = replace(address, password=password or address.password)
        self.default_database, self.hosts = address.database, address.hosts
        self.is_read_only = read_only
        self._transport = Transport(self.address)
        self._cursors = RemoteCursors()
        self._hidden: set[Namespace] = set()
        self._spooled = SpooledCollections()
        self._temporary: set[Namespace] = set()  # Dropped on close, as the hidden ones are.
        self._outputs: set[tuple[str, str]] = set()  # What jobs and pipelines have written.
        self._running = RunningCommands(f"the connection to {address.hosts}")
        self._handlers: dict[str, Handler] = {
            **dict.fromkeys(MAP_REDUCE, self._map_reduce),
            **dict.fromkeys(writes.STATEMENTS, self._write),
            "getMore": self._cursors.more,
            "killCursors": lambda command, _: self._cursors.kill(command.fields) | {"ok": 1.0},
            "create": self._create,
            "drop": self._drop,
            "listCollections": self._list_collections,
            "publish": self._publish,
        }

    def __repr__(self) -> str:
        return f"RemoteDatabase({str(self.address)!r})"

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        is_raw = isinstance(command, dict) and KEEP_RAW in command
        fields = self._admitted(dict(command) if is_raw else canonical_command(command, watch))
        name = next(iter(fields))
        if name == "aggregate":
            self._outputs.update(targets_of(fields))
        with self._running.track(watch or Watch()) as watch:
            plain = {field: value for field, value in fields.items() if field != writes.VERBATIM}
            if reply := self._spooled.answer(plain, watch):
                return reply
            if handler := self._handlers.get(name):
                return handler(Options(name, fields, fields), watch)
            return self.send(fields, watch)

    def send(self, command: Document, watch: Watch) -> Document:
        """One command as it is. A cursor in the reply can be read through `command`."""
        lease = SessionLease()
        reply = self._transport.exchange(
            self._outputs_from_primary(self._admitted(command)), watch, lease
        )
        if type(cursor := reply.get("cursor")) is dict and cursor["id"]:
            opened = ServerCursor(self._transport, lease, cursor["id"], cursor["ns"])
            cursor["id"] = self._cursors.add(opened)
        else:
            lease.release()
        return reply

    def close(self) -> None:
        """Commands that other threads are running are stopped."""
        if not self._running.close(_DROP_MILLISECONDS / 1000):
            return
        self._cursors.close_all()
        self._spooled.close()
        for each in self._hidden | self._temporary:
            try:
                drop = {"drop": each.collection, "$db": each.database}
                self._transport.exchange(drop, Watch().within(_DROP_MILLISECONDS))
            except Error as error:
                if error.code not in (ErrorCode.NamespaceNotFound, ErrorCode.Unauthorized):
                    break  # The server is out of reach.
        self._transport.close()

    def _admitted(self, command: Document) -> Document:
        """The command with its `$db`, and without what is not for a server."""
        fields = {name: value for name, value in command.items() if name not in _NEVER_SENT}
        name = next(iter(fields), "")
        if name[:1] in "$":
            raise unknown_command(fields, self._handlers)
        if name in _UNDOING:
            raise unsupported("undo on a server")
        if fields.keys() & TRANSACTION_FIELDS:
            raise unsupported("transactions")
        if self.is_read_only:
            require_reading(fields)
        database = "admin" if name in _ADMIN_ONLY else fields.get("$db", self.default_database)
        if type(database) is not str:
            raise Error(ErrorCode.TypeMismatch, "$db must be a database's name")
        return fields | {"$db": database}

    def _outputs_from_primary(self, command: Document) -> Document:
        """A secondary may still have the rows of the run before, so outputs are not read there."""
        name, subject = next(iter(command.items()))
        outputs = [each for db, each in self._outputs.copy() if db == command["$db"]]
        if name == "listCollections" and outputs:
            steering = {"$readPreference": FROM_PRIMARY["$readPreference"]}
        elif name in QUERIES | MAP_REDUCE and subject in outputs and not may_write(name, command):
            steering = FROM_PRIMARY
        else:
            return command
        return command | {field: steering[field] for field in steering.keys() - command.keys()}

    def _map_reduce(self, command: Options, watch: Watch) -> Document:
        Options(command.owner, command.fields, _JOB_FIELDS | {command.owner})
        request = JobRequest.parse(command.fields, self.default_database)
        request.functions.check()
        if output := request.output:
            self._outputs.add((output.target.database, output.target.collection))
            if output.temporary:
                self._temporary.add(output.target)
        cursor = partial(self._cursors.over_rows, str(request.input.namespace), request.first_batch)
        if request.runs_on_client:
            return run_on_client(self, request, cursor, watch)
        return run_on_server(self, self.send, request, cursor, watch)

    def _write(self, command: Options, watch: Watch) -> Document:
        fields = command.fields
        place = (fields["$db"], fields[command.owner])
        if any(place == (each.database, each.collection) for each in self._hidden.copy()):
            fields = fields | {writes.VERBATIM: True}
        return writes.write(self.send, Options(command.owner, fields, fields), watch)

    def _create(self, command: Options, watch: Watch) -> Document:
        fields = {name: value for name, value in command.fields.items() if name != "hidden"}
        if not command.flag("hidden"):
            return self.send(fields, watch)
        namespace = Namespace.checked(fields["$db"], command.text("create"))
        if self._exists(namespace, watch):  # It would be dropped on close.
            raise Error(ErrorCode.NamespaceExists, f"there is already a collection {namespace}")
        self._hidden.add(namespace)
        try:
            return self.send(fields, watch)
        except Error as error:
            if error.code not in (ErrorCode.Unauthorized, ErrorCode.AtlasError):
                raise
            return self._spooled.add(fields, error, watch)

    def _drop(self, command: Options, watch: Watch) -> Document:
        reply = {"ok": 1.0}
        with ignoring(ErrorCode.NamespaceNotFound):  # As servers before 7.0 answer.
            reply = self.send(command.fields, watch)
        with suppress(Error):  # A server has names that a workspace, and so mapfold, cannot give.
            namespace = Namespace.checked(command.text("$db"), command.text("drop"))
            self._hidden.discard(namespace)
            self._temporary.discard(namespace)
        return reply

    def _list_collections(self, command: Options, watch: Watch) -> Document:
        fields = command.fields
        if hidden := [
            each.collection for each in self._hidden.copy() if each.database == fields["$db"]
        ]:
            wanted = [command.document("filter", {}), {"name": {"$nin": hidden}}]
            fields = fields | {"filter": {"$and": wanted}}
        return self.send(fields, watch)

    def _exists(self, namespace: Namespace, watch: Watch) -> bool:
        if self._spooled.creation(namespace.database, namespace.collection):
            return True
        listing = {"listCollections": 1, "filter": {"name": namespace.collection}}
        listing |= {"nameOnly": True, "authorizedCollections": True}
        listing |= {"$db": namespace.database, "$readPreference": {"mode": "primary"}}
        return bool(self.send(listing, watch)["cursor"]["firstBatch"])

    def _publish(self, command: Options, watch: Watch) -> Document:
        Options("publish", command.fields, ROUTINE_FIELDS | {"publish", "drop", "onDuplicate"})
        database = command.text("$db")
        sources = {Namespace.checked(database, name) for name in command.document("publish")}
        if visible := sources - self._hidden:
            raise Error(ErrorCode.IllegalOperation, f"{visible.pop()} is not a hidden collection")
        reply = publishing.publish(
            self.use(database),
            command,
            lambda n: self._exists(Namespace.checked(database, n), watch),
            partial(self._spooled.creation, database),
            watch,
        )
        self._hidden -= sources
        return reply
