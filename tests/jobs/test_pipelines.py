"""Scripts that are pipelines or saved queries: their commands, runs, errors and warnings."""

import pytest
from bson import Int64

from mapfold import Error
from mapfold.core.javascript.script.kinds import kind_of
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.renaming import with_renamed_collection
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from tests.jobs.scripts import CALL, DEFINED, ORDERS, TOTALS, contents, job_in, run

GROUP = "{$group: {_id: '$region', value: {$sum: '$total'}}}"
STAGES = f"[{GROUP}, {{$sort: {{_id: 1}}}}]"
NORTH = [{"_id": 2}, {"_id": 0}]


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "db.orders.aggregate(STAGES)",
        "db.orders.aggregate(STAGES, {allowDiskUse: true}).forEach(printjson);",
        "printjson(db.getCollection('orders').aggregate(STAGES).toArray())",
        "db.orders.aggregate(...STAGES)",
        "use other\nconst c = db.getSiblingDB('test')['orders'], p = STAGES\nc.aggregate(p)",
        "var p = [];\nSTAGES.forEach(s => p.push(s));\ndb.orders.aggregate(p);\nprint('done')",
        "db.runCommand({aggregate: 'orders', pipeline: STAGES, cursor: {}})",
        "db.orders.findOne(); main();\nfunction main() { return totals(db.orders) }\n"
        "function totals(c) { return c.aggregate(STAGES) }\nfunction unused() { db.x.drop() }",
        "db.orders.aggregate([{$match: {_id: {$in: db.orders.find().map(o=>o._id)}}}, ...STAGES])",
        "db.orders.aggregate(STAGES).forEach(row => db.orders.findOne({region: row._id}))",
        "for (const n of [1, 5]) db.orders.aggregate([{$limit: n}, ...STAGES]).toArray()",
    ],
)
def test_a_pipeline_gives_its_rows_however_it_is_written(workspace, text, whole):
    text = text.replace("STAGES", STAGES)
    assert kind_of(text) == "pipeline"
    assert run(workspace, text, whole=whole).rows == TOTALS


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "FIND.sort({total: -1}).limit(2)",
        "FIND\n  .limit(2)\n  .sort({total: -1})\n  .toArray().find(row => row._id)",
        "var c = FIND;\nc.sort({total: -1});\nc.limit(2);\nwhile (c.hasNext()) printjson(c.next())",
        "var c = FIND;\nc.sort({total: -1}).limit(2)",
        "var c = FIND.sort({total: -1}).limit(2); // The last line has no end.",
    ],
)
def test_a_query_takes_its_cursors_methods(workspace, text, whole):
    text = text.replace("FIND", "db.orders.find({region: 'N'}, {_id: 1})")
    assert kind_of(text) == "query"
    assert run(workspace, text, whole=whole).rows == NORTH


@pytest.mark.parametrize(
    "text",
    ["db.orders.find().count()", "db.orders.find(); db.orders.drop()", "[1].find(n => n)"],
)
def test_other_scripts_are_neither_and_write_nothing(workspace, text):
    assert kind_of(text) == "job"
    with pytest.raises(Error, match="without calling"):
        run(workspace, text)
    assert contents(workspace.database) == {"test.orders": ORDERS}


@pytest.mark.parametrize(
    "step",
    [CALL, "load('job.js');", "load('job' + '.js');", "db.orders['map' + 'Reduce'](map, reduce);"],
)
def test_a_script_with_a_step_stays_a_job(workspace, step):
    (workspace.path.parent / "job.js").write_text(CALL)
    text = f"{DEFINED}{step}\ndb.orders.find()"
    assert run(workspace, text, whole=False).rows == TOTALS
    [found] = evaluate(workspace.database, Script(text, workspace.path.parent), Watch()).complete()
    assert "mapReduce" in found.job.command()


