"""Preview, trace, check, hints and translate, read-only on a server that has no JavaScript."""

import shutil
from contextlib import closing
from dataclasses import replace

import pymongo
import pytest

import mapfold
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.debugger.debuggee import Debuggee
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.insight.preview.focus import AtKey, AtPosition
from mapfold.core.insight.preview.previewer import JobPreviewer
from mapfold.core.insight.trace.tracing import trace_key
from mapfold.core.mapreduce.job import Job
from mapfold.core.translate.translation import translate_job
from mapfold.core.watch import Watch
from tests import servers

SIZE = 60_000
JOB = Job(
    "big",
    map="function () { emit(this.k, this.v); }",
    reduce="function (key, values) { return Array.sum(values); }",
    out_mode="replace",
    out_collection="out",
    options='{runOn: "server"}',
)


@pytest.fixture(scope="module")
def plain():
    """The server's URI, and a client of its own."""
    if not shutil.which("mongod"):
        pytest.skip("there is no mongod on the PATH")
    options = ("--noscripting", "--wiredTigerCacheSizeGB", "0.25")
    with servers.mongod(*options) as uri, pymongo.MongoClient(uri) as client:
        client.test.big.insert_many({"_id": n, "k": n % 1000, "v": n % 7} for n in range(SIZE))
        client.test.big.aggregate([{"$out": "mixed"}])
        client.test.mixed.insert_one({"_id": "text", "k": 0, "v": 0})
        client.test.big.aggregate([{"$match": {"k": {"$lt": 3}}}, {"$out": "small"}])
        client.test.command("create", "view", viewOn="big", pipeline=[])
        yield uri, client


@pytest.fixture
def server(plain):
    with mapfold.open(plain[0], read_only=True) as database:
        yield database


@pytest.fixture
def cost(plain):
    """How many documents the server has examined, or returned, since the test began."""

    def totals():
        metrics = plain[1].admin.command("serverStatus")["metrics"]
        return {"examined": metrics["queryExecutor"]["scannedObjects"], **metrics["document"]}

    before = totals()
    return lambda name: totals()[name] - before[name]


def test_a_preview_reads_a_page(server, cost):
    with closing(JobPreviewer(server)) as previewer:
        preview = previewer.preview(JOB, AtPosition(9), Watch())
        assert (preview.failure, preview.emits) == (None, [(9, 2)])
        assert cost("examined") < 300
        assert previewer.preview(JOB, AtKey(9), Watch()).reduce.value_count == 60


def test_a_trace_fetches_only_the_documents_of_its_key(server, cost):
    trace = trace_key(server, JOB, 5, Watch())
    assert trace.reduce.result == sum(n % 7 for n in range(5, SIZE, 1000))
    assert cost("returned") < 200


def test_a_trace_of_a_computed_key_reads_the_input_once(server, cost):
    trace = trace_key(server, replace(JOB, map="emit(this.k % 2, 1)", limit=12_000), 1, Watch())
    assert trace.reduce.result == 6000
    assert cost("returned") < 13_000


@pytest.mark.parametrize("is_remote", [True, False])
@pytest.mark.parametrize(
    "changes", [{}, {"query": "{v: {$gte: 0}}"}, {"sort": "{tie: 1}"}, {"collection": "seen"}]
)
def test_a_trace_has_the_runs_order_whatever_the_indexes(plain, tmp_path, is_remote, changes):
    with mapfold.open(plain[0] if is_remote else tmp_path / "w.mapfold") as opened:
        db = opened.use("ordered")
        db.command({"dropDatabase": 1})
        documents = [{"_id": n, "k": n % 20, "v": n * 7 % 200, "tie": 0} for n in range(200)]
        db.command({"insert": "c", "documents": documents})
        indexes = [{"key": key, "name": "".join(key)} for key in ({"k": 1, "v": -1}, {"v": 1})]
        db.command({"createIndexes": "c", "indexes": indexes})
        stages = [{"$match": {"v": {"$gte": 0}}}]
        if is_remote:
            db.command({"create": "seen", "viewOn": "c", "pipeline": stages})
        else:
            db.command({"insert": "seen", "documents": documents})
        job = replace(Job("c", JOB.map, "(key, values) => values.join()"), **changes)
        rows = db.command(job.command() | {"runOn": "client"})["results"]
        assert trace_key(db, job, 5, Watch()).reduce.result == rows[5]["value"]


@pytest.mark.parametrize(
    "ask", [lambda db, job, watch: trace_key(db, job, "a", watch), Debuggee, check_job]
)
def test_keys_are_not_followed_under_a_collation(plain, server, ask):
    loose = {"locale": "en", "strength": 1}
    plain[1].test.drop_collection("collated")
    plain[1].test.create_collection("collated", collation=loose).insert_one({"k": "A", "v": 1})
    with pytest.raises(mapfold.Error, match="the job has a collation"):
        ask(server, replace(JOB, options=f"{{collation: {loose}}}"), Watch())
    job = replace(JOB, collection="collated")
    with pytest.raises(mapfold.Error, match=r"test\.collated has a collation"):
        ask(server, job, Watch())
    assert ask(server, replace(job, options='{collation: {locale: "simple"}}'), Watch())


def test_a_preview_is_refused_once_the_job_has_a_collation(server):
    loose = replace(JOB, options='{collation: {locale: "en", strength: 1}}')
    previewer = JobPreviewer(server)
    try:
        assert previewer.preview(JOB, AtPosition(0), Watch()).failure is None
        for focus in (AtPosition(0), AtKey("a")):
            assert "has a collation" in previewer.preview(loose, focus, Watch()).failure.message
    finally:
        previewer.close()


def test_hints_see_the_data(server, cost):
    hints = find_hints(server, replace(JOB, map="function () { emit(this.k, this.V); }"), Watch())
    assert "missing-field" in [hint.kind for hint in hints]
    assert cost("returned") < 1100


@pytest.mark.parametrize(
    "changes", [{}, {"collection": "mixed"}, {"limit": SIZE - 1}, {"collection": "view"}]
)
def test_check_finds_a_fault_in_a_sample(server, cost, changes):
    job = replace(JOB, map="emit(this.v, 1)", reduce="(key, ones) => ones.length", **changes)
    report = check_job(server, job, Watch(), seconds=1)
    assert report.findings
    assert report.is_partial
    assert cost("returned") < SIZE / 4
    # A server reads a view to count it, and reads all to draw over a twentieth at random.
    assert cost("examined") < SIZE / 4 or job.collection in ("view", "mixed")


def test_check_confirms_a_failure_with_a_run_here(server):
    with pytest.raises(mapfold.Error, match="finalize, line 1"):
        check_job(server, replace(JOB, finalize="(k, v) => v.a.b"), Watch(), seconds=20)


def test_translate_compares_on_the_start_of_a_large_input(server, plain):
    translation = translate_job(server, JOB, Watch())
    assert "Compared on the first 20,000 documents of the input." in translation.notes
    *stages, out = translation.pipeline
    rows = list(plain[1].test.big.aggregate(stages))
    assert (out, len(rows)) == ({"$out": "out"}, 1000)
    assert sum(row["value"] for row in rows) == sum(n % 7 for n in range(SIZE))


def test_translate_compares_on_all_of_a_small_input(server, plain):
    translation = translate_job(
        server, replace(JOB, collection="small", out_mode="reduce"), Watch()
    )
    assert translation.rows_compared == 3
    assert "$merge" in translation.pipeline[-1]
    assert not any("first" in note for note in translation.notes)
    assert "out" not in plain[1].test.list_collection_names()
