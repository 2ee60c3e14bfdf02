"""What only a server has: read-only connections, Stop across a network, and things left behind."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pymongo
import pytest
from bson import SON

import mapfold
from mapfold.core.shell.session import Shell
from mapfold.core.transfer.importing import import_file
from tests import servers

JOB = {"mapReduce": "c", "map": "function () { emit(1, 1) }", "reduce": "function () { return 1 }"}
ENDLESS = {"find": "c", "filter": {"$where": "while (true) {}"}}


def pipeline(*stages):
    return {"aggregate": "c", "pipeline": stages, "cursor": {}}


WRITES = [
    {"insert": "c", "documents": [{}]},
    {"update": "c", "updates": [{"q": {}, "u": {"a": 1}}]},
    {"delete": "c", "deletes": [{"q": {}, "limit": 0}]},
    *({name: "c", "remove": True} for name in ("findAndModify", "findandmodify", "FindAndModify")),
    {"$undo": "token", "drop": "c"},
    {"drop": "c", "find": "c"},
    {"dropDatabase": 1},
    {"create": "d"},
    {"create": "d", "hidden": True},
    {"publish": {"c": "d"}},
    {"createIndexes": "c", "indexes": [{"key": {"a": 1}, "name": "a"}]},
    {"collMod": "c", "validator": {"a": 1}},
    {"cloneCollectionAsCapped": "c", "toCollection": "d", "size": 4096},
    {"createUser": "eve", "pwd": "eve", "roles": []},
    {"profile": 2},
    {"applyOps": []},
    pipeline({"$out": "d"}),
    pipeline(SON({"$merge": "d"})),
    pipeline({"$facet": {"a": [{"$unionWith": {"coll": "c", "pipeline": [{"$out": "d"}]}}]}}),
    {"explain": pipeline({"$out": "d"}), "verbosity": "executionStats"},
    {"explain": {"delete": "c", "deletes": [{"q": {}, "limit": 0}]}},
    {"explain": JOB | {"out": "d"}},
    *(
        JOB | out | {"runOn": place}
        for place in ("server", "client")
        for out in (
            {},
            {"out": "d"},
            {"out": {"merge": "c"}},
            {"out": {"replace": "d", "inline": 1}},
        )
    ),
    {"mapreduce": "c", "map": JOB["map"], "reduce": JOB["reduce"], "out": "d"},
]


@pytest.fixture
def client(secured):
    with pymongo.MongoClient(secured) as client:
        yield client


@pytest.fixture
def filled(remote):
    remote.command({"insert": "c", "documents": [{"_id": n} for n in range(3)]})
    return remote


def failure(action, *arguments):
    with pytest.raises(mapfold.Error) as raised:
        action(*arguments)
    return raised.value


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def operations(client, database, **options):
    wanted = {"$match": {"ns": f"{database.default_database}.c"}}
    return list(client.admin.aggregate([{"$currentOp": {"allUsers": True, **options}}, wanted]))


def test_a_read_only_connection_changes_nothing(filled, secured, client, tmp_path):
    direct = client[filled.default_database]

    def state():
        hashes = direct.command("dbHash")["collections"]
        return hashes, list(direct.list_collections()), direct.c.index_information()

    before = state()
    (tmp_path / "c.jsonl").write_text("{}")
    with mapfold.open(secured, read_only=True).use(direct.name) as db, closing(Shell(db)) as shell:
        assert (db.is_remote, db.is_read_only) == (True, True)
        for command in WRITES:
            assert failure(db.command, command).details == {"readOnly": True}, command
        assert "read-only" in failure(import_file, db, tmp_path / "c.jsonl").message
        assert "read-only" in failure(shell.run, "db.c.deleteMany({})", mapfold.Watch()).message
        # This cursor's first getMore would write.
        waiting = filled.command(pipeline({"$out": "d"}) | {"cursor": {"batchSize": 0}})["cursor"]
        if waiting["id"]:
            assert failure(db.command, {"getMore": waiting["id"], "collection": "c"}).code == 43
        filled.command({"drop": "d"})
        for place in ("server", "client"):
            reply = db.command(JOB | {"out": {"inline": 1}, "runOn": place})
            assert reply["results"] == [{"_id": 1, "value": 1}]
        assert len(list(db.rows(db.command({"find": "c", "batchSize": 1})))) == 3
        assert "queryPlanner" in db.command({"explain": {"find": "c"}})
    assert state() == before


@pytest.fixture(scope="module")
def reader(secured):
    """The URI of a user who has no right to list or kill operations."""
    with pymongo.MongoClient(secured) as client:
        client.admin.command("createUser", "reader", pwd="word", roles=["readAnyDatabase"])
    return f"mongodb://reader:word@{secured.partition('@')[2]}"


@pytest.mark.parametrize(
    "command",
    [
        ENDLESS,
        ENDLESS | {"batchSize": 0},
        JOB | {"map": "function () { while (true) {} }", "out": {"inline": 1}},
    ],
    ids=["find", "getMore", "mapReduce"],
)
def test_stop_leaves_no_operation_running(filled, client, reader, command):
    watch = mapfold.Watch()
    with mapfold.open(reader).use(filled.default_database) as db, ThreadPoolExecutor() as pool:
        run = pool.submit(lambda: list(db.rows(db.command(command, watch), watch)))
        eventually(lambda: any(o["microsecs_running"] > 1e5 for o in operations(client, db)))
        watch.cancel()
        assert run.exception().code == 11601
        eventually(lambda: not operations(client, db, idleCursors=True))
        assert db.command({"count": "c"})["n"] == 3


def test_stop_at_any_moment_leaves_nothing(filled, client, secured):
    for delay in (0, 0.0005, 0.002, 0.01, 0.03):
        watch = mapfold.Watch()
        with mapfold.open(secured).use(filled.default_database) as db:
            threading.Timer(delay, watch.cancel).start()
            assert failure(db.command, ENDLESS, watch).code == 11601
            eventually(lambda: not any(t.name == "mapfold call" for t in threading.enumerate()))
            assert not operations(client, db)


def test_closing_stops_commands_and_leaves_nothing(filled, client):
    direct = client[filled.default_database]
    filled.command({"create": "staged", "hidden": True})
    assert [each["name"] for each in filled.rows(filled.command({"listCollections": 1}))] == ["c"]
    assert sorted(direct.list_collection_names()) == ["c", "staged"]
    assert failure(filled.command, {"create": "c", "hidden": True}).code == 48
    assert failure(filled.command, {"publish": {"c": "d"}}).code == 20
    with ThreadPoolExecutor() as pool:
        run = pool.submit(filled.command, ENDLESS)
        eventually(lambda: operations(client, filled))
        filled.command({"find": "c", "batchSize": 1})
        filled.close()
    assert run.exception().code == 11601
    assert direct.list_collection_names() == ["c"]
    eventually(lambda: not operations(client, filled, idleCursors=True))


def test_a_stopped_addition_says_what_it_left(filled, tmp_path):
    (tmp_path / "c.jsonl").write_text("{}\n" * 2001)
    watch = mapfold.Watch(lambda stage, *counts: stage == "adding" and watch.cancel())
    error = failure(lambda: import_file(filled, tmp_path / "c.jsonl", watch=watch))
    assert (error.code, error.message) == (11601, "stopped; some documents may have landed in c")


def test_undo_is_refused(remote):
    assert {failure(remote.command, {name: "t"}).code for name in ("undo", "describeUndo")} == {115}


def test_a_tailable_cursor_ends_where_its_collection_does_for_now(remote):
    script = """
        void db.createCollection("c", {capped: true, size: 4096}); void db.c.insert({_id: 1});
        var tail = db.c.find().tailable();
        print(tail.itcount(), tail.isExhausted());
        void db.c.insert({_id: 2}); print(tail.next()._id);
    """
    lines = []
    with closing(Shell(remote)) as shell:
        shell.run(script, mapfold.Watch(log=lines.append).within(20_000))
    assert lines == ["1 false", "2"]


def test_the_shell_administers_a_server(remote):
    lines = []
    with closing(Shell(remote)) as shell:
        script = "db.serverStatus().process\ndb.currentOp().ok\nrs.status().codeName\n"
        shell.run(
            script + "db.getSiblingDB('admin').getUsers()[0].user", mapfold.Watch(log=lines.append)
        )
        assert "adminCommand" in failure(shell.run, "db.fsyncLock()", mapfold.Watch()).message
    assert lines == ["mongod", "1", "NoReplicationEnabled", servers.USER]


def test_a_cursor_and_its_stop_stay_with_their_member(pair):
    first, second = pair
    uri = f"{first}?replicaSet=pair&readPreference=secondary&w=2&serverSelectionTimeoutMS=30000"
    with mapfold.open(uri) as db, pymongo.MongoClient(second, directConnection=True) as client:
        documents = [{"_id": n} for n in range(20)]
        assert db.command({"insert": "c", "documents": documents}) == {"n": 20, "ok": 1.0}
        for mode in ("primary", "secondary"):
            find = {
                "find": "c",
                "sort": {"_id": 1},
                "batchSize": 0,
                "$readPreference": {"mode": mode},
            }
            more = {
                "getMore": db.command(find)["cursor"]["id"],
                "collection": "c",
                "batchSize": 1,
            }
            assert [db.command(more)["cursor"]["nextBatch"][0] for _ in documents] == documents
        watch = mapfold.Watch()
        with ThreadPoolExecutor() as pool:
            run = pool.submit(db.command, ENDLESS, watch)
            eventually(lambda: operations(client, db))
            watch.cancel()
        assert run.exception().code == 11601
        eventually(lambda: not operations(client, db))


@pytest.mark.parametrize("refused", [["killSessions"], ["killSessions", "killOp"]])
def test_stop_tells_whether_the_work_ended(secured, remote, direct, refused):
    direct.c.insert_one({})
    watch, client = mapfold.Watch(), direct.client
    with servers.fail_point(secured, failCommands=refused, errorCode=8000):
        with ThreadPoolExecutor() as pool:
            run = pool.submit(remote.command, ENDLESS, watch)
            eventually(lambda: operations(client, remote))
            watch.cancel()
        assert run.exception().code == 11601
        goes_on = "killOp" in refused
        assert ("may still be working" in str(run.exception())) == goes_on
        assert bool(operations(client, remote)) == goes_on
    eventually(lambda: not operations(client, remote))
