"""The Problems page, with its checks and hints, and translation."""

import re
from functools import partial

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QLabel, QPushButton

from mapfold.core.insight.check.checking import check_job
from mapfold.gui.actions import Action
from mapfold.gui.tabs.script.statistics import StageBar
from tests.gui.user import click, rows

COUNT = "function (key, values) { return values.length; }"
OUTER = """var pass = 60;
function passes(score) {
  return score >= pass;
}
function verdict(student) {
  return passes(student.score);
}

db.student_scores.mapReduce(
  function () {
    emit(verdict(this), 1);
  },
  function (key, values) { return Array.sum(values); },
  {out: {inline: 1}}
);
"""
HELPED = """// Scores by class.
function weight(student) {
  var score = student.score;
  return score;
}
function total(values) {
  var sum = Array.sum(values);
  return sum;
}

db.student_scores.mapReduce(
  function () {
    emit(this.class, weight(this));
  },
  function (key, values) {
    return total(values);
  },
  {scope: {weight: weight, total: total}, out: {inline: 1}}
);
"""


def said(widget):
    """The words of its labels and buttons, from top to bottom."""
    parts = [
        w for kind in (QLabel, QPushButton) for w in widget.findChildren(kind) if w.isVisible()
    ]
    parts.sort(
        key=lambda w: (w.mapTo(widget, w.rect().center()).y() // 8, w.mapTo(widget, QPoint()).x())
    )
    is_rich = [isinstance(w, QLabel) and w.textFormat() == Qt.TextFormat.RichText for w in parts]
    texts = [
        QTextDocumentFragment.fromHtml(w.text()).toPlainText() if rich else w.text()
        for w, rich in zip(parts, is_rich, strict=True)
    ]
    return " ".join(filter(None, texts)).replace("\u200b", "")


def problems(user, awaited):
    """The page, once it says this."""
    user.show_page("Problems")
    page = user.tab.insights.problems_page.content
    user.until(lambda: awaited in said(page))
    return page


def press_button(page, caption):
    click(next(b for b in page.findChildren(QPushButton) if b.isVisible() and b.text() == caption))


def problem_count(user):
    pages = user.tab.results
    return pages.tabText(pages.indexOf(user.tab.insights.problems_page)).removeprefix("Problems")


def marked(user):
    return [(mark.line, mark.severity) for mark in user.tab.editor.marks]


def test_a_quick_check_follows_a_run_and_goes_stale(user):
    tab = user.open("Students per class")
    user.edit("Array.sum(values)", "values.length")
    assert len(user.run()) == 5
    user.until(lambda: problem_count(user) == " 1")
    text = said(problems(user, "Partial results change the row line 6"))
    [finding] = tab.insights.checking.answer.findings
    assert "reduce([1, 1, 1]) → 3 reduce([reduce([1, 1]), 1]) → 2" in text
    assert finding.cure.replace("`", "") in text
    assert "before the last change" not in text
    assert marked(user) == [(6, "error")]

    user.edit("var map", "\nvar map")
    assert "before the last change" not in said(problems(user, "the row line 7"))

    user.edit("values.length", "Array.sum(values)")
    problems(user, "from before the last change")
    assert (problem_count(user), marked(user)) == ("", [])
    user.click("Check")
    assert "40 documents" in said(problems(user, "No problem found"))


def test_a_check_that_tried_nothing_is_no_clean_pass_and_no_fault(user):
    tab = user.open("Students per class")
    user.write_function("map", "function () { if (this.class === 'none') emit(1, 1); }")
    user.press("F5")
    problems(user, "Reduce not checked")

    user.set_option("query", "{class: 'none'}")
    user.press("F5")
    assert said(problems(user, "no documents")).startswith("Not checked ")
    assert (problem_count(user), marked(user)) == ("", [])

    user.set_option("query", "")
    user.write_function("map", "function () { for (;;); }")
    tab.insights.checking.ask(partial(check_job, seconds=0.1))
    problems(user, "map was still running")


@pytest.mark.parametrize("button", ["Run", "Check"])
def test_a_failure_in_a_helper_leads_to_its_line(user, button):
    tab = user.open_script(HELPED.replace("return score", "return score.no.such"))
    user.click(button)
    page = problems(user, "failed line 4")
    assert "map, line 13" in said(page)
    assert (4, "error") in marked(user)
    press_button(page, "line 4")
    assert tab.editor.caret_line == 4


def test_a_fault_that_throws_in_a_helper_has_the_scripts_lines(user):
    user.open_script(HELPED.replace("return sum", "return {sum: values[0].toFixed(1)}"))
    user.click("Check")
    text = said(problems(user, "disagree"))
    assert set(re.findall(r"line (\d+)", text)) <= {"8", "16"}, text
    assert marked(user) in ([(8, "error")], [(16, "error")])


def test_a_hint_leads_to_its_line(user):
    tab = user.open_script(HELPED.replace("weight(this))", 'this.scoer + this["<b>x</b>"])'))
    user.run()
    page = problems(user, "Did you mean")
    user.settle()
    assert "score" in said(page)
    assert "<b>x</b>" in said(page)
    assert set(marked(user)) == {(13, "hint"), (13, "warning")}  # The rows have a NaN from there.
    press_button(page, "line 13")
    assert tab.editor.editor.hasFocus()
    assert tab.editor.caret_line == 13


def test_a_hint_about_a_helper_has_the_scripts_lines(user):
    user.open_script(HELPED.replace("student.score", "student.scoer * 2"))
    user.run()
    text = said(problems(user, "line"))
    assert {"3", "13"} >= set(re.findall(r"line (\d+)", text)) != set(), text


def test_one_click_puts_all_that_a_job_uses_into_scope_and_undo_takes_it_back(user):
    tab = user.open_script(OUTER)
    assert user.run() == []
    press_button(problems(user, "verdict"), "Add to scope")
    user.settle()
    assert "Not in scope" not in said(problems(user, ""))
    tab.editor.setFocus()
    user.press("Ctrl+Z")
    assert user.code == OUTER
    press_button(problems(user, "Not in scope"), "Add to scope")
    assert [key for key, _ in user.run()] == ["false", "true"]
    assert tab.view.isVisible()
    user.until(lambda: tab.insights.checking.answer)
    user.settle()
    assert (problem_count(user), marked(user)) == ("", [])


def test_a_loaded_function_joins_the_scope_that_is_there(user):
    user.path.with_name("marks.js").write_text("function passes(n) { return n >= 60; }")
    script = 'load("marks.js");\n' + OUTER[OUTER.index("function verdict") :]
    user.open_script(script.replace("{out:", "{scope: {verdict: verdict}, out:"))
    press_button(problems(user, "passes"), "Add to scope")
    assert [key for key, _ in user.run()] == ["false", "true"]


STEPS = """var LEAST = 0;
db.student_scores.mapReduce(
  function () { emit(this.class, this.score); },
  function (key, values) { return Array.avg(values); },
  {out: {inline: 1}}
);
db.student_scores.mapReduce(
  function () { emit(this.year, 1); },
  function (key, values) { return Array.sum(values); },
  {sort: {value: -1}, out: {inline: 1}}
);
"""


def test_every_step_is_listed_marked_and_reached_by_keys(user):
    tab = user.open_script(STEPS)
    user.run()
    count = tab.insights.problem_count
    user.until(
        lambda: count.text() == "2 problems" and not tab.insights.problems.analyzer.is_running
    )
    assert (problem_count(user), marked(user)) == (" 2", [(4, "error"), (10, "hint")])
    click(count)
    page = tab.insights.problems_page.content
    assert ["step 1 line 4" in said(page.rows[0]), "step 2 line 10" in said(page.rows[1])] == [1, 1]
    assert "What was tested Step 1: Mapped all 40" in said(page)
    user.press("Down")
    user.press("Return")
    lines = [tab.editor.caret_line]
    for keys in ("Shift+F4", "Shift+F4", "F4"):
        user.press(keys)
        lines.append(tab.editor.caret_line)
    assert lines == [10, 4, 10, 4]


def test_a_fix_of_an_earlier_step_is_one_step_to_undo_and_turns_the_list_green(user):
    tab = user.open_script(script := STEPS.replace("sort: {value: -1}, ", ""))
    user.run()
    tab.document.choose_step(0)
    user.settle()
    means = rows(tab.view)
    tab.document.choose_step(1)
    page = problems(user, "Fix it")
    assert "No problem" not in said(page)
    press_button(page, "Fix it")
    problems(user, "No problem found")
    assert (tab.insights.problem_count.text(), marked(user)) == ("No problems", [])
    user.run()
    tab.document.choose_step(0)
    user.settle()
    assert rows(tab.view) == means
    tab.editor.setFocus()
    user.press("Ctrl+Z")
    assert user.code == script
    user.until(lambda: not tab.insights.problem_count.isVisible())


def test_the_legend_names_every_part_of_the_bar(qtbot):
    qtbot.addWidget(bar := StageBar())
    bar.show_times({"read": 30, "map": 50, "reduce": 8, "other": 12})
    for width in range(bar.sizeHint().width(), 120, -10):
        bar.resize(width, 30)
        times, legend = bar.fitted()
        assert (list(legend), sum(times.values())) == (list(times), 100)
    assert "reduce" not in times


def test_check_needs_no_run_and_leads_to_the_key(user):
    tab = user.open("Students per class")
    user.write_function("reduce", COUNT)
    user.click("Check")
    press_button(problems(user, "Partial results"), "Preview this key")
    panel = tab.insights.preview_page.content
    user.until(lambda: panel.caption.text().startswith("Key "))
    assert not user.window.state.contents.history
    assert not user.window.state.changes.undo.enabled_actions()


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("weight(this))", "Math.random())", 13), ("return score", "return Math.random()", 4)],
)
def test_a_job_with_no_pipeline_has_its_line_marked(user, old, new, line):
    tab = user.open_script(HELPED.replace(old, new))
    user.click("Translate")
    assert user.tab is tab
    assert [(each.title, each.place.line) for each in tab.insights.problems.all] == [
        ("No pipeline", line)
    ]
    assert (tab.results.currentWidget(), tab.editor.caret_line) == (
        tab.insights.problems_page,
        line,
    )
    assert marked(user) == [(line, "warning")]
    user.edit("Math.random()", "1")
    assert marked(user) == []


