"""Which runs use columns, and what becomes of the documents that columns cannot take."""

import random
from datetime import datetime, timedelta

import pytest
from bson import Decimal128

import mapfold
from mapfold.core.columnar.policy import SWITCH
from mapfold.core.columnar.splitting import split
from mapfold.core.javascript.functions import Functions
from mapfold.core.mapreduce import mapper
from mapfold.core.mapreduce.columnar import kernels, mapping
from mapfold.core.mapreduce.columnar.making import lacking_segments
from mapfold.core.mapreduce.planning import plan_run
from mapfold.core.mapreduce.session import Session
from mapfold.core.mapreduce.sources import CollectionSource
from mapfold.core.mapreduce.task import Input, RunPlan
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.store import catalog
from mapfold.core.store.columns.building import of_values
from tests.mapreduce.columnar.test_jobs_on_columns import is_same, outcome

SUM = "function (key, values) { var t = 0; for (var v of values) t += v; return t; }"
COUNT = 40_000  # More than a segment.
INPUT = Input(Namespace("test", "c"))


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    documents = [
        {"_id": n, "k": f"k{n % 7}", "n": n % 5, "odd": n % 5, "often": n, "geo": {"x": n % 3}}
        | {"at": datetime(2025, 1, 1) + timedelta(minutes=n * 7), "text": f"A b{n % 9} {n % 4}"}
        | {"lines": [{"sku": f"s{i}", "qty": n % 3} for i in range(n % 3)]}
        for n in range(COUNT)
    ]
    documents[39_000]["odd"], documents[39_900]["odd"] = "text", {"a": 1}
    del documents[35_000]["geo"], documents[36_000]["geo"]
    for document in documents[::100]:
        document["often"] = Decimal128("1")
    with mapfold.open(tmp_path_factory.mktemp("columns") / "a.mapfold") as db:
        db.command({"insert": "c", "documents": documents})
        db.command({"insert": "small", "documents": documents[:500]})
        db.command({"delete": "c", "deletes": [{"q": {"_id": 5}, "limit": 1}]})
        yield db


@pytest.fixture(autouse=True)
def _by_default(monkeypatch):
    monkeypatch.delenv(SWITCH, raising=False)


def agreeing_plan(db, body, input_=INPUT):
    functions = Functions(f"function () {{ {body} }}", SUM)
    found, plan = outcome(db, functions, input_)
    assert is_same(found, outcome(db, functions, input_, RunPlan())[0])
    return plan


@pytest.mark.parametrize(
    "body",
    [
        "emit({day: this.at.toISOString().slice(0, 10), k: this.k + '!'}, this.n * 2)",
        "this.text.toLowerCase().split(' ').forEach(word => emit(word, 1))",
        "for (var line of this.lines) if (line.qty > 1) emit(line.sku, line.qty)",
        "for (var name in this) if (name != 'n') emit(name, 1)",
        "emit(this.geo && this.geo.x || 'none', this.n)",
        "emit(this.k, this.odd)",
        "emit(this.k, (parseFloat(this._id / 8) || 0) + parseInt(this._id / -3))",
        "emit(this.hasOwnProperty('geo'), 'absent' in this ? 1 : 2)",
        "emit({late: this._id % 3 ? this.at : undefined, k: this.n ? this.k : -this._id}, 1)",
    ],
)
def test_these_run_on_columns(db, body):
    assert agreeing_plan(db, body).columns is not None


@pytest.mark.parametrize(
    ("body", "is_on_columns"),
    [
        ("emit(this.k, this.n)", True),
        ("emit(this.k, this.odd)", False),
        ("emit(this.n * (this._id % 2 ? 1 : -1), 1)", False),  # 0 and -0.
        ("emit(this.k, this._id == 9 ? 'text' : 1)", False),
    ],
)
def test_a_sort_is_skipped_only_if_no_row_depends_on_it(db, body, is_on_columns):
    plan = agreeing_plan(db, body, Input(Namespace("test", "c"), sort={"at": -1}))
    assert (plan.columns is not None) == is_on_columns


def test_the_first_document_that_throws_is_named(db):
    map_ = "function () { emit(this.geo.x, 1); }"
    with pytest.raises(mapfold.Error, match="_id: 35000"):
        db.command({"mapReduce": "c", "map": map_, "reduce": SUM, "out": {"inline": 1}})


