"""What an open workspace survives: copies, renames, other containers and careless endings."""

import errno
import os
import shutil
import subprocess
import sys
import time

import pytest

import mapfold
from mapfold.core.store import byte_locks, checkpoints
from mapfold.core.store.file import WorkspaceFile
from tests.faults.scene import names_in

unix = pytest.mark.skipif(os.name == "nt", reason="Windows cannot move an open file")
VISIT = "import sys, mapfold; db = mapfold.open(sys.argv[1]); "


@pytest.fixture
def path(tmp_path):
    (tmp_path / "here").mkdir()
    return tmp_path / "here" / "a.mapfold"


@pytest.fixture
def only_logged(monkeypatch):
    monkeypatch.setattr(checkpoints.Checkpointer, "note_write", lambda self, is_urgent: None)


def add(db, number):
    db.command({"insert": "c", "documents": [{"_id": number}]})


def ids(path):
    with mapfold.open(path) as db:
        return db.command({"distinct": "c", "key": "_id"})["values"]


def visit(path, code, *prefix):
    arguments = [*prefix, sys.executable, "-c", VISIT + code, path]
    return subprocess.run(arguments, capture_output=True, text=True)


@unix
def test_the_log_outlasts_a_copy_made_by_the_same_program(path, tmp_path, only_logged):
    with mapfold.open(path) as db:
        add(db, 1)
        mapfold.open(path).close()
        shutil.copytree(path.parent, tmp_path / "copy")
        for number in (2, 4):
            visit(path, f"db.command({{'insert': 'c', 'documents': [{{'_id': {number}}}]}})")
            add(db, number + 1)
    assert ids(path) == [1, 2, 3, 4, 5]
    assert names_in(path.parent) == [path.name]


@unix
def test_a_copy_made_during_a_write_lets_no_other_writer_in(path, tmp_path):
    impatient = "import mapfold.core.store.file as f; f.WRITER_PATIENCE_SECONDS = 0; "
    with WorkspaceFile(path) as file, file.writing():
        shutil.copytree(path.parent, tmp_path / "copy")
        assert "is being written" in visit(path, impatient + "db.command({'create': 'c'})").stderr


@unix
@pytest.mark.parametrize("is_logged", [False, True])
def test_a_copy_made_during_a_read_leaves_its_snapshot_alone(path, tmp_path, is_logged):
    fill = {"insert": "c", "documents": [{"text": "old" * 500}] * 50}
    change = {"update": "c", "updates": [{"q": {}, "u": {"$set": {"text": ""}}, "multi": True}]}
    with mapfold.open(path) as db:
        db.command(fill)
    with WorkspaceFile(path) as file:
        if is_logged:
            visit(path, f"db.command({fill})")
        with file.reading():
            file.execute("SELECT * FROM collection").fetchall()
            shutil.copytree(path.parent, tmp_path / "copy")
            code = f"db.command({change}); db.command({{'compact': 1}}); db.command({fill})"
            assert visit(path, code).returncode == 0
            sql = "SELECT count(*) FROM documents_1 WHERE body LIKE '%old%'"
            assert file.execute(sql).fetchall() == [(100 if is_logged else 50,)]


def test_the_log_stays_small_under_steady_writing(path, only_logged):
    with mapfold.open(path) as db:
        for _ in range(12):
            db.command({"insert": "c", "documents": [{"text": "x" * 2**20}]})
        assert path.with_name("a.mapfold-wal").stat().st_size < 6 * 2**20


def test_a_workspace_that_cannot_be_locked_is_only_read(path, monkeypatch):
    def fail(*given, **named):
        raise OSError(errno.ENOLCK, "No locks available")

    with mapfold.open(path) as db:
        add(db, 1)
    monkeypatch.setattr(byte_locks, "_set", fail)
    with pytest.raises(mapfold.Error, match="cannot be locked"):
        mapfold.open(path)
    monkeypatch.setattr(os, "access", lambda *unused: False)
    assert ids(path) == [1]


def test_locking_keeps_a_last_byte_that_ends_a_text_file_on_windows(tmp_path):
    (path := tmp_path / "file").write_bytes(b"a\x1a")
    byte_locks.ByteLocks(path).close()
    assert path.read_bytes() == b"a\x1a"


def test_another_opening_leaves_undo_and_staging_alone(path):
    container = ["unshare", "-pf", "--mount-proc"]
    if not shutil.which("unshare") or visit(path, "", *container).returncode:
        container = []
    with mapfold.open(path) as db:
        add(db, 1)
        db.command({"drop": "c", "$undo": "t"})
        db.command({"create": "staged", "hidden": True})
        assert visit(path, "db.close()", *container).returncode == 0
        mapfold.open(path).close()
        db.command({"undo": "t"})
        db.command({"publish": {"staged": "landed"}})
    assert ids(path) == [1]


@unix
def test_a_renamed_workspace_keeps_its_writes_and_takes_no_more(path, only_logged):
    moved = path.with_name("b.mapfold")
    with mapfold.open(path) as db:
        add(db, 1)
        path.rename(moved)
        with pytest.raises(mapfold.Error, match="renamed"):
            add(db, 2)
        with pytest.raises(mapfold.Error, match="open under another name"):
            mapfold.open(moved)
        assert "open under another name" in visit(moved, "").stderr
    assert names_in(path.parent) == [moved.name]
    assert ids(moved) == [1]


@unix
def test_a_new_workspace_in_the_place_of_an_open_one_has_its_own_log(path, only_logged):
    moved = path.with_name("b.mapfold")
    old = mapfold.open(path)
    add(old, 1)
    path.rename(moved)
    with mapfold.open(path) as new:
        add(new, 2)
        old.close()
        add(new, 3)
    assert (ids(moved), ids(path)) == ([1], [2, 3])


@unix
def test_a_deleted_log_loses_nothing(path, only_logged):
    with mapfold.open(path) as db:
        add(db, 1)
        path.with_name("a.mapfold-wal").unlink()
        with pytest.raises(mapfold.Error, match="lost its -wal"):
            add(db, 2)
    assert ids(path) == [1]


def test_an_idle_workspace_is_whole_without_its_log(path, tmp_path):
    with mapfold.open(path) as db:
        add(db, 1)
        deadline = time.monotonic() + 20
        while path.with_name("a.mapfold-wal").stat().st_size:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        assert ids(shutil.copy(path, tmp_path)) == [1]


@pytest.mark.parametrize("ending", ["", "del db", "raise KeyboardInterrupt"])
def test_a_program_that_never_closes_leaves_one_file(path, ending):
    visit(path, "db.command({'insert': 'c', 'documents': [{'_id': 1}]}); " + ending)
    assert names_in(path.parent) == [path.name]
    assert ids(path) == [1]
