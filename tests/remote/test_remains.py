"""What a command that fails leaves on the server, and what its error says of that."""

import os
import signal
import threading
import time

import pytest
from bson import SON, encode
from bson.raw_bson import RawBSONDocument

import mapfold
from mapfold.core.remote import transport
from mapfold.core.remote.jobs.sink import ServerSink
from mapfold.core.watch import Watch
from tests import servers

JOB = {
    "mapReduce": "orders",
    "map": "function () { emit(this.key, 1); }",
    "reduce": "function (key, ones) { return Array.sum(ones); }",
}


def cursors_left(direct):
    idle = {"type": "idleCursor", "ns": f"{direct.name}.orders"}
    pipeline = [{"$currentOp": {"idleCursors": True, "allUsers": True}}, {"$match": idle}]
    for _ in range(40):
        if not (found := list(direct.client.admin.aggregate(pipeline))):
            break
        time.sleep(0.05)
    return found


def test_a_refused_get_more_ends_its_cursor(remote, direct):
    direct.orders.insert_many([{} for _ in range(5)])
    number = remote.command({"find": "orders", "batchSize": 1})["cursor"]["id"]
    with pytest.raises(mapfold.Error):
        remote.command({"getMore": number, "collection": "orders", "maxTimeMS": "soon"})
    assert not cursors_left(direct)


def test_a_batch_that_cannot_be_read_is_named_and_ends_its_cursor(secured, remote, direct):
    broken = RawBSONDocument(encode({"_id": 0, "text": "abc"}).replace(b"abc", b"a\xffc"))
    direct.orders.insert_many([broken, {}, {}])
    with pytest.raises(mapfold.Error, match=r"the document 0 in .*orders has text that is not"):
        remote.command({"find": "orders", "batchSize": 1})
    assert not cursors_left(direct)
    with mapfold.open(f"{secured}?unicode_decode_error_handler=replace") as lenient:
        found = lenient.command({"find": "orders", "$db": direct.name})
    assert found["cursor"]["firstBatch"][0]["text"] == "a\ufffdc"


@pytest.mark.parametrize("pipeline", [({"$out": "copy"},), [SON({"$merge": "copy"})]])
@pytest.mark.parametrize("method", ["command", "send"])
def test_read_only_holds_for_any_python_container(secured, direct, method, pipeline):
    direct.orders.insert_one({})
    command = {"aggregate": "orders", "pipeline": pipeline, "cursor": {}, "$db": direct.name}
    with mapfold.open(secured, read_only=True) as db, pytest.raises(mapfold.Error, match="-only"):
        getattr(db, method)(command, Watch())
    assert direct.list_collection_names() == ["orders"]


@pytest.mark.parametrize("place", ["server", "client"])
def test_a_merge_that_fails_midway_says_so(remote, direct, place):
    direct.orders.insert_many([{"key": "a"}, {"key": "b"}])
    direct.totals.create_index("value", unique=True)
    with pytest.raises(mapfold.Error, match="may have landed in totals") as raised:
        remote.command(JOB | {"out": {"merge": "totals"}, "runOn": place})
    assert raised.value.details["landedIn"] == ["totals"]
    assert direct.totals.count_documents({}) == 1


def test_stop_after_the_merge_does_not_lose_the_null_row(remote, direct, monkeypatch):
    direct.orders.insert_many([{"key": "a"}, {"key": None}])
    watch, send, listed = Watch(), ServerSink._send, []

    def send_then_stop(sink, command, *rest):
        send(sink, command, *rest)
        if "aggregate" in command:
            listed.extend(
                row["name"] for row in remote.rows(remote.command({"listCollections": 1}))
            )
            watch.cancel()

    monkeypatch.setattr(ServerSink, "_send", send_then_stop)
    remote.command(JOB | {"out": {"merge": "totals"}, "runOn": "client"}, watch)
    assert {row["_id"] for row in direct.totals.find()} == {"a", None}
    assert sorted(listed) == sorted(direct.list_collection_names()) == ["orders", "totals"]


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="a process cannot be frozen here")
@pytest.mark.usefixtures("secured")  # It skips where there is no mongod.
def test_closing_on_a_frozen_server_leaves_no_thread(monkeypatch):
    monkeypatch.setattr(transport, "_CLOSING_SECONDS", 0)
    monkeypatch.setattr(transport.Transport._abandon, "__defaults__", (0,))
    hasty = "?connectTimeoutMS=500&serverSelectionTimeoutMS=500&heartbeatFrequencyMS=500"
    with servers.process() as (uri, server):
        before = set(threading.enumerate())
        with mapfold.open(uri + hasty) as db:
            db.command({"ping": 1})
            server.send_signal(signal.SIGSTOP)
            os.waitpid(server.pid, os.WUNTRACED)
            with pytest.raises(mapfold.Error):
                db.command({"ping": 1}, Watch().within(50))
        for thread in set(threading.enumerate()) - before:
            if thread.name.startswith("mapfold"):
                thread.join(8)
                assert not thread.is_alive(), thread.name
