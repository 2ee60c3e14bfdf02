import time
from concurrent.futures import ThreadPoolExecutor

import mongoengine
import pymongo
import pytest
from bson import Code, Timestamp
from pymongo.errors import BulkWriteError, DuplicateKeyError, OperationFailure

from mapfold.core.wire import cursors
from mapfold.core.wire.server import WireServer
from tests.conformance import check
from tests.wire.peer import MAP, REDUCE, Peer, eventually, message


def test_crud(client, db):
    items = client.shop.items
    items.insert_many({"_id": n, "k": n % 2} for n in range(5))
    assert items.update_many({"k": 1}, {"$set": {"odd": True}}).modified_count == 2
    assert items.find_one_and_delete({"_id": 3}) == {"_id": 3, "k": 1, "odd": True}
    with pytest.raises(DuplicateKeyError):
        items.insert_one({"_id": 0})
    assert items.count_documents({}) == db.use("shop").command({"count": "items"})["n"] == 4
    assert client.list_database_names() == ["shop"]


def test_a_row_keeps_its_order_of_fields(client):
    client.test.c.insert_one({})
    rows = client.test.c.aggregate([{"$replaceWith": {"a": 1, "_id": 2}}])
    assert [list(row) for row in rows] == [["a", "_id"]]


def test_mongoengine_map_reduce(server):
    class Post(mongoengine.Document):
        k = mongoengine.StringField()

    mongoengine.connect("blog", host=server.uri, uuidRepresentation="standard")
    try:
        for k in "aba":
            Post(k=k).save()
        for output in ("inline", "totals"):
            rows = Post.objects.map_reduce(MAP, REDUCE, output)
            assert {row.key: row.value for row in rows} == {"a": 2, "b": 1}
    finally:
        mongoengine.disconnect()


def test_large_rows_come_in_batches_but_not_inline(client):
    # Small numbers in arrays are several times longer as BSON than as stored.
    client.test.c.insert_many({"_id": n, "v": [0] * 100_000} for n in range(18))
    assert len(client.test.command("find", "c")["cursor"]["firstBatch"]) < 18
    assert [row["_id"] for row in client.test.c.find()] == list(range(18))
    large = "function () { emit(this._id, 'x'.repeat(1e6)); }"
    with pytest.raises(OperationFailure) as refusal:
        client.test.command("mapReduce", "c", map=large, reduce="(k, v) => v[0]", out={"inline": 1})
    assert refusal.value.code == 10334


def test_a_cursor_outlives_its_socket_until_killed(server, client):
    client.test.c.insert_many({"_id": n} for n in range(9))
    with Peer(server) as first:
        cursor = first.ask({"find": "c", "batchSize": 2})["cursor"]["id"]
    more = {"getMore": cursor, "collection": "c", "batchSize": 1}
    with Peer(server) as second:
        assert second.ask(more)["cursor"]["nextBatch"] == [{"_id": 2}]
        assert second.ask({"killCursors": "c", "cursors": [cursor]})["cursorsKilled"] == [cursor]
        assert second.ask(more)["code"] == 43


def test_idle_cursors_expire(db):
    db.command({"insert": "c", "documents": [{}, {}, {}]})
    table, command = cursors.ClientCursors(db), {"find": "c", "batchSize": 1}
    young, old, kept = (
        table.open(command | extra, db.command(command)["cursor"], db.command)["id"]
        for extra in ({}, {}, {"noCursorTimeout": True})
    )
    table.expire(time.monotonic())
    assert table.kill({"cursors": [young]})["cursorsKilled"] == [young]
    table.expire(time.monotonic() + cursors.IDLE_SECONDS)
    assert table.kill({"cursors": [old, kept]})["cursorsKilled"] == [kept]


def test_ending_a_session_closes_its_cursors_only(server, db):
    db.command({"insert": "c", "documents": [{}, {}]})
    find = {"find": "c", "batchSize": 1, "noCursorTimeout": True}
    with Peer(server) as peer:
        ended, kept = (peer.ask(find | {"lsid": {"id": n}})["cursor"]["id"] for n in (1, 2))
        assert peer.ask({"endSessions": [{"id": 1}]})["ok"]
        assert peer.ask({"killCursors": "c", "cursors": [ended, kept]})["cursorsKilled"] == [kept]


def test_a_row_too_large_to_send_is_never_skipped(server, db):
    db.command({"insert": "c", "documents": [{"s": ""}, {"s": "x" * 6_000_000}, {"s": ""}]})
    tripled = [{"$project": {"a": "$s", "b": "$s", "c": "$s"}}]
    with Peer(server) as peer:
        reply = peer.ask({"aggregate": "c", "pipeline": tripled, "cursor": {"batchSize": 1}})
        more = {"getMore": reply["cursor"]["id"], "collection": "c"}
        assert [peer.ask(more).get("code") for _ in range(2)] == [10334, 43]


