"""Every faster path gives the plain path's answer."""

import random
from datetime import datetime

import pytest
from bson import Code, Decimal128, Int64, ObjectId
from hypothesis import HealthCheck, given, settings

import mapfold
from mapfold.core.javascript.functions import Functions
from mapfold.core.mapreduce import planning, sources
from mapfold.core.mapreduce.run import running
from mapfold.core.mapreduce.task import Input, RunPlan
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from tests import strategies
from tests.strategies import as_bson

VALUES = [
    *(None, True, 0, -0.0, 1, 1.0, 2.5, Int64(1), Decimal128("1.0"), float("nan"), "a", "1", ""),
    *(datetime(2020, 1, 1), ObjectId("0" * 24), [], [1, {"n": 2}], {"n": 1, "x": 2.0}),
    {"10": 1, "2": 2},
]
KEYS = ["this.a", "{k: this.a, j: this.group}", "[this.b]", "typeof this.b", "this.group", "null"]
KEYS += ["this._id % 4000", "this.n % 2 ? {k: this.a, j: 1} : {j: 1, k: this.b}"]
EMITTED = [
    *("this.b", "this.n", "{n: 1, sum: this.n}", "{b: this.b}", "this", "'' + this.a", "1"),
    *("NumberInt(this.n)", "++calls", "table[this.group]", "Object.keys(this).length"),
]
REDUCERS = [
    "return Array.sum(values);",
    "return values[values.length - 1];",
    "return {first: values[0], count: values.length, calls: calls, key: key};",
    "return new Set(values).size;",
    "return hex_md5(tojson(values));",
    "return calls += values.length;",
    "if (key && key.k) key.k = 0; return Math.max.apply(null, values);",
]
QUERIES = [{}, {}, {"n": {"$gt": 40}}, {"$or": [{"a": None}, {"b.n": {"$ne": 1}, "group": "g1"}]}]


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    chance = random.Random(1)
    documents = [
        {"_id": number, "n": chance.randrange(100), "group": f"g{chance.randrange(4)}"}
        | {name: chance.choice(VALUES) for name in "ab" if chance.random() < 0.9}
        for number in range(4500)
    ]
    with mapfold.open(tmp_path_factory.mktemp("paths") / "varied.mapfold") as db:
        db.command({"insert": "c", "documents": documents})
        yield db


def share_even_few_documents(monkeypatch, workers):
    monkeypatch.setattr(sources, "_BLOCKS_PER_WORKER", 1)
    monkeypatch.setattr(planning, "cores", lambda: workers)


@pytest.fixture(autouse=True)
def _three_workers(monkeypatch):
    share_even_few_documents(monkeypatch, 3)


def outcome(db, functions, query, plan):
    context = Context(db.file, "test", mapfold.Watch())
    source = sources.CollectionSource(Input(Namespace("test", "c"), query), context)
    with running(functions, source, context.watch, plan) as results:
        tally = results.tally
        return "".join(results.texts()).replace("][", ","), tally.input, tally.emit, tally.reduce


@pytest.mark.parametrize("seed", range(40))
def test_the_chosen_plan_agrees_with_the_plain_one(varied, seed):
    pick = random.Random(seed).choice
    functions = Functions(
        map=f"function () {{ emit({pick(KEYS)}, {pick(EMITTED)}); }}",
        reduce=f"function (key, values) {{ {pick(REDUCERS)} }}",
        finalize=pick([None, "(key, value) => [key, value]", "(key, value) => [value, calls]"]),
        variables={"calls": 0, "table": {"g1": {"n": 1}, "g2": Int64(2)}},
    )
    query = pick(QUERIES)
    assert outcome(varied, functions, query, None) == outcome(varied, functions, query, RunPlan())


@pytest.mark.parametrize(
    ("map", "finalize"),
    [
        ("emit(this._id, Object.bsonsize(this))", None),
        ("emit(this._id, Object.bsonsize({a: this.a}))", None),
        ("table.last = this.a; emit(1, 1)", "() => Object.bsonsize(table)"),
        ("if (this._id === 7) table.kept = this; emit(1, 1)", "() => table.kept"),
        ("var r = RegExp; emit(this._id, r.$1); /(\\d)/.test(this.group)", None),
        ("var m = Math; m.seen = (m.seen || 0) + 1; emit(this._id, m.seen)", None),
        ("var o = Object; o.assign(table, {n: this.n + (table.n || 0)}); emit(1, table.n)", None),
    ],
)
def test_a_job_cannot_observe_its_plan(varied, map, finalize):
    reduce = "function (key, values) { return Array.sum(values); }"
    functions = Functions(f"function () {{ {map} }}", reduce, finalize, variables={"table": {}})
    assert outcome(varied, functions, {}, None) == outcome(varied, functions, {}, RunPlan())


def test_a_fold_refuses_what_emit_refuses_in_a_field_that_it_ignores(varied):
    reduce = "function (k, vs) { var t = {n: 0}; vs.forEach(v => { t.n += v.n }); return t; }"
    with pytest.raises(mapfold.Error, match="no type for a bigint"):
        run(varied, "emit(this.group, {n: 1, other: 1n})", reduce=reduce)


def run(db, map, **options):
    reduce = "function (key, values) { return values[0]; }"
    job = {"mapReduce": "c", "map": map, "reduce": reduce, "out": {"inline": 1}, "verbose": True}
    return db.command(job | options)


def test_the_reply_names_the_path(varied):
    assert run(varied, "emit(this.group, this.n)")["plan"] | {"reason": ""} == {
        "workers": 3,
        "fields": ["group", "n"],
        "folds": True,
        "columns": False,
        "spilled": 0,
        "reason": "",
    }
    plan = run(varied, "emit(this.group, ++calls)", scope={"calls": 0})["plan"]
    assert plan["workers"] == 1
    assert "calls" in plan["reason"]


def test_of_several_failures_the_first_in_the_input_is_reported(varied):
    with pytest.raises(mapfold.Error) as failure:
        run(varied, "if (this._id === 2000 || this._id === 4100) throw new Error('no');")
    assert failure.value.details["_id"] == 2000


def test_javascript_inside_documents_forces_the_plain_path(db):
    counter = Code("function () { return globalThis.n = (globalThis.n || 0) + 1; }")
    db.command({"insert": "c", "documents": [{"_id": n, "next": counter} for n in range(2100)]})
    reply = run(db, "function () { var next = this.next; emit(this._id, '' + next); }")
    assert (reply["plan"]["workers"], reply["plan"]["fields"]) == (1, None)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(strategies.documents.filter(lambda document: b"\x04" not in as_bson(document)))
def test_a_document_without_arrays_passes_through_javascript_unchanged(db, document):
    document = {"_id": 1, **document}
    db.command({"drop": "c"})
    db.command({"insert": "c", "documents": [document]})
    assert as_bson(run(db, "emit(1, this)")["results"][0]["value"]) == as_bson(document)