@pytest.mark.parametrize("button", ["Check", "Translate", "Trace"])
def test_stop_ends_what_was_asked_for(user, button):
    tab = user.open("Students per class")
    user.write_function(
        "map", "function () { if (!/^(a+)+$/.test(this.class)) emit(this.class, 1); }"
    )
    user.run()
    # The pattern backtracks without end on this.
    user.db.command({"insert": "student_scores", "documents": [{"class": "a" * 60 + "!"}]})
    user.click(button, wait=False)
    user.until(user.window.commands[Action.STOP].isEnabled)
    user.click("Stop")
    user.until(
        lambda: tab.insights.problems.analyzer.of(0).hinting.asked
    )  # What follows a run restarts nothing.
    if button == "Check":
        assert problems(user, "Stopped")
    elif button == "Trace":
        assert tab.insights.tracer.panel.placeholder.heading.text() == "Stopped"
    else:
        assert (user.tab, tab.footer.statistics.isVisible()) == (tab, True)
    assert not user.window.commands[Action.STOP].isEnabled()


def test_background_work_does_not_hold_the_window_open(user):
    tab = user.open("Students per class")
    user.write_function("reduce", "(key, values) => { while (values.length < 3); return 1; }")
    user.run()
    user.until(lambda: tab.insights.checking.is_running)
    assert not user.window.commands[Action.STOP].isEnabled()
    assert user.window.close()


