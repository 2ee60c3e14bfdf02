import csv
import gzip
import json
import os
import subprocess
import sys
from collections import Counter

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from mapfold.gui import app, theme
from mapfold.gui.actions import Action
from mapfold.gui.session.refusal import ask_for_another


def test_from_a_file_to_exported_totals_and_a_saved_job(user, tmp_path):
    data = (theme.RESOURCES / "samples" / "orders.jsonl").read_bytes()
    (tmp_path / "sales.json.gz").write_bytes(gzip.compress(data))
    totals = Counter()
    for order in map(json.loads, data.splitlines()):
        totals[order["region"]] += order["item"]["quantity"]
    expected = [[region, str(totals[region])] for region in sorted(totals)]

    user.click("Import")
    user.pick_file(tmp_path / "sales.json.gz")
    user.click("Import")
    assert "sales 600" in user.listed

    user.click("New job")
    user.write_function("map", "function () {\nemit(this.region, this.item.quantity);\n}")
    user.write_function("reduce", "function (key, values) {\nreturn Array.sum(values);\n}")
    assert user.run() == expected
    assert user.tab.footer.statistics.counts.text().startswith("600 input → 600 emitted")

    user.click("Save")
    user.click("Save job")
    for kind in ("CSV", "JSON"):
        user.choose("File", "Export")
        user.export(tmp_path / "totals", kind)
    with (tmp_path / "totals.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["_id"]: float(row["value"]) for row in csv.DictReader(file)} == totals
    exported = json.loads((tmp_path / "totals.json").read_text())
    assert {row["_id"]: row["value"] for row in exported} == totals

    user.restart()
    user.open("sales job")
    assert user.run() == expected


FIRST_LAUNCH = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from mapfold.gui import app
from mapfold.gui.actions import Action

def act():
    window = application.activeWindow()
    if window and not window.state.tasks.busy and (tab := window.tabs.current):
        if tab.view.model.documents:
            print(tab.title, len(tab.view.model.documents))
            window.close()
        else:
            window.commands[Action.RUN].trigger()

application = QApplication()
timer = QTimer(interval=50, timeout=act)
timer.start()
raise SystemExit(app.main(None))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's folders in Linux's way")
def test_the_first_launch_is_one_click_from_a_result(tmp_path):
    folders = {"XDG_DATA_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    command = [sys.executable, "-P", "-c", FIRST_LAUNCH]
    done = subprocess.run(command, env=os.environ | folders, capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, b"Mean order by region 8\n"), done.stderr
    assert (tmp_path / "mapfold" / "workspace.mapfold").exists()


def test_a_file_that_is_no_workspace_is_refused_and_left_alone(tmp_path, capsys):
    (path := tmp_path / "notes.txt").write_text("Buy milk.\n")
    assert app.main(path) == 1
    assert "notes.txt is not a mapfold workspace" in capsys.readouterr().err
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "Buy milk.\n")


def test_after_a_refusal_another_workspace_can_be_chosen(qtbot, tmp_path):
    def choose_file():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "local"))
        dialog.accept()

    def answer(caption):
        box = QApplication.activeModalWidget()
        if caption != "Quit":
            QTimer.singleShot(0, lambda: qtbot.waitUntil(is_asking) or choose_file())
        next(each for each in box.buttons() if each.text() == caption).click()

    def is_asking():
        return isinstance(QApplication.activeModalWidget(), QFileDialog)

    QTimer.singleShot(0, lambda: answer("Quit"))
    assert ask_for_another("It is on a network drive.") is None
    QTimer.singleShot(0, lambda: answer("Use another…"))
    assert ask_for_another("It is on a network drive.") == tmp_path / "local.mapfold"


def test_the_window_fits_the_screen(user):
    room, window = user.window.screen().availableSize(), user.window.frameSize()
    assert window.height() <= room.height()


def test_adding_the_samples_again_keeps_changes(user):
    user.open("Word count")
    user.set_option("limit", "7")
    user.click("Save")
    before = user.listed
    assert not user.window.commands[Action.ADD_SAMPLES].isEnabled()
    user.db.command({"drop": "student_scores"})
    user.press("Ctrl+R")
    user.choose("Help", "Add the samples")
    assert user.listed == before
    assert "limit: 7" in user.workspace.jobs.named("Word count").text


def test_actions_follow_the_tab(user):
    def enabled():
        watched = (Action.RUN, Action.STOP, Action.SAVE, Action.EXPORT)
        return [action for action in watched if user.window.commands[action].isEnabled()]

    assert enabled() == []
    user.open("Word count")
    assert enabled() == [Action.RUN, Action.SAVE]
    user.open("orders")
    assert enabled() == [Action.RUN, Action.SAVE, Action.EXPORT]


def test_the_edit_menu_follows_the_focus(user):
    editor = user.open("Word count").editor.editor
    editor.setFocus()
    user.press("Ctrl+/")
    assert editor.code.startswith("// ")
    user.choose("Edit", "Undo")
    assert user.titles == ["Word count"]


def test_no_two_actions_share_a_shortcut():
    keys = [keys for action in Action for keys in action.value.keys]
    assert len(keys) == len(set(keys))


def test_the_theme_changes_at_once_and_keeps_an_error_marked(user):
    editor = user.open("Word count").editor
    user.write("var = 1;")
    lightness = []
    for name in ("Dark theme", "Light theme"):
        user.choose("View", name)
        picture = user.window.browser.grab().toImage()
        lightness.append(picture.pixelColor(20, picture.height() - 5).lightness())
    assert lightness[0] < 64 < 192 < lightness[1]
    assert [mark.line for mark in editor.marks] == [1]
