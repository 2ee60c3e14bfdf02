"""Did my edit change any row? A job's rows from one run to the next."""

import pytest
from PySide6.QtCore import Qt

from tests.gui.user import click, rows

SCRIPT = """\
db.student_scores.mapReduce(function () { emit(this._id, this._id); }, (k, v) => v[0], {
  query: {_id: {$in: [1, 2, 3]}}, out: {inline: 1}
});
"""


@pytest.fixture
def tab(user):
    return user.open_script(SCRIPT)


def rerun(user):
    """What the footer then says of the changes."""
    user.run()
    user.settle()
    return user.tab.comparer.summary.text()


@pytest.mark.parametrize("out", ["{inline: 1}", "'ids'"])
def test_a_rerun_counts_the_changes_and_shows_them(user, tab, out):
    user.edit("{inline: 1}", out)
    assert rerun(user) == ""
    assert rerun(user) == "No row changed"
    user.edit("[1, 2, 3]", "[2, 3, 4]")
    user.edit("this._id);", "this._id == 3 ? 0 : this._id);")
    assert rerun(user) == "1 changed, 1 added, 1 removed"
    click(tab.comparer.summary)
    changes = tab.comparer.page.content
    assert (changes.isVisible(), changes.model.rowCount()) == (True, 3)


def test_a_pinned_run_stays_the_baseline(user, tab):
    rerun(user)
    user.choose("Job", "Pin or unpin the baseline")
    user.edit("[1, 2, 3]", "[1]")
    assert rerun(user) == rerun(user) == "2 removed"
    click(tab.comparer.pin)
    user.settle()
    assert tab.comparer.summary.text() == "No row changed"


def test_a_run_in_the_timeline_becomes_the_baseline(user, tab):
    rerun(user)
    user.edit("[1, 2, 3]", "[1]")
    rerun(user)
    rerun(user)
    user.choose("Job", "Timeline")
    user.dialog.list.setCurrentRow(2)
    user.click("Use as baseline")
    user.settle()
    assert tab.comparer.summary.text() == "2 removed"


def test_rows_keep_their_sort_and_look_stale_only_while_the_code_differs(user, tab):
    user.run()
    tab.view.table.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    user.edit("3]", "3, 4]")
    assert tab.results.veil.isVisible()
    user.press("Ctrl+Z")
    user.settle()
    assert not tab.results.veil.isVisible()
    user.edit("3]", "3, 4]")
    assert [key for key, _ in user.run()] == ["4", "3", "2", "1"]
    assert not tab.results.veil.isVisible()


def test_a_failed_run_is_no_baseline(user, tab):
    rerun(user)
    user.edit("emit(", "omit(")
    rerun(user)
    assert len(rows(tab.view)) == 3
    user.edit("omit(", "emit(")
    assert rerun(user) == "No row changed"


def test_no_row_changed_is_not_said_of_an_edit_that_fails(user, tab):
    rerun(user)
    assert (rerun(user), tab.comparer.veil.text) == ("No row changed", "")
    user.edit("emit(", "fail(")
    assert not tab.comparer.summary.isEnabled()
    rerun(user)
    user.show_page("Changes")
    assert not tab.comparer.summary.isVisible()
    assert tab.comparer.veil.isVisible()
    assert tab.comparer.veil.text == "The code has changed since this run."
