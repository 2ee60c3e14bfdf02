import random
import socket
import struct
from contextlib import suppress

import pytest
from bson import Code, DBRef, Int64, ObjectId, Regex

from tests.wire.peer import CHECKSUM, MORE_TO_COME, Peer, eventually, framed, message, query

PING = message({"ping": 1})
MALFORMED = {
    "oversized": struct.pack("<iiii", 48_000_001, 1, 0, 2013),
    "negative length": struct.pack("<iiii", -1, 1, 0, 2013),
    "unknown operation": framed(PING[16:], 2002),
    "unknown required flag": message({"ping": 1}, 4),
    "wrong checksum": message({"ping": 1}, CHECKSUM)[:-4] + bytes(4),
    "no body": framed(bytes(4)),
    "two bodies": framed(PING[16:] + PING[20:]),
    "cut document": framed(PING[16:-1]),
    "field given twice": message({"insert": "c", "documents": []}, documents=[{}]),
}


def document(elements):
    return struct.pack("<i", len(elements) + 5) + elements + b"\0"


def test_sequences_checksums_and_unacknowledged_writes(server, db):
    with Peer(server) as peer:
        assert peer.exchange(message({"insert": "c"}, CHECKSUM, documents=[{}, {}]))["n"] == 2
        peer.socket.sendall(message({"insert": "c"}, MORE_TO_COME, documents=[{}]))
        assert peer.ask({"count": "c"})["n"] == 3
        many = [{"n": n} for n in range(20_000)]
        peer.socket.sendall(message({"insert": "c"}, MORE_TO_COME, documents=many))
    eventually(lambda: db.command({"count": "c"})["n"] == 20_003)


def test_op_query_carries_commands_only(server):
    with Peer(server, log_in=False) as peer:
        assert peer.exchange(query("admin.$cmd", {"$query": {"isMaster": 1}}))["ismaster"]
        assert peer.exchange(query("test.$cmd", {"find": "c"}))["code"] == 13
        assert "OP_QUERY" in peer.exchange(query("test.c", {}))["$err"]


def test_deprecated_types_become_their_successors(server):
    text = b"\x02\0\0\0c\0"
    old = document(
        b"\x06undefined\0" + b"\x0esymbol\0" + text + b"\x0cpointer\0" + text + bytes(12)
    )
    insert = document(b"\x02insert\0" + text + b"\x04documents\0" + document(b"\x030\0" + old))
    with Peer(server) as peer:
        assert peer.exchange(message(insert))["n"] == 1
        assert peer.ask({"find": "c", "projection": {"_id": 0}})["cursor"]["firstBatch"] == [
            {"undefined": None, "symbol": "c", "pointer": DBRef("c", ObjectId(bytes(12)))}
        ]


@pytest.mark.parametrize("data", MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_message_closes_only_its_connection(server, data):
    with Peer(server) as bystander, Peer(server) as peer:
        assert peer.exchange(data) is None
        assert bystander.ask({"ping": 1})["ok"]


@pytest.mark.parametrize("log_in", [False, True])
def test_damaged_messages_crash_nothing(server, log_in):
    """An exception in a connection's thread is a warning, and warnings fail tests."""
    row = {"a": [1.5, Int64(2), Regex("a", "i"), Code("f", {"x": 1}), b"b", DBRef("c", 1)]}
    samples = [
        message({"insert": "c", "$db": "test"}, documents=[row]),
        message({"find": "c", "filter": {"a": {"$gt": 1}}, "batchSize": 1}),
        message({"getMore": Int64(1), "collection": "c"}),
        message({"killCursors": "c", "cursors": [Int64(1)]}),
        message({"saslStart": 1, "mechanism": "SCRAM-SHA-1", "payload": b"n,,n=mapfold,r=abc"}),
        query("admin.$cmd", {"isMaster": 1, "saslSupportedMechs": "admin.mapfold"}),
    ]
    chance = random.Random(6)
    outcomes = set()
    for _ in range(80 if log_in else 400):
        with Peer(server, log_in) as peer:
            with suppress(OSError):
                for _ in range(5):
                    data = bytearray(chance.choice(samples))
                    data[chance.randrange(len(data))] = chance.randrange(chance.choice([20, 256]))
                    peer.socket.sendall(data)
                peer.socket.shutdown(socket.SHUT_WR)
            outcomes.update(reply["ok"] for reply in iter(peer.reply, None))
    assert outcomes == {0, 1}
    with Peer(server) as peer:
        assert peer.ask({"ping": 1})["ok"]
