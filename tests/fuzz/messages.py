"""A message is malformed or gets a reply that is BSON, and an undamaged one is read as sent."""

import atexit
import functools
import io
import struct
import tempfile
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import bson
from bson import Binary, Code, Decimal128, Int64, MinKey, ObjectId, Regex, Timestamp

import mapfold
from mapfold.core.wire.messages import MAX_MESSAGE_BYTES, Malformed, read_message
from mapfold.core.wire.server import WireServer
from mapfold.core.wire.session import ClientSession
from tests.fuzz.mutation import mutated
from tests.strategies import ANY_DATE, as_bson
from tests.wire.peer import CHECKSUM, message, query

VALUES = [None, True, 0, -1, 2**31 - 1, Int64(2**62), 1.5, float("nan"), "", "c", "$a", "a.b", b"x"]
VALUES += [[], {}, [[]], [{}], [None], {"$ref": "c", "$id": 1}, {"$gt": 1}, Binary(bytes(16), 4)]
VALUES += [Regex("a", "i"), Code("f", {"x": 1}), Decimal128("1E+99"), MinKey(), Timestamp(1, 2)]
VALUES += [ObjectId(bytes(12)), datetime(2024, 2, 29)]
SESSION = {"id": Binary(bytes(16), 4)}
COMMANDS = [
    {"hello": 1, "saslSupportedMechs": "admin.mapfold", "client": {"a": 1}},
    {"saslStart": 1, "mechanism": "SCRAM-SHA-256", "payload": b"n,,n=mapfold,r=abc"},
    {"saslContinue": 1, "conversationId": 1, "payload": b"c=biws,r=abc,p=AAAA"},
    {"insert": "c", "documents": [{"a": 1}], "ordered": True},
    {"find": "c", "filter": {"a": {"$in": [1]}}, "sort": {"a": 1}, "batchSize": 1, "lsid": SESSION},
    {"update": "c", "updates": [{"q": {"a": 1}, "u": {"$set": {"b": 1}}}]},
    {"delete": "c", "deletes": [{"q": {"a": 1}, "limit": 0}]},
    {"aggregate": "c", "pipeline": [{"$group": {"_id": "$a"}}], "cursor": {"batchSize": 1}},
    {"getMore": Int64(1), "collection": "c", "batchSize": 1},
    {"killCursors": "c", "cursors": [Int64(1)]},
    {"endSessions": [SESSION]},
    {"explain": {"count": "c"}},
]
PIECES = [bytes([byte]) for byte in (*range(20), 36, 127, 128, 255)] + [b"\xff" * 4, bytes(4)]


def generate(chance):
    """The bytes, the command if they are whole, and whether the sender has logged in."""
    command = _varied(chance, chance.choice(COMMANDS) | {"$db": "test"})
    forms = [
        (message(command, chance.choice([0, CHECKSUM])), command),
        (message(command, rows=[{}, command]), command | {"rows": [{}, command]}),
        (query("test.$cmd", command), command | {"$db": "test"}),
    ]
    whole, meant = chance.choice(forms)
    data = mutated(chance, whole, PIECES) if chance.random() < 0.6 else whole
    if chance.random() < 0.9:
        data = struct.pack("<i", len(data)) + data[4:]
    return data, meant if data == whole else None, chance.random() < 0.8


def _varied(chance, value):
    def part(item):
        return chance.choice(VALUES) if chance.random() < 0.15 else _varied(chance, item)

    if type(value) is dict:
        return {name: part(item) for name, item in value.items()}
    return list(map(part, value)) if type(value) is list else value


def judge(case):
    data, meant, has_logged_in = case
    stream = io.BytesIO(data)

    def receive(size):
        if len(part := stream.read(size)) < size:
            raise EOFError
        return part

    try:
        read = read_message(receive, MAX_MESSAGE_BYTES)
    except (Malformed, EOFError):
        assert meant is None
        return "refused"
    assert meant is None or as_bson(read.command) == as_bson(meant)
    conversation = ClientSession(_service(), "fuzz", mapfold.Watch())
    conversation.login.is_proven = has_logged_in
    reply = bson.decode(conversation.answer(read)[36 if read.is_legacy else 21 :], ANY_DATE)
    return "read" if reply["ok"] else "refused"


@functools.cache
def _service():
    stack = ExitStack()
    atexit.register(stack.close)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    db = stack.enter_context(mapfold.open(folder / "fuzz.mapfold"))
    return stack.enter_context(WireServer(db))._service
