"""One connection's commands and their replies."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct, field

from mapfold.core.command_effects import MAP_REDUCE, may_write
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.namespace import DEFAULT_DATABASE
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wire import access, status
from mapfold.core.wire import handshake as handshake
from mapfold.core.wire.bulk_write import BulkWrite
from mapfold.core.wire.cursors import ClientCursors, Runner
from mapfold.core.wire.job_queue import JobQueue, runs_javascript
from mapfold.core.wire.login import Account, Login
from mapfold.core.wire.messages import Message, encoded

_DETAIL_BYTES = 2**20


class ServerState(Struct, frozen=True):
    """What all connections share."""

    database: Database
    account: Account
    cursors: ClientCursors
    jobs: JobQueue
    on_write: Callable[[], object]
    started: float = field(default_factory=time.monotonic)


class ClientSession:
    """One connection's login and temporary collections, and the dispatch of its commands."""

    def __init__(self, service: ServerState, peer: str, watch: Watch) -> None:
        self.login = Login(service.account, watch)
        self._service = service
        self._watch = watch
        self._temporary: list[tuple[str, str]] = []
        self._handshake: dict[str, Callable[[Document], Document]] = {
            **dict.fromkeys(("hello", "isMaster", "ismaster"), handshake.hello),
            # The mongo shell asks for these two before it logs in.
            **dict.fromkeys(("buildInfo", "buildinfo"), self._build_info),
            "whatsmyuri": lambda _: {"you": peer},
            "connectionStatus": self.login.status,
            "saslStart": self.login.start,
            "saslContinue": self.login.proceed,
        }
        self._routine: dict[str, Callable[[Document], Document]] = {
            "getMore": lambda command: service.cursors.more(command, watch),
            "killCursors": service.cursors.kill,
            "logout": self.login.end,
            "endSessions": service.cursors.end_sessions,
            "refreshSessions": lambda _: {},  # Sessions do not expire here.
            **dict.fromkeys(("hostInfo", "hostinfo"), status.host_info),
            "serverStatus": self._server_status,
            "getParameter": status.parameters,
            "bulkWrite": self._bulk_write,
        }

    def answer(self, message: Message) -> bytes:
        if message.refusal:
            return message.reply(message.refusal.reply())
        if message.command is None:
            refusal = unsupported("reading with OP_QUERY; use a driver for MongoDB 3.6 or later")
            return message.reply({"$err": refusal.message, **refusal.reply()})
        try:
            return message.reply(self._run(message.command) | {"ok": 1.0})
        except Error as error:
            return message.reply(error.reply())

    def end(self) -> None:
        for database, name in self._temporary:
            with suppress(Error):  # What is left goes when the workspace closes.
                self._service.database.command({"drop": name, "$db": database})
        if self._temporary:
            self._service.on_write()

    def _run(self, command: Document) -> Document:
        name = next(iter(command), "")
        if name in self._handshake:
            return self._handshake[name](command)
        if not self.login.is_authenticated:
            raise Error(ErrorCode.Unauthorized, f"command {name} requires authentication")
        if name in self._routine:
            return self._routine[name](command)
        access.check(name, command)
        try:
            return self._forward(command, self._watch)
        finally:
            if may_write(name, command):
                self._service.on_write()

    def _build_info(self, command: Document) -> Document:
        return self._service.database.command({"buildInfo": 1})

    def _server_status(self, command: Document) -> Document:
        return status.server_status(self._build_info(command)["version"], self._service.started)

    def _bulk_write(self, command: Document) -> Document:
        access.refuse_transactions(command)
        bulk = BulkWrite(command, self._forward)
        try:
            reply = bulk.run(self._watch)
        finally:
            self._service.on_write()
        cursor = self._service.cursors.open(
            command, reply["cursor"], self._service.database.command
        )
        return reply | {"cursor": cursor}

    def _forward(self, command: Document, watch: Watch) -> Document:
        name, database = next(iter(command)), self._service.database
        run: Runner = self._service.jobs.command if runs_javascript(command) else database.command
        reply = run(command, watch)
        if name in MAP_REDUCE and command.get("out") is None and not command.get("keeptemp"):
            self._temporary.append((command.get("$db", DEFAULT_DATABASE), reply["result"]))
        if "writeErrors" in reply:
            reply["writeErrors"] = _abridged(reply["writeErrors"])
        if "cursor" in reply:
            read_on = database.command if name in MAP_REDUCE else run  # A job's rows are all made.
            reply["cursor"] = self._service.cursors.open(command, reply["cursor"], read_on)
        return reply


def _abridged(write_errors: list[Document]) -> list[Document]:
    """Later errors lose their details: the reply must fit, since the other writes have landed."""
    room, kept = _DETAIL_BYTES, []
    for each in write_errors:
        if room >= 0:
            room -= len(encoded(each))
        bare = {"index": each["index"], "code": each["code"], "errmsg": ""}
        kept.append(each if room >= 0 else bare)
    return kept