@pytest.mark.parametrize("options", [{}, {"cursor": {}}])
def test_a_value_that_bson_cannot_hold_keeps_the_connection(server, db, options):
    db.command({"insert": "c", "documents": [{}]})
    job = {"map": r"function () { emit(1, RegExp('a\0')); }", "reduce": "(k, v) => v[0]"}
    with Peer(server) as peer:
        assert not peer.ask({"mapReduce": "c", **job, "out": {"inline": 1}, **options})["ok"]
        assert peer.ask({"ping": 1})["ok"]


def test_many_write_errors_still_say_what_was_written(client):
    with pytest.raises(BulkWriteError) as refusal:
        client.test.c.insert_many([{"_id": "k" * 100_000} for _ in range(180)], ordered=False)
    errors = refusal.value.details["writeErrors"]
    assert refusal.value.details["nInserted"] == 1
    assert [(each["index"], each["code"]) for each in errors] == [(n, 11000) for n in range(1, 180)]
    assert "duplicate" in errors[0]["errmsg"]


def test_what_looks_like_a_reference_is_stored_as_sent(client, db):
    links = [{"x": 1, "$id": 1, "$ref": "a"}, {"$ref": "a", "$id": 1, "$db": None}]
    document = {"_id": 1, "links": links, "code": Code("f", {"a": {"b": 1}})}
    client.test.c.insert_one(document)
    assert repr(db.command({"find": "c"})["cursor"]["firstBatch"]) == repr([document])


def test_several_clients(server, client):
    def work(number):
        with pymongo.MongoClient(server.uri) as own:
            for _ in range(10):
                own.test.c.update_one({"_id": 1}, {"$inc": {"n": number}}, upsert=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [1, 2, 3, 4]))
    assert client.test.c.find_one() == {"_id": 1, "n": 100}


def test_leaving_stops_the_job_and_drops_temporary_collections(server, client):
    client.test.c.insert_one({"k": 1})
    job = {"mapReduce": "c", "map": MAP, "reduce": REDUCE}
    with Peer(server) as peer:
        temporary, kept = (peer.ask(job | {"keeptemp": keep})["result"] for keep in (False, True))
        assert client.test[temporary].find_one() == {"_id": 1, "value": 1}
        peer.socket.sendall(message(job | {"map": "function () { for (;;); }"}))
    eventually(lambda: client.test.list_collection_names() == ["c", kept])


def test_closing_stops_jobs_and_leaves_the_database_open(db):
    db.command({"insert": "c", "documents": [{}]})
    with WireServer(db) as server, Peer(server) as peer:
        endless = {"mapReduce": "c", "map": "function () { for (;;); }", "reduce": REDUCE}
        peer.socket.sendall(message(endless))
        server.close()
        assert peer.reply() is None
    assert db.command({"count": "c"})["n"] == 1


def test_only_writes_are_announced(db):
    writes = []
    with WireServer(db, on_write=lambda: writes.append(1)) as server, Peer(server) as peer:
        job = {"mapReduce": "c", "map": MAP, "reduce": REDUCE}
        for command, count in [
            ({"insert": "c", "documents": [{"k": 1}]}, 1),
            ({"find": "c"}, 1),
            (job | {"out": {"inline": 1}}, 1),
            (job | {"out": "o"}, 2),
            ({"aggregate": "c", "pipeline": [], "cursor": {}}, 2),
            ({"aggregate": "c", "pipeline": [{"$out": "o"}], "cursor": {}}, 3),
        ]:
            assert (peer.ask(command)["ok"], len(writes)) == (1, count)


def test_transactions_are_refused_by_name(client):
    with client.start_session() as session:
        session.start_transaction()
        with pytest.raises(OperationFailure, match="does not support transactions"):
            client.test.c.insert_one({}, session=session)
    assert client.test.c.find_one() is None


def test_what_mongorestore_sends(client):
    client.test.command("create", "c", idIndex={"key": {"_id": 1}, "name": "_id_", "ns": "test.c"})
    row = {"_id": 1, "at": Timestamp(0, 0)}
    client.test.command("insert", "c", documents=[row], bypassEmptyTsReplacement=True)
    client.test.command("update", "c", updates=[{"q": {}, "u": row}], bypassEmptyTsReplacement=True)
    assert client.test.c.find_one() == row
    client.test.c.create_indexes([pymongo.IndexModel("a")], ignoreUnknownIndexOptions=True)
    assert list(client.test.c.index_information()) == ["_id_", "a_1"]
    with pytest.raises(OperationFailure, match="idIndex"):
        client.test.command("create", "d", idIndex={"key": {"a": 1}})


def test_a_slice_of_the_conformance_corpus(server, client, monkeypatch):
    monkeypatch.setattr(check, "_client", lambda uri: client)
    for case in check.load_cases()[::20]:
        check.run_case(case, server.uri)
