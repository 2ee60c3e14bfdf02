import os
import shutil
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QApplication

from mapfold.core.workspace import Workspace
from mapfold.gui.actions import Action
from tests.gui.user import click, press, retype

FORMATS = Path(__file__).parents[1] / "store" / "formats"
SCRIPT = """\
var m = function () { emit(this.year, step); };
var r = function (key, values) { return Array.sum(values); };
db.student_scores.mapReduce(m, r, {query: {year: 1}, scope: {step: 2}, out: {inline: 1}});
"""


def test_a_half_typed_job_is_saved_exactly(user):
    user.open("Word count")
    user.edit("out: ", "query: {stars: ")
    assert user.titles == ["Word count •"]
    user.press("Ctrl+S")
    assert user.titles == ["Word count"]
    code = user.code
    user.restart()
    assert user.open("Word count").editor.text == code
    assert {"map", "reduce"} <= {band.kind for band in user.tab.editor.bands}
    user.edit("query: {stars: ", "out: ")
    assert user.run()


def test_rename_duplicate_and_delete(user):
    user.open("Word count")
    user.choose("Job", "Rename")
    user.enter_name("<b>R</b> & D")
    user.click("Rename job")
    user.choose("Job", "Duplicate")
    assert user.titles == ["<b>R</b> & D", "<b>R</b> & D copy"]
    user.open("<b>R</b> & D")
    user.choose("Job", "Delete")
    assert user.titles == ["<b>R</b> & D copy"]
    assert [name for name in user.listed if "R<" in name or "Word" in name] == ["<b>R</b> & D copy"]


def test_deleting_is_undone_with_what_was_typed_and_the_timeline(user):
    user.open("Word count")
    user.run()
    user.set_option("limit", "7")
    code = user.code
    user.choose("Job", "Delete")
    assert (user.titles, "Word count" in user.listed) == ([], False)
    user.click("Undo")
    assert user.open("Word count").editor.text == code
    user.choose("Job", "Timeline")
    assert any(entry.summary.startswith("Ran") for entry in user.dialog.entries)


def test_a_new_job_cannot_take_anothers_name(user):
    original = user.workspace.jobs.all()["Word count"]
    user.click("New job")
    user.click("Save")
    user.enter_name("Word count\n")
    assert user.dialog
    user.click("Cancel")
    assert user.workspace.jobs.all()["Word count"] == original


def test_closing_asks_about_each_changed_job_if_drafts_cannot_be_kept(user):
    user.path.with_name("work.mapfold-drafts").write_text("A file is in the folder's way.")
    for name in ("Word count", "Students per class"):
        user.open(name)
        user.set_option("limit", "7")
    user.window.close()
    user.click("Cancel")
    assert user.titles == ["Word count •", "Students per class •"]
    assert "Unsaved work cannot be kept" in user.window.banner.text
    user.window.close()
    user.click("Save")
    with user.qtbot.waitSignal(user.window.closed):
        user.click("Discard", wait=False)
    user.launch()
    jobs = user.workspace.jobs.all()
    assert "limit: 7" in jobs["Word count"].text
    assert "limit" not in jobs["Students per class"].text


def test_a_job_goes_to_a_file_and_comes_back(user, tmp_path):
    user.open("Word count")
    user.choose("File", "Save job as file")
    user.pick_file(tmp_path / "words")
    user.set_option("limit", "3")
    user.click("Save")
    expected = user.run()
    user.press("Ctrl+W")
    user.press("Ctrl+O")
    user.pick_file(tmp_path / "words.js")
    assert (user.titles, user.tab.bar.input_popup.limit.text()) == (["words.js"], "3")
    assert user.run() == expected


def test_saving_changes_only_the_edited_line(user, tmp_path):
    content = (SCRIPT + "print('café crème brûlée');").replace("\n", "\r\n").encode("cp1252")
    (path := tmp_path / "job.js").write_bytes(content)
    user.drop(path)
    user.edit("step: 2", "step: 3")
    user.press("Ctrl+S")
    assert (path.read_bytes(), user.titles) == (content.replace(b"2", b"3"), ["job.js"])


def test_saving_twice_quickly_keeps_the_last_text_and_asks_nothing(user):
    tab = user.open_script(SCRIPT)
    for old, new in (("step: 2", "step: 3"), ("step: 3", "step: 4")):
        user.edit(old, new, settle=False)
        user.window.commands[Action.SAVE].trigger()
    user.settle()
    assert (tab.path.read_text(), tab.modified) == (SCRIPT.replace("2", "4"), False)
    assert not user.dialog


def test_a_query_that_was_just_typed_is_saved(user):
    tab = user.open_script(SCRIPT)
    retype(tab.bar.query, "{year: 3}")
    user.press("Ctrl+S")
    assert tab.path.read_text() == SCRIPT.replace("year: 1", "year: 3")


