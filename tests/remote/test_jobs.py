"""Jobs on a real server's data, run by the server and run here."""

import random
from datetime import datetime

import bson
import pytest
from bson import Code, Int64, ObjectId
from bson.raw_bson import RawBSONDocument

import mapfold
from mapfold.core.remote.jobs.reducing import Reduction
from mapfold.core.watch import Watch
from tests import servers

MAP = "function () { emit(this.k, this.v); }"
SUM = "function (key, values) { return Array.sum(values); }"
DOCUMENTS = [{"_id": n, "k": "cab"[n % 3], "v": n} for n in range(7)]
SUMS = {"a": 5, "b": 7, "c": 9}

in_both_places = pytest.mark.parametrize("place", ["server", "client"])


@pytest.fixture
def server(remote):
    remote.command({"insert": "c", "documents": DOCUMENTS})
    return remote


def job(place="server", **fields):
    return {
        "mapReduce": "c",
        "map": MAP,
        "reduce": SUM,
        "out": {"inline": 1},
        "runOn": place,
    } | fields


def values(database, reply):
    return {row["_id"]: row["value"] for row in database.rows(reply)}


def stored(database, name):
    return values(database, database.command({"find": name}))


def names(database):
    return {each["name"] for each in database.rows(database.command({"listCollections": 1}))}


def failure(database, command, watch=None):
    with pytest.raises(mapfold.Error) as raised:
        database.command(command, watch)
    return raised.value


@pytest.mark.parametrize(
    "fields",
    [
        {"map": f"var map = {MAP};"},
        {"map": f"// Sums.\n({MAP}) // The end"},
        {"map": "function named() { emit(this.k, this.v); }; /* The end */"},
        {"map": "emit(this.k, this.v) // A body"},
        {"map": "var k = this.k;\nemit(k, this.v);"},
        {"map": f"(function () {{ return {MAP}; }})(); // Made"},
        {"reduce": "const reduce = (key, values) => Array.sum(values); // An arrow"},
        {"map": "emit(this.k, this.v + 1); emit(this.k, -1)", "finalize": "(k, v) => v"},
        {
            "map": "emit(this.k, f(o.g[0](this.v)))",
            "scope": {"f": Code("x => -x"), "o": {"g": [Code("(function (x) { return -x; })")]}},
        },
        {"limit": 0, "sort": {}, "query": {}, "scope": {}, "finalize": None, "jsMode": True},
        {
            "cursor": {"batchSize": 1},
            "verbose": True,
            "writeConcern": {"w": 1},
            "maxTimeMS": 60_000,
        },
    ],
)
def test_each_way_of_writing_a_job_runs_as_meant(server, fields):
    for place in ("server", "client"):
        rows = values(server, server.command(job(place, **fields)))
        assert list(rows.items()) == list(SUMS.items())


@in_both_places
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"reduce": "(k, v) => Array.max(v)"}, {"a": 4, "b": 5, "c": 6}),
        (
            {"reduce": "(k, v) => f(v)", "scope": {"f": Code("v => Array.min(v)")}},
            {"a": 1, "b": 2, "c": 0},
        ),
        ({"query": {"$where": "this.v > 3 // Late", "k": {"$ne": "a"}}}, {"b": 5, "c": 6}),
        (
            {"query": {"$or": [{"v": 1}, {"$where": Code("function () { return obj.v == 2; }")}]}},
            {"a": 1, "b": 2},
        ),
        (
            {"limit": 4, "sort": {"v": -1}, "reduce": "() => -1", "skipSingleValues": True},
            {"a": 4, "b": 5, "c": -1},
        ),
    ],
)
def test_what_a_server_lacks_is_supplied(server, place, fields, expected):
    assert values(server, server.command(job(place, **fields))) == expected


@in_both_places
def test_stored_functions_are_seen(server, place):
    twice = {"_id": "twice", "value": Code("function (x) { return 2 * x; }")}
    server.command({"insert": "system.js", "documents": [twice]})
    reply = server.command(job(place, map="emit(0, twice(this.v))"))
    assert values(server, reply) == {0: 42}


@in_both_places
@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"mapReduce": "missing"}, 26),
        ({"map": "() => emit(this.k, 1)"}, 139),
        ({"finalize": "(k, v) => { if (k == 'c') throw 'no'; return v; }"}, 139),
        ({"runOn": "shard"}, 2),
        ({"nonsense": 1}, 40415),
    ],
)
def test_a_failure_leaves_out_alone(server, place, fields, code):
    server.command({"insert": "out", "documents": [{"_id": "old", "value": 1}]})
    assert failure(server, job(place, out="out", **fields)).code == code
    assert stored(server, "out") == {"old": 1}
    assert names(server) == {"c", "out"}


