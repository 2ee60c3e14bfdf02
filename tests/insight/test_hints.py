from dataclasses import replace
from datetime import datetime
from importlib import resources

import pymongo
import pytest
from bson import Decimal128, Int64, json_util

from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.editing import with_scope
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.script import Script
from mapfold.core.mapreduce.job import Job
from mapfold.core.summaries.choices import Key, Measure
from mapfold.core.summaries.jobs.writing import build_job
from mapfold.core.watch import Watch
from tests.jobs.scripts import job_in, job_in_file

JOB = Job("c", "function () { emit(this.k, this.n); }", "function (k, v) { return Array.sum(v); }")
COMMON = {"geo": {"country": "NO"}, "items": [{"price": 2}], "at": datetime(2025, 1, 1), "k": "a"}
DOCUMENTS = [
    {"_id": 1, **COMMON, "n": 1, "some": 1, "big": Int64(2**53 + 1), "cost": Decimal128("0.1")},
    {"_id": 2, **COMMON, "n": 2, "text": "n/a", "big": Int64(1), "cost": Decimal128("2")},
]


@pytest.fixture
def hints(db):
    db.command({"insert": "c", "documents": DOCUMENTS})
    return lambda **changes: find_hints(db, replace(JOB, **changes), Watch())


@pytest.mark.parametrize(
    ("changes", "kind", "stage", "line", "words"),
    [
        ({"map": "\nemit(this.Geo.country, 1)"}, "missing-field", "map", 2, "mean `geo`"),
        ({"map": "var g = this.geo; g.contry.x"}, "missing-field", "map", 1, "`geo.country`"),
        ({"map": "this.country.x"}, "missing-field", "map", 1, "mean `geo.country`"),
        ({"map": "this.items.forEach(i => i.prce)"}, "missing-field", "map", 1, "`items.price`"),
        ({"map": "for (const {prce} of this.items);"}, "missing-field", "map", 1, "`items.price`"),
        (
            {"reduce": "function (k, v) {\n v.map(x => { return x; });}"},
            "no-return",
            "reduce",
            2,
            "",
        ),
        (
            {"finalize": "function (k, v) { if (v > 9) return v; }"},
            "no-return",
            "finalize",
            1,
            '"a"',
        ),
        ({"map": "var t = 0;\nt += this.geo; emit(1, t)"}, "object-sum", "map", 2, "`this.geo`"),
        ({"map": "emit(1, '' + this.n)"}, "text-sum", "reduce", 1, 'the text "1" from `v`'),
        ({"map": "var t = 0; t += this.k; emit(t, 1)"}, "text-sum", "map", 1, "{_id: 1}"),
        (
            {"map": "emit(1, '' + this.n)", "reduce": "function (k, v) { return v[0] + v[1]; }"},
            "text-sum",
            "reduce",
            1,
            "`Number(…)`",
        ),
        ({"map": "[1].map(function () {\nthis.k; })"}, "this", "map", 2, "arrow function"),
        ({"map": "function f() { return this.k; } f()"}, "this", "map", 1, "`this.k`"),
        ({"finalize": "function (k, v) { return this.n; }"}, "this", "finalize", 1, "no document"),
        ({"finalize": "function (k, v) { return [v.sum]; }"}, "absent-field", "finalize", 1, "3"),
        (
            {
                "map": "emit(1, {count: 1})",
                "reduce": "function (k, v) { return {count: v[0].cont || 0}; }",
            },
            "absent-field",
            "reduce",
            1,
            "mean `count`",
        ),
        ({"sort": "{value: -1}"}, "missing-field", "sort", None, "sorted by key"),
        ({"sort": "{some: 1}", "query": "{n: 2}"}, "missing-field", "sort", None, "`some`"),
        ({"sort": "{'geo.contry': 1}"}, "missing-field", "sort", None, "mean `geo.country`"),
        ({"query": "{K: 'a'}"}, "missing-field", "query", None, "mean `k`"),
        ({"map": "\nemit(1, rate)"}, "scope", "map", 2, "variable `rate`"),
        ({"map": "if (false) tidy(1)"}, "scope", "map", 1, "function `tidy`"),
        ({"map": "class A {}; emit(1, rate)"}, "scope", "map", 1, "`rate`"),
        ({"map": "f()", "scope": "{f: function () { g(); }}"}, "scope", "scope", None, "`g`"),
        ({"map": "emit(1, this.big % 10)"}, "precision", "map", 1, "(field `big`)"),
        ({"map": "emit(1, this.cost)"}, "precision", "reduce", 1, "decimal 0.1"),
        ({"map": "emit(1, NumberLong(2 ** 52 + 1))"}, "precision", "reduce", None, "2^53"),
    ],
)
def test_each_slip_has_one_hint(hints, changes, kind, stage, line, words):
    [hint] = hints(**changes)
    assert (hint.kind, hint.stage, hint.line) == (kind, stage, line)
    assert words in hint.message


@pytest.mark.parametrize(
    "code",
    [
        "emit(null, this.items.length + this.k.length + this.at.getFullYear())",
        "emit(this.some || null, 1)",
        "this.total = 1; emit(1, this.total)",
        "for (i = 0; i < 2; i++) emit(i, typeof rate == 'number' ? rate : 1)",
        "emit(this.big, 1); emit(this.cost, 1); emit(this.big.toString(), 1)",
        "var x = this.geo; x = {other: 1}; emit(1, x.other)",
        "[{own: 1}].forEach(function () { emit(1, this.own); }, {own: 1})",
        "function P(n) { this.m = n; this.o = this.m; } emit(1, new P(1).o)",
        "[1].forEach(function () { emit(1, this.n); }.bind(this))",
        "emit(this.n + ':' + this.geo, 1); emit(this.k + this.n, 1); emit(this.at + 1, 1)",
        "var s = ''; for (const n of ['1', '2']) s += n; emit(s, 1)",
        "function () { emit(this.k, ",
    ],
)
def test_sound_or_unfinished_code_has_none(hints, code):
    assert hints(map=code) == []


