"""Check and translate."""

import json
from functools import partial

import pytest
from PySide6.QtWidgets import QApplication

from mapfold.core.insight.check.checking import check_job
from mapfold.gui.actions import Action
from mapfold.gui.tabs.job.statistics import StageBar
from tests.gui.user import click, click_link, paste, type_text

COUNT = "function (key, values) { return values.length; }"


def badge(user, text):
    shown = user.tab.insights.badge
    user.until(lambda: shown.isVisible() and shown.text() == text)
    return shown


def test_a_quick_check_follows_a_run_and_goes_stale(user):
    tab = user.open("Students per class")
    sound = tab.code["reduce"].code
    paste(tab.code["reduce"], COUNT)
    assert len(user.run()) == 5
    click(badge(user, "1 fault"))
    panel = tab.insights.check_page.content
    [finding] = tab.insights.checking.answer.findings
    for part in ("re-reduce", finding.counterexample, finding.cure):
        assert part in panel.sheet.toPlainText().replace("\u2028", "\n")
    assert not panel.notice.isVisible()

    paste(tab.code["reduce"], sound)
    badge(user, "Check is out of date")
    assert panel.notice.text() == "The job has changed since."
    user.click("Check again")
    badge(user, "No fault found")
    assert "40 documents" in panel.sheet.toPlainText()


def test_a_check_that_tried_nothing_is_no_clean_pass(user):
    tab = user.open("Students per class")
    paste(tab.code["map"], "function () { if (this.class === 'none') emit(1, 1); }")
    user.press("F5")
    assert badge(user, "Reduce not checked").property("tone") == "muted"
    paste(tab.code["map"], "function () { for (;;); }")
    tab.insights.checking.ask(partial(check_job, seconds=0.1))
    assert "map was still running" in badge(user, "Not checked").toolTip()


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
    paste(tab.code["reduce"], COUNT)
    user.click("Check")
    click_link(tab.insights.check_page.content.sheet, "Preview this key")
    panel = tab.insights.preview_page.content
    user.until(lambda: panel.caption.text().startswith("Key "))
    assert not user.window.state.contents.history
    assert not user.window.state.changes.undo.enabled_actions()


def test_a_pipeline_is_shown_and_copied_until_the_job_changes(user):
    tab = user.open("Students per class")
    user.press("F8")
    panel = tab.insights.translation_page.content
    assert "$group" in panel.pipeline.code
    assert "5 rows" in panel.compared.text()
    user.click("JSON")
    pipeline = json.loads(QApplication.clipboard().text())
    reply = user.db.command({"aggregate": "student_scores", "pipeline": pipeline, "cursor": {}})
    assert [[row["_id"], f"{row['value']:g}"] for row in user.db.rows(reply)] == user.run()
    user.click("Shell")
    assert QApplication.clipboard().text() == panel.pipeline.code
    user.click("Python")
    compile(QApplication.clipboard().text(), "copied", "exec")

    type_text(tab.code["reduce"], " ")
    assert panel.notice.isVisible()
    assert not panel.buttons["json"].isEnabled()


def test_a_job_with_no_pipeline_has_its_line_marked(user):
    tab = user.open("Students per class")
    paste(tab.code["map"], "function () {\n  emit(this.class, Math.random());\n}")
    user.click("Translate")
    text = tab.insights.translation_page.content.sheet.toPlainText()
    assert text.startswith("No pipeline  map, line 2\nemit(this.class, Math.random());")
    assert tab.code["map"].faulty_line == 2


@pytest.mark.parametrize("button", ["Check", "Translate", "Trace"])
def test_stop_ends_what_was_asked_for(user, button):
    tab = user.open("Students per class")
    paste(tab.code["map"], "function () { if (!/^(a+)+$/.test(this.class)) emit(this.class, 1); }")
    user.run()
    # The pattern backtracks without end on this.
    user.db.command({"insert": "student_scores", "documents": [{"class": "a" * 60 + "!"}]})
    user.click(button, wait=False)
    user.until(user.window.commands[Action.STOP].isEnabled)
    user.click("Stop")
    user.until(
        lambda: tab.insights.hint_finder.result.asked
    )  # What follows a run restarts nothing.
    assert tab.insights.pane.pages.currentWidget().content.placeholder.heading.text() == "Stopped"
    assert not user.window.commands[Action.STOP].isEnabled()


def test_background_work_does_not_hold_the_window_open(user):
    tab = user.open("Students per class")
    paste(tab.code["reduce"], "(key, values) => { while (values.length < 3); return 1; }")
    user.run()
    badge(user, "Checking…")
    assert not user.window.commands[Action.STOP].isEnabled()
    assert user.window.close()
