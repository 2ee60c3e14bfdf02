from datetime import UTC, datetime

import pytest

from mapfold.core.jobs.history import Run, StepOutput
from mapfold.core.jobs.library import SavedJob
from mapfold.core.namespace import Namespace
from mapfold.core.store import pragmas
from mapfold.core.workspace import Workspace
from tests.faults.scene import sql

STARTED = datetime(2020, 1, 2, tzinfo=UTC)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    # Some builds of SQLite overwrite what is deleted, and most do not.
    monkeypatch.setitem(pragmas.PRAGMAS, "secure_delete", "OFF")
    with Workspace(tmp_path / "a.mapfold") as opened:
        yield opened


def test_clearing_the_history_leaves_no_trace(workspace, tmp_path):
    workspace.jobs.save(SavedJob("kept", "emit(1, 1)"))
    workspace.jobs.note_version("a", "S3cr3t")
    output = StepOutput("test.a", "test.b", "{a: 'S3cr3t'}", "", "a")
    workspace.history.record(Run("", "a", "S3cr3t " * 2000, {}, STARTED), [output])
    workspace.record_input("db.auth('ada', 'S3cr3t')")
    workspace.clear_history()
    assert (workspace.history.latest(), workspace.inputs(), list(workspace.jobs.all())) == (
        [],
        [],
        ["kept"],
    )
    assert not [path for path in tmp_path.iterdir() if b"S3cr3t" in path.read_bytes()]


def test_old_outputs_go_unless_their_rows_are_still_there(workspace, monkeypatch):
    monkeypatch.setattr("mapfold.core.jobs.history._LISTED_RUNS", 2)
    monkeypatch.setattr("mapfold.core.jobs.history._KEPT_OUTPUTS", 5)
    targets = ["kept"] * 3 + ["dropped"] + ["kept"] * 2
    for name, target in zip("abcdef", targets, strict=True):
        workspace.database.command({"insert": target, "documents": [{}]})
        state = workspace.history.state_of(Namespace("test", target))
        output = StepOutput(f"test.{target}", "test.c", "", "", name, None, state)
        workspace.database.command({"drop": "dropped"})
        workspace.history.record(Run(name, name, "", {}, STARTED), [output])
    assert [run.name for run in workspace.history.latest()] == ["f", "e"]
    assert [each.author for each in workspace.history.outputs_into("test.kept")] == list("fecb")
    assert workspace.history.outputs_into("test.dropped") == []


def test_a_saved_job_keeps_its_latest_runs_among_many_others(workspace, monkeypatch):
    monkeypatch.setattr("mapfold.core.jobs.history._LISTED_RUNS", 3)
    monkeypatch.setattr("mapfold.core.jobs.history._RUNS_PER_SAVED_JOB", 2)
    workspace.jobs.save(SavedJob("kept", "", id="a"))
    sql(workspace.path, "INSERT INTO job VALUES ('garbled', '{')")
    for number, author in enumerate("aaabbbb"):
        workspace.history.record(Run(str(number), author, "", {}, STARTED))
    assert [run.name for run in workspace.history.latest("a")] == ["2", "1"]
    assert sql(workspace.path, "SELECT count(*) FROM run") == [(5,)]


def test_a_view_s_state_follows_all_that_it_reads(workspace):
    run, join = workspace.database.command, {"$unionWith": "b"}
    run({"create": "inner", "viewOn": "a", "pipeline": [join]})
    run({"create": "outer", "viewOn": "inner", "pipeline": []})

    def changes(command):
        before = workspace.history.input_state(Namespace("test", "outer"))
        run(command)
        return workspace.history.input_state(Namespace("test", "outer")) != before

    inserts = [{"insert": name, "documents": [{}]} for name in "aabc"]
    assert list(map(changes, inserts)) == [True, True, True, False]
    assert changes({"collMod": "inner", "viewOn": "a", "pipeline": [join, {"$limit": 1}]})


@pytest.mark.parametrize("field", ["password", "apiKey", "token", "name"])
def test_a_duplicate_key_is_recorded_unless_it_is_secret(workspace, field):
    run = workspace.database.command
    run({"createIndexes": "a", "indexes": [{"key": {field: 1}, "name": "i", "unique": True}]})
    [fault] = run({"insert": "a", "documents": [{field: "S3cr3t"}] * 2})["writeErrors"]
    on_server = f'E11000 duplicate key error: a has {{_id: {{{field}: "S3cr3t"}}}} already'
    for message in (fault["errmsg"], on_server):
        workspace.history.record(Run("", "a", "", {}, STARTED, error=f"out: {message}"))
        error = workspace.history.latest()[0].error
        assert ("duplicate key" in error, "S3cr3t" in error) == (True, field == "name")
