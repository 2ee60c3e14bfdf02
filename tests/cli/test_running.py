"""`mapfold run` keeps the history, and warns where the window would ask."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mapfold.core.jobs.library import SavedJob
from mapfold.core.workspace import Workspace
from tests.jobs import scripts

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
        [result] = scripts.run(workspace, history()[0].text, author="a tab").results
    assert result.warning.verb == "Reduce again"


def test_a_guard_that_cannot_tell_does_not_fail_the_run(mapfold, run):
    run("out: {reduce: 'totals'}, query: {$where: 'this.region.length > 0'}")
    Path("more.csv").write_text("_id,total\n4,1\n")
    mapfold("import", "shop.mapfold", "more.csv", "--collection", "orders")
    status, out, err = run("out: {reduce: 'totals'}, query: {_id: 4}")
    assert (status, out.split()[-1]) == (0, "1,43.5")
    assert "warning: “totals” may hold other rows, but mapfold cannot tell" in err


def test_a_busy_workspace_does_not_fail_a_run(run, monkeypatch):
    monkeypatch.setattr("mapfold.cli.running._RECORDING_MILLISECONDS", 1)
    with closing(sqlite3.connect("shop.mapfold", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        status, out, err = run("out: {inline: 1}")
    assert (status, out.split()[-1]) == (0, "1,42.5")
    assert "not in the workspace's history: it is busy" in err
    assert history() == []


CHAIN = f"""var LEAST = 0;
{scripts.DEFINED}db.orders.mapReduce(map, reduce, {{query: {{total: {{$gt: LEAST}}}},\
  out: 'totals'}});
db.totals.mapReduce(function () {{ emit(1, this.value); }}, reduce, {{out: {{inline: 1}}}});
db.runs.insert({{_id: LEAST}});
"""


@pytest.fixture
def chain(mapfold):
    Path("chain.js").write_text(CHAIN)
    return lambda command, *options: mapfold(command, "shop.mapfold", *options, "chain.js")


def test_a_run_prints_the_last_step_and_names_what_it_left(mapfold, chain):
    status, out, err = chain("run", "--format", "csv")
    assert (status, out.split()) == (0, ["_id,value", "1,42.5"])
    assert ("step 2, line 5: " in err, err.endswith("--whole also runs line 6\n")) == (True, True)
    assert mapfold("export", "shop.mapfold", "runs").status == 1
    status, out, err = chain("run", "--format", "csv", "--whole", "--set", "LEAST=10")
    assert (status, out.split()[-1], "--whole" in err) == (0, "1,30", False)
    assert mapfold("export", "shop.mapfold", "runs").out.replace(" ", "") == '{"_id":10}\n'


def test_a_parameter_that_is_unknown_or_of_another_type(chain):
    assert "no parameter MOST; it has LEAST" in chain("run", "--set", "MOST=1").err
    assert "LEAST is now of type string" in chain("run", "--set", "LEAST=ten").err


def test_a_later_steps_failure_says_what_is_written(chain):
    Path("chain.js").write_text(CHAIN.replace("this.value", "this.a.b"))
    status, out, err = chain("run")
    assert (status, out) == (1, "")
    assert "step 2 failed, at line 5" in err
    assert "their rows are in totals" in err


def test_a_dropped_output_is_explained(chain):
    Path("chain.js").write_text(scripts.DEFINED + "db.orders.mapReduce(map, reduce, 't').drop()")
    assert "has dropped the last step's output" in chain("run", "--whole").err


def test_a_step_is_checked_and_translated_once_its_input_exists(chain):
    assert "step 2, line 5 is not checked" in chain("check").err
    assert (chain("translate").status, chain("translate", "--step", "1").status) == (1, 0)
    chain("run")
    assert "step 2, line 5: Mapped all 2 documents" in chain("check").out
    assert chain("translate").status == 0


@pytest.mark.parametrize("command", ["run", "check", "translate"])
def test_a_saved_job_is_named_in_place_of_a_file(mapfold, command):
    Path("job.js").write_text(text := scripts.DEFINED + scripts.CALL)
    with Workspace("shop.mapfold") as workspace:
        workspace.jobs.save(SavedJob("Totals", text))
    saved = mapfold(command, "shop.mapfold", "--job", "Totals")
    assert saved[:2] == (0, mapfold(command, "shop.mapfold", "job.js").out)
    assert mapfold(command, "shop.mapfold").status == 2
    assert mapfold(command, "shop.mapfold", "job.js", "--job", "Totals").status == 2


def test_a_check_goes_on_past_a_step_whose_input_was_left_empty(chain):
    assert chain("run", "--set", "LEAST=1000").status == 0
    status, out, err = chain("check", "--seconds", "1")
    assert (status, "step 1, line" in out) == (0, True)
    assert "step 2, line 5 is not checked" in err