@in_both_places
@pytest.mark.parametrize(
    ("stage", "text"),
    [
        ("map", "// One\nvar map = function () {\n  emit(this.a.b, 1);\n};"),
        ("map", "function () {\n\n  a b\n}"),
        ("reduce", "\n(key, values) => {\n  throw new Error('no');\n}"),
        ("reduce", "function () {\n\n  return (;\n}"),
        ("finalize", "var a = 1;\n\nreturn nowhere(a);"),
    ],
)
def test_a_failure_names_its_stage_and_line(server, place, stage, text):
    error = failure(server, job(place, **{stage: text}))
    assert (error.code, error.details["stage"], error.details["line"]) == (139, stage, 3)
    assert error.message.startswith(f"{stage}, line 3: ")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"heapLimitMB": 64}, "heapLimitMB"),
        ({"mapReduce": "view"}, "view"),
        ({"sort": {"$natural": -1}}, "sort"),
        ({"map": "emit(this.v, 'x'.repeat(2.5e6))"}, "16 MB"),
        ({"map": "emit(null, 1)", "out": {"merge": "out"}}, "null"),
        ({"map": "console.log(1)"}, "console"),
    ],
)
def test_what_only_runs_here_is_refused_by_name(server, fields, named):
    server.command({"create": "view", "viewOn": "c", "pipeline": []})
    message = failure(server, job(**fields)).message
    assert named in message
    assert 'runOn: "client"' in message
    assert server.command(job("client", **fields))["counts"]["input"] == 7


def test_a_reply_has_only_what_was_measured(server):
    assert server.command(job(verbose=True)).keys() == {"results", "timeMillis", "ok"}
    here = server.command(job("client", verbose=True))
    assert here["counts"] == {"input": 7, "emit": 7, "reduce": 3, "output": 3}
    assert here["plan"]["fields"] == ["k", "v"]
    assert here["timing"]["total"] > 0


@in_both_places
@pytest.mark.parametrize(
    ("mode", "expected"),
    [("replace", SUMS), ("merge", SUMS | {"z": 1}), ("reduce", SUMS | {"a": 105, "z": 1})],
)
def test_out_modes_keep_indexes(server, place, mode, expected):
    server.command(
        {"insert": "out", "documents": [{"_id": "a", "value": 100}, {"_id": "z", "value": 1}]}
    )
    server.command({"createIndexes": "out", "indexes": [{"key": {"value": 1}, "name": "mine"}]})
    reply = server.command(job(place, out={mode: "out", "nonAtomic": False, "sharded": False}))
    assert (reply["result"], stored(server, "out")) == ("out", expected)
    assert "mine" in [each["name"] for each in server.rows(server.command({"listIndexes": "out"}))]
    assert names(server) == {"c", "out"}


@in_both_places
def test_replace_is_whole_or_not_at_all(server, place):
    server.command({"insert": "out", "documents": [{"_id": "old", "value": 1}]})
    unique = {"key": {"value": 1}, "name": "mine", "unique": True}
    server.command({"createIndexes": "out", "indexes": [unique]})
    assert failure(server, job(place, reduce="() => 1", out="out")).code == 11000
    assert (stored(server, "out"), names(server)) == ({"old": 1}, {"c", "out"})
    server.command(job(place, query={"v": -1}, out="out"))
    assert stored(server, "out") == {}


def test_a_null_key_is_reduced_into_a_collection_here(server):
    for _ in range(2):
        reply = server.command(
            job("client", map="emit(this.v ? 1 : null, 1)", out={"reduce": "out"})
        )
    assert (stored(server, "out"), reply["counts"]["output"]) == ({None: 2, 1: 12}, 2)


def test_merging_here_refuses_a_collection_that_would_join_keys(server):
    server.command({"create": "out", "collation": {"locale": "en", "strength": 1}})
    assert "collation" in failure(server, job("client", out={"reduce": "out"})).message


@in_both_places
def test_a_temporary_collection_goes_on_close(mongod, place):
    name = f"temporary_{place}"
    with mapfold.open(mongod) as connection:
        database = connection.use(name)
        database.command({"insert": "c", "documents": DOCUMENTS})
        gone, kept = (
            database.command(job(place, out=None, keeptemp=keep))["result"]
            for keep in (False, True)
        )
        assert stored(database, gone) == SUMS
    with mapfold.open(mongod) as connection:
        assert names(connection.use(name)) == {"c", kept}
        connection.use(name).command({"dropDatabase": 1})


