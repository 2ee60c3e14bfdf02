"""`mapfold run` keeps the history, and warns where the window would ask."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mapfold.core.jobs.running import JobRun
from mapfold.core.watch import Watch
from mapfold.core.workspace import Workspace

TWICE = "warning: “totals” already holds the result of a run whose query matches"


@pytest.fixture
def run(mapfold):
    def run(options, *arguments, value="this.total", name="job.js"):
        functions = f"function () {{ emit(1, {value}); }}, (key, values) => Array.sum(values)"
        Path(name).write_text(f"db.orders.mapReduce({functions}, {{{options}}});")
        return mapfold("run", "shop.mapfold", name, "--format", "csv", *arguments)

    return run


def history():
    with Workspace("shop.mapfold") as workspace:
        return workspace.history.latest()


def test_runs_and_failures_are_recorded(run):
    assert run("out: {inline: 1}").status == 0
    assert run("out: {inline: 1}", value="this.a.b").status == 1
    failed, ran = history()
    assert (ran.name, ran.counts["input"], ran.error) == ("job.js", 3, "")
    assert "cannot read" in failed.error


@pytest.mark.parametrize("place", [(), ("--db", "other")])
def test_counting_twice_warns_and_still_runs(mapfold, run, place):
    mapfold("import", "shop.mapfold", "orders.csv", "--db", "other")
    for query in ("{_id: 1}", "{_id: 2}"):
        assert "warning" not in run(f"out: {{reduce: 'totals'}}, query: {query}", *place).err
    status, out, err = run("out: {reduce: 'totals'}, query: {_id: {$gt: 1}}", *place)
    assert (status, out.split()[-1]) == (0, "1,45")
    assert f"{TWICE} 1 of these" in err.replace("other.", "")
    assert err.endswith("They are now counted twice.\n")


def test_a_file_may_replace_its_own_rows_but_another_is_warned(run):
    run("out: 'totals'")
    assert "warning" not in run("out: 'totals'", value="1").err
    status, out, err = run("out: 'totals'", value="2", name="other.js")
    assert (status, out.split()[-1]) == (0, "1,6")
    assert "warning: “totals” was not made by this job. Its 1 document was replaced" in err


def test_the_windows_guard_sees_a_run_from_the_command_line(run):
    run("out: {reduce: 'totals'}")
    with Workspace("shop.mapfold") as workspace:
        again = JobRun(history()[0].job, "Totals", "a tab", workspace.history)
        assert again.warning(workspace.database, Watch()).verb == "Reduce again"


def test_a_guard_that_cannot_tell_does_not_fail_the_run(mapfold, run):
    run("out: {reduce: 'totals'}, query: {$where: 'this.region.length > 0'}")
    Path("more.csv").write_text("_id,total\n4,1\n")
    mapfold("import", "shop.mapfold", "more.csv", "--collection", "orders")
    status, out, err = run("out: {reduce: 'totals'}, query: {_id: 4}")
    assert (status, out.split()[-1]) == (0, "1,43.5")
    assert "warning: cannot tell" in err


def test_a_busy_workspace_does_not_fail_a_run(run, monkeypatch):
    monkeypatch.setattr("mapfold.cli.running._RECORDING_MILLISECONDS", 1)
    with closing(sqlite3.connect("shop.mapfold", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        status, out, err = run("out: {inline: 1}")
    assert (status, out.split()[-1]) == (0, "1,42.5")
    assert "not in the workspace's history: it is busy" in err
    assert history() == []
