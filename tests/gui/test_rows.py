import random

import pytest

from mapfold.core.browsing import rows as module
from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import PAGE_SIZE, ColumnSort
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.execution import run_job
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.order import sort_key
from mapfold.core.watch import Watch
from mapfold.core.workspace import Workspace


def test_rows_are_taken_as_they_are_wanted_and_readers_do_not_disturb_each_other():
    unread = ({"_id": n} for n in range(5 * PAGE_SIZE))
    rows = Rows(unread)
    early = rows.documents(None, Watch())
    assert next(early) == {"_id": 0}
    assert next(unread) == {"_id": PAGE_SIZE}
    wanted = [{"_id": n} for n in range(5 * PAGE_SIZE) if n != PAGE_SIZE]
    assert list(rows.documents(None, Watch())) == wanted
    assert list(early) == wanted[1:]
    assert rows.count(Watch()) == len(wanted)


@pytest.mark.parametrize("descending", [False, True])
def test_merging_runs_gives_the_stable_order(monkeypatch, descending):
    monkeypatch.setattr(module, "_RUN_BYTES", 20_000)
    monkeypatch.setattr(module, "_PIECE_BYTES", 2000)
    values = random.Random(1).choices([None, 1, 1.0, 2.5, "a", "b", [1], {"x": 1}], k=1500)
    documents = [{"_id": n, "value": value} for n, value in enumerate(values)]
    wanted = sorted(documents, key=lambda row: sort_key(row["value"]), reverse=descending)
    assert list(Rows(documents).documents(ColumnSort(("value",), descending), Watch())) == wanted


def test_a_failure_never_passes_for_the_end():
    def failing():
        yield from ({"_id": n} for n in range(PAGE_SIZE + 1))
        raise Error(ErrorCode.FileStreamFailed, "lost")

    rows = Rows(failing())
    for _ in range(2):
        with pytest.raises(Error, match="lost"):
            list(rows.documents(None, Watch()))


def test_a_jobs_rows_outlast_its_watch_and_a_stopped_reader(tmp_path):
    job = Job("c", "function () { for (let n = 0; n < 5000; n++) emit(n, 1); }", "(k, v) => v[0]")
    with Workspace(tmp_path / "w.mapfold") as workspace:
        workspace.database.command({"insert": "c", "documents": [{}]})
        rows = run_job(workspace.database, job, watch := Watch()).rows
        watch.cancel()
        with pytest.raises(Error):
            list(rows.documents(None, watch))
        assert [row["_id"] for row in rows.documents(None, Watch())] == list(range(5000))
