"""The chosen plan gives the plain one's rows, or its error, for generated jobs."""

import os
from collections import Counter
from itertools import product

import pytest
from bson import DatetimeMS, ObjectId

import mapfold
from mapfold.core.columnar.policy import SWITCH
from mapfold.core.javascript.functions import Functions
from mapfold.core.mapreduce import sources
from mapfold.core.mapreduce.columnar.making import lacking_segments
from mapfold.core.mapreduce.planning import plan_on_documents, plan_run
from mapfold.core.mapreduce.ranking import ranking_of
from mapfold.core.mapreduce.reading import Share, selection_of
from mapfold.core.mapreduce.run import running
from mapfold.core.mapreduce.shuffle import Shuffle
from mapfold.core.mapreduce.task import Input, Order, RunPlan
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.scan import Scan
from mapfold.core.store import catalog
from mapfold.core.store.columns.cache import SEGMENT_SIZE
from tests.mapreduce import generated_jobs
from tests.mapreduce.test_paths import share_even_few_documents

SUM = "function (key, values) { return Array.sum(values); }"
JOIN = "function (key, values) { return values.join(); }"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with mapfold.open(tmp_path_factory.mktemp("generated") / "a.mapfold") as db:
        for name, odd_share in (("even", 0), ("gaps", 0.02)):
            db.command({"insert": name, "documents": [*generated_jobs.documents(4500, odd_share)]})
        yield db


@pytest.fixture(autouse=True)
def _two_workers(monkeypatch):
    share_even_few_documents(monkeypatch, 2)


def outcome(db, functions, input_, plan=None):
    """With the plan that gave it."""
    context = Context(db.file, "test", mapfold.Watch())
    source = sources.CollectionSource(input_, context)
    try:
        with running(functions, source, context.watch, plan) as results:
            rows, tally = "".join(results.texts()).replace("][", ","), results.tally
            return (rows, tally.input, tally.emit), results.plan
    except mapfold.Error as error:
        # Advice on a missing field needs the fields that map reads, which the plain plan lacks.
        return (error.code, error.message.split(", which has no")[0], repr(error.details)), None


def agreeing_plan(db, functions, input_):
    found, plan = outcome(db, functions, input_)
    assert found == outcome(db, functions, input_, RunPlan())[0]
    return plan


@pytest.mark.parametrize("seed", range(int(os.environ.get("MAPFOLD_JOBS", "50"))))
def test_a_generated_job(db, seed):
    functions, *selection = generated_jobs.job(seed)
    agreeing_plan(
        db, functions, Input(Namespace("test", "gaps" if seed % 3 else "even"), *selection)
    )


@pytest.mark.parametrize(
    ("emit", "reduce", "order", "workers"),
    [
        ("emit(this.user, this.n)", SUM, Order.IGNORED, 2),
        ("emit(this.user, this.n)", JOIN, Order.RESTORED, 2),
        ("emit(this.user, this.n % 50 ? 1 : 'a')", SUM, Order.RESTORED, 2),
        ("emit(this.n % 2 ? 1 : NumberLong(1), 1)", SUM, Order.FOLLOWED, 1),
        ("emit({zero: this.n % 2 ? 0 : -0}, 1)", JOIN, Order.FOLLOWED, 1),
        ("emit(this.user, last = this.n + last)", JOIN, Order.FOLLOWED, 1),
    ],
)
def test_a_sort_costs_workers_only_where_it_must(db, emit, reduce, order, workers):
    functions = Functions(f"function () {{ {emit} }}", reduce, variables={"last": 0})
    plan = agreeing_plan(db, functions, Input(Namespace("test", "even"), sort={"at": -1}))
    assert (plan.order, plan.workers) == (order, workers)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("limit", [0, 700])
def test_dates_sort_alike_in_blocks_with_and_without_other_values(db, direction, limit):
    name = f"dates{direction}{limit}"
    dates = [{"_id": n, "at": DatetimeMS(n * 7919 % 501 - 250)} for n in range(4500)]
    dates[2500]["at"], dates[2501]["at"] = None, "text"
    db.command({"insert": name, "documents": dates})
    functions = Functions("function () { emit(this._id % 2, this._id); }", JOIN)
    input_ = Input(Namespace("test", name), sort={"at": direction}, limit=limit)
    plan = RunPlan(workers=2, fields=frozenset({"_id"}), packs=True, order=Order.RESTORED)
    found, used = outcome(db, functions, input_, plan)
    assert (found, used) == (outcome(db, functions, input_, RunPlan())[0], plan)


