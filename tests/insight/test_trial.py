"""A run, a preview, a trace and a check call a job's functions by the same rules."""

from contextlib import closing
from dataclasses import replace

import pytest

from mapfold import Error
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.preview.focus import AtPosition
from mapfold.core.insight.preview.previewer import JobPreviewer
from mapfold.core.insight.trace.tracing import trace_key
from mapfold.core.mapreduce.job import Job
from mapfold.core.watch import Watch

JOB = Job("c", "function () { emit(this.k, 1); }", "function (k, v) { return Array.sum(v); }")
KEY = {"n": 1}


def raised(action):
    with pytest.raises(Error) as caught:
        action()
    return caught.value


@pytest.mark.parametrize(
    ("stage", "body", "reason"),
    [
        ("map", "emit(this.k)", "emit takes two arguments: a key and a value"),
        ("reduce", "emit(k, 1)", "only map can emit"),
        ("finalize", "emit(k)", "only map can emit"),
        ("map", "throw Error(this + ' ' + {})", "[object BSON] [object Object]"),
        ("finalize", "throw Error(k + ' ' + {})", "[object BSON] [object Object]"),
        ("map", "throw Error(Object.bsonsize(this.k))", "12"),
        ("reduce", "throw Error(Object.bsonsize(k))", "12"),
    ],
)
def test_all_give_the_same_error(db, stage, body, reason):
    db.command({"insert": "c", "documents": [{"k": KEY}, {"k": KEY}]})
    job = replace(JOB, **{stage: f"function (k, v) {{ {body} }}"})
    with closing(JobPreviewer(db)) as previewer:
        errors = [
            raised(lambda: db.command(job.command())),
            previewer.preview(job, AtPosition(0), Watch()).failure,
            trace_key(db, job, KEY, Watch()).failure,
            raised(lambda: check_job(db, job, Watch())),
        ]
    assert [(each.details["stage"], each.details["reason"]) for each in errors] == [
        (stage, reason)
    ] * 4


def test_finalize_gets_the_key_as_it_was_before_reduce(db):
    db.command({"insert": "c", "documents": [{"k": KEY}, {"k": KEY}]})
    job = replace(
        JOB, reduce="function (k, v) { return k.n = 5; }", finalize="function (k) { return k.n; }"
    )
    [row] = db.command(job.command())["results"]
    assert trace_key(db, job, KEY, Watch()).finalize.result == row["value"] == 1
