import pytest

import mapfold
from mapfold.core.columnar.policy import SWITCH

JOB = {"mapReduce": "c", "map": "function () { emit(this._id % 2, 1); }", "reduce": "(k, v) => 1"}


@pytest.mark.parametrize("js_mode", [False, True])
@pytest.mark.parametrize(("workers", "mode"), [(1, "js"), (2, "mixed")])
def test_the_mode_says_whether_values_left_javascript(db, monkeypatch, js_mode, workers, mode):
    monkeypatch.setattr("mapfold.core.mapreduce.planning.cores", lambda: workers)
    monkeypatch.setenv(SWITCH, "never")
    db.command({"insert": "c", "documents": [{"_id": n} for n in range(13_000)]})
    reply = db.command({**JOB, "out": {"inline": 1}, "verbose": True, "jsMode": js_mode})
    assert (reply["plan"]["workers"], reply["timing"]["mode"]) == (workers, mode)


@pytest.mark.parametrize("option", [{"verbose": "yes"}, {"jsMode": "yes"}, {"cursor": {"n": 1}}])
def test_a_bad_option_is_refused_before_anything_is_written(db, option):
    db.command({"insert": "c", "documents": [{"_id": 1}]})
    with pytest.raises(mapfold.Error, match=next(iter(option))):
        db.command({**JOB, "out": "sums", **option})
    assert db.command({"count": "sums"})["n"] == 0
