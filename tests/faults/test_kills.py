"""Processes that end without warning, and one that will not let go of the workspace."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

import mapfold
from mapfold.cli import main
from mapfold.core.store import file
from mapfold.core.store.replacement import has_ended
from mapfold.core.transfer.exporting import export_file
from tests.faults import scene
from tests.faults.scene import CLI, assert_untouched

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
# It does the work that it is given, and stands still at `pause()`.
PAUSING = """
import sys, mapfold
from pathlib import Path
from mapfold.core.transfer.exporting import export_file
from mapfold.cli import main

def pause():
    print("paused", flush=True)
    input()

def pausing(rows):
    yield from rows
    pause()

path = Path(sys.argv[1])
"""


@contextmanager
def started(*arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(arguments, text=True, **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def kill_when_paused(code, *arguments):
    with started(sys.executable, "-c", PAUSING + code, *arguments) as child:
        assert child.stdout.readline() == "paused\n"


def endless_run(shop, folder):
    job = scene.job_file(folder, "print('busy'); for (;;);", "'totals'")
    return started(*CLI, "run", shop, job)


def wait_for_end(processes):
    deadline = time.monotonic() + 10
    while not all(has_ended(process.pid) for process in processes):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_an_app_killed_in_a_run_takes_its_workers_along(shop, tmp_path):
    with endless_run(shop, tmp_path) as app:
        assert app.stdout.readline() == "busy\n"
        workers = psutil.Process(app.pid).children()
    assert workers
    wait_for_end(workers)
    assert_untouched(shop)


def test_a_killed_worker_fails_the_run(shop, tmp_path):
    with endless_run(shop, tmp_path) as app:
        assert app.stdout.readline() == "busy\n"
        for worker in psutil.Process(app.pid).children():
            worker.kill()
        said = app.stdout.read()
        assert app.wait() == 1
    assert "worker crashed" in said
    assert "Traceback" not in said
    assert_untouched(shop)


def test_an_app_killed_in_an_import(shop, tmp_path):
    source = tmp_path / "more.jsonl"
    source.write_text("\n".join(map(json.dumps, scene.orders())))
    code = """
from mapfold.core.commands.local import LocalDatabase
send = LocalDatabase.command
def command(self, fields, watch=None):
    reply = send(self, fields, watch)
    if "insert" in fields:
        pause()
    return reply
LocalDatabase.command = command
main(["import", *sys.argv[1:], "--collection", "totals", "--drop"])
"""
    kill_when_paused(code, shop, source)
    assert scene.sql(shop, "SELECT count(*) FROM collection WHERE hidden AND documents") == [(1,)]
    assert_untouched(shop)


@linux
@pytest.mark.parametrize("name", ["old.jsonl", "old.csv", "old.xlsx"])
def test_an_app_killed_in_an_export(shop, name):
    target = shop.with_name(name)
    target.write_text("old")
    kill_when_paused("export_file(pausing([{'a': 'x' * 100}] * 2000), path)", target)
    assert target.read_text() == "old"
    if name == "old.xlsx":  # Its library needs a folder, which the next such export removes.
        export_file([], target)
    target.unlink()
    assert_untouched(shop)


def test_the_next_backup_removes_the_draft_of_a_killed_one(shop):
    copy = shop.with_name("copy.mapfold")
    watch = "mapfold.Watch(lambda *progress: pause())"
    kill_when_paused(f"mapfold.open(path).command({{'backup': sys.argv[2]}}, {watch})", shop, copy)
    assert not copy.exists()
    with mapfold.open(shop) as db:
        db.command({"backup": str(copy)})
    copy.unlink()
    assert_untouched(shop)


def test_a_locked_workspace_can_be_read_checked_and_backed_up(shop, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(file, "WRITER_PATIENCE_SECONDS", 0.05)
    code = "db = mapfold.open(path)\nwith db.file.writing(): pause()"
    with started(sys.executable, "-c", PAUSING + code, shop) as holder, mapfold.open(shop) as db:
        assert holder.stdout.readline() == "paused\n"
        assert db.command({"validate": 1})["valid"]
        assert db.command({"backup": str(tmp_path / "copy.mapfold")})["size"]
        who = "another program" if os.name == "nt" else f"process {holder.pid}"
        with pytest.raises(mapfold.Error, match=who):
            db.command({"compact": 1})
        assert (
            main(["run", str(shop), str(scene.job_file(tmp_path, "emit(1, 1)", "'totals'"))]) == 1
        )
        assert who in capsys.readouterr().err
    assert_untouched(shop)
