"""Signals that ask mapfold to end leave one complete file."""

import os
import signal
import sys

import pytest

from tests.faults.scene import CLI, names_in, sql
from tests.faults.test_kills import started

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs Unix signals")

BUSY = "db.totals.insertOne({_id: 'new'}); print('busy'); for (;;);"
WINDOW = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from mapfold.gui import app

def show(self, workspace, show=app.Windows.show):
    window = show(self, workspace)
    workspace.database.command({"insert": "totals", "documents": [{"_id": "new"}]})
    window.opener.new_job()
    QTimer.singleShot(0, lambda: print("busy", flush=True))
    return window

app.Windows.show = show
sys.exit(app.main(Path(sys.argv[1])))
"""


def end(process, name):
    while (line := process.stdout.readline()) != "busy\n":
        assert line
    process.send_signal(getattr(signal, name))
    assert "Traceback" not in process.stdout.read()
    assert process.wait() == 130


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_the_command_line(shop, name):
    with started(*CLI, "shell", shop, "--eval", BUSY) as process:
        end(process, name)
    assert names_in(shop.parent) == [shop.name]
    assert sql(shop, "SELECT documents FROM collection WHERE name = 'totals'") == [(2,)]


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_the_window_keeps_its_tabs_too(shop, name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    with started(sys.executable, "-c", WINDOW, shop) as process:
        end(process, name)
    assert sorted(names_in(shop.parent)) == [shop.name, f"{shop.name}-drafts"]
    assert [path.suffix for path in shop.parent.glob("*-drafts/*")] == [".json"]
    assert sql(shop, "SELECT documents FROM collection WHERE name = 'totals'") == [(2,)]
