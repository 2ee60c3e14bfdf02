import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pymongo
import pytest
from bson import Int64, json_util
from hypothesis import given, settings
from hypothesis import strategies as st

import mapfold
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.mapreduce.job import Job
from mapfold.core.translate.comparison import RowDifference, compared
from mapfold.core.translate.translation import Translation, Untranslatable, translate_job
from mapfold.core.watch import Watch
from tests.jobs.scripts import job_in_file

ORDERS = [
    {"_id": 1, "shop": "a", "total": 10, "status": "paid", "items": [{"sku": "p", "n": 2}]},
    {"_id": 2, "shop": "a", "total": 5, "status": "open", "items": []},
    {"_id": 3, "shop": "b", "total": 7, "status": "paid", "items": [{"sku": "p", "n": 1}]},
]
SUM = "function (key, values) { return Array.sum(values); }"
TOTALS = Job("orders", "function () { emit(this.shop, this.total); }", SUM)
BY_ID = {"$sort": {"_id": 1}}


@pytest.fixture
def shop(db):
    db.command({"insert": "orders", "documents": ORDERS})
    return db


def translated(db, job=TOTALS, **changes):
    return translate_job(db, replace(job, **changes), Watch())


@pytest.mark.parametrize("text", ["JSON.stringify", "tojson"])
def test_distinct_texts_are_counted_as_the_job_counts_them(db, text):
    db.command({"insert": "c", "documents": [{"v": {"a": n}} for n in (1, 1, 2)]})
    union = """function (key, values) {
      var all = [];
      values.forEach(v => v.all.forEach(x => { if (all.indexOf(x) < 0) all.push(x); }));
      return {all: all};
    }"""
    job = Job("c", f"emit(1, {{all: [{text}(this.v)]}})", union, "(key, v) => v.all.length")
    pipeline = translated(db, job).pipeline
    rows = db.fetch({"aggregate": "c", "pipeline": pipeline, "cursor": {}}, Watch())
    assert list(rows) == [{"_id": 1, "value": 2}]
    assert pipeline[0] == {"$group": {"_id": 1, "all": {"$addToSet": "$v"}}}


def test_the_usual_job_comes_out_as_a_person_would_write_it(shop):
    translation = translated(
        shop,
        map="function () { if (this.total > 6) this.items.forEach(i => emit(i.sku, i.n)); }",
        query='{status: "paid"}',
        sort="{total: -1}",
        limit=5,
    )
    assert translation.pipeline == [
        {"$match": {"status": "paid"}},
        {"$sort": {"total": -1, "_id": 1}},
        {"$limit": 5},
        {"$match": {"total": {"$gt": 6}}},
        {"$unwind": "$items"},
        {"$group": {"_id": "$items.sku", "value": {"$sum": "$items.n"}}},
        BY_ID,
    ]
    assert translation.rows_compared == 1
    assert "items.n is a number" in translation.notes[0]


def test_guards_appear_only_once_the_data_needs_them(shop):
    assert translated(shop).pipeline[0]["$group"]["value"] == {"$sum": "$total"}
    shop.command({"insert": "orders", "documents": [{"shop": "a"}]})
    assert "$ifNull" in translated(shop).pipeline[0]["$group"]["value"]["$sum"]


def test_an_odd_document_past_the_first_ones_is_provided_for(db):
    documents = [{"shop": "a", "total": 1} for _ in range(2001)] + [{"shop": "a", "total": True}]
    db.command({"insert": "orders", "documents": documents})
    reply = db.command({"aggregate": "orders", "pipeline": translated(db).pipeline, "cursor": {}})
    assert list(db.rows(reply)) == [{"_id": "a", "value": 2002}]


@pytest.mark.parametrize(
    ("changes", "stage", "line", "words"),
    [
        ({"map": "function () {\n  emit(Math.random(), 1);\n}"}, "map", 2, "Math.random"),
        ({"map": "function () {\n\n  emit(new Date(), 1);\n}"}, "map", 3, "current time"),
        ({"map": "function () {\n  emit(++n, 1);\n}", "scope": "{n: 0}"}, "map", 2, "state"),
        ({"map": "function () {\n  emit(hex_md5(this.shop), 1);\n}"}, "map", 2, "hex_md5 is not"),
        ({"map": "function () {\n  emit(tojson(this), 1);\n}"}, "map", 2, "JSON text"),
        ({"map": "function () {}"}, "map", 1, "never calls emit"),
        ({"reduce": "function (k, v) {\n  do {} while (0);\n}"}, "reduce", 2, "do statement"),
        (
            {"finalize": "function f(k, v) {\n  return v && f(k, v - 1);\n}"},
            "finalize",
            2,
            "itself",
        ),
        ({"query": '{$or: [{$where: "true"}]}'}, "query", 1, "$where"),
    ],
)
def test_a_refusal_names_its_line(shop, changes, stage, line, words):
    with pytest.raises(Untranslatable) as caught:
        translated(shop, **changes)
    assert (caught.value.details["stage"], caught.value.details["line"]) == (stage, line)
    assert words in caught.value.details["reason"]


