"""A client that sends exactly the bytes it is given."""

import socket
import struct
import time
from contextlib import suppress
from urllib.parse import urlsplit

import bson
import google_crc32c
from scramp import ScramClient

CHECKSUM, MORE_TO_COME = 1, 2
MAP = "function () { emit(this.k, 1); }"
REDUCE = "function (key, values) { return Array.sum(values); }"


def framed(payload, operation=2013):
    return struct.pack("<iiii", 16 + len(payload), 7, 0, operation) + payload


def message(body, flags=0, **sequences):
    payload = struct.pack("<IB", flags, 0) + (body if type(body) is bytes else bson.encode(body))
    for name, documents in sequences.items():
        section = name.encode() + b"\0" + b"".join(map(bson.encode, documents))
        payload += struct.pack("<Bi", 1, 4 + len(section)) + section
    if not flags & CHECKSUM:
        return framed(payload)
    data = framed(payload + bytes(4))[:-4]
    return data + struct.pack("<I", google_crc32c.value(data))


def query(namespace, body):
    return framed(bytes(4) + namespace.encode() + bytes(9) + bson.encode(body), 2004)


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Peer:
    def __init__(self, server, log_in=True):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=20)
        self.file = self.socket.makefile("rb")
        if log_in:
            uri = urlsplit(server.uri)
            scram = ScramClient(["SCRAM-SHA-256"], uri.username, uri.password)
            start = {"saslStart": 1, "mechanism": "SCRAM-SHA-256"}
            reply = self.ask(start | {"payload": scram.get_client_first().encode()})
            scram.set_server_first(reply["payload"].decode())
            reply = self.ask({"saslContinue": 1, "payload": scram.get_client_final().encode()})
            scram.set_server_final(reply["payload"].decode())

    def ask(self, command):
        return self.exchange(message(command))

    def exchange(self, data):
        self.socket.sendall(data)
        return self.reply()

    def reply(self):
        """None once the server has hung up."""
        with suppress(ConnectionError):
            if header := self.file.read(16):
                length, _, _, operation = struct.unpack("<iiii", header)
                return bson.decode(self.file.read(length - 16)[5 if operation == 2013 else 20 :])
        return None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.file.close()
        self.socket.close()
