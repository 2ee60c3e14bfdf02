"""The view of the rows that differ between two results."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mapfold.core.browsing.rows import Rows
from mapfold.core.comparing.changes import ChangeCounts
from mapfold.core.errors import Error
from mapfold.gui.actions import Action
from mapfold.gui.state.tasks import Tasks
from mapfold.gui.tabs.script.changes.view import ChangesView

BEFORE = {"a": {"n": 1, "risk": 3}, "b": {"n": 2, "risk": 4}, "c": {"n": 3, "risk": 5}}
AFTER = {"a": {"n": 1, "risk": "3"}, "b": {"n": 2, "risk": 4}, "d": {"n": 4, "risk": "=1"}}


class Endless:
    def documents(self, order, watch):
        yield from ({"_id": key} for key in range(10**12))


class Failing:
    def documents(self, order, watch):
        yield {"_id": 1}
        raise Error(6, "the server has gone")


def rows(values):
    return Rows({"_id": key, "value": value} for key, value in values.items())


@pytest.fixture
def view(qtbot):
    tasks = Tasks()
    view = ChangesView(tasks)
    qtbot.addWidget(view)
    view.resize(520, 600)
    view.show()
    yield view
    tasks.close()


@pytest.fixture
def compare(view, qtbot):
    def run(before, after):
        with qtbot.waitSignal(view.summarised) as summary:
            view.compare(rows(before), rows(after), "Pinned", "Latest")
        return summary.args

    return run


def grid(view, role=Qt.ItemDataRole.DisplayRole):
    model = view.model
    columns = range(model.columnCount())
    return [[model.index(row, n).data(role) for n in columns] for row in range(model.rowCount())]


def test_rows_stand_side_by_side_with_what_differs_marked(view, compare, qtmodeltester):
    summary = compare(BEFORE, AFTER)
    assert summary == [ChangeCounts(1, 1, 1, 1), "1 changed, 1 added, 1 removed"]
    assert grid(view) == [["a", "3", '"3"', "1"], ["c", "5", "", "3"], ["d", "", "=1", "4"]]
    marks = grid(view, Qt.ItemDataRole.DecorationRole)
    assert [mark is not None for mark in marks[0]] == [False, False, True, False]
    signs = [view.model.headerData(row, Qt.Orientation.Vertical) for row in range(3)]
    assert signs == ["≠", "\N{MINUS SIGN}", "+"]
    assert not view.differences.isVisible()
    qtmodeltester.check(view.model)


def test_a_filter_shows_one_kind_until_it_is_clicked_again(view, compare, qtbot):
    compare(BEFORE, AFTER)
    for kind, keys in [("added", "d"), ("removed", "c"), ("removed", "acd")]:
        qtbot.mouseClick(view.filters[kind], Qt.MouseButton.LeftButton)
        assert [row[0] for row in grid(view)] == list(keys)


def test_copying_gives_a_sheet_with_a_header(view, compare, qtbot):
    compare(BEFORE, AFTER)
    assert not view.enabled_actions()
    view.table.selectRow(2)
    with qtbot.waitSignal(QApplication.clipboard().dataChanged):
        view.enabled_actions()[Action.COPY]()
    assert QApplication.clipboard().text().split("\n") == [
        "change\t_id\tvalue.risk before\tvalue.risk after\tvalue.n",
        "added\td\t\t'=1\t4",
    ]


def test_a_difference_within_an_array_is_listed(view, compare):
    compare({1: list(range(900))}, {1: [*range(899), -1]})
    assert view.differences.isVisible()
    item = view.differences.topLevelItem(0)
    assert [item.text(section) for section in range(3)] == ["value.899", "899", "-1"]


def test_the_latest_comparison_wins(view, compare):
    view.compare(Endless(), Endless(), "", "")
    assert compare(BEFORE, BEFORE) == [ChangeCounts(unchanged=3), "No row changed"]
    assert view.placeholder.isVisible()
    assert view.placeholder.heading.text() == "No row changed"


def test_stopping_and_failing_leave_no_old_rows(view, compare, qtbot):
    compare(BEFORE, AFTER)
    view.compare(Endless(), Endless(), "", "")
    view.stop.trigger()
    assert (view.placeholder.heading.text(), grid(view)) == ("The comparison was stopped", [])
    view.compare(Failing(), rows({}), "", "")
    qtbot.waitUntil(lambda: view.placeholder.advice.text() == "the server has gone")


def test_numbers_are_rounded_unless_that_hides_their_difference(view, compare):
    compare({"a": 1000 / 3, "b": 10.00001}, {"a": 4000 / 3, "b": 10.00002})
    assert grid(view) == [["a", "333.33", "1,333.33"], ["b", "10.00001", "10.00002"]]
