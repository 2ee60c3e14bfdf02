from datetime import UTC, datetime

import pytest

from mapfold.core.mapreduce.job import Job
from mapfold.core.store import pragmas
from mapfold.core.workspace import Run, Workspace

STARTED = datetime(2020, 1, 2, tzinfo=UTC)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    # Some builds of SQLite overwrite what is deleted, and most do not.
    monkeypatch.setitem(pragmas.PRAGMAS, "secure_delete", "OFF")
    with Workspace(tmp_path / "a.mapfold") as opened:
        yield opened


def test_clearing_the_history_leaves_no_trace(workspace, tmp_path):
    workspace.save_job("kept", Job(map="emit(1, 1)"))
    workspace.record(Run("", Job(map="S3cr3t " * 2000), STARTED, 1.0))
    workspace.record_input("db.auth('ada', 'S3cr3t')")
    workspace.clear_history()
    assert (workspace.history(), workspace.inputs(), list(workspace.jobs())) == ([], [], ["kept"])
    assert not [path for path in tmp_path.iterdir() if b"S3cr3t" in path.read_bytes()]