def test_code_that_doubles_at_each_step_is_refused(shop):
    doubling = "x = x * x + this.total;" * 40
    with pytest.raises(Untranslatable, match="too large"):
        translated(shop, map=f"function () {{ var x = this.total; {doubling} emit(1, x); }}")


def test_rows_that_differ_are_refused_with_the_key_and_both_values(db):
    db.command({"insert": "orders", "documents": [{"shop": "a", "note": "😀"}]})
    source = "function () {\n  var n = this.note.length;\n  emit(this.shop, n);\n}"
    with pytest.raises(Untranslatable) as caught:
        translated(db, map=source)
    wanted = {"stage": "map", "line": 2, "key": "a", "job": 2, "pipeline": 1}
    assert caught.value.details.items() >= wanted.items()


@pytest.mark.parametrize(
    "changes",
    [
        {"map": "function () { emit(this.a.b, 1); }"},
        {"reduce": "function ( {"},
        {"collection": "none"},
    ],
)
def test_a_job_that_fails_raises_its_own_error(shop, changes):
    with pytest.raises(mapfold.Error) as caught:
        translated(shop, **changes)
    assert not isinstance(caught.value, Untranslatable)


def test_agreeing_on_no_rows_is_said(shop):
    translation = translated(shop, query="{total: 0}")
    assert translation.rows_compared == 0
    assert "untested" in translation.notes[0]


def test_stopping(shop):
    watch = Watch()
    watch.cancel()
    with pytest.raises(mapfold.Error) as caught:
        translate_job(shop, TOTALS, watch)
    assert caught.value.code == 11601


@pytest.mark.parametrize(
    ("mode", "values"), [("replace", [15, 7]), ("merge", [15, 7, 1]), ("reduce", [115, 7, 1])]
)
def test_out_is_translated_and_not_written(shop, mode, values):
    stored = [{"_id": "a", "value": 100}, {"_id": "z", "value": 1}]
    shop.command({"insert": "totals", "documents": stored})
    pipeline = translated(shop, out_mode=mode, out_collection="totals").pipeline
    assert list(shop.rows(shop.command({"find": "totals"}))) == stored
    shop.command({"aggregate": "orders", "pipeline": pipeline, "cursor": {}})
    rows = shop.rows(shop.command({"find": "totals", "sort": {"_id": 1}}))
    assert [row["value"] for row in rows] == values


@pytest.mark.parametrize(
    ("out", "last"),
    [
        ('{merge: "x", nonAtomic: true}', {"$merge": {"into": "x", "whenMatched": "replace"}}),
        ('{replace: "x", db: "d", nonAtomic: true}', {"$out": {"db": "d", "coll": "x"}}),
        ('"orders"', {"$out": "orders"}),
        ("{inline: true}", BY_ID),
    ],
)
def test_options_override_the_jobs_fields_and_nothing_is_written(shop, out, last):
    other = shop.use("other")
    documents = [{"_id": n, "shop": "c", "total": n} for n in range(4)]
    other.command({"insert": "orders", "documents": documents})
    options = f'{{out: {out}, $db: "other", query: {{shop: "c"}}, sort: {{_id: -1}}, limit: 2}}'
    own = {"query": '{shop: "z"}', "limit": 1, "out_mode": "replace", "out_collection": "own"}
    translation = translated(shop, options=options, **own)
    selection = [{"$match": {"shop": "c"}}, {"$sort": {"_id": -1}}, {"$limit": 2}]
    assert (translation.pipeline[:3], translation.pipeline[-1]) == (selection, last)
    assert "total is a number" in translation.notes[0]
    assert list(other.rows(other.command({"find": "orders"}))) == documents
    for database, names in [(shop, ["orders"]), (other, ["orders"]), (shop.use("d"), [])]:
        listed = database.rows(database.command({"listCollections": 1}))
        assert [each["name"] for each in listed] == names


