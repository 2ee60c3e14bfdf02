"""Finding a script's steps, which writes nothing."""

import uuid
from dataclasses import replace
from importlib import resources

import pymongo
import pytest

from mapfold import Error
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.script import Script
from mapfold.core.mapreduce.job import Job
from mapfold.core.remote.database import RemoteDatabase
from mapfold.core.watch import Watch
from tests.jobs.scripts import (
    CALL,
    DEFINED,
    MAP,
    ORDERS,
    REDUCE,
    Unreachable,
    job_in,
    job_in_file,
)

JOB = Job("orders", MAP, REDUCE)
INDEX = {"key": {"total": 1}, "name": "total"}
WRITES = [
    *(
        f"db.orders.{call}"
        for call in (
            *("insert({})", "insertOne({})", "insertMany([{}, {}])", "save({_id: 1})"),
            *("update({}, {$set: {a: 1}}, true, true)", "updateMany({}, {$inc: {day: 1}})"),
            *("replaceOne({}, {})", "remove({})", "deleteMany({})", "findOneAndDelete({})"),
            *("findAndModify({query: {}, remove: true})", "drop()", "renameCollection('x')"),
            *("createIndex({day: 1})", "dropIndexes()", "bulkWrite([{deleteMany: {filter: {}}}])"),
            *("aggregate([{$out: 'x'}])", "aggregate({$merge: 'x'}).toArray()"),
            "aggregate([{$out: 'x'}], {explain: true})",
            "mapReduce(map, reduce, 'orders')",
            "mapReduce(map, reduce, {keeptemp: true}).find().toArray()",
            "mapReduce(map, reduce, {out: {merge: 'x'}, runOn: 'client'}).counts",
            "mapReduce(map, reduce, {out: {inline: 1}}).results.forEach(row => db.x.insert(row))",
        )
    ),
    *("db.dropDatabase()", "db.createCollection('x')", "db.createView('x', 'orders', [])"),
    "db.system.js.save({_id: 'f', value: map})",
    "db.getMongo().getDB(db.getName()).orders.remove({})",
    "db.runCommand({collMod: 'orders', validator: {a: 1}})",
    "db.runCommand({findandmodify: 'orders', remove: true})",
    "Promise.resolve().then(() => db.orders.drop())",
    "load('writes.js')",
]
ODD_WRITES = [
    "db.orders.mapReduce(map, reduce, {out: {inline: 1, replace: 'x'}}).ok",
    "db.orders.explain('executionStats').aggregate([{$out: 'x'}])",
    "db.orders.explain('allPlansExecution').aggregate([{$merge: 'x'}])",
    "db.runCommand({explain: {delete: 'orders', deletes: [{q: {}, limit: 0}]}})",
    "db.runCommand({explain: {mapReduce: 'orders', map, reduce, out: 'x'}})",
    "db.runCommand({$query: {drop: 'orders'}})",
    "db.runCommand({publish: 'orders', to: 'x'})",
]


@pytest.fixture(params=["workspace", "server"])
def place(request, workspace):
    """A database, and a function that reads all of its state."""
    if request.param == "workspace":
        workspace.database.command({"createIndexes": "orders", "indexes": [INDEX]})
        yield workspace.database, workspace.fingerprint
        return
    uri, name = request.getfixturevalue("mongod"), f"dry_{uuid.uuid4().hex}"
    with pymongo.MongoClient(uri) as client, RemoteDatabase(uri + name) as database:
        own = client[name]
        own.orders.insert_many(ORDERS)
        own.command("createIndexes", "orders", indexes=[INDEX])
        yield (
            database,
            lambda: [list(own.list_collections()), *own.orders.list_indexes(), *own.orders.find()],
        )
        client.drop_database(name)


def test_no_write_happens_and_the_script_goes_on(place, tmp_path):
    database, state = place
    (tmp_path / "writes.js").write_text("db.orders.drop()")
    before = state()
    found = evaluate(database, Script(DEFINED + ";\n".join([*WRITES, CALL]), tmp_path), Watch())
    assert found.complete()[-1].job == JOB
    for write in ODD_WRITES:
        evaluate(database, Script(f"{DEFINED}{write};\n{CALL}"), Watch())
    assert state() == before


def test_nothing_is_sent_without_leave_to_read(tmp_path):
    (tmp_path / "writes.js").write_text("db.orders.drop()")
    for code in (*WRITES, *ODD_WRITES, "show dbs", "db.version()", "db.orders.find().next()"):
        script = Script(f"{DEFINED}{code};\n{CALL}", tmp_path)
        found = evaluate(Unreachable(), script, Watch(), may_read=False)
        assert found.needs_reads or found.complete()[-1].job == JOB, code


def test_catching_a_refused_read_does_not_hide_it():
    text = DEFINED + "try { db.orders.count() } catch (error) {}\n" + CALL
    found = evaluate(Unreachable(), Script(text), Watch(), may_read=False)
    assert (found.needs_reads, found.steps) == (True, [])


