import os
import shutil
import subprocess
import sys

import pytest

import mapfold
from tests.faults import scene
from tests.faults.scene import CLI, assert_plain_failure, assert_untouched, names_in

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs Unix permissions")

WINDOW = """
import sys
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from mapfold.core.mapreduce.job import Job
from mapfold.core.workspace import Workspace
from mapfold.gui.actions import Action
from mapfold.gui.window import Window

application = QApplication([])
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[2])
with Workspace(sys.argv[1]) as workspace:
    window = Window(workspace)
    window.show()

    def write_job():
        job = "db.orders.mapReduce(function () { emit(1, 1); }, (k, v) => 1, {out: {inline: 1}});"
        window.opener.new_job().editor.replace_text(job)

    for step in (lambda: None, write_job, window.commands[Action.RUN].trigger):
        step()
        application.processEvents()
        while window.state.tasks.busy:
            application.processEvents()
    print(window.windowTitle(), window.tabs.current.view.model.rowCount() > 0)
    print(window.commands[Action.COMPACT].isEnabled(), "cannot be changed" in window.banner.text)
    window.tabs.discard(window.tabs.current)
    window.stop_and_close()
"""
SLOW_READER = """
import sys, mapfold
with mapfold.open(sys.argv[1]) as db:
    try:
        with db.file.reading():
            print("reading", flush=True)
            input()
    except mapfold.Error as error:
        print(error)
    print(db.command({"count": "totals"})["n"])
"""


@pytest.fixture
def bound():
    """What starts a command that permissions bind. Root gives up its right to pass them."""
    if os.geteuid():
        return []
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if not shutil.which("setpriv") or scene.run(*prefix, "true").returncode:
        pytest.skip("root cannot give up its rights here")
    return prefix


@pytest.fixture
def sealed(shop):
    shop.parent.chmod(0o555)
    yield shop
    shop.parent.chmod(0o755)


@pytest.mark.parametrize("part", ["folder", "file"])
def test_jobs_run_and_writes_are_refused(shop, bound, tmp_path, part):
    locked = shop if part == "file" else shop.parent
    locked.chmod(0o555)
    job = scene.job_file(tmp_path, "emit(this.note.length, 1)")
    outcome = scene.run(*bound, *CLI, "run", shop, job)
    assert outcome.stdout.replace(" ", "").startswith('{"_id":120'), outcome.stderr
    job = scene.job_file(tmp_path, "emit(1, 1)", "'totals'")
    assert_plain_failure(scene.run(*bound, *CLI, "run", shop, job), "read-only")
    assert names_in(shop.parent) == [shop.name]
    locked.chmod(0o755)
    assert_untouched(shop)


def test_nothing_new_goes_there(sealed, bound):
    outcome = scene.run(*bound, *CLI, "export", sealed, "orders", "-o", sealed.with_name("a.csv"))
    assert_plain_failure(outcome, "read-only")
    outcome = scene.run(*bound, *CLI, "shell", sealed.with_name("new.mapfold"), "--eval", "1")
    assert_plain_failure(outcome, "not writable")


def test_it_can_be_checked_and_backed_up(sealed, bound, tmp_path):
    copy = tmp_path / "copy.mapfold"
    code = f"db.runCommand({{backup: '{copy}'}}); print(db.runCommand({{validate: 1}}).valid)"
    assert scene.run(*bound, *CLI, "shell", sealed, "--eval", code).stdout == "true\n"
    assert scene.sql(copy, "SELECT count(*) FROM documents_1") == [(scene.COUNT,)]


def test_the_window_says_so_and_runs_jobs(sealed, bound, tmp_path):
    outcome = scene.run(*bound, sys.executable, "-c", WINDOW, sealed, tmp_path)
    assert outcome.stdout == "shop.mapfold (read-only) – mapfold True\nFalse False\n", (
        outcome.stderr
    )


def test_a_reader_without_locks_notices_a_writer(sealed, bound):
    arguments = [*bound, sys.executable, "-c", SLOW_READER, sealed]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(arguments, text=True, **pipes) as reader:
        assert reader.stdout.readline() == "reading\n"
        sealed.parent.chmod(0o755)
        with mapfold.open(sealed) as db:
            db.command({"insert": "totals", "documents": [{}]})
        sealed.parent.chmod(0o555)
        assert reader.communicate("\n")[0].endswith("while it was being read; try again\n2\n")