def test_computed_names_keep_their_columns(db):
    functions = Functions("function () { emit(this[by], this.n); }", SUM, variables={"by": "user"})
    plan = agreeing_plan(db, functions, Input(Namespace("test", "even")))
    assert (plan.fields, plan.adds_fields, plan.workers) == ({"n"}, True, 2)


@pytest.mark.parametrize(
    "value",
    [
        *("[1, , 2]", "[...this.tags, 1]", "{a: 1, a: this.n}", "{b: 1, '1': 2}", "{a: (1, 2)}"),
        *("{__proto__: this.geo, a: 1}", "{$ref: 'c', $id: this.n}", "{'a,b': [[], {}], c: 0,}"),
        *("{constructor: this.n}", "{a: (made.n = this.n, made), b: made.n++, c: made}"),
        "this.n % 2 ? {'a,b': 1, c: 2} : {a: 1, 'b,c': NumberInt(2)}",
    ],
)
def test_a_literal_means_the_same_when_it_is_never_made(db, value):
    functions = Functions(
        f"function () {{ var made = {{n: 0}}; emit({{é: this.n % 2, v: {value}}}, {value}); }}",
        "(key, values) => [values[0], values.at(-1), tojson(values.at(-2))]",
    )
    assert agreeing_plan(db, functions, Input(Namespace("test", "even"), limit=100)).packs


@pytest.mark.parametrize("key", ["k", "{k}", "made"])
def test_numbers_share_a_key_only_if_they_are_equal(db, key):
    map = f"""function () {{
        for (var n = -50; n < 50; n++)
            for (var k of [n, NumberInt(n), NumberLong(n), n + 0.5, n * (Math.PI * 1e-200)]) {{
                var made = {{k}};
                emit({key}, 1);
            }}
    }}"""
    job = {"map": map, "reduce": SUM, "limit": 2, "out": {"inline": 1}}
    counts = [row["value"] for row in db.command({"mapReduce": "even", **job})["results"]]
    assert Counter(counts) == {8: 1, 6: 99, 2: 199}


def test_dates_ids_and_lists_share_a_key_only_if_they_are_equal(db):
    map = """function () {
        var id = "0".repeat(24), halves = ["\\ud800", "\\ud801", "\\ufffd"];
        var keys = [new Date(0), new Date(NaN), new Date(1), 1, ObjectId(id), id, ...halves];
        for (var key of keys) emit(key, 1), emit([key], 1);
    }"""
    job = {"map": map, "reduce": SUM, "limit": 2, "out": {"inline": 1}}
    counts = [row["value"] for row in db.command({"mapReduce": "even", **job})["results"]]
    assert Counter(counts) == {2: 8, 4: 2, 6: 2}


@pytest.mark.parametrize("usual", [DatetimeMS(5), ObjectId("1" * 24)], ids=["date", "id"])
def test_one_other_value_in_a_column_stays_itself(db, usual):
    others = [1, [usual], {"a": usual}, "x" * 33, [], DatetimeMS(-9 * 10**15), DatetimeMS(2**60)]
    columns = {
        f"f{number}": [other if place == at else usual for place in range(3)]
        for number, (other, at) in enumerate(product([usual, *others], range(3)))
    }
    name = type(usual).__name__
    rows = zip(*columns.values(), strict=True)
    db.command({"insert": name, "documents": [dict(zip(columns, r, strict=True)) for r in rows]})
    fields = ", ".join(f"this.{field}" for field in columns)
    functions = Functions(f"function () {{ emit(1, [{fields}]); }}", "(key, values) => values")
    assert agreeing_plan(db, functions, Input(Namespace("test", name))).fields == set(columns)


def test_the_first_key_to_fail_is_reported_though_a_later_one_fails_sooner(db):
    reduce = "(key) => { if (key === 0) for (var i = 0; i < 3e6; i++); throw key; }"
    functions = Functions("function () { emit(this.n, 1); }", reduce)
    (_, message, _), _ = outcome(db, functions, Input(Namespace("test", "even")))
    assert "it threw 0" in message