def test_evaluating_gives_the_command_and_writes_nothing(workspace):
    (workspace.path.parent / "lib.js").write_text("function atLeast(n) { return {$gte: n * 2}; }")
    text = """load("lib.js"); var LEAST = 1;
        db.orders.remove({});
        db.orders.aggregate([{$match: {total: atLeast(LEAST)}}, {$out: "big"}])"""
    script = Script(text, workspace.path.parent, {"LEAST": "4"})
    [step] = evaluate(workspace.database, script, Watch()).complete()
    pipeline = [{"$match": {"total": {"$gte": 8}}}, {"$out": "big"}]
    assert step.job.command() == {"aggregate": "orders", "pipeline": pipeline, "cursor": {}}
    assert contents(workspace.database) == {"test.orders": ORDERS}


def test_literals_keep_their_digits_and_their_order():
    job = job_in("db.stats.aggregate([{$match: {n: 9007199254740993}}, {$sort: {b: 1, 2: 1}}])")
    assert (job.collection, job.stages[0]) == ("stats", {"$match": {"n": Int64(2**53 + 1)}})
    assert list(job.stages[1]["$sort"]) == ["b", "2"]
    assert list(job_in("db.c.find().sort({b: 1, 2: 1})").command()["sort"]) == ["b", "2"]
    pattern = {"$match": {"a": {"$regex": "x", "$options": "ix", "$ne": "y"}}}
    assert job_in(f"db.c.aggregate([{pattern}])").stages == [pattern]
    changed = job_in("var p = [{$limit: 1}];\np[0].$limit = 2;\ndb.c.aggregate(p)")
    assert changed.stages == [{"$limit": 2}]


def test_only_a_whole_run_goes_on_with_the_rows(workspace):
    text = "db.orders.find({region: 'S'})\n  .forEach(order => db.copy.insert(order))"
    assert run(workspace, text, whole=False).lines_left == [2]
    assert "test.copy" not in contents(workspace.database)
    run(workspace, text)
    assert contents(workspace.database)["test.copy"] == [ORDERS[1]]


@pytest.mark.parametrize(
    ("stage", "name"),
    [
        ("{$grop: {}}", "grop"),
        ("{$set: {n: {$size: '$region'}}}", "set"),
        ("{$set: {n: {$divide: [1, {$subtract: ['$_id', 4]}]}}}", "set"),
        ("{$out: 'first'}", "out"),
    ],
)
def test_an_error_names_its_stage_and_line(workspace, stage, name):
    text = f"db.orders.aggregate([\n{{$skip: 0}},\n// {{$limit: 1}},\n{stage},\n{GROUP}\n])"
    with pytest.raises(Error, match=rf"^stage 2, \${name}, line 4: ") as raised:
        run(workspace, text)
    assert raised.value.details["place"].line == 4
    assert contents(workspace.database) == {"test.orders": ORDERS}


def warning(workspace, stage, author="a"):
    text = f"db.orders.aggregate([{GROUP}, {stage}])"
    found = run(workspace, text, author=author).results[-1].warning
    return found and found.finding


def test_writing_warns_of_other_rows_and_of_counting_twice(workspace):
    assert warning(workspace, "{$out: 'totals'}") is None
    assert warning(workspace, "{$out: {db: 'test', coll: 'totals'}}") is None
    assert contents(workspace.database)["test.totals"] == TOTALS
    kept = "{$merge: {into: 'totals', whenMatched: 'keepExisting'}}"
    assert warning(workspace, kept, "b") is None
    assert "not made by this job" in warning(workspace, "{$merge: 'totals'}", "c")
    added = "{$merge: {into: 'sums', whenMatched: [{$set: {value: {$add: ['$value', 1]}}}]}}"
    assert warning(workspace, added) is None
    assert "already holds" in warning(workspace, added)
    assert "own input" in warning(workspace, "{$out: 'orders'}")


def test_a_renamed_collection_is_followed_into_stages():
    text = """db.a.aggregate([{$lookup: {from: "a", as: "a"}}, {$unionWith: "a"},
        {$merge: {into: {db: "other", coll: "a"}}}, {$out: {db: "test", coll: "a"}}])"""
    renamed = with_renamed_collection(
        Outline(text), Namespace("test", "a"), Namespace("test", "b"), ""
    )
    assert (
        renamed
        == """db.b.aggregate([{$lookup: {from: "b", as: "a"}}, {$unionWith: "b"},
        {$merge: {into: {db: "other", coll: "a"}}}, {$out: {db: "test", coll: "b"}}])"""
    )
