"""How a job's tab shares out a small window, and what its footer says."""

import pytest

from mapfold.core.browsing.rows import Rows
from mapfold.core.jobs.execution import Outcome
from mapfold.core.mapreduce.job import Job
from mapfold.gui.tabs.script.statistics import Statistics
from tests.gui.user import click, place_of, press

TIMES = {"read": 900, "map": 40, "reduce": 300, "finalize": 50, "write": 60, "other": 70}


@pytest.fixture
def tab(user):
    user.window.resize(1280, 800)
    return user.open("Mean order by region")


def test_a_run_and_a_failure_move_nothing(user, tab):
    def places():
        user.settle()
        return [place_of(part) for part in (tab.bar.query, tab.editor, tab.results, tab.footer)]

    before = places()
    user.run()
    assert places() == before
    user.write_function("map", "function () { fail(); }")
    user.set_output("Merge into", "a_collection_with_a_very_long_name")
    user.run()
    assert places() == before


def test_the_rows_controls_stay_within_a_narrow_pane(user, tab):
    user.run()
    user.window.resize(1000, 700)
    user.wait()
    for part in (tab.view.finder, tab.view.table):
        assert place_of(tab.results).contains(place_of(part))


def test_a_pane_that_was_hidden_comes_back_to_show_a_failure(user, tab):
    user.choose("View", "Maximise the code")
    user.write_function("map", "function () { fail(); }")
    assert not tab.results.isVisible()
    user.run()
    assert tab.insights.problems_page.isVisible()


def test_the_tab_key_reaches_every_part_from_top_to_bottom(user, tab):
    user.write("var LEAST = 1;\n" + user.code * 2)
    user.run()
    bar, code = tab.bar, tab.code
    wanted = [bar.input, bar.query, bar.order, bar.output, code.jumps["map"], code.steps.tabs]
    wanted += [code.editor.editor, code.parameters.fields["LEAST"], tab.results.tabBar()]
    wanted += [tab.view.table, tab.comparer.pin]
    bar.input.setFocus()
    met = []
    for _ in range(60):
        met.append(focused := user.window.focusWidget())
        press(focused, "Escape" if focused is code.editor.editor else "Tab")
    assert [part for part in dict.fromkeys(met) if part in wanted] == wanted


def test_the_input_popup_shows_the_whole_builder(user, tab):
    user.settle()
    click(tab.bar.order)
    builder = tab.bar.input_popup.builder
    user.until(lambda: builder.root and builder.height() >= builder.widget().sizeHint().height())
    assert not builder.horizontalScrollBar().isVisible()
    tab.bar.input_popup.hide()


def test_progress_tells_that_keys_are_sorted_once_all_is_mapped(tab):
    said = []
    for done, total in ((0, 0), (5, 9), (9, 9)):
        tab.footer.show_progress("map", done, total)
        said.append(tab.footer.progress.caption.text())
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


def test_a_toast_is_clear_of_the_footer(user, tab):
    user.set_output("Replace", "means")
    user.run()
    assert user.window.toast.isVisible()
    assert not place_of(user.window.toast).intersects(place_of(tab.footer))
