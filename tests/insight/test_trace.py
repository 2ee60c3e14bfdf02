import random
from dataclasses import replace
from datetime import datetime

import pytest
from bson import Decimal128, Int64, ObjectId

from mapfold import Error
from mapfold.core.insight.inputs import functions_in
from mapfold.core.insight.trace.tracing import trace_key
from mapfold.core.insight.trial.candidates import candidate_ids
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.stored import encode
from mapfold.core.watch import Watch

ALL_VALUES = "function (k, v) { return {key: k, all: v}; }"
JOB = Job("c", "function () { emit(this.k, this.n); }", ALL_VALUES)
KEYS = [1, 1.0, Int64(1), Decimal128("1.0"), "1", None, ["1"], {"a": 1}, True, datetime(2025, 1, 1)]
KEYS += [Int64(2**53 + 1), ObjectId("0" * 24), float("nan")]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"map": "emit(this.in.k, this.in)", "query": "{n: {$gt: 5}}", "sort": "{n: -1}"},
        {"map": "emit({k: this.k, odd: this.n % 2}, this.none)"},
        {"map": "emit(this.word.length, 1); emit(this.word, 2)"},
        {"map": "this.word = this.word.toUpperCase(); emit(this.word, 1)"},
        {"map": "emit(this.word, 1)", "limit": 7},
        {
            "map": "emit(this.word, this.n)",
            "options": "{query: {n: {$lt: 40}}, sort: {n: -1}, limit: 9}",
        },
        {"map": "var k = this.k; [1, 2].forEach(function (n) { emit(k, n); })", "sort": "{n: -1}"},
        {"map": "emit(['é', this.word + '\\ud800', new Date(this.n % 3)], this.n)"},
        {"map": "send(this.word)", "scope": "{send: function (k) { emit(k, 1); }}"},
        {"map": "emit('' + this.in, this)", "finalize": "function (k, v) { return '' + v; }"},
        {"map": "var v = {n: 0}; emit(this.word, v); v.n++; emit(this.word, v)"},
        {"map": "emit(this.word, ++seen)", "scope": "{seen: 0}"},
        {"map": "emit(this.n, 1)", "limit": 2, "options": "{skipSingleValues: true}"},
        {
            "map": "emit(this.word, 1)",
            "reduce": "function (k, v) { total.n += v.length; return total.n; }",
            "finalize": "function (k, v) { return [++rank, v, total.n]; }",
            "scope": "{rank: 0, total: {n: 0}}",
        },
    ],
)
def test_a_trace_ends_in_the_row_of_a_run(db, changes, monkeypatch):
    monkeypatch.setattr("mapfold.core.insight.trial.key_input._FEWEST_TO_NARROW", 10)
    choose = random.Random(1).choice
    documents = [
        {"k": choose(KEYS), "n": n, "in": {"k": choose(KEYS), "x": 2.0}, "word": choose("abc")}
        for n in range(60)
    ]
    db.command({"insert": "c", "documents": documents})
    job = replace(JOB, **changes)
    rows = db.command(job.command())["results"]
    assert rows
    for row in rows:
        trace = trace_key(db, job, row["_id"], Watch())
        assert encode((trace.finalize or trace.reduce).result) == encode(row["value"])
        values = [value for source in trace.sources for value in source.values]
        order = sorted if trace.sources[0].is_odd else list
        assert order(map(encode, values)) == order(map(encode, trace.reduce.values))


@pytest.fixture
def many(db):
    db.command({"insert": "c", "documents": [{"_id": n, "n": n, "x": "y"} for n in range(1500)]})
    return db