def test_an_endless_script_is_given_up(workspace):
    found = evaluate(
        workspace.database, Script("for (;;) db.orders.count();"), Watch(), seconds=0.2
    )
    assert "in 0.2 seconds" in found.error.message


@pytest.mark.parametrize(
    ("call", "changes"),
    [
        (CALL, {}),
        ("db.runCommand({mapreduce: 'orders', map, reduce, out: {inline: true}})", {}),
        (
            "db['orders'].mapReduce(map, reduce, 't')",
            {"out_mode": "replace", "out_collection": "t"},
        ),
        (
            "db.orders.mapReduce(map, reduce, {out: {merge: 't', sharded: true}, limit: -1})",
            {"out_mode": "temporary", "options": '{out: {merge: "t", sharded: true}, limit: -1}'},
        ),
        (CALL + "db.orders.count()", {}),
        (CALL.replace("orders", "stats"), {"collection": "stats"}),
        (CALL.replace("orders", "_old.a"), {"collection": "_old.a"}),
        ("var x;" + CALL.replace("{out", "{query: {a: x}, out"), {"query": "{a: null}"}),
        ("var result = " + CALL, {}),
        ("db = db.getSiblingDB('shop');" + CALL, {"database": "shop"}),
        ("use my-shop;\n" + CALL, {"database": "my-shop"}),
        (CALL.replace("{out", "{query: {n: 2 + 3}, out"), {"query": "{n: 5}"}),
        (CALL.replace("db.orders", "db['ord' + 'ers']"), {}),
        (
            CALL.replace("{out", "{query: {n: 9007199254740993, x: 3.0}, sort: {b: 1, 2: -1}, out"),
            {"query": '{n: NumberLong("9007199254740993"), x: 3.0}', "sort": '{b: 1, "2": -1}'},
        ),
        (
            CALL.replace("{out", "{query: {at: {$date: '2020-01-01T00:00:00Z'}}, out"),
            {"query": '{at: ISODate("2020-01-01T00:00:00Z")}'},
        ),
        (
            f"var o = {{query: {{a: 1}}, out: {{inline: 1}}}}; o['query'].a = 2;\n{CALL[:33]}o)",
            {"query": "{a: 2}"},
        ),
    ],
)
def test_the_job_of_a_call(call, changes):
    assert job_in(DEFINED + call) == replace(JOB, **changes)


def test_a_comment_after_a_function_is_no_part_of_it():
    assert job_in(f"var map = {MAP} // A note.\r\nvar reduce = {REDUCE}\r\n{CALL}") == JOB


@pytest.mark.parametrize(
    ("rest", "line", "reason"),
    [
        ("map;\n", 3, "without calling"),
        (CALL + "var = ;", 4, "syntax error"),
        (CALL + "let a;\nlet a;\n{ let b, b; }", 6, "syntax error"),
        ("\ndb.orders.mapReduce(map)", 4, "reduce must be a function"),
        ("db.orders.mapReduce(map, reduce, 7)", 3, "options"),
    ],
)
def test_refusals_name_the_line(rest, line, reason):
    with pytest.raises(Error, match=reason) as caught:
        job_in(DEFINED + rest)
    assert caught.value.details["place"].line == line


def assert_fast(job):
    functions = Functions(job.map, job.reduce, job.finalize, job.document("scope"))
    assert program_of(functions).effects.state is None


def test_the_samples_are_jobs():
    folder = resources.files("mapfold.resources") / "samples"
    jobs = [job_in_file(path) for path in folder.iterdir() if path.name.endswith(".js")]
    assert jobs
    for job in jobs:
        assert_fast(job)


@pytest.mark.parametrize(
    "name",
    ["average_score_by_cuisine", "population_by_state", "title_word_count", "top_zips_per_state"],
)
def test_the_shared_scripts_are_jobs(shared, name):
    assert_fast(job_in_file(shared / "jobs" / f"{name}.js"))


@pytest.mark.parametrize(
    ("written", "typed", "code"),
    [
        ('ISODate("2014-01-01")', "2014-06-01", 'ISODate("2014-06-01T00:00:00Z")'),
        ('new Date("2014-01-01")', " 2014-06-01T10:30Z", 'ISODate("2014-06-01T10:30:00Z")'),
        ('ISODate("2014-01-01")', '"2014-06-01"', '"2014-06-01"'),
        ('ISODate("2014-01-01")', "null", "null"),
        ('"2014-01-01"', "2014-06-01", '"2014-06-01"'),
        (f'ObjectId("{"a" * 24}")', "1" * 24, f'ObjectId("{"1" * 24}")'),
    ],
)
def test_a_bare_date_or_id_keeps_its_parameters_type(written, typed, code):
    assert Script(f"var A = {written};", parameters={"A": typed}).outline.text == f"var A = {code};"