def test_here_equals_a_workspace_over_many_batches_and_types(remote, db):
    chance = random.Random(8)
    kinds = [1, 2.5, 3.0, Int64(4), "x", None, datetime(2020, 1, 2), ObjectId(b"0" * 12), {"a": 1}]
    documents = [
        {"_id": n, "k": chance.choice(kinds), "v": {"x": chance.choice(kinds)}, "a.b": n}
        for n in range(3000)
    ]
    command = job("client", map="emit(this.k, [this.v, this['a.b']])", reduce="(k, v) => ({v})")
    seen = []
    for database in (remote, db):
        database.command({"insert": "c", "documents": documents})
    here = remote.command(command, Watch(progress=lambda *step: seen.append(step)))
    assert repr(here["results"]) == repr(db.command(command)["results"])
    assert ("map", 3000, 3000) in seen


@pytest.mark.parametrize("stage", ["map", "write"])
def test_stop_here_leaves_no_cursor_and_no_collection(server, stage):
    server.command({"insert": "c", "documents": [{"k": n, "v": 1} for n in range(3000)]})
    watch = Watch(
        lambda now, done, total: now == stage and (done or now == "write") and watch.cancel()
    )
    assert failure(server, job("client", out="out"), watch).code == 11601
    assert names(server) == {"c"}
    pipeline = [
        {"$currentOp": {"idleCursors": True}},
        {"$match": {"cursor.originatingCommand.find": "c"}},
    ]
    assert not list(
        server.rows(
            server.command({"aggregate": 1, "pipeline": pipeline, "cursor": {}, "$db": "admin"})
        )
    )


@in_both_places
def test_the_time_limit_holds(server, place):
    assert failure(server, job(place, map="while (true) sleep(10)", maxTimeMS=200)).code == 50


@pytest.mark.usefixtures("mongod")
def test_here_needs_no_javascript_on_the_server():
    options = ("--noscripting", "--wiredTigerCacheSizeGB", "0.25")
    with servers.mongod(*options) as uri, mapfold.open(uri) as database:
        database.command({"insert": "c", "documents": DOCUMENTS})
        assert "JavaScript turned off" in failure(database, job()).message
        for mode in ("replace", "merge", "reduce"):
            database.command(job("client", out={mode: "out"}))
        assert stored(database, "out") == {key: 2 * value for key, value in SUMS.items()}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda out: out.update_one({"_id": "a"}, {"$inc": {"value": 1000}}), {"a": 1105}),
        (lambda out: out.delete_one({"_id": "a"}), {"a": 5}),
        (lambda out: out.insert_one({"_id": "b", "value": 1000}), {"a": 105, "b": 1007}),
    ],
    ids=["changed", "deleted", "inserted"],
)
def test_reducing_here_keeps_what_others_did(server, direct, monkeypatch, change, expected):
    direct.out.insert_one({"_id": "a", "value": 100})
    apply = Reduction._apply

    def apply_after_a_change(*arguments):
        change(direct.out)
        apply(*arguments)

    monkeypatch.setattr(Reduction, "_apply", apply_after_a_change)
    server.command(job("client", out={"reduce": "out"}))
    assert stored(server, "out") == SUMS | expected


@pytest.mark.parametrize(
    ("plain", "deprecated"),
    [(b"\x0anone\0", b"\x06none\0"), (b"\x02text\0", b"\x0etext\0"), (b"\x02_id\0", b"\x0e_id\0")],
    ids=["undefined", "symbol", "symbol as key"],
)
def test_reducing_here_replaces_rows_with_deprecated_types(server, direct, plain, deprecated):
    row = bson.encode({"_id": "a", "value": 100, "none": None, "text": "x"})
    direct.out.insert_one(RawBSONDocument(row.replace(plain, deprecated)))
    server.command(job("client", out={"reduce": "out"}))
    assert stored(server, "out") == SUMS | {"a": 105}


def test_a_collation_is_honoured_or_refused(remote, direct):
    direct.create_collection("c", collation={"locale": "en", "strength": 2})
    direct.c.insert_many([{"k": "a", "v": 1}, {"k": "A", "v": 2}])
    assert list(values(remote, remote.command(job())).values()) == [3]
    assert "has a collation" in failure(remote, job("client")).message
    exact = job("client", collation={"locale": "simple"})
    assert values(remote, remote.command(exact)) == {"A": 2, "a": 1}
    assert values(remote, remote.command(exact | {"query": {"k": "a"}})) == {"a": 1}


@in_both_places
def test_stored_arrows_are_called_and_scope_wins(server, direct, place):
    entries = {"negated": Code("x => -x"), "factor": 1000}
    direct["system.js"].insert_many({"_id": k, "value": v} for k, v in entries.items())
    fields = {"map": "emit(this.k, negated(this.v) * factor)", "scope": {"factor": 2}}
    doubled = {key: -2 * value for key, value in SUMS.items()}
    assert values(server, server.command(job(place, **fields))) == doubled
