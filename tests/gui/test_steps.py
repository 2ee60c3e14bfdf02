"""Real scripts in a job's tab: set-up, loaded files, several steps and parameters."""

import os
import shutil
import sys

import pytest

from tests.gui.user import click, place_of, retype, rows, select, type_text

ADD = "function add(key, values) { return Array.sum(values); }\n"
CHAIN = """\
load("add.js");
var LAST = 10;
db.marks.insert({before: true});
db.student_scores.mapReduce(function () { emit(this._id % 4, 1); }, add, {
  query: {_id: {$lte: LAST}}, out: "fours"
});
db.fours.mapReduce(function () { emit(this._id % 2, this.value); }, add, {out: "twos"});
db.twos.mapReduce(function () { emit("all", this.value); }, add, {out: {inline: 1}});
db.marks.insert({last: LAST});
"""
COUNT = "db.orders.mapReduce(function () { emit(1, 1); }, (k, v) => v.length, {out: {inline: 1}});"
NEW_CODE, NEW_INPUT = (f"The {each} has changed since this run." for each in ("code", "input"))


@pytest.fixture
def chain(user):
    user.path.with_name("add.js").write_text("// Sums.\n" + ADD)
    return user.open_script(CHAIN)


def choose_step(user, number):
    tabs = user.tab.code.steps.tabs
    click(tabs, tabs.tabRect(number).center())
    user.settle()


def staleness(user):
    user.settle()
    return [user.tab.steps.staleness(number) for number in range(3)]


def test_each_step_has_its_rows_and_statistics_and_the_run_is_undone_at_once(user, chain):
    before = user.listed
    assert user.run() == [["all", "10"]]
    assert user.stored("marks") == [{"before": True}, {"last": 10}]
    assert user.window.toast.text == "Wrote to fours, twos, marks"
    choose_step(user, 1)
    assert rows(chain.view) == [["0", "5"], ["1", "5"]]
    assert user.footer.startswith("4 input")
    assert (chain.bar.input.currentText(), chain.bar.output.text()) == ("fours", "Replace: twos")
    assert staleness(user) == ["", "", ""]
    user.click("Undo")
    assert user.listed == before


def test_columns_fit_the_rows_of_the_step_on_show(user):
    texts = ["a", "a text that needs a much wider column"]
    tab = user.open_script("\n".join(COUNT.replace("emit(1,", f"emit('{t}',") for t in texts))
    user.run()
    table = tab.view.table
    needed = table.fontMetrics().horizontalAdvance(texts[1])
    for number in (0, 1, 0, 1):
        choose_step(user, number)
        assert (table.columnWidth(0) > needed) == bool(number)


def test_a_step_runs_alone_and_leaves_the_next_one_stale(user, chain):
    user.run()
    retype(chain.code.parameters.fields["LAST"], "20")
    choose_step(user, 0)
    user.press("Ctrl+F5")
    assert [count for _, count in rows(chain.view)] == ["5"] * 4
    assert (len(user.stored("marks")), user.stored("twos")) == (2, [{"value": 5}] * 2)
    retype(chain.code.parameters.fields["LAST"], "")
    assert staleness(user) == [NEW_CODE, NEW_INPUT, ""]


def test_an_edit_makes_its_step_and_the_later_ones_stale(user, chain):
    user.run()
    user.edit("var LAST", "// A remark.\nvar LAST")
    assert staleness(user) == ["", "", ""]
    user.edit("% 2", "% 3")
    assert staleness(user) == ["", NEW_CODE, NEW_CODE]
    user.edit("before: true", "before: false")
    assert staleness(user) == [NEW_CODE] * 3


def test_a_failed_step_is_shown_and_what_came_before_can_be_undone(user, chain):
    user.edit("this._id % 2", "this.no.such")
    user.run()
    assert (chain.document.number, "line 7" in user.footer) == (1, True)
    assert user.window.toast.text == "Wrote to fours, marks before the run stopped"
    user.click("Undo")
    assert user.stored("fours") == user.stored("marks") == []


def test_set_up_writes_are_told_of_and_undone(user):
    user.open_script("db.notes.insert({});\n" + COUNT)
    user.run()
    assert (user.window.toast.text, user.stored("notes")) == ("Wrote to notes", [{}])
    user.click("Undo")
    assert user.stored("notes") == []


def test_stop_does_not_deny_set_up_writes(user):
    tab = user.open_script("db.notes.insert({});\n" + COUNT.replace("emit(1, 1)", "for (;;)"))
    user.click("Run", wait=False)
    user.until(lambda: tab.footer.progress.caption.text().startswith("Mapping"))
    user.click("Stop")
    assert user.footer == "Stopped. What it had written stays."


def test_a_parameter_holds_for_runs_the_history_and_a_restart_but_not_the_text(user, chain):
    retype(chain.code.parameters.fields["LAST"], "3\n")
    assert chain.code.parameters.fields["LAST"].hasFocus()
    assert (user.run(), user.code, chain.modified) == ([["all", "3"]], CHAIN, False)
    assert user.workspace.history.latest()[0].parameters == {"LAST": "3"}
    user.restart()
    assert user.tab.code.parameters.fields["LAST"].text() == "3"
    user.tab.editor.replace_text(CHAIN.replace("LAST", "END"))
    assert user.run() == [["all", "10"]]


