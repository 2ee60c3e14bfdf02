import json
from collections import Counter

import pytest
from PySide6.QtCore import Qt

from mapfold.core.commands import mapreduce
from mapfold.gui.actions import Action
from mapfold.gui.tabs.script.statistics import duration
from mapfold.gui.theme import RESOURCES
from tests.gui.user import click, headers, retype, rows, type_text


def sample(name):
    lines = (RESOURCES / "samples" / f"{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def test_a_run_fills_the_table_and_the_statistics(user):
    tab = user.open("Students per class")
    user.press("F5")
    sizes = Counter(student["class"] for student in sample("student_scores"))
    assert rows(tab.view) == [[name, str(sizes[name])] for name in sorted(sizes)]
    statistics = tab.footer.statistics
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
    user.open("Students per class")
    user.set_output("Replace", "sizes", "reports")
    result = user.run()
    assert user.tab.footer.statistics.time.text().startswith("Written to reports.sizes · ")
    assert user.listed[user.listed.index("reports") + 1] == "sizes 5"
    assert rows(user.open("sizes").view) == result
    user.click("New job")
    user.write_function("map", "function () { emit(null, 1); }")
    user.write_function("reduce", "(key, values) => values.length")
    assert user.run() == [["null", "5"]]


def test_temporary_output_is_listed(user):
    user.open("Students per class")
    user.set_output("Temporary")
    assert len(user.run()) == 5
    assert any(line.startswith("tmp.mr.") for line in user.listed)


def test_query_sort_and_limit_choose_the_input(user):
    tab = user.open("Students per class")
    user.set_option("query", "_id: {$lt: 10}")
    user.set_option("sort", "{_id: -1}")
    user.set_option("limit", "2")
    user.write_function("map", "function () { emit(this._id, 1); }")
    user.press("Ctrl+Return")
    assert rows(tab.view) == [["8", "1"], ["9", "1"]]
    assert tab.bar.order.text() == "Input: top 2"


def test_printing_fills_the_log_afresh_on_each_run(user):
    tab = user.open("Students per class")
    user.set_option("limit", "1")
    user.write_function("map", 'function () { print("<b>", this._id); console.log("two"); }')
    user.run()
    user.run()
    assert tab.insights.log.shown == ["<b> 1", "two"]
    assert "Log 2" in map(tab.results.tabText, range(tab.results.count()))
    assert "emit(key, value)" in tab.view.placeholder.advice.text()


@pytest.mark.parametrize(
    ("part", "code"),
    [
        ("map", "function () {\n  emit(this.no.such, 1);\n}"),
        ("reduce", "function (key, values) {\n  return 1 +* 2;\n}"),
        ("finalize", "function (key, value) {\n  throw new Error('no');\n}"),
    ],
    ids=lambda value: value[:8],
)
def test_an_error_marks_its_line_and_keeps_the_rows(user, part, code):
    tab = user.open("Students per class")
    before = user.run()
    user.write_function(part, code)
    assert user.run() == before
    line = user.code[: user.code.index(code)].count("\n") + 2
    assert f"line {line}" in user.footer
    assert line in [mark.line for mark in tab.editor.marks]
    assert tab.results.veil.text == "The code has changed since this run."


def test_a_bad_query_marks_its_field_until_it_is_mended(user):
    tab = user.open("Students per class")
    retype(tab.bar.query, "{year: ")
    assert user.run() == []
    assert user.footer.startswith("The query cannot be used")
    assert tab.bar.query.property("faulty")
    user.set_option("query", "{year: 1}")
    assert user.footer == "Not run yet."


def test_what_was_just_typed_is_what_runs(user):
    tab = user.open("Students per class")
    user.write_function("map", "function () { emit(this._id, 1); }", settle=False)
    retype(tab.bar.query, "_id: 3")
    user.press("F5")
    assert rows(tab.view) == [["3", "1"]]
    user.settle()
    assert tab.results.veil.text == ""


def test_options_reach_the_command(user):
    user.open("Students per class")
    user.add_option("maxTimeMS: 50")
    user.write_function("map", "function () { while (true) {} }")
    user.run()
    assert "maxTimeMS" in user.footer


def start_endless_run(user):
    tab = user.open("Students per class")
    user.write_function("map", "function () { while (true) {} }")
    user.click("Run", wait=False)
    user.until(lambda: tab.footer.progress.caption.text().startswith("Mapping"))
    assert tab.footer.progress.isVisible()
    assert not user.window.commands[Action.RUN].isEnabled()
    return tab


def test_stop_ends_an_endless_loop_and_the_next_run_works(user):
    start_endless_run(user)
    user.click("Stop")
    assert user.footer == "Stopped. Nothing was written."
    user.write_function("map", "function () { emit(0, 1); }")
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


@pytest.mark.parametrize("closed", ["tab", "window"])
def test_closing_during_a_question_writes_nothing(user, closed):
    before = user.stored("orders")
    tab = user.open("Students per class")
    user.set_output("Replace", "orders")
    user.click("Run")
    assert user.dialog
    if closed == "tab":
        user.window.tabs.discard(tab)
        user.until(lambda: not user.window.state.tasks.busy)
    else:
        user.window.stop_and_close()
        user.launch()
    assert user.stored("orders") == before


def test_a_newcomer_chooses_a_collection_and_types_two_bodies(user):
    user.click("New job")
    tab = user.tab
    type_text(tab.editor.editor, "emit(this.region, 1);")
    user.set_input("orders")
    preview = tab.insights.preview_page
    assert preview.isVisible()
    user.until(lambda: rows(preview.content.emits.view) == [[sample("orders")[0]["region"], "1"]])
    click(tab.code.jumps["reduce"])
    for keys in ("Down", "Down", "End"):
        user.press(keys)
    type_text(tab.editor.editor, "return Array.sum(values);")
    user.press("F5")
    sizes = Counter(order["region"] for order in sample("orders"))
    assert rows(tab.view) == [[name, str(sizes[name])] for name in sorted(sizes)]
    assert tab.view.isVisible()


def test_an_open_job_has_its_fields_prepared(user, monkeypatch):
    prepared, prepare = [], mapreduce.prepare
    monkeypatch.setattr(mapreduce, "prepare", lambda *job: prepared.append(prepare(*job)) or ())
    user.open("Students per class")
    user.until(lambda: {"class"} in prepared)
