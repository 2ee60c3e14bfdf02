"""How a job's tab shares out a small window, and what its footer says."""

import pytest

from mapfold.core.browsing.rows import Rows
from mapfold.core.jobs.execution import Outcome
from mapfold.core.mapreduce.job import Job
from mapfold.gui.tabs.job.statistics import Statistics
from tests.gui.user import paste

TIMES = {"read": 900, "map": 40, "reduce": 300, "finalize": 50, "write": 60, "other": 70}


@pytest.fixture
def tab(user):
    user.window.resize(1280, 800)
    return user.open("Mean order by region")


def test_three_editors_make_room_for_rows(user, tab):
    user.run()
    table = tab.view.table
    user.until(lambda: table.viewport().height() >= 6 * table.rowHeight(0))


def test_hidden_code_comes_back_when_asked_or_at_fault(user, tab):
    user.click("Hide code")
    user.run()
    assert not tab.code.isVisible()
    user.click("Show code")
    paste(tab.code["map"], "function () { fail(); }")
    user.click("Hide code")
    user.click("Run")
    assert tab.code["map"].hasFocus()
    assert tab.results.code_switch.text() == "Hide code"


def test_many_hints_leave_the_preview_most_of_the_pane(user, tab):
    user.click("Preview")
    paste(tab.code["map"], "function () { emit(this.regoin, [this.totl, this.staus, this.itme]); }")
    paste(tab.code["reduce"], "function (key, values) { return values[0]; }")
    user.run()
    hint_finder, pane = tab.insights.hint_finder, tab.insights.pane
    user.until(lambda: hint_finder.result.answer)
    assert len(hint_finder.list.rows) >= 4
    user.until(lambda: 100 < hint_finder.list.height() < 0.6 * pane.pages.height())


def test_progress_tells_that_keys_are_sorted_once_all_is_mapped(tab):
    said = []
    for done, total in ((0, 0), (5, 9), (9, 9)):
        tab.results.show_progress("map", done, total)
        said.append(tab.results.progress.caption.text())
    assert said == ["Mapping… 0", "Mapping… 5 of 9", "Sorting the keys…"]


@pytest.mark.parametrize(("size", "said"), [(600, ""), (2_000_000, "· slower path: map counts")])
def test_the_footer_has_room_for_the_stages_and_the_reason(qtbot, size, said):
    qtbot.addWidget(footer := Statistics())
    counts = dict.fromkeys(("input", "emit", "reduce", "output"), size)
    plan = {"workers": 1, "folds": False, "spilled": 0, "fields": None, "reason": "map counts"}
    footer.show_outcome(Outcome(Job(), Rows(iter([])), counts, 1420, TIMES, plan))
    footer.resize(880, 40)
    with qtbot.waitExposed(footer):
        footer.show()
    assert footer.reason.shown == said
    assert {"read", "map", "reduce"} <= set(footer.stages.fitted()[1])