def test_a_loaded_name_leads_to_its_file_and_a_change_there_makes_steps_stale(user, chain):
    user.run()
    user.edit("add, {\n", "add, {\n")
    for keys in ("Up", "End", "Ctrl+Left", "Ctrl+Left", "Left", "F12"):
        user.press(keys)
    assert (user.titles, user.tab.editor.caret_line) == (["job.js", "add.js"], 2)
    for new in ("Math.max(...values)", "(("):
        user.write(ADD.replace("Array.sum(values)", new))
        with user.qtbot.waitSignal(chain.document.step_changed):
            user.press("Ctrl+S")
        assert chain.results.veil.text == NEW_CODE
    user.press("Ctrl+W")
    assert "add.js" in str(chain.document.error)


def test_reduce_leads_to_the_file_that_has_it(user, chain):
    user.click("Reduce")
    assert (user.tab.title, user.tab.editor.caret_line) == ("add.js", 2)


def test_arrow_keys_go_through_the_steps(user, chain):
    chain.code.steps.tabs.setFocus()
    for _ in range(2):
        user.press("Left")
    assert (chain.document.number, chain.editor.caret_line) == (0, 4)
    assert chain.bar.query.isReadOnly()


def test_a_loop_gives_a_list_of_steps(user):
    loop = "for (var n = 1; n <= 6; n++) " + COUNT.replace("{out", "{limit: n, out")
    tab = user.open_script(loop)
    user.run()
    user.settle()
    select(tab.code.steps.list, "Step 5 of 6  orders")
    user.settle()
    assert rows(tab.view) == [["1", "5"]]


def test_steps_that_only_a_run_reaches_keep_their_rows(user):
    loop = "db.todo.insert([{}, {}]);\ndb.todo.find().forEach(() => { " + COUNT + " });"
    tab = user.open_script(loop)
    assert user.run() == [["1", "600"]]
    user.click("Undo")
    user.press("Ctrl+R")
    user.settle()
    assert (tab.code.steps.tabs.count(), rows(tab.view)) == (2, [["1", "600"]])


def test_a_missing_finalize_is_added_by_one_click(user):
    user.open_script(COUNT)
    user.click("+ Finalize")
    user.press("End")
    user.press("Left")
    type_text(user.tab.editor.editor, " / 2")
    assert user.run() == [["1", "300"]]


def test_a_relative_date_stays_relative_through_the_bar_and_a_save(user):
    query = "{at: {$lt: new Date(Date.now() - 1000)}}"
    tab = user.open_script(COUNT.replace("{out", f"{{query: {query}, out"))
    user.set_option("limit", "5")
    user.run()
    user.press("Ctrl+S")
    assert query in tab.path.read_text()
    assert (tab.bar.query.text(), tab.results.veil.text) == (query, "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other fonts")
class TestInASmallWindow:
    @pytest.fixture
    def scripts(self, user, shared, tmp_path):
        user.window.resize(1280, 800)
        return shutil.copytree(shared / "scripts", tmp_path / "scripts")

    def test_32_lines_and_22_rows_show_together(self, user, scripts):
        places = [{"borough": n, "address": {}, "grades": [{}]} for n in range(30)]
        user.db.command({"insert": "restaurants", "documents": places})
        user.drop(scripts / "inspections.js")
        assert len(user.run()) == 30
        editor, table = user.tab.editor.editor, user.tab.view.table
        assert editor.viewport().height() >= 32 * editor.blockBoundingRect(editor.line(2)).height()
        assert table.viewport().height() >= 22 * table.rowHeight(0)

    def test_three_steps_and_two_parameters_show_whole(self, user, scripts):
        user.drop(scripts / "nightly.js")
        user.settle()
        user.wait()
        code = user.tab.code
        assert (code.steps.tabs.count(), list(code.parameters.fields)) == (3, ["SINCE", "UNTIL"])
        assert code.steps.tabs.width() >= code.steps.tabs.sizeHint().width()
        for field in code.parameters.fields.values():
            assert field.width() == field.sizeHint().width()
            assert place_of(code).contains(place_of(field))


def test_a_file_of_helpers_has_no_problem_until_it_is_run(user):
    tab = user.open_script(ADD, "add.js")
    assert (tab.insights.problems.all, tab.editor.marks) == ([], [])
    assert user.footer.startswith("Nothing to run here")
    user.run()
    assert "without calling mapReduce" in user.footer
    user.edit("values); }", "values);")
    assert [each.title for each in tab.insights.problems.current] == ["The script has an error"]


def test_parameters_wrap_so_that_each_shows_whole(user):
    user.window.resize(1600 if os.name == "nt" else 1280, 800)  # Wine's fonts are wider.
    values = ["'2025-01-01'", "'2025-07-01'", "0.5", "'Quarterly settlement for the north'", "true"]
    lines = [f"var VALUE_{n} = {value};\n" for n, value in enumerate(values)]
    row = user.open_script("".join(lines) + COUNT).code.parameters
    retype(row.fields["VALUE_2"], "1234567890.0987654321\n")
    user.wait()
    assert len(row.fields) == 5
    for field in row.fields.values():
        assert place_of(row.viewport()).contains(place_of(field))
        assert field.width() > field.fontMetrics().horizontalAdvance(field.text())


def test_a_long_output_name_keeps_its_end_and_is_whole_in_a_wide_window(user):
    user.window.resize(1280, 800)
    tab = user.open("Students per class")
    user.set_output("Replace", "students_by_class_and_year")
    assert tab.bar.output.text().endswith("and_year")
    user.window.resize(1920, 800)
    user.until(lambda: tab.bar.output.text() == "Replace: students_by_class_and_year")
