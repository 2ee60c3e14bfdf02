import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from PySide6.QtCore import Qt

from mapfold.gui.actions import Action, menu_title
from mapfold.gui.session.drafts import Drafts
from mapfold.gui.tabs.script.draft import ScriptDraft
from tests.gui.user import click, press, retype, type_text


def test_tabs_and_unsaved_code_come_back(user):
    user.open("student_scores").query_text = "{_id: 3}"
    retype(user.open("Word count").editor.editor, "function half")
    user.click("New job")
    user.set_option("limit", "7")
    user.click("New job")
    user.press("Ctrl+PgUp")
    for _ in range(2):
        user.restart()
        assert user.titles == ["student_scores", "Word count •", "New job •", "New job 2"]
        new = user.tab
        student_scores, words = user.open("student_scores"), user.open("Word count")
        user.press("Ctrl+PgDown")
        assert (student_scores.query_text, words.editor.text) == ("{_id: 3}", "function half")
        assert (user.tab, "limit: 7" in user.code) == (new, True)
    assert user.workspace.jobs.all()["Word count"].text != "function half"


def test_a_closed_tab_stays_closed_and_leaves_no_folder(user):
    user.open("Word count")
    user.restart()
    user.press("Ctrl+W")
    user.restart()
    assert (user.titles, list(user.path.parent.glob("*-drafts"))) == ([], [])


def test_changes_to_a_job_that_was_deleted_meanwhile_come_back(user):
    user.open("Word count")
    user.set_option("limit", "7")
    user.workspace.jobs.delete(user.workspace.jobs.named("Word count"))
    user.restart()
    assert (user.titles, "limit: 7" in user.code) == (["Word count •"], True)


TYPIST = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from mapfold.gui import app

def type_a_letter():
    if (window := application.activeWindow()) and window.state.contents.jobs:
        editor = (window.tabs.current or window.opener.new_job()).editor.editor
        QTest.keyClicks(editor, "z")
        print(editor.code.count("z"), flush=True)

