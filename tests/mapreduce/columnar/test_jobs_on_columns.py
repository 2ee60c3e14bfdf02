"""Columns give the plain path's rows, or its error. MAPFOLD_JOBS=5000 makes a long run of it."""

import math
import os

import pytest

import mapfold
from mapfold.core.columnar.policy import SWITCH
from mapfold.core.mapreduce.run import running
from mapfold.core.mapreduce.sources import CollectionSource
from mapfold.core.mapreduce.task import Input, RunPlan
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from tests.mapreduce.columnar import generated

ODD_SHARES = [0, 0.001, 0.002, 0.004, 0.01, 0.02, 0.1]
JOBS = int(os.environ.get("MAPFOLD_JOBS", "50"))
BATCH = 50


def outcome(db, functions, input_, plan=None):
    """With the plan that gave it."""
    context = Context(db.file, "test", mapfold.Watch())
    try:
        with running(functions, CollectionSource(input_, context), context.watch, plan) as results:
            return ([*results.rows()], results.tally.input, results.tally.emit), results.plan
    except mapfold.Error as error:
        # Advice on a missing field needs the fields that map reads, which the plain plan lacks.
        return (error.code, error.message.split(", which has no")[0], repr(error.details)), None


def is_same(a, b):
    """Types and signs count. The last bits of a fraction do not."""
    if type(a) is type(b) is dict:
        return is_same([*a.items()], [*b.items()])
    if type(a) is type(b) and type(a) in (list, tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    is_close = type(a) is type(b) is float and a and math.isclose(a, b, rel_tol=1e-12)
    return bool(is_close) or repr(a) == repr(b)


@pytest.mark.parametrize("first", range(0, JOBS, BATCH))
def test_generated_jobs(tmp_path, monkeypatch, first):
    monkeypatch.setenv(SWITCH, "always")
    on_columns = 0
    with mapfold.open(tmp_path / "a.mapfold") as db:
        for at, share in enumerate(ODD_SHARES):
            documents = [*generated.documents(first + at, 120, share)]
            db.command({"insert": f"c{at}", "documents": documents})
        for seed in range(first, first + BATCH):
            functions, query = generated.job(seed)
            input_ = Input(Namespace("test", f"c{seed % len(ODD_SHARES)}"), query)
            found, plan = outcome(db, functions, input_)
            expected, _ = outcome(db, functions, input_, RunPlan())
            assert is_same(found, expected), (seed, functions)
            assert not plan or "sample" not in plan.reason, (seed, functions)
            on_columns += bool(plan and plan.columns is not None)
    assert on_columns >= BATCH // 5
