import pytest

from mapfold import Error
from mapfold.gui.tabs.job.files import save_job_file
from tests.gui.user import click, paste, press, retype

SCRIPT = """\
var m = function () { emit(this.year, step); };
var r = function (key, values) { return Array.sum(values); };
db.student_scores.mapReduce(m, r, {query: {year: 1}, scope: {step: 2}, out: {inline: 1}});
"""


def test_a_half_typed_job_is_saved_exactly(user):
    tab = user.open("Word count")
    retype(tab.form.query, "{stars: ")
    assert user.titles == ["Word count •"]
    user.press("Ctrl+S")
    assert user.titles == ["Word count"]
    job = tab.job()
    user.restart()
    assert user.open("Word count").job() == job


def test_rename_duplicate_and_delete(user):
    user.open("Word count")
    user.choose("Job", "Rename")
    user.enter_name("<b>R</b> & D")
    user.click("Rename job")
    user.choose("Job", "Duplicate")
    assert user.titles == ["<b>R</b> & D", "<b>R</b> & D copy"]
    user.open("<b>R</b> & D")
    user.choose("Job", "Delete")
    user.click("Delete")
    assert user.titles == ["<b>R</b> & D copy"]
    assert [name for name in user.listed if "R<" in name or "Word" in name] == ["<b>R</b> & D copy"]


def test_enter_does_not_confirm_a_deletion(user):
    user.open("Word count")
    user.choose("Job", "Delete")
    press(user.dialog, "Return")
    user.wait()
    assert not user.dialog
    assert "Word count" in user.workspace.jobs()


def test_a_new_job_cannot_take_anothers_name(user):
    original = user.workspace.jobs()["Word count"]
    user.click("New job")
    user.click("Save")
    user.enter_name("Word count\n")
    assert user.dialog
    user.click("Cancel")
    assert user.workspace.jobs()["Word count"] == original


def test_closing_asks_about_each_changed_job_if_drafts_cannot_be_kept(user):
    user.path.with_name("work.mapfold-drafts").write_text("A file is in the folder's way.")
    for name in ("Word count", "Students per class"):
        retype(user.open(name).form.limit, "7")
    user.window.close()
    user.click("Cancel")
    assert user.titles == ["Word count •", "Students per class •"]
    assert "Unsaved work cannot be kept" in user.window.banner.text
    user.window.close()
    user.click("Save")
    with user.qtbot.waitSignal(user.window.closed):
        user.click("Discard", wait=False)
    user.launch()
    jobs = user.workspace.jobs()
    assert (jobs["Word count"].limit, jobs["Students per class"].limit) == (7, 0)


def test_a_job_goes_to_a_file_and_comes_back(user, tmp_path):
    user.open("Word count")
    user.choose("File", "Save job as file")
    user.pick_file(tmp_path / "words")
    retype(user.tab.form.limit, "3")
    user.click("Save")
    expected = user.run()
    user.press("Ctrl+W")
    user.press("Ctrl+O")
    user.pick_file(tmp_path / "words.js")
    assert (user.titles, user.tab.form.limit.text()) == (["words.js"], "3")
    assert user.run() == expected


def test_saving_spares_a_file_with_more_than_the_job(user, tmp_path):
    path = tmp_path / "report.js"
    path.write_text(text := SCRIPT + "print('done');\n")
    user.press("Ctrl+O")
    user.pick_file(path)
    assert "will not be overwritten" in user.tab.banner.text
    with pytest.raises(Error, match="do not show"):
        save_job_file(user.tab.job(), path, user.tab.storage.location)
    user.click("Save")
    user.click("Save job")
    assert "report" in user.listed
    assert path.read_text() == text


def test_saving_spares_a_file_that_changed_on_disk(user, tmp_path):
    path = tmp_path / "job.js"
    path.write_text(SCRIPT)
    user.press("Ctrl+O")
    user.pick_file(path)
    path.write_text(text := SCRIPT.replace("2", "3"))
    retype(user.tab.form.limit, "1")
    user.click("Save")
    assert "changed by another program" in user.tab.banner.text
    assert (path.read_text(), user.titles) == (text, ["job.js •"])


def test_a_file_that_is_no_job_is_refused_by_line(user, tmp_path):
    (path := tmp_path / "other.js").write_text("var a = 1;\ndb.student_scores.drop();\n")
    user.press("Ctrl+O")
    user.pick_file(path)
    assert "line 2" in user.window.banner.text
    assert user.titles == []


def test_a_pasted_script_fills_the_editors(user):
    tab = user.open("Mean order by region")
    finalize = tab.job().finalize
    paste(tab.code["map"], SCRIPT)
    user.wait()
    assert tab.code["map"].code == "function () { emit(this.year, step); }"
    assert (tab.form.input.currentText(), tab.code["finalize"].code) == ("student_scores", "")
    assert tab.code["scope"].isVisible()
    click(tab.banner.button)
    assert (tab.job().map, tab.job().finalize) == (SCRIPT, finalize)


def test_any_other_pasted_script_is_kept_and_never_run(user):
    tab = user.open("Students per class")
    paste(tab.code["reduce"], text := "var a = 1;\ndb.student_scores.drop();\n" + SCRIPT)
    user.wait()
    assert "line 2" in tab.banner.text
    assert (tab.code["reduce"].code, tab.code["reduce"].faulty_line) == (text, 2)
    assert user.db.command({"count": "student_scores"})["n"] == 40
