"""What macOS needs of the window, as far as any system can show it."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtGui import QKeySequence

from mapfold.core.workspace import Workspace
from mapfold.gui import keys
from mapfold.gui.actions import Action
from mapfold.gui.tour import tour_steps

FINDER = """
import sys
from pathlib import Path
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import QFileOpenEvent
from mapfold.gui import app
from mapfold.gui.window import Window

def ask():
    for name in ("script.py", "gone.mapfold", "first.mapfold", "second é.mapfold"):
        application.sendEvent(application, QFileOpenEvent(str(Path(name).absolute())))

def look():
    windows = [each for each in application.topLevelWidgets() if isinstance(each, Window)]
    if len(windows) > 1 and not any(window.state.tasks.busy for window in windows):
        for window in sorted(windows, key=Window.windowTitle):
            print(window.state.workspace.path.name, "gone.mapfold" in window.banner.text)
        timer.stop()
        application.closeAllWindows()

QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(Path.cwd()))
application = app.Application()
QTimer.singleShot(0, ask)
timer = QTimer(interval=20, timeout=look)
timer.start()
raise SystemExit(app.main(Path("first.mapfold")))
"""
TAKEN = {"Ctrl+H", "Ctrl+Alt+H", "Ctrl+M", "Ctrl+Alt+M", "Ctrl+Shift+Q", "Ctrl+Alt+D", "Ctrl+`"}
TAKEN |= {"Ctrl+Space", "Ctrl+Tab", "Ctrl+F5", "F11", "Shift+F11"}


def test_a_file_open_event_gives_each_workspace_one_window(tmp_path):
    Workspace(tmp_path / "second é.mapfold").close()
    done = subprocess.run(
        [sys.executable, "-P", "-c", FINDER],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
        timeout=60,
    )
    assert done.stdout.splitlines() == ["first.mapfold True", "second é.mapfold False"], done.stderr
    assert done.returncode == 0
    assert not (tmp_path / "gone.mapfold").exists()


@pytest.mark.skipif(keys.IS_MAC, reason="it starts from the other systems' keys")
def test_a_macbook_can_press_every_shortcut_and_no_two_clash(monkeypatch):
    monkeypatch.setattr(keys, "IS_MAC", True)
    given = [key for action in Action for key in keys.system_keys(*action.value.keys)]
    given += keys.system_keys("Del", "Alt+A", "Alt+W", "Alt+R")
    shown = [QKeySequence(key).toString() for key in given]
    assert all(shown)
    assert len(set(shown)) == len(shown)
    assert not TAKEN.intersection(shown)
    assert not [key for key in shown if re.search(r"Ins|Pg|Home|End|^Alt\+\w$", key)]
    assert keys.system_keys(*Action.RUN.value.keys)[:2] == ("Ctrl+Return", "F5")


def test_hints_name_this_system_s_keys(monkeypatch):
    monkeypatch.setattr(keys, "IS_MAC", True)
    assert keys.key_text("F5") == QKeySequence("Ctrl+Return").toString(QKeySequence.NativeText)
    assert f"press {keys.key_text('F8')}." in "".join(text for _, text in tour_steps())
    for path in Path(keys.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
        assert not [text for text in texts if re.search(r"[ (](F\d+\b|(Ctrl|Alt|Shift)\+)", text)]