@pytest.mark.parametrize("owner", ["this", "this.geo"])
@pytest.mark.parametrize("body", ["emit(X.hasOwnProperty('x'), 1)", "for (var f in X) OWN"])
def test_a_field_can_hide_has_own_property(db, monkeypatch, owner, body):
    monkeypatch.setenv(SWITCH, "always")
    plain, hiding = {"x": 1}, {"x": 1, "hasOwnProperty": 1}
    documents = [{**each, "geo": each} for each in [plain] * 101 + [hiding] + [plain] * 100]
    db.command({"delete": "hiding", "deletes": [{"q": {}, "limit": 0}]})
    db.command({"insert": "hiding", "documents": documents})
    body = body.replace("OWN", "if (X.hasOwnProperty(f)) emit(f, 1)").replace("X", owner)
    assert agreeing_plan(db, body, Input(Namespace("test", "hiding"))) is None


def test_the_plan_says_why_a_fold_is_not_on_columns(db):
    assert "columns cannot" in agreeing_plan(db, "emit(tojson(this.geo), 1)").reason


@pytest.mark.parametrize("failing", [-1, 9000])
def test_workers_share_the_reducing_of_many_keys(db, failing):
    functions = Functions(
        "function () { emit(this._id % 39000, this.n); }",
        SUM,
        f"function (k, v) {{ return k >= {failing} && {failing} > 0 ? v.a.b : [k, v]; }}",
    )
    found, plan = outcome(db, functions, INPUT)
    assert found == outcome(db, functions, INPUT, RunPlan())[0]
    assert plan is None if failing > 0 else plan.columns


def test_many_failed_documents_send_the_run_to_javascript(db):
    plan = agreeing_plan(db, "emit(this.k, this.often > 9 ? 1 : 0)")
    assert plan.columns is None


@pytest.mark.parametrize(
    "input_",
    [
        Input(Namespace("test", "small")),
        Input(Namespace("test", "c"), limit=100),
        Input(Namespace("test", "c"), {"_id": {"$lt": 100}}),
    ],
)
def test_small_inputs_are_read_as_documents(db, input_):
    assert agreeing_plan(db, "emit(this.k, 1)", input_).columns is None


def test_preparing_makes_the_columns(db):
    job = {
        "map": "function () { emit(this._id % 2, this.typo ? 1 : 2); }",
        "reduce": SUM,
        "out": "never",
    }
    assert db.command({"prepareMapReduce": "c", **job})["fields"] == ["_id"]
    with db.file.reading():
        collection = catalog.require(db.file, INPUT.namespace)
        assert lacking_segments(collection, [("_id",)]) == []
        assert lacking_segments(collection, [("typo",)]) == [0, 1]


def mapped_here(db, monkeypatch, body):
    """The map stage in this process, where a test can reach it."""
    monkeypatch.setattr(mapper, "tell_parent", lambda *message: None)
    functions = Functions(f"function () {{ {body} }}", SUM)
    source = CollectionSource(INPUT, Context(db.file, "test", mapfold.Watch()))
    session = Session(functions, plan_run(functions, source))
    try:
        mapped = session.map_share(db.file.path, INPUT, 0, None)
        return mapped, mapped.declined or session.reduce(slice(0, mapped.tally.keys)).text
    finally:
        session.close()


def test_a_sample_catches_a_wrong_kernel(db, monkeypatch):
    monkeypatch.setitem(kernels.KERNELS, "mul", kernels.KERNELS["add"])
    assert "sample" in mapped_here(db, monkeypatch, "emit(this.k, this.n * 3)")[0].declined


def test_frames_of_distinct_keys_are_left_to_several_workers(db, monkeypatch):
    monkeypatch.setattr(mapping, "cores", lambda: 2)
    assert not mapped_here(db, monkeypatch, "emit(this._id, 1)")[0].declined
    monkeypatch.setattr(mapping, "_FRAME_ROWS", 1)
    assert "share a key" in mapped_here(db, monkeypatch, "emit(this._id, 1)")[0].declined


def test_an_odd_value_holds_for_later_frames(db, monkeypatch):
    body = "emit(this.k, this._id === 9 ? 'odd' : this.n)"
    whole = mapped_here(db, monkeypatch, body)[1]
    monkeypatch.setattr(mapping, "_FRAME_ROWS", 1)
    assert mapped_here(db, monkeypatch, body)[1] == whole
    assert "odd" in whole


@pytest.mark.parametrize("separator", [" ", "aa", "é", ", "])
def test_splitting_is_pythons(separator):
    rng = random.Random(1)
    pieces = ["a", "a", "b", " ", "é", "😀", ", ", "abcdefgh", "abcdefg"]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(40))) for _ in range(12_000)]
    assert split(of_values(texts), separator).values() == [each.split(separator) for each in texts]
