"""The check on inputs that it cannot read whole, and on jobs that do not end."""

import threading
from datetime import datetime, timedelta

import pytest
from bson import ObjectId

import mapfold
from mapfold import Error
from mapfold.core.insight.check import feeding
from mapfold.core.insight.check.checking import check_job
from mapfold.core.watch import Watch
from tests.insight.test_check import SUM, checked, job, kinds

SIZE = 6000
COUNTING = "return vs.length"
IDS = {
    "numbers": lambda n: n,
    "ObjectIds": lambda n: ObjectId(f"{n // 2500:08x}{n:016x}"),
    "texts": lambda n: f"order-{n:05}",
    "dates": lambda n: datetime(2025, 1, 1) + timedelta(minutes=n),
    "documents": lambda n: {"n": n},
}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    with mapfold.open(tmp_path_factory.mktemp("check") / "large.mapfold") as database:
        for name, id_for in IDS.items():
            documents = [{"_id": id_for(n), "n": n, "rest": n % 997} for n in range(SIZE)]
            database.use(name).command({"insert": "c", "documents": documents})
        yield database


@pytest.fixture
def sampled(large, monkeypatch):
    """Check with room for a sixth of the input, but time to spare."""
    monkeypatch.setattr(feeding, "_DOCUMENTS", 100)
    return lambda checked_job, ids="numbers": check_job(large.use(ids), checked_job, Watch())


def test_one_faulty_key_among_thousands(large):
    faulty = job(f"if (k == 1234) {COUNTING}; {SUM}", "emit(this.n % 2000, 1)")
    report = check_job(large.use("numbers"), faulty, Watch())
    assert [(each.kind, each.key) for each in report.findings] == [("re-reduce", 1234)]
    assert not report.is_partial


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("start", [3700, 5700])
def test_a_sample_reaches_all_over_the_input(sampled, ids, start):
    late = job(COUNTING, f"if (this.n >= {start} && this.n < {start + 500}) emit(0, 1)")
    report = sampled(late, ids)
    assert (kinds(report), report.is_partial) == (["re-reduce"], True)
    assert report.tried.startswith("Mapped only ")
    assert " of the 6,000 documents" in report.tried


def test_a_sample_follows_its_keys_to_their_other_values(sampled):
    scattered = job("return Array.sum(vs.slice(0, 5))", "emit('#' + this.rest, 1)")
    assert kinds(sampled(scattered)) == ["re-reduce"]


def test_a_sample_keeps_to_the_query_the_sort_and_the_limit(sampled):
    guarded = "assert(this.n >= 2000); emit(this.n % 5, 1)"
    for part in [{"query": "{_id: {$gte: 2000}}"}, {"sort": "{n: -1}", "limit": 4000}]:
        report = sampled(job(map=guarded, **part))
        assert (report.findings, report.is_partial) == ((), True)


def test_the_same_input_gives_the_same_report(sampled):
    mean = job("return Array.avg(vs)", "emit(this.n % 7, this.n * Math.random())")
    assert sampled(mean) == sampled(mean)


def test_a_job_does_not_fail_for_values_that_the_sample_lacks(sampled):
    report = sampled(job(map="emit(0, 1)", finalize=f"assert(v == {SIZE}); return v"))
    assert not report.findings
    assert "Left out 1 key" in report.tried
    with pytest.raises(Error, match="assert failed"):
        sampled(job(map="emit(0, 1)", finalize="assert(false)"))


@pytest.mark.parametrize("stage", ["map", "reduce"])
def test_an_endless_job_does_not_pass(db, stage):
    with pytest.raises(Error, match=f"did not finish: after 0.1 s, {stage}"):
        checked(db, job(**{stage: "for (;;);"}), seconds=0.1)


def test_an_empty_input_does_not_pass(db):
    with pytest.raises(Error, match="input has no documents"):
        checked(db, job(query="{k: 'none'}"))


def test_the_report_says_when_reduce_had_no_values(db):
    report = checked(db, job(map="if (this.k == 'none') emit(1, 1)"))
    assert not report.has_tried_reduce
    assert "reduce was not tried" in report.tried


def test_stop(db):
    db.command({"insert": "c", "documents": [{}]})
    watch = Watch()
    threading.Timer(0.3, watch.cancel).start()
    with pytest.raises(Error) as stopped:
        check_job(db, job(map="for (;;);"), watch, seconds=600)
    assert stopped.value.code == 11601
