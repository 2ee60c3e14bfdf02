import json
from collections import Counter
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from mapfold.gui.actions import Action
from mapfold.gui.tabs.job.statistics import duration
from mapfold.gui.theme import RESOURCES
from tests.gui.user import headers, paste, retype, rows


def sample(name):
    lines = (RESOURCES / "samples" / f"{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def test_a_run_fills_the_table_and_the_statistics(user):
    tab = user.open("Students per class")
    user.press("F5")
    sizes = Counter(student["class"] for student in sample("student_scores"))
    assert rows(tab.view) == [[name, str(sizes[name])] for name in sorted(sizes)]
    statistics = tab.results.statistics
    assert statistics.counts.text() == "40 input → 40 emitted → 5 reduced → 5 output"
    assert statistics.stages.isVisible()
    assert "map" in statistics.stages.times
    assert statistics.time.text().startswith(duration(sum(statistics.stages.times.values())))


def test_the_other_samples_give_the_right_answers(user):
    def result(name):
        user.open(name)
        return {key: values for key, *values in user.run()}

    paid = [o["total"] for o in sample("orders") if (o["status"], o["region"]) == ("paid", "West")]
    assert float(result("Mean order by region")["West"][2]) == round(sum(paid) / len(paid), 2)
    assert headers(user.tab.view) == ["_id", "value.orders", "value.revenue", "value.mean"]

    best = max(s["score"] for s in sample("student_scores") if s["class"] == "History")
    assert result("Top score per class")["History"][0] == str(best)

    visitors = [visit["visitor"] for visit in sample("visits") if visit["page"] == "/"]
    assert result("Visits per page")["/"][:2] == [str(len(visitors)), str(len(set(visitors)))]

    words = result("Word count")
    assert words["kettle"] == ["2"]
    assert not words.keys() & {"the", "a"}


def test_reducing_into_a_collection_updates_the_browser_and_its_tab(user):
    user.open("Incremental totals")
    once = dict(user.run())
    assert "item_totals 8" in user.listed
    stored = user.open("item_totals")
    user.open("Incremental totals")
    user.run()
    user.click("Reduce again")
    assert float(dict(rows(stored.view))["cup"]) == 2 * float(once["cup"])


def test_output_goes_to_another_database(user):
    tab = user.open("Students per class")
    tab.form.out_mode.setCurrentText("Replace")
    retype(tab.form.out_collection, "sizes")
    retype(tab.form.out_database, "reports")
    result = user.run()
    assert user.listed[user.listed.index("reports") + 1] == "sizes 5"
    assert rows(user.open("sizes").view) == result
    user.click("New job")
    assert user.run() == [["null", "5"]]


def test_temporary_output_is_listed(user):
    user.open("Students per class").form.out_mode.setCurrentText("Temporary")
    assert len(user.run()) == 5
    assert any(line.startswith("tmp.mr.") for line in user.listed)


def test_query_sort_and_limit_choose_the_input(user):
    tab = user.open("Students per class")
    retype(tab.form.query, "_id: {$lt: 10}")
    retype(tab.form.sort, "{_id: -1}")
    retype(tab.form.limit, "2")
    paste(tab.code["map"], "function () { emit(this._id, 1); }")
    user.press("Ctrl+Return")
    assert rows(tab.view) == [["8", "1"], ["9", "1"]]


def test_printing_fills_the_log_afresh_on_each_run(user):
    tab = user.open("Students per class")
    retype(tab.form.limit, "1")
    paste(tab.code["map"], 'function () { print("<b>", this._id); console.log("two"); }')
    user.run()
    user.run()
    assert tab.results.log.toPlainText() == "<b> 1\ntwo"
    assert tab.results.pages.tabText(2) == "Log (2)"
    assert "emit(key, value)" in tab.view.placeholder.advice.text()


@pytest.mark.parametrize(
    ("part", "code"),
    [
        ("map", "function () {\n  emit(this.no.such, 1);\n}"),
        ("reduce", "function (key, values) {\n  return 1 +* 2;\n}"),
        ("finalize", "function (key, value) {\n  throw new Error('no');\n}"),
        ("scope", "{\n  a: oops\n}"),
    ],
    ids=lambda value: value[:8],
)
def test_an_error_marks_its_line_and_clears_the_rows(user, part, code):
    tab = user.open("Students per class")
    user.run()
    tab.code[part].replace_code(code)
    assert user.run() == []
    assert part in tab.banner.text
    assert tab.code[part].isVisible()
    assert tab.code[part].faulty_line == 2


def test_a_bad_query_marks_its_field(user):
    tab = user.open("Students per class")
    retype(tab.form.query, "{year: ")
    user.run()
    assert tab.banner.text.startswith("query:")
    assert tab.form.query.property("faulty")


def test_options_reach_the_command(user):
    tab = user.open("Students per class")
    user.click("options")
    retype(tab.code["options"], "maxTimeMS: 50")
    paste(tab.code["map"], "function () { while (true) {} }")
    user.run()
    assert "maxTimeMS" in tab.banner.text


def start_endless_run(user):
    tab = user.open("Students per class")
    paste(tab.code["map"], "function () { while (true) {} }")
    user.click("Run", wait=False)
    user.until(lambda: tab.results.progress.caption.text().startswith("Mapping"))
    assert tab.results.progress.isVisible()
    assert not user.window.commands[Action.RUN].isEnabled()
    return tab


def test_stop_ends_an_endless_loop_and_the_next_run_works(user):
    tab = start_endless_run(user)
    user.click("Stop")
    assert tab.view.placeholder.heading.text() == "Stopped"
    paste(tab.code["map"], "function () { emit(0, 1); }")
    assert user.run() == [["0", "40"]]


def test_closing_the_tab_stops_its_run(user):
    start_endless_run(user)
    user.window.commands[Action.CLOSE_TAB].trigger()
    user.click("Discard")
    assert user.titles == []


def test_closing_the_window_stops_its_run(user):
    start_endless_run(user)
    user.window.close()
    user.click("Stop and close", wait=False)
    user.qtbot.waitUntil(lambda: not user.windows.all)


def test_a_sort_says_so_until_its_rows_arrive(user):
    view = user.open("Students per class").view
    user.run()
    view.table.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    assert view.sorting.isVisible()
    user.wait()
    assert not view.sorting.isVisible()


def test_inline_in_the_options_wins_over_the_form(user):
    tab = user.open("Students per class")
    wanted = user.run()
    options = "{out: {inline: 1}}"
    tab.show_job(replace(tab.job(), out_mode="replace", out_collection="a", options=options))
    assert user.run() == wanted
    assert not tab.results.destination.isVisible()