@pytest.mark.parametrize("workers", [2, 3])
@pytest.mark.parametrize("sort", [{}, {"at": -1}])
@pytest.mark.parametrize(
    ("emit", "reduce", "keeps"),
    [
        ("emit(this._id % 300, {at: this.at, geo: this.geo})", "(key, values) => values", True),
        ("emit(this._id >> 1, this.x)", JOIN, True),
        ("emit(this._id % 300, this._id)", SUM, True),
        ("emit(this._id % 300, this._id < 4400 ? 1 : 'a')", SUM, True),
        ("emit(this._id % 300, 1)", "(key) => { if (key > 100) throw key; }", True),
        ("for (var i = 0; i < 25; i++) emit(i > 1 ? this._id % 300 : -1, this.x)", JOIN, True),
        ("for (var i = 0; i < 25; i++) emit(i ? -1 : this._id % 300, this.x)", JOIN, False),
        ("emit(this._id < 1000 ? this._id : -1, this.x)", JOIN, False),
    ],
)
def test_workers_keep_the_values_of_their_own_ranges(
    db, monkeypatch, workers, sort, emit, reduce, keeps
):
    share_even_few_documents(monkeypatch, workers)
    uses, real = [], Shuffle.ranges_between
    monkeypatch.setattr(Shuffle, "ranges_between", lambda *given: uses.append(1) or real(*given))
    functions = Functions(f"function () {{ {emit} }}", reduce)
    input_ = Input(Namespace("test", "gaps"), sort=sort)
    source = sources.CollectionSource(input_, Context(db.file, "test", mapfold.Watch()))
    found, _ = outcome(db, functions, input_, plan_on_documents(functions, source))
    assert (found, bool(uses)) == (outcome(db, functions, input_, RunPlan())[0], keeps)


def test_preparing_caches_the_fields_that_exist(db):
    map = "function () { emit(this.user, this.pri); }"
    job = {"map": map, "reduce": SUM, "query": {"n": 1}, "sort": {"x": 1}, "out": "never"}
    assert db.command({"prepareMapReduce": "even", **job})["fields"] == ["n", "user", "x"]
    assert db.command({"count": "never"})["n"] == 0


@pytest.mark.parametrize("sort", generated_jobs.SORTS[2:], ids=str)
def test_a_sort_on_typed_columns_ranks_as_one_on_documents(db, monkeypatch, sort):
    for query, limit in (({}, 0), ({"n": {"$gt": 40}}, 900)):
        input_ = Input(Namespace("test", "gaps"), query, sort, limit)
        with db.file.reading():
            context = Context(db.file, "test", mapfold.Watch())
            collection = catalog.require(db.file, input_.namespace)
            rankings = []
            for policy in ("always", "never"):
                monkeypatch.setenv(SWITCH, policy)
                scan = Scan(collection, selection_of(input_, context), context)
                rankings.append(ranking_of(Share(scan, 0, 1)))
        assert rankings[0] == rankings[1]


@pytest.mark.parametrize("limit", [0, 7000])
def test_a_large_input_is_sorted_on_typed_columns(db, limit):
    name = f"large{limit}"
    documents = [{"_id": n, "at": n * 7919 % 501} for n in range(SEGMENT_SIZE + 100)]
    db.command({"insert": name, "documents": documents})
    functions = Functions("function () { emit(this._id % 2, this._id); }", JOIN)
    input_ = Input(Namespace("test", name), sort={"at": -1}, limit=limit)
    found, plan = outcome(db, functions, input_)
    with db.file.reading():
        assert not lacking_segments(catalog.require(db.file, input_.namespace), [("at",)])
    assert (found, plan.order) == (outcome(db, functions, input_, RunPlan())[0], Order.RESTORED)


@pytest.mark.parametrize(
    ("test", "has_columns"),
    [
        ("this.hasOwnProperty('at')", True),
        ("'user' in this && !('none' in this)", True),
        ("[doc.hasOwnProperty('geo'), doc.geo = undefined, 'geo' in doc]", True),
        ("'tags' in this ? 1 : this.tags.length", True),
        ("'valueOf' in this", False),
        ("this.hasOwnProperty(this.pick)", False),
        ("['n' in this, this[this.pick]]", False),
        ("this.hasOwnProperty.call({n: 1}, 'n')", False),
        ("this in {}", False),
    ],
)
@pytest.mark.parametrize("query", [{}, {"n": 7}], ids=str)
def test_testing_for_a_field_needs_no_whole_document(db, test, has_columns, query):
    functions = Functions(f"function () {{ var doc = this; emit({test}, this.x); }}", JOIN)
    input_ = Input(Namespace("test", "gaps"), query)
    agreeing_plan(db, functions, input_)
    source = sources.CollectionSource(input_, Context(db.file, "test", mapfold.Watch()))
    assert (plan_run(functions, source).fields is not None) == has_columns


def test_a_stored_field_hides_the_method_that_tests_for_fields(db):
    db.command({"insert": "hiding", "documents": [{"a": 1}, {"hasOwnProperty": 1}]})
    functions = Functions("function () { emit(this.hasOwnProperty('a'), 1); }", SUM)
    assert agreeing_plan(db, functions, Input(Namespace("test", "hiding"))) is None
