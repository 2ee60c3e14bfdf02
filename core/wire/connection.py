"""One client's socket, and the thread that serves it."""

from __future__ import annotations

import socket
import threading
import time
from contextlib import suppress

from mapfold.core.watch import Watch
from mapfold.core.wire.messages import MAX_MESSAGE_BYTES, Malformed, Message, read_message
from mapfold.core.wire.session import ClientSession, ServerState

# The time is for each message, because drivers' monitors say hello for ever and never log in.
ANONYMOUS_SECONDS = 60.0
ANONYMOUS_BYTES = 16 * 1024
_CHUNK_BYTES = 2**20


class ClientConnection(threading.Thread):
    def __init__(self, client: socket.socket, peer: str, service: ServerState) -> None:
        super().__init__(name=f"client {peer}", daemon=True)
        self._socket = client
        self._watch = Watch()
        self._session = ClientSession(service, peer, self._watch)
        self._lock = threading.Lock()
        self._owes_reply = False  # While it does, this thread leaves the socket alone.
        self._deadline: float | None = None

    @property
    def is_anonymous(self) -> bool:
        return not self._session.login.is_authenticated

    def run(self) -> None:
        try:
            with suppress(Malformed, EOFError, OSError):
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                while not self._watch.cancelled:
                    self._serve(self._read())
        finally:
            with self._lock:
                self._owes_reply = False
                self._socket.close()
            self._session.end()

    def hang_up(self) -> None:
        self._watch.cancel()
        with self._lock, suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def stop_if_abandoned(self) -> None:
        """A write that wants no reply is left to finish: its sender need not stay."""
        with self._lock:
            if self._owes_reply and self._has_left():
                self._watch.cancel()

    def _has_left(self) -> bool:
        self._socket.setblocking(False)
        try:
            return not self._socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def _read(self) -> Message:
        self._deadline = time.monotonic() + ANONYMOUS_SECONDS if self.is_anonymous else None
        return read_message(
            self._receive, ANONYMOUS_BYTES if self.is_anonymous else MAX_MESSAGE_BYTES
        )

    def _serve(self, message: Message) -> None:
        self._owes_reply = message.wants_reply
        reply = self._session.answer(message)
        with self._lock:
            self._owes_reply = False
        if message.wants_reply:
            self._socket.settimeout(ANONYMOUS_SECONDS if self.is_anonymous else None)
            self._socket.sendall(reply)

    def _receive(self, size: int) -> bytes:
        chunks = []
        while size:
            left = None if self._deadline is None else max(self._deadline - time.monotonic(), 0)
            self._socket.settimeout(left)
            if not (chunk := self._socket.recv(min(size, _CHUNK_BYTES))):
                raise EOFError
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)
