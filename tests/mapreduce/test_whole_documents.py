"""Jobs that pass `this` on, to emit or to a helper, give the plain rows without loading it."""

import pytest
from bson import Code, Int64

import mapfold
from mapfold.core.javascript.functions import Functions
from mapfold.core.mapreduce.task import Input
from mapfold.core.namespace import Namespace
from tests.mapreduce import generated_jobs
from tests.mapreduce.test_generated_jobs import JOIN, agreeing_plan
from tests.mapreduce.test_paths import share_even_few_documents

LAST = "return values[values.length - 1]"
BEST = "var b = values[0]; values.forEach(function (v) { if (v.at > b.at) b = v; }); return b"
ADD = "var t = values[0]; for (var i = 1; i < values.length; i++) t.n += values[i].n; return t"
PICK = "var v = values[values.length - 1]; return {geo: v.geo, n: v.n, x: v.x}"
ODD = [
    {"user": "odd", "n": 3.0, "x": Int64(4), "geo": {"a": 1, "b": 1.0}, "list": [1, 2.0]},
    {"user": "names", "10": 1, "2": 2.0, "$a": 1, "constructor": 1, "__proto__": {"n": 1}},
    {"user": {"a": 1, "b": 2.0}, "text": 'a\nb\u2028 1.0,"'},
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with mapfold.open(tmp_path_factory.mktemp("whole") / "a.mapfold") as db:
        db.command({"insert": "c", "documents": [*generated_jobs.documents(2500, 0.02), *ODD]})
        yield db


@pytest.fixture(autouse=True)
def _two_workers(monkeypatch):
    share_even_few_documents(monkeypatch, 2)


def plan_of(db, body, reduce=JOIN, sort=None, collection="c", **scope):
    reduce = reduce if reduce == JOIN else f"function (key, values) {{ {reduce}; }}"
    functions = Functions(f"function () {{ {body}; }}", reduce, variables=scope)
    return agreeing_plan(db, functions, Input(Namespace("test", collection), {}, sort or {}))


@pytest.mark.parametrize("reduce", [LAST, BEST, ADD, PICK, "return {all: values}"])
@pytest.mark.parametrize(
    ("body", "sort"),
    [
        ("emit(this.user, this)", None),
        ("var doc = this; if ('n' in doc) emit(doc.n, doc)", {"at": -1}),
        ("emit(this.user, {n: this.n, at: this.at, geo: this.geo, docs: [this, this]})", None),
    ],
)
def test_an_unchanged_document_is_emitted_as_its_text(db, body, sort, reduce):
    assert plan_of(db, body, reduce, sort).fields_beside_whole


@pytest.mark.parametrize(
    "body",
    [
        "this.n = 1; emit(this.user, this)",
        "if (this.geo) delete this.geo.city; emit(this.user, this)",
        "if (Array.isArray(this.tags)) this.tags.reverse(); emit(this.user, this)",
        "var at = this.at; if (at instanceof Date) at.setTime(0); emit(this.user, this)",
        "emit(this, 1)",
        "emit(this[this.pick], this)",
        "emit(this.user, {$ref: this})",
        "emit(this.user, {...this})",
        "var value = {doc: this}; emit(this.user, value)",
    ],
)
def test_any_other_use_loads_the_document(db, body):
    assert plan_of(db, body, LAST).fields_beside_whole is None


@pytest.mark.parametrize("reduce", [LAST, "return values[0]", "return {n: values[0].n}"])
@pytest.mark.parametrize(
    "body",
    [
        "emit(this.user, this)",
        "emit({user: this.user}, [this.at].slice())",
        "emit(this.n, {n: 1, at: this.at}); emit(this.n, {n: 2, at: this.at})",
        "emit(this._id, {n: this.n})",
        "emit(1, {n: this.n === 7 ? new Set() : 1})",
    ],
)
def test_a_sorted_first_or_last_keeps_only_the_ends(db, body, reduce):
    plan = plan_of(db, body, reduce, {"at": -1})
    assert plan is None if "Set" in body else plan.keeps_ends


def test_a_document_that_is_too_deep_inside_a_value_is_refused(db):
    deep = {}
    for _ in range(97):
        deep = {"a": deep}
    db.command({"insert": "deep", "documents": [{"deep": deep}, {}]})
    assert plan_of(db, "emit(1, {a: {b: [this]}})", "return 1", collection="deep") is None


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ("function n(o) { return +o.n || 0; } emit(this.user, n(this))", {"n", "user"}),
        ("var f = (a, o) => g(o), g = (d) => d.x; emit(f(1, this), 1)", {"x"}),
        ("emit(shared(this), 1)", {"n"}),
        ("function all(o) { return Object.keys(o); } emit(all(this), 1)", None),
        ("function same(o) { return o; } emit(same(this).n, 1)", None),
        ("function second(a) { return 1; } emit(second(1, this), 1)", None),
        ("function rest(...o) { return o[0].n; } emit(rest(this), 1)", None),
        ("var f = this.n ? (o) => o.x : String; emit(f(this), 1)", None),
    ],
)
def test_a_helper_that_is_given_the_document_reads_only_its_fields(db, body, fields):
    shared = Code("function (doc) { return doc.n; }")
    assert plan_of(db, body, shared=shared).fields == fields