def test_a_forgotten_return_is_one_problem(user):
    tab = user.open("Students per class")
    user.write_function("reduce", "function (key, values) {\n  Array.sum(values);\n}")
    user.run()
    problems(user, "ends without returning")
    problems(user, "There is no return")
    assert [each.title for each in tab.insights.problems.all] == ["Undefined"]


def test_a_counterexample_with_long_results_is_not_clipped(user):
    user.window.resize(1280, 800)
    user.open("Students per class")
    user.write_function("map", "function () { emit(1, {at: new Date(1e9 * this.score), a: 1}); }")
    user.write_function("reduce", "function (key, values) { return values[0]; }")
    user.click("Check")
    page = problems(user, "Order changes the row")
    user.settle()
    cells = [cell for cell in page.rows[0].findChildren(QLabel, "code") if "ISO" in cell.text()]
    widest = [max(map(c.fontMetrics().horizontalAdvance, c.text().split())) for c in cells]
    assert [cell.width() >= width for cell, width in zip(cells, widest, strict=True)] == [True] * 4


def test_a_script_with_one_step_unchecked_is_partly_checked(user):
    user.open_script(STEPS + "db.nothing.mapReduce(function () {}, function () { return 1; });")
    user.click("Check")
    assert "Step 1: Mapped all 40" in said(problems(user, "Partly checked"))


def test_a_job_on_a_view_is_mended_by_one_click(user):
    user.db.command({"create": "all", "viewOn": "student_scores", "pipeline": []})
    user.open_script(HELPED.replace("db.student_scores", "db.all"))
    user.click("Run")
    press_button(problems(user, "is a view"), "Map the view here")
    user.settle()
    assert len(user.run()) == 5

    user.choose("View", "Refresh")
    user.set_input("student_scores")
    assert "runOn" not in user.code
    user.set_input("all")
    assert len(user.run()) == 5

    user.window.tabs.open(user.tab.source)
    user.window.opener.new_job()
    assert 'runOn: "client"' in user.code