application = QApplication()
timer = QTimer(interval=50, timeout=type_a_letter)
timer.start()
app.main(Path(sys.argv[1]))
"""


def test_a_kill_loses_under_two_seconds_while_the_workspace_is_locked(user, tmp_path):
    user.leave()
    command = [sys.executable, "-P", "-c", TYPIST, user.path]
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as typist:
        try:
            typist.stdout.readline()
            with closing(sqlite3.connect(user.path)) as importer:
                importer.execute("BEGIN IMMEDIATE")
                typed = [int(typist.stdout.readline()) for _ in range(10)][-1]
                time.sleep(2)
                typist.kill()
        finally:
            typist.kill()
    user.launch()
    assert user.code.count("z") >= typed


def test_two_windows_keep_their_own_drafts(tmp_path):
    first, second, third = (Drafts(tmp_path / "w.mapfold") for _ in range(3))
    one, two = (ScriptDraft(True, "New job", code, code) for code in "12")
    first.write([one])
    assert second.inherit() == ([], [])
    second.write([two])
    first.close()
    second.close()
    assert sorted(third.inherit()[0], key=lambda draft: draft.text) == [one, two]
    third.close()


def test_damaged_drafts_are_reported_and_left(user):
    (folder := user.path.with_name("work.mapfold-drafts")).mkdir()
    (folder / "old.json").write_text('[{"job"')
    user.restart()
    assert "cannot be read" in user.window.banner.text
    assert (folder / "old.json").read_text() == '[{"job"'


def test_history_reopens_the_code_that_ran(user):
    user.open("Students per class")
    result, job = user.run(), user.code
    user.write_function("map", "function () { nothing(); }")
    user.run()
    user.restart()
    failed, ran = user.workspace.history.latest()
    assert "nothing" in failed.error
    assert (ran.text, ran.counts["input"], ran.counts["output"]) == (job, 40, 5)
    user.preview("History")
    tree = user.window.browser.tree
    *_, item = tree.lines()
    tree.scrollToItem(item)
    click(tree.viewport(), tree.visualItemRect(item).center())
    assert "40 documents read" in user.footer
    assert (user.code, user.run()) == (job, result)


def write_into(user, mode, collection):
    user.open("Students per class")
    user.set_output(mode, collection)
    user.click("Run")


@pytest.mark.parametrize(
    ("mode", "target", "reason"),
    [("Replace", "student_scores", "own input"), ("Merge into", "orders", "not made by this job")],
)
def test_overwriting_asks_and_can_be_undone(user, mode, target, reason):
    before = user.stored(target)
    write_into(user, mode, target)
    assert reason in user.dialog.text()
    press(user.dialog, "Return")
    user.wait()
    assert user.footer == "Stopped. Nothing was written."
    assert user.stored(target) == before
    user.click("Run")
    user.click(mode.split()[0])
    assert user.stored(target) != before
    user.tab.view.table.setFocus()
    user.choose("Edit", "Undo run Students per class")
    assert user.stored(target) == before


def test_a_job_replaces_its_own_output_until_somebody_changes_it(user):
    write_into(user, "Replace", "sizes")
    user.restart()
    user.click("Run")
    assert not user.dialog
    user.db.command({"insert": "sizes", "documents": [{"note": "mine"}]})
    user.click("Run")
    assert "has changed since" in user.dialog.text()


def test_folding_the_same_documents_twice_asks(user):
    def fold(query):
        user.set_option("query", query)
        user.click("Run")
        return user.dialog

    user.open("Students per class")
    user.set_option("query", "_id: {$lte: 10}")
    write_into(user, "Reduce into", "sizes")
    assert not fold("_id: {$gt: 10}")
    user.tab.view.table.setFocus()
    user.press("Ctrl+Z")
    assert not fold("_id: {$gt: 10}")
    assert "matches 3 of these" in fold("_id: {$in: [9, 10, 11]}").text()
    user.click("Cancel")
    assert sum(row["value"] for row in user.stored("sizes")) == 40


def test_the_palette_opens_and_runs_by_keyboard(user):
    for words in ("per class stud", "run"):
        user.press("Ctrl+Shift+P")
        type_text(user.dialog.search, words)
        if words != "run":
            press(user.dialog.search, "Down")
        press(user.dialog.search, "Return")
        user.wait()
        user.regain_focus()
    assert (user.titles, user.tab.view.model.rowCount()) == (["Students per class"], 5)


def test_the_shortcut_list_has_every_shortcut(user):
    user.press("F1")
    for action in Action:
        assert menu_title(action)
        if action.value.keys:
            name = action.value.text.replace("&", "")
            assert user.dialog.lines.findItems(name, Qt.MatchFlag.MatchExactly)


def test_a_new_workspace_gets_a_window_and_becomes_recent(user, tmp_path):
    user.choose("File", "New workspace")
    user.pick_file(tmp_path / "shop")
    shop = user.windows.all[tmp_path / "shop.mapfold"]
    shop.close()
    recent = user.window.commands.recent
    recent.aboutToShow.emit()
    [entry] = recent.actions()
    for _ in range(2):
        entry.trigger()
        user.wait()
    assert [path.name for path in user.windows.all] == ["work.mapfold", "shop.mapfold"]


def test_a_file_that_is_no_workspace_opens_no_window(user, tmp_path):
    (path := tmp_path / "notes.mapfold").write_text("Buy milk.\n")
    user.choose("File", "Open workspace")
    user.pick_file(path)
    assert "is not a mapfold workspace" in user.window.banner.text
    assert len(user.windows.all) == 1


def test_folding_asks_where_the_history_cannot_tell_what_was_folded(user):
    def fold():
        user.window.tabs.setCurrentWidget(tab)
        user.click("Run")
        question = user.dialog.text()
        user.click("Cancel")
        return question

    tab = user.open("Students per class")
    user.set_option("query", "_id: {$lte: 10}")
    write_into(user, "Reduce into", "sizes")
    user.set_option("query", "_id: {$gt: 10}")
    user.db.command(tab.document.job.command())
    assert "may hold these documents already" in fold()
    user.open("student_scores")
    user.choose("Collection", "Rename collection")
    user.enter_name("pupils")
    user.click("Rename")
    assert "“student_scores”, which has since been renamed" in fold()