@pytest.mark.parametrize("out", ['{merge: "x", sharded: true}', '{merge: "x", reduce: "x"}', "7"])
def test_an_out_that_a_run_refuses_is_refused(shop, out):
    with pytest.raises(Untranslatable, match=r"out.*no translation"):
        translated(shop, options=f"{{out: {out}}}")


def test_a_change_to_the_first_value_holds_on_data_that_did_not_show_it(shop):
    pipeline = translated(
        shop,
        map="function () { emit(this._id, {n: this.total}); }",
        reduce="(k, v) => { var r = v[0]; v.slice(1).forEach(x => r.n += x.n); return v[0]; }",
    ).pipeline
    assert pipeline[0] == {"$group": {"_id": "$_id", "n": {"$sum": "$total"}}}


def test_a_null_key_cannot_be_merged(shop):
    with pytest.raises(Untranslatable, match="null"):
        translated(shop, map="function () { emit(null, 1); }", out_mode="merge", out_collection="t")


def test_each_text_reads_back_as_the_pipeline():
    match = {"at": datetime(2024, 1, 2), "n": Int64(5), "a.b": {"$in": [None, True, 'é"\n'] * 9}}
    translation = Translation("my orders", [{"$match": match}, BY_ID], 1)
    assert json_util.loads(translation.text("json")) == translation.pipeline
    assert type(json.loads(translation.text("json"))) is list
    call, _, stages = translation.text("shell").partition(".aggregate(")
    assert (call, parse_literal(stages[:-1])) == (
        'db.getCollection("my orders")',
        translation.pipeline,
    )
    calls = []
    collection = type("Collection", (), {"aggregate": staticmethod(calls.append)})
    exec(translation.text("python"), {"db": {"my orders": collection}})
    assert calls == [translation.pipeline]


@pytest.mark.parametrize(
    ("job", "pipeline", "is_same"),
    [
        (0.1 + 0.2, 0.3, True),
        (3.0, Int64(3), True),
        (1e12, 10**12 + 1, False),
        (1e-20, 2e-20, False),
        (1, True, False),
        ({"a": None}, {}, False),
        ([1, 2], [2, 1], False),
    ],
)
def test_values_may_differ_only_in_type_and_last_bits(job, pipeline, is_same):
    outcome = compared([{"_id": 1, "value": job}], [{"_id": 1.0, "value": pipeline}])
    assert isinstance(outcome, RowDifference) != is_same


def test_the_manuals_example(shop, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "porting.md").read_text("utf-8")
    script, pipeline = (block.partition("```")[0] for block in manual.split("```js\n")[1:3])
    (tmp_path / "job.js").write_text(script)
    assert translated(shop, job_in_file(tmp_path / "job.js")).text("shell") == pipeline.strip()


def test_any_pipeline_offered_gives_the_jobs_rows_on_a_server(db, mongod):
    values = [0, 1, -2.5, 7, "", "7", "a", None, True, float("nan")]
    documents = [{"_id": n, "a": a, "b": values[n * 3 % 7]} for n, a in enumerate(values)] + [
        {"_id": 10}
    ]
    db.command({"insert": "c", "documents": documents})
    signs = st.sampled_from(["+", "-", "*", "/", "%", "<", ">=", "===", "&&", "||", "??"])
    expressions = st.recursive(
        st.sampled_from(["this.a", "this.b", "this._id", "2", "0", '"x"', "null"]),
        lambda inner: (
            st.builds("({} {} {})".format, inner, signs, inner) | inner.map("(!{})".format)
        ),
        max_leaves=4,
    )
    offered = []
    with pymongo.MongoClient(mongod) as client:
        client.translated.c.insert_many(documents)

        @settings(max_examples=40)
        @given(expressions)
        def check(expression):
            job = Job(
                "c", f"function () {{ emit(this._id, {{x: {expression}}}); }}", "(k, v) => v[0]"
            )
            try:
                pipeline = translated(db, job).pipeline
            except Untranslatable:
                offered.append(False)
                return
            offered.append(True)
            wanted = db.command(job.command())["results"]
            assert compared(wanted, client.translated.c.aggregate(pipeline)) == len(documents)

        check()
        client.drop_database("translated")
    assert sum(offered) > 0.8 * len(offered)
