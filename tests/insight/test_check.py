"""Which jobs are faulty, and what the check says about them."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pytest
from bson import Decimal128, Int64, ObjectId, json_util

from mapfold import Error
from mapfold.core.insight.check.checking import check_job
from mapfold.core.javascript.notation import shell_text
from mapfold.core.mapreduce.job import Job
from mapfold.core.transfer.importing import import_paths
from mapfold.core.watch import Watch
from tests.jobs.scripts import job_in_file

TESTS = Path(__file__).parents[1]
SAMPLES = TESTS.parent / "resources" / "samples"


def by_name(path):
    cases = map(json_util.loads, path.read_text("utf-8").splitlines())
    return {case["name"]: case for case in cases}


LABELLED = by_name(TESTS / "insight" / "reducers.jsonl")
TUTORIALS = by_name(TESTS / "conformance" / "tutorial.jsonl")

DOCUMENTS = [
    {
        "_id": ObjectId(f"{n:024x}"),
        "k": key,
        "n": n * 7 % 11 + 1,
        "at": datetime(2025, 1, n + 1),
        "long": Int64(n * 1000),
        "price": Decimal128(f"{n}.5"),
    }
    for n, key in enumerate("abaabacabab")
]
SUM = "return Array.sum(vs)"
LAST = "return vs[vs.length - 1]"


def job(reduce=SUM, map="emit(this.k, this.n)", finalize="", **rest):
    """Each function is given by its body, unless it starts with a bracket."""
    heads = {"map": "", "reduce": "k, vs", "finalize": "k, v"}
    bodies = {"map": map, "reduce": reduce, "finalize": finalize}
    functions = {
        stage: body if body[:1] in "(" else f"function ({heads[stage]}) {{ {body} }}"
        for stage, body in bodies.items()
    }
    return Job("c", **functions, **rest)


def checked(db, checked_job, documents=DOCUMENTS, **options):
    if documents:
        db.command({"insert": checked_job.collection, "documents": documents})
    return check_job(db, checked_job, Watch(), **options)


def kinds(report):
    return [finding.kind for finding in report.findings]


def with_values(*values):
    return [{"_id": position, "k": "a", "n": n} for position, n in enumerate(values)]


@pytest.mark.parametrize("case", LABELLED.values(), ids=LABELLED)
def test_the_labelled_jobs(db, case):
    scope = json.dumps(case.get("scope", {}))
    labelled = Job("c", case["map"], case["reduce"], case.get("finalize", ""), scope=scope)
    report = checked(db, labelled, case["documents"])
    assert kinds(report) == ([] if case["sound"] else [case["fault"]])
    assert report.tried.startswith(f"Mapped all {len(case['documents'])} documents")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("feed_counts_as_printed", ["re-reduce"]),
        ("feed_counts_corrected", []),
        ("clicks_reduce_as_printed", ["shape"]),
        ("clicks_finalize_as_printed", ["shape"]),
        ("employee_rank_average_as_printed", ["re-reduce"]),
        ("employee_rank_sum", []),
    ],
)
def test_the_tutorials_on_their_own_documents(db, name, expected):
    [(collection, documents)] = TUTORIALS[name]["collections"].items()
    command = TUTORIALS[name]["steps"][0]["command"]
    functions = [str(command.get(stage, "")) for stage in ("map", "reduce", "finalize")]
    tutorial = Job(collection, *functions, query=shell_text(command.get("query") or {}))
    assert kinds(checked(db, tutorial, documents)) == expected


COUNTER = "(function () { var n = 0; return function () { emit(this.k, ++n); }; })()"
FAULTY = {
    "state": {
        "an implicit global": job(map="n = (typeof n == 'number' ? n : 0) + 1; emit(this.k, n)"),
        "a closure": job(map=COUNTER),
        "a function's property": job(
            "var f = arguments.callee; return f.t = (f.t || 0) + Array.sum(vs)"
        ),
        "a helper's property": job(
            map="emit(this.k, next())", scope="{next: function () { return next.n = -~next.n; }}"
        ),
        "a built-in's property": job(map="Math.n = (Math.n || 0) + 1; emit(this.k, Math.n)"),
        "a rank in finalize": job(finalize="return ++rank", scope="{rank: 0}"),
        "a total from map": job(
            map="all += this.n; emit(this.k, this.n)", finalize="return v / all", scope="{all: 0}"
        ),
        "a global that only map sets": job(map="f = 2; emit(this.k, 1)", finalize="return v * f"),
        "names on an array": job(
            map="if (!seen[this.k]) emit(this.k, 1); seen[this.k] = emit(this.k, 0) || 1",
            scope="{seen: []}",
        ),
        "a large table": job(
            map="emit(this.k, table[0]++)", scope=json.dumps({"table": list(range(2000))})
        ),
        "totals for each key": job("return t[k] = (t[k] || 0) + Array.sum(vs)", scope="{t: {}}"),
    },
    "shape": {
        "a renamed field": job(
            "return {total: Array.sum(vs.map(v => v.n))}", "emit(this.k, {n: this.n})"
        ),
        "a field that becomes a list": job(
            "return {n: vs.map(v => v.n).sort()}", "emit(this.k, {n: this.n})"
        ),
        "a failure": job("return vs.map(v => v.toFixed()).sort()"),
    },
    "re-reduce": {
        "only a lone partial result": job(f"if (vs.length == 1 && vs[0] > 11) return 0; {SUM}"),
        "only in last place": job("return vs[0] + vs.length - 1", "emit(this.k, 1)"),
        "only in the middle": job(
            "return Array.sum(vs.map((v, i) => i && i < vs.length - 1 ? 1 : v))", "emit(this.k, 1)"
        ),
        "only three levels deep": job(
            "var d = Math.max(...vs.map(v => v.d)) + 1;"
            "return {d: d, n: d > 2 ? 0 : Array.sum(vs.map(v => v.n))}",
            "emit(this.k, {d: 0, n: 1})",
            "return v.n",
        ),
        "a changed value": job("vs[0].n += vs.length - 1; return vs[0]", "emit(this.k, {n: 1})"),
        "a failure": job(f"vs.forEach(v => assert(v < 12)); {SUM}"),
        "an endless loop": job(f"vs.forEach(v => {{ while (v > 11); }}); {SUM}"),
        "beside a random token": job(
            "return {token: Math.random(), n: vs.length}", "emit(this.k, {token: 0, n: 1})"
        ),
    },
    "order": {
        "dates": job(LAST, "emit(this.k, this.at)"),
        "ObjectIds": job(LAST, "emit(this.k, this._id)"),
        "longs": job(LAST, "emit(this.k, this.long)"),
        "decimals": job(LAST, "emit(this.k, this.price)"),
        "NaN": job(LAST, "emit(this.k, this.n > 5 ? NaN : 1)"),
        "a list": job("return vs.flat()", "emit(this.k, [this.n])"),
        "a tie": job(
            "return vs.reduce((a, b) => b.odd > a.odd ? b : a)",
            "emit(this.k, {odd: this.n % 2, n: this.n})",
        ),
    },
    "single-value": {
        name: job("return Math.min(Array.sum(vs), 5)", options=options)
        for name, options in [("a cap", ""), ("when skipped", "{skipSingleValues: true}")]
    },
}
SOUND = {
    "implicit globals": job("t = 0; for (i = 0; i < vs.length; i++) t += vs[i]; return t"),
    "a cache": job(map="emit(m[this.k] = m[this.k] || this.k + '!', 1)", scope="{m: {}}"),
    "a counter that nothing reads": job(map="calls++; emit(this.k, 1)", scope="{calls: 0}"),
    "changed values": job(
        "var r = vs.pop(); while (vs.length) r.n += vs.shift().n; return r",
        "emit(this.k, {n: this.n})",
    ),
    "a changed key": job(f"k.n++; {SUM} + k.n - 1", "emit({k: this.k, n: 0}, 1)"),
    "a changed document": job(map="emit(this.k, ++this.n)"),
    "random values": job(map="emit(this.k, Math.random())"),
    "a random choice": job("return vs[Math.floor(Math.random() * vs.length)]"),
    "stamps": job(finalize="return [v, new Date(), Date.now(), ObjectId(), UUID(), Math.random()]"),
    "a list that finalize sorts": job(
        "return vs.flat()", "emit(this.k, [this.n])", "return v.sort()"
    ),
    "NaN": job(map="emit(this.k, NaN)"),
    "a long or a double": job(map="emit(this.k, this.long)"),
    "the latest date": job("return new Date(Math.max(...vs))", "emit(this.k, this.at)"),
    "the greatest ObjectId": job("return Array.max(vs)", "emit(this.k, this._id)"),
    "no emits": job(map="return"),
}


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, jobs in FAULTY.items() for name in jobs]
)
def test_a_faulty_job(db, kind, name):
    assert kinds(checked(db, FAULTY[kind][name])) == [kind]


@pytest.mark.parametrize("sound", SOUND.values(), ids=SOUND)
def test_a_sound_job(db, sound):
    report = checked(db, sound)
    assert (report.findings, report.is_partial, report.was_cut_short) == ((), False, False)


def test_the_samples_are_sound(db):
    import_paths(db, sorted(SAMPLES.glob("*.jsonl")), None)
    jobs = [job_in_file(path) for path in SAMPLES.glob("*.js")]
    assert {check_job(db, each, Watch(), seconds=2).findings for each in jobs} == {()}


@pytest.mark.parametrize(
    ("faulty", "values", "counterexample"),
    [
        (
            job("return vs.length"),
            [1] * 40,
            "reduce gives 3 for [1, 1, 1], but 2 for [reduce([1, 1]), 1]",
        ),
        (job("return vs.length"), [1, 1], "reduce gives 2 for [1, 1], but 1 for [reduce([1, 1])]"),
        (job(LAST), [4, 4, 4, 9], "reduce gives 9 for [4, 9], but 4 for [9, 4]"),
        (
            job("return Array.sum(vs.slice(0, 100))"),
            [1] * 500,
            "reduce gives 100 for [1, 1, 1, … 96 more …, 1, 1],"
            " but 101 for [reduce([1, 1, 1, … 95 more …, 1, 1]), 1]",
        ),
        (
            job(f"\nif (vs[0] > 1) throw Error('too big');\n{SUM}"),
            [1] * 5,
            "reduce gives 3 for [1, 1, 1], but an error (reduce, line 2: too big)"
            " for [reduce([1, 1]), 1]",
        ),
        (
            job("return Math.abs(Array.sum(vs))"),
            [-2],
            "reduce gives 2 for [-2], but the result is -2 when reduce is skipped",
        ),
        (
            job(map="emit(this.k, seen[this.n] ? 0 : seen[this.n] = 1)", scope="{seen: {}}"),
            [*range(900), 17, 1000],
            'from {_id: 17, k: "a", n: 17}, {_id: 900, k: "a", n: 17}, the key "a" gets 1,'
            " but 2 when every call gets a fresh scope",
        ),
    ],
)
def test_a_counterexample_is_minimal(db, faulty, values, counterexample):
    [finding] = checked(db, faulty, with_values(*values)).findings
    assert (finding.counterexample, finding.key) == (counterexample, "a")


@pytest.mark.parametrize(
    ("first", "step"),
    [
        (Int64(2024000000000), 1),
        (Int64(2**62), 1),
        (1.7e12, 1),
        (1.7e18, 1e6),
        (1.7e9 + 0.25, 0.125),
        (1e-12, 1e-12),
    ],
)
def test_close_numbers_do_not_hide_an_order_fault(db, first, step):
    values = [type(first)(first + n * step) for n in range(4)]
    [finding] = checked(db, job(LAST), with_values(*values)).findings
    assert finding.kind == "order"
    assert "rounding" not in finding.cure


def test_a_whole_result_must_be_exact_but_a_huge_sum_may_round(db):
    huge = with_values(*(1e17 / n for n in range(1, 30)))
    assert kinds(checked(db, job(), huge)) == []
    assert kinds(checked(db, job("return 1e12 + vs.length", map="emit(1, 1)"), None)) == [
        "re-reduce"
    ]


TOTALS = {
    "map": "emit(this.k, {sum: this.n, n: 1})",
    "reduce": "return {sum: Array.sum(vs.map(v => v.sum)), n: Array.sum(vs.map(v => v.n))}",
}
INTO = {"out_mode": "reduce", "out_collection": "means"}


@pytest.mark.parametrize("out", [INTO, {"options": "{out: {reduce: 'means'}}"}])
@pytest.mark.parametrize(("values", "last"), [((20, 10, 60), 60), ((10,), 10)])
def test_rows_that_are_reduced_again_must_keep_their_totals(db, out, values, last):
    mean = job(**TOTALS, finalize="return v.sum / v.n", **out)
    [finding] = checked(db, mean, with_values(*values)).findings
    assert (finding.kind, finding.key) == ("re-reduce", "a")
    assert finding.counterexample.endswith(
        f"but NaN for a run on [{{sum: 10, n: 1}}] and then one on [{{sum: {last}, n: 1}}]"
    )


def test_only_rows_that_are_reduced_again_need_their_totals(db):
    report = checked(db, job(**TOTALS, finalize="v.mean = v.sum / v.n; return v", **INTO))
    assert (kinds(report), "into two runs" in report.tried) == ([], True)
    merged = job(**TOTALS, finalize="return v.sum / v.n", out_mode="merge", out_collection="means")
    assert kinds(checked(db, merged, None)) == []


def test_cancellation_within_the_tolerance_is_no_fault(db):
    assert not checked(db, job(), with_values(1000.1, 2000.2, -3000.3, 0.7, -0.7)).findings


def test_cancellation_that_loses_a_value_is_put_down_to_rounding(db):
    [finding] = checked(db, job(), with_values(1e17, -1e17, 1.0)).findings
    assert (finding.kind, "rounding" in finding.cure) == ("re-reduce", True)


@pytest.mark.parametrize(
    ("failing", "details"),
    [
        (
            job(map="\nif (this.k == 'c') this.x.y"),
            {"stage": "map", "line": 2, "_id": DOCUMENTS[6]["_id"]},
        ),
        (job("\n\nif (k == 'b') k.x.y"), {"stage": "reduce", "line": 3, "key": "b"}),
        (job(finalize="if (k == 'c') emit(1, 1)"), {"stage": "finalize", "line": 1, "key": "c"}),
        (job("\nreturn +"), {"stage": "reduce", "line": 2}),
    ],
)
def test_a_failing_job_raises_as_a_run_does(db, failing, details):
    with pytest.raises(Error) as checking:
        checked(db, failing)
    with pytest.raises(Error) as running:
        db.command(failing.command())
    assert details.items() <= checking.value.details.items()
    assert checking.value.details == running.value.details


def test_a_missing_collection_is_an_error(db):
    with pytest.raises(Error, match="there is no collection"):
        checked(db, job(), [])


def test_nothing_is_written(db):
    assert not checked(db, job(out_mode="replace", out_collection="sums")).findings
    assert [each["name"] for each in db.rows(db.command({"listCollections": 1}))] == ["c"]


def test_a_check_writes_nothing_even_if_the_options_name_an_output(db):
    db.command({"insert": "c", "documents": [{"_id": n, "k": n % 2} for n in range(3000)]})
    reduce = "function (k, v) { if (v.length < 1500) throw new Error('few'); return 1; }"
    job = Job("c", "function () { emit(this.k, 1); }", reduce, options='{out: {merge: "w"}}')
    with suppress(Error):
        check_job(db, job, Watch(), seconds=0.05)
    assert [each["name"] for each in db.rows(db.command({"listCollections": 1}))] == ["c"]


def test_a_document_added_to_text_reads_as_in_a_run(db):
    db.command({"insert": "c", "documents": [{}, {}]})
    map = "function () { assert('' + this == '[object BSON]'); emit(1, 1); }"
    assert not check_job(db, Job("c", map, "(k, v) => Array.sum(v)"), Watch()).findings