def test_saving_asks_before_it_overwrites_another_programs_change(user):
    tab = user.open_script(SCRIPT)
    user.set_option("limit", "1")
    tab.path.write_text(text := SCRIPT.replace("2", "3"))
    user.click("Save")
    press(user.dialog, "Return")
    user.wait()
    assert (tab.path.read_text(), user.titles) == (text, ["job.js •"])
    user.click("Save")
    user.click("Overwrite")
    assert (tab.path.read_text(), user.titles) == (user.code, ["job.js"])


def test_a_file_reloads_but_not_over_unsaved_edits(user, tmp_path):
    tab = user.open_script(SCRIPT)
    (draft := tmp_path / "job.tmp").write_text(SCRIPT.replace("2", "22"))
    draft.replace(tab.path)
    user.until(lambda: "22" in user.code)
    assert not tab.modified
    user.write("mine")
    tab.path.write_text(SCRIPT.replace("2", "333"))
    user.until(lambda: "changed on disk" in user.window.banner.text)
    assert user.code == "mine"
    click(user.window.banner.button)
    assert ("333" in user.code, tab.modified) == (True, False)


def test_unsaved_changes_to_a_file_outlast_a_restart_and_still_spare_a_newer_file(user):
    path = user.open_script(SCRIPT).path
    user.edit("step: 2", "step: 3")
    assert user.window.close()
    path.write_text("// Newer.\n")
    user.launch()
    assert (user.titles, user.code) == (["job.js •"], SCRIPT.replace("2", "3"))
    user.click("Save")
    assert "changed on disk" in user.dialog.text()


def test_a_job_that_another_window_saves_reloads_but_not_over_unsaved_edits(user):
    def save_elsewhere(text):
        with Workspace(user.path) as other:
            other.jobs.save(replace(other.jobs.named("Word count"), text=text))
        user.press("Ctrl+R")

    tab = user.open("Word count")
    save_elsewhere(SCRIPT)
    assert (user.code, tab.modified) == (SCRIPT, False)
    user.write("mine")
    save_elsewhere("theirs")
    assert (user.code, "saved elsewhere" in user.window.banner.text) == ("mine", True)
    click(user.window.banner.button)
    assert (user.code, tab.modified) == ("theirs", False)


def test_the_timeline_shows_versions_and_runs_and_restores_one(user):
    tab = user.open_script(SCRIPT)
    user.edit("step: 2", "step: 3")
    user.press("Ctrl+S")
    user.run()
    user.choose("Job", "Timeline")
    dialog = user.dialog
    assert [entry.summary[:3] for entry in dialog.entries] == ["Ran", "Sav", "Sav"]
    dialog.list.setCurrentRow(2)
    changed = [line for line in dialog.difference.toPlainText().splitlines() if line[0] in "+-"]
    assert [(line[0], "step: 2" in line) for line in changed] == [("-", False), ("+", True)]
    user.click("Restore")
    assert (user.code, tab.modified) == (SCRIPT, True)


def test_opening_or_pasting_a_script_writes_nothing(user):
    user.open_script("db.student_scores.drop();\n")
    assert user.titles == ["job.js"]
    user.write("db.student_scores.drop();\n" + SCRIPT)
    assert user.tab.document.step
    assert len(user.stored("student_scores")) == 40


def test_a_whole_script_pasted_into_a_new_job_replaces_the_template(user):
    user.click("New job")
    template = user.code
    QApplication.clipboard().setText(SCRIPT)
    user.press("Ctrl+V")
    assert user.code == SCRIPT
    assert user.run()
    user.write(begun := "var mine = 1;\n" + template)
    QApplication.clipboard().setText(SCRIPT)
    user.press("Ctrl+V")
    assert user.code == begun + SCRIPT


def test_a_released_workspace_opens_with_its_drafts(user, tmp_path):
    user.leave()
    user.path = Path(shutil.copy(FORMATS / "1-used.mapfold", tmp_path))
    shutil.copytree(FORMATS / "1-used.mapfold-drafts", tmp_path / "1-used.mapfold-drafts")
    user.launch()
    assert (user.titles, "// Unsaved é" in user.code) == (["c", "Sum •"], True)
    user.press("Ctrl+W")
    user.click("Discard")
    user.open("Sum")
    assert user.run() == [["1", f"{sum(range(0, 2100, 100)) + 2099:,}"]]


def test_the_timeline_dates_a_files_first_version_as_the_file_was(user):
    (path := user.path.with_name("old.js")).write_text("var a = 1;")
    os.utime(path, (1_400_000_000, 1_400_000_000))
    user.drop(path)
    user.edit("1", "2")
    user.press("Ctrl+S")
    user.choose("Job", "Timeline")
    dated = [(entry.text, entry.when.year == 2014) for entry in user.dialog.entries]
    assert dated == [("var a = 2;", False), ("var a = 1;", True)]