def test_the_first_documents_are_kept_whole_with_true_totals(many):
    job = Job(
        "c", "emit(this.n % 2, 1); emit(this.n % 2, 2)", "function (k, v) { return v.length; }"
    )
    steps = []
    trace = trace_key(many, job, 1, Watch(progress=lambda *step: steps.append(step)))
    assert (trace.document_count, trace.value_count, trace.reduce.result) == (750, 1500, 1500)
    assert [source.document["_id"] for source in trace.sources] == list(range(1, 1000, 2))
    assert (trace.sources[0].document["x"], trace.sources[0].values) == ("y", [1, 2])
    assert ("map", 1500, 1500) in steps
    assert trace_key(many, job, "1", Watch()).reduce is None


def test_a_run_finds_the_documents_of_a_computed_key_and_writes_nothing(many):
    job = replace(JOB, map="emit({m: this.n % 500}, 1)", sort="{n: -1}", options="{out: 'o'}")
    functions = functions_in(many, job, Watch())
    assert candidate_ids(many, job, functions, [{"m": 7}], Watch(), 3) == [1007, 507, 7]
    assert candidate_ids(many, job, functions, [{"m": 7}], Watch(), 2) is None
    assert candidate_ids(many, job, functions, [{"m": "7"}], Watch(), 3) == []
    assert many.command({"count": "o"})["n"] == 0


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("key", ["this.k", "{a: this.k}", "[this.k, 1]"])
def test_a_run_misses_no_document_of_several_keys(db, key, count):
    keys = [*KEYS[:-1], *range(-3, 4), 1.5, -0.5, 1e30, "7", "__proto__", "a.b", "$a", "a\0", True]
    keys += [datetime(2020, 1, day) for day in range(1, 8)]
    keys += [ObjectId(digit * 24) for digit in "123456"]
    db.command({"insert": "c", "documents": [{"_id": n, "k": k} for n, k in enumerate(keys)]})
    job = Job("c", f"emit({key}, this._id)", "function (k, ids) { return {ids}; }")
    functions, rows = functions_in(db, job, Watch()), db.command(job.command())["results"]
    narrowed = 0
    for start in range(0, len(rows), 2):  # Neighbours are of one type, or of two.
        chosen = rows[start : start + count]
        ids = candidate_ids(db, job, functions, [row["_id"] for row in chosen], Watch(), 1000)
        assert ids is None or {n for row in chosen for n in row["value"]["ids"]} <= set(ids)
        narrowed += ids is not None and len(ids) < len(keys)
    assert narrowed


def test_failures_name_their_place(many):
    job = replace(JOB, map="emit(0, 1); if (this.n == 9) null.x")
    trace = trace_key(many, job, 0, Watch())
    assert (trace.failure.details["_id"], trace.document_count, trace.reduce) == (9, 10, None)
    trace = trace_key(many, replace(JOB, finalize="function () { null.x; }"), None, Watch())
    assert (trace.failure.details["stage"], trace.reduce.value_count) == ("finalize", 1500)


def test_stop_ends_an_endless_reduce(many):
    watch = Watch()
    with pytest.raises(Error) as caught:
        trace_key(many, replace(JOB, reduce="while (true) {}"), None, watch.within(400))
    assert caught.value.code == 50
    watch.progress = lambda *_: watch.cancel()
    with pytest.raises(Error, match="stopped"):
        trace_key(many, JOB, None, watch)


def test_odd_values_come_first_from_anywhere_with_the_fields_that_map_read(db):
    documents = [{"_id": n, "a": {"n": n, "x": 0}, "name": "ab", "other": 1} for n in range(700)]
    documents[600]["a"]["n"], documents[650]["a"] = "7", {}
    db.command({"insert": "c", "documents": documents})
    job = Job(
        "c", "emit(1, {n: this.a.n, size: this.name.length})", "function (k, v) { return 1; }"
    )
    trace = trace_key(db, job, 1, Watch())
    assert (trace.document_count, len(trace.sources)) == (700, 500)
    assert [(each.document["_id"], each.is_odd, each.read) for each in trace.sources[:3]] == [
        (650, True, {"name": "ab"}),
        (600, True, {"a.n": "7", "name": "ab"}),
        (0, False, {"a.n": 0, "name": "ab"}),
    ]
