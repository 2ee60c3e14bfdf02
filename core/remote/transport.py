"""Sending commands. Each has a session, by which Stop kills it on the server and its shards.

pymongo cannot be interrupted, so a command runs on a thread of its own while its caller watches.
"""

from __future__ import annotations

import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

import pymongo
from bson.errors import BSONError
from pymongo.client_session import ClientSession
from pymongo.errors import AutoReconnect, PyMongoError
from pymongo.read_preferences import Nearest

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.address import Address
from mapfold.core.remote.client import Client, Host, Route, Withdrawn, connect
from mapfold.core.remote.concerns import preference, with_concerns
from mapfold.core.remote.replies import KEEP_RAW, RAW, RAW_ROWS, decoded, translated, with_raw_rows
from mapfold.core.remote.stopping import kill_session, still_running
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_POLL_SECONDS = 0.02
_KILL_EVERY_SECONDS = 0.1
_GRACE_SECONDS = 0.6  # How long Stop waits for the server to confirm.
_CLOSING_SECONDS = 2.0
_TRIES_AT_A_PAUSED_POOL = 3
_FAILURES = (PyMongoError, BSONError, OSError, ValueError, TypeError)  # All that pymongo raises.


@dataclass
class SessionLease:
    """A session on one server. A cursor keeps the one in which it was opened."""

    session: ClientSession | None = None
    host: Host | None = None

    def release(self) -> None:
        if self.session:
            self.session.end_session()


@dataclass(eq=False)
class _Call:
    command: Document
    lease: SessionLease
    route: Route
    session_id: Document = field(default_factory=dict)
    was_answered: bool = False
    reply: Future[Document] = field(default_factory=Future)
    killed: Future[None] = field(default_factory=Future)


class Transport:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._client: Client | None = None
        self._connecting = threading.Lock()
        self._killings: set[Future[None]] = set()
        self._login_refusal: Error | None = None

    def exchange(
        self, command: Document, watch: Watch, lease: SessionLease | None = None
    ) -> Document:
        """Send a command that has a `$db`. The caller keeps its `lease`, unless this raises."""
        if (limit := self._address.option("timeoutMS")).isdecimal() and int(limit):
            watch = watch.within(int(limit))
        taken = lease or SessionLease()
        call = _Call(command, taken, Route(next(iter(command)), taken.host))
        try:
            watch.check()
        except Error:
            if not taken.session:
                raise
            call.reply.set_result({})  # A cursor is open there, and must end.
            self._abandon(call, grace=0)
            raise
        threading.Thread(target=self._run, args=[call], name="mapfold call", daemon=True).start()
        try:
            while not wait([call.reply], _POLL_SECONDS).done:
                watch.check()
        except BaseException as stop:
            self._abandon(call)
            if isinstance(stop, Error) and _has_finished(call):
                return call.reply.result()
            if isinstance(stop, Error) and call.route.was_sent and not call.reply.done():
                raise still_running(stop) from None
            raise
        if failure := call.reply.exception():
            is_lost = isinstance(failure, Error) and failure.code == ErrorCode.SocketException
            if is_lost or taken.host or call.was_answered:
                self._abandon(call, grace=0)  # The server may be at work still, or hold a cursor.
            else:
                taken.release()
            raise failure
        taken.host = call.route.host
        if not lease:
            taken.release()
        return call.reply.result()

    def close(self) -> None:
        if wait(self._killings.copy(), _CLOSING_SECONDS).not_done:
            # Only the client's heartbeats can free a call that waits for a frozen server.
            threading.Thread(target=self._disconnect, name="mapfold close", daemon=True).start()
        else:
            self._disconnect()

    def _disconnect(self) -> None:
        wait(self._killings.copy())
        if self._client:
            with pymongo.timeout(_GRACE_SECONDS):  # It says goodbye to a server that may be gone.
                self._client.close()

    def _run(self, call: _Call) -> None:
        try:
            with call.route:
                call.reply.set_result(self._ask_past_pauses(call))
        except _FAILURES as error:
            failure = translated(
                error, self._address, call.route.name, was_sent=call.route.was_sent
            )
            if failure.code == ErrorCode.AuthenticationFailed and not call.route.was_sent:
                self._login_refusal = failure
            call.reply.set_exception(failure)
        except (Exception, Withdrawn) as error:  # noqa: BLE001 The caller's thread raises it.
            call.reply.set_exception(error)

    def _ask_past_pauses(self, call: _Call) -> Document:
        """When one call fails to connect, pymongo turns away those that wait, with no reason."""
        known = self._login_refusal
        for _ in range(_TRIES_AT_A_PAUSED_POOL):
            try:
                return self._ask(call)
            except AutoReconnect as error:
                if call.route.was_sent or "connection pool paused" not in str(error):
                    raise
            time.sleep(_POLL_SECONDS)
            if (refusal := self._login_refusal) and refusal is not known:
                raise Error(refusal.code, refusal.message)
        return self._ask(call)

    def _ask(self, call: _Call) -> Document:
        with self._connecting:
            client = self._client = self._client or connect(self._address)
        lease = call.lease
        lease.session = lease.session or client.start_session(causal_consistency=False)
        call.session_id = dict(lease.session.session_id)
        command = with_concerns(client, call.command)
        mode = Nearest() if lease.host else preference(client, command)
        command.pop("$readPreference", None)
        database, keeps_raw = client[command.pop("$db")], command.pop(KEEP_RAW, False)
        has_raw_rows = command.pop(RAW_ROWS, False)
        raw = database.command(
            command, read_preference=mode, codec_options=RAW, session=lease.session
        )
        call.was_answered = True
        if has_raw_rows and "cursor" in raw:
            return with_raw_rows(raw)
        reply = decoded(raw, client.codec_options.unicode_decode_error_handler)
        if keeps_raw and "cursor" in reply:
            reply["cursor"]["rawBatch"] = [bytes(row.raw) for row in raw["cursor"]["firstBatch"]]
        return reply

    def _abandon(self, call: _Call, grace: float = _GRACE_SECONDS) -> None:
        if call.route.withdraw() and not call.lease.host:
            call.reply.add_done_callback(lambda _: call.lease.release())
            return
        self._killings.add(call.killed)
        threading.Thread(target=self._kill, args=[call], name="mapfold kill", daemon=True).start()
        wait([call.killed], grace)

    def _kill(self, call: _Call) -> None:
        """A kill may overtake its command, so it is repeated until once after the reply."""
        assert self._client
        assert call.lease.session
        session = call.session_id or dict(call.lease.session.session_id)
        is_over = False
        while not is_over:
            is_over = call.reply.done()
            with Route("", call.route.host):
                kill_session(self._client, session)
            wait([call.reply], _KILL_EVERY_SECONDS)
        call.lease.release()  # Only now may another command have this session.
        self._killings.discard(call.killed)
        call.killed.set_result(None)


def _has_finished(call: _Call) -> bool:
    """Whether Stop came too late, so that reporting it would hide a finished write."""
    if not call.reply.done() or call.reply.exception():
        return False
    reply = call.reply.result()
    return not reply.get("cursor", {}).get("id") and "writeErrors" not in reply
