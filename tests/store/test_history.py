from datetime import UTC, datetime

import pytest

from mapfold.core.jobs.history import OutputChange, Run
from mapfold.core.mapreduce.job import Job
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
    workspace.save_job("kept", Job(map="emit(1, 1)"))
    workspace.history.record(Run("", Job(map="S3cr3t " * 2000), STARTED, 1.0))
    workspace.record_input("db.auth('ada', 'S3cr3t')")
    workspace.clear_history()
    assert (workspace.history.latest(), workspace.inputs(), list(workspace.jobs())) == (
        [],
        [],
        ["kept"],
    )
    assert not [path for path in tmp_path.iterdir() if b"S3cr3t" in path.read_bytes()]


def test_old_runs_go_unless_their_rows_are_still_there(workspace, monkeypatch):
    monkeypatch.setattr("mapfold.core.jobs.history._LISTED_RUNS", 2)
    monkeypatch.setattr("mapfold.core.jobs.history._KEPT_WRITING_RUNS", 3)
    for name, target in zip("abcde", ["kept"] * 4 + ["dropped"], strict=True):
        workspace.database.command({"insert": target, "documents": [{}]})
        state = workspace.history.state_of(Namespace("test", target))
        output = OutputChange(f"test.{target}", None, state)
        workspace.database.command({"drop": "dropped"})
        workspace.history.record(Run(name, Job(), STARTED, 1.0, output=output))
    for name in "fgh":
        workspace.history.record(Run(name, Job(), STARTED, 1.0))
    assert [run.name for run in workspace.history.latest()] == ["h", "g"]
    assert [run.name for run in workspace.history.runs_into("test.kept")] == ["d", "c", "b"]
    assert sql(workspace.path, "SELECT count(*) FROM run") == [(5,)]