def test_hints_come_though_other_parts_fail(hints):
    found = hints(map="while (true) {}", reduce="function () {}", query="{", collection="absent")
    assert [hint.kind for hint in found] == ["no-return"]
    assert [hint.kind for hint in hints(map="while (!this.N) {}")] == ["missing-field"]


def test_the_rest_of_the_collection_is_asked(db):
    documents = [{"_id": n, "k": "a", "n": 1} for n in range(1100)] + [{"_id": "z", "n": 1, "r": 1}]
    db.command({"insert": "c", "documents": documents})
    assert find_hints(db, replace(JOB, map="emit(1, this.r || 0)"), Watch()) == []
    [hint] = find_hints(db, replace(JOB, map="emit(1, this.nope || 0)"), Watch())
    assert hint.message == "No document has the field `nope`."


UNPORTABLE = [
    {"reduce": "function (k, v) { return Array.max(v); }"},
    {"reduce": "(k, v) => Array.sum(v)"},
    {"map": "var map = " + JOB.map},
    {"map": f"({JOB.map})"},
    {"map": JOB.map + " // done"},
    {"map": "console.log(1); emit(1, 1);"},
    {"map": "emit(1, new Map([[1, 2]]).size);"},
    {"map": "emit(this.k.normalize('NFD'), 1);"},
    {"map": r"emit(/\p{L}/u.test(this.k), 1);"},
    {"map": "emit(btoa('a'), 1);"},
    {"map": "emit(1, f(1));", "scope": "{f: x => x}"},
    {"query": "{$where: 'true'}"},
    {"options": "{heapLimitMB: 100}"},
]
PORTABLE = [
    {"map": f"// First.\n{JOB.map};"},
    {"map": "[1].forEach(x => emit(this?.k ?? x, new Set([x]).size));"},
    {"map": "var console = {log: 1}; emit(1, console.log);"},
]


def test_portability_hints_agree_with_a_real_server(hints, db, mongod):
    with pymongo.MongoClient(mongod) as client:
        client.hints.c.insert_many(DOCUMENTS)
        for changes in UNPORTABLE + PORTABLE:
            command = replace(JOB, **changes).command()
            try:
                there = client.hints.command(command)["results"]
            except pymongo.errors.OperationFailure:
                there = None
            expected = ["portability"] * (there != db.command(command)["results"])
            assert [hint.kind for hint in hints(**changes)] == expected, changes
            assert bool(expected) == (changes in UNPORTABLE)


def test_the_samples_have_none(db):
    files = list((resources.files("mapfold.resources") / "samples").iterdir())
    for file in (file for file in files if file.name.endswith(".jsonl")):
        documents = list(map(json_util.loads, file.read_text("utf-8").splitlines()))
        db.command({"insert": file.name.removesuffix(".jsonl"), "documents": documents})
    jobs = [job_in_file(file) for file in files if file.name.endswith(".js")]
    assert len(jobs) > 3
    assert [hint for job in jobs for hint in find_hints(db, job, Watch())] == []


def test_built_jobs_have_none(db):
    db.command({"insert": "c", "documents": [*DOCUMENTS, {"_id": 3}]})
    kinds, paths = ("sum", "mean", "min", "distinct"), ("some", "big", "cost", "items.price")
    measures = [Measure(kind, path) for kind in kinds for path in paths]
    for keys in ([], [Key("some")], [Key("geo.country"), Key("at", "month")]):
        for exact in ((), ("big", "cost")):
            job = replace(build_job(keys, measures, {"items"}, exact), collection="c")
            assert find_hints(db, job, Watch()) == []


@pytest.mark.parametrize("scope", ["", "{}", "{a: 1}", "{\n  a: 1, // one\n}", "shared"])
@pytest.mark.parametrize("definition", ["null", "2", "function (x) {\n  return x;\n}"])
def test_moving_into_scope_keeps_the_rest(scope, definition):
    text = f"var shared = {{a: 1}}; db.c.mapReduce('', '', {{{scope and 'scope: ' + scope}}})"
    outline = Outline(text)
    moved = with_scope(outline, outline.calls[0], {"rate": definition})
    values = job_in(moved).document("scope")
    assert shell_text(values.pop("rate")) == definition
    assert (values, "// one" in moved) == (job_in(text).document("scope"), "// one" in scope)


def test_following_the_hints_makes_a_script_run(hints, db):
    text = """
        const base = 2, unused = 1, seen = new Set();
        var rates = {};
        rates.a = base * 5
        function scaled(x) { return x * base * rates.a; }
        db.c.mapReduce(function () { var seen; emit(this.k, scaled(this.n)); }, total,
            {out: {inline: 1}});
        function total(k, v) { return Array.sum(v); }
    """
    [step] = evaluate(db, Script(text), Watch()).complete()
    assert [hint.variable for hint in find_hints(db, step.job, Watch())] == ["scaled"]
    assert step.unscoped_names() == ["scaled", "base", "rates"]
    names = {name: name for name in step.unscoped_names()}
    job = job_in(with_scope(step.outlines[""], step.call, names))
    assert db.command(job.command())["results"] == [{"_id": "a", "value": 60}]
