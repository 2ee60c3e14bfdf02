import csv
import io
import random
import tracemalloc
from datetime import datetime

import pytest
from bson import Binary, Code, DatetimeMS, Decimal128, Int64, MinKey, ObjectId, Regex, Timestamp
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mapfold.core.browsing.copying import sheet_text
from mapfold.core.browsing.pages import Pages
from mapfold.core.browsing.places import ValuePosition
from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import PAGE_SIZE, Query
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.namespace import Namespace
from mapfold.core.transfer.tables.formulas import guarded
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.tasks import Tasks
from tests.gui.user import click, press, retype

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
SHOP = {"_id": 7, "name": "<b>x</b>", "grades": [{"score": 2.0}, {"score": 9.0, "tags": ["a"]}]}


def centre(grid, row, column):
    return grid.visualRect(grid.model().index(row, column)).center()


def double_click(grid, row, column):
    click(grid.viewport(), centre(grid, row, column))
    QTest.mouseDClick(grid.viewport(), LEFT, PLAIN, centre(grid, row, column))


def choose(grid, row, column, caption):
    point, port = centre(grid, row, column), grid.viewport()
    QTest.mouseClick(port, Qt.MouseButton.RightButton, PLAIN, point)
    reason = QContextMenuEvent.Reason.Mouse
    QApplication.sendEvent(port, QContextMenuEvent(reason, point, port.mapToGlobal(point)))
    menu = QApplication.activePopupWidget()
    [action] = [action for action in menu.actions() if action.text().replace("&", "") == caption]
    click(menu, menu.actionGeometry(action).center())


def texts(grid):
    model = grid.model()
    columns = range(model.columnCount())
    return [[model.index(row, n).data() for n in columns] for row in range(model.rowCount())]


def switch(view, mode):
    click(view.panes.switch.buttons[mode])


def heard(signal):
    calls = []
    signal.connect(lambda *arguments: calls.append(arguments))
    return calls


@pytest.fixture
def show(qtbot):
    tasks = Tasks()
    view = DocumentView(tasks)
    qtbot.addWidget(view)
    view.resize(800, 400)
    with qtbot.waitActive(view):
        view.show()

    def show(documents):
        with qtbot.waitSignal(view.model.loaded):
            view.load(Rows(documents), ("Empty", "Add some."))
        view.setFocus()
        return view

    yield show
    tasks.close()


@pytest.fixture
def settle(qtbot):
    return lambda view: qtbot.waitUntil(lambda: not view.model.tasks.busy)


def test_the_tree_shows_values_with_their_types(show):
    view = show([{"a": None, "b": "", "<b>x</b>": Int64(2**63 - 1), "d": [1]}])
    switch(view, Action.SHOW_TREE)
    fields = view.panes.tree.topLevelItem(0).branches()
    assert [[field.text(n) for n in range(3)] for field in fields] == [
        ["a", "null", "null"],
        ["b", '""', "string"],
        ["<b>x</b>", "9223372036854775807", "long"],
        ["d", "[1]", "array, 1 item"],
    ]


def test_the_tree_groups_a_long_array(show):
    view = show([{"a": list(range(25_000))}])
    switch(view, Action.SHOW_TREE)
    view.panes.reveal(ValuePosition(0, ("a", "12345")))
    item = view.panes.tree.currentItem()
    assert (item.text(1), item.parent().text(0)) == ("12345", "12300 … 12399")


def test_json_reads_back_as_the_document(show):
    view = show([SHOP])
    switch(view, Action.SHOW_JSON)
    assert repr(parse_literal(view.panes.listing.toPlainText())) == repr(SHOP)


def test_the_pager_reaches_every_document(show, settle):
    view = show([{"n": n} for n in range(PAGE_SIZE + 1)])
    switch(view, Action.SHOW_JSON)
    while view.panes.pager.next.isEnabled():
        click(view.panes.pager.next)
        settle(view)
    assert view.panes.listing.toPlainText() == f"{{n: {PAGE_SIZE}}}"


def test_the_selection_follows_from_view_to_view(show):
    view = show([{"n": n} for n in range(60)])
    view.panes.reveal(ValuePosition(40, ("n",)))
    for mode in (Action.SHOW_TREE, Action.SHOW_JSON, Action.SHOW_TABLE):
        switch(view, mode)
        assert view.selected_documents() == [{"n": 40}]
        assert view.panes.pane.current_place().row == 40


def test_stepping_in_and_out(show, settle):
    view = show([SHOP])
    nested = view.panes.nested
    double_click(view.table, 0, 2)
    settle(view)
    assert texts(nested) == [["2", "–"], ["9", '["a"]']]
    double_click(nested, 1, 1)
    settle(view)
    assert (texts(nested), nested.current_place()) == (
        [["a"]],
        ValuePosition(0, ("grades", "1", "tags", "0")),
    )
    press(nested, "Backspace")
    settle(view)
    assert texts(nested) == [["9"], ['["a"]']]
    click(view.panes.breadcrumbs.buttons[0])
    assert view.table.isVisible()


def test_filtering_by_a_value_leaves_out_array_positions(show, settle):
    view = show([SHOP])
    view.can_filter = True
    requests = heard(view.filter_requested)
    choose(view.table, 0, 2, "Step into")
    settle(view)
    choose(view.panes.nested, 1, 0, "Filter by this value")
    choose(view.panes.nested, 0, 1, "Filter by this value")
    assert requests == [(("grades", "score"), 9.0), (("grades", "tags"), MISSING)]


@pytest.mark.parametrize("mode", [Action.SHOW_TABLE, Action.SHOW_TREE, Action.SHOW_JSON])
def test_find_reads_on_and_starts_again(show, settle, mode):
    documents = [{"n": n, "deep": [{"s": "hay"}]} for n in range(1500)]
    documents[3]["deep"][0]["s"] = documents[1401]["deep"][0]["s"] = "x" * 500 + "Needle"
    view = show(documents)
    switch(view, mode)
    retype(view.finder, "needle")
    for row in (3, 1401, 3):
        press(view.finder, "Return")
        settle(view)
        assert view.finding.text() == f"Row {row + 1:,}, deep.0.s"
        assert view.selected_documents() == [documents[row]]
    retype(view.finder, "absent\n")
    settle(view)
    assert view.finding.text() == "Not found"


@pytest.mark.parametrize(
    ("before", "typed", "after"),
    [
        (0.0, "3", 3.0),
        (Int64(1), "9223372036854775807", Int64(2**63 - 1)),
        ("a", "12", "12"),
        (datetime(2020, 1, 1), "2025-01-02 03:04", datetime(2025, 1, 2, 3, 4)),
        (None, "4", 4.0),
    ],
)
def test_an_edit_keeps_the_type(show, before, typed, after):
    view = show([{"_id": 1, "v": before}, {"_id": 2, "v": 1.5}])
    view.editable, edits = True, heard(view.edited)
    double_click(view.table, 0, 1)
    retype(view.focusWidget(), typed + "\n")
    assert repr(edits) == repr([({"_id": 1, "v": before}, ("v",), after)])
    assert view.table.hasFocus()
    assert view.editor.isHidden()


def test_unreadable_text_stays_through_a_click_and_a_reload(show, settle):
    view = show([{"_id": n, "v": n} for n in range(9)])
    view.editable, edits = True, heard(view.edited)
    double_click(view.table, 0, 1)
    retype(view.editor.field.line, "many\n")
    double_click(view.table, 8, 1)
    view.reload()
    settle(view)
    assert view.editor.error_label.isVisible()
    assert (view.editor.field.line.text(), edits) == ("many", [])
    retype(view.editor.field.line, "5")
    view.table.setFocus()
    assert edits == [({"_id": 0, "v": 0}, ("v",), 5)]


def test_keys_edit_cancel_open_and_delete(show):
    view = show([SHOP])
    view.editable = True
    edits, opened, deleted = map(heard, (view.edited, view.opened, view.delete_requested))
    switch(view, Action.SHOW_TREE)
    view.panes.reveal(ValuePosition(0, ("grades", "1", "score")))
    press(view.panes.tree, "Delete")
    for ending in ("Escape", "Return"):
        press(view.panes.tree, "F2")
        retype(view.editor.field.line, "1")
        press(view.editor.field.line, ending)
    assert (edits, deleted) == ([(SHOP, ("grades", "1", "score"), 1.0)], [()])
    switch(view, Action.SHOW_TABLE)
    double_click(view.table, 0, 0)
    press(view.table, "Delete")
    assert (opened, deleted) == ([(SHOP,)], [(), ()])


def test_a_reload_stays_in_place(show, settle):
    documents = [{"_id": n, "a": [n]} for n in range(3 * PAGE_SIZE)]
    view = show(documents)
    retype(view.finder, "450\n")
    settle(view)
    view.table.setColumnWidth(0, 300)
    scroll = view.table.verticalScrollBar().value()
    double_click(view.table, 450, 1)
    settle(view)
    documents[450] = {"_id": 450, "a": ["new"]}
    view.model.source.documents = Rows(documents).documents  # Rows keeps its own copy.
    view.reload()
    settle(view)
    assert texts(view.panes.pane) == [["new"]]
    press(view.panes.nested, "Escape")
    assert (view.table.verticalScrollBar().value(), view.table.columnWidth(0)) == (scroll, 300)
    assert view.selected_documents() == [documents[450]]


def test_a_query_sorts_and_projects(user):
    query = Query(user.db, Namespace("test", "student_scores"), {}, {"_id": -1}, {"_id": 1})
    found = list(query.documents(None, Watch()))
    assert found == sorted(({"_id": row["_id"]} for row in found), key=lambda r: r["_id"])[::-1]


def test_scattered_cells_stay_in_their_columns(show):
    view = show([{"a": "=1+1", "b": 2}, {"a": 3, "b": 4}, {"a": 5, "b": -6}])
    for cell in ((0, 0), (2, 1)):
        control = Qt.KeyboardModifier.ControlModifier
        QTest.mouseClick(view.table.viewport(), LEFT, control, centre(view.table, *cell))
    view.table.copy()
    assert QApplication.clipboard().text() == "'=1+1\t\n\t-6"


def test_any_text_survives_copying():
    chance = random.Random(5)
    rows = [["".join(chance.choices("a\t\r\n\"'= ", k=4)) for _ in "ab"] for _ in range(500)]
    pasted = csv.reader(io.StringIO(sheet_text(rows), newline=""), "excel-tab")
    assert list(pasted) == [list(map(guarded, row)) for row in rows]


def test_pages_keep_every_type_and_little_memory():
    odd = [Binary(b"x", 5), Code("f", {"a": 1}), DatetimeMS(-(2**60)), Decimal128("0.10")]
    odd += [Int64(1), MinKey(), ObjectId(), Regex("a", "i"), Timestamp(1, 2), -0.0]
    tracemalloc.start()
    pages = Pages(({"n": n, "text": f"{n:2000}", "odd": odd} for n in range(10_000)), {})
    pages.read_to(10_001, Watch())
    assert all(pages.document(n)["n"] == n for n in range(0, 10_000, 150))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 5_000_000
    assert shell_text(pages.document(5000)["odd"]) == shell_text(odd)


@pytest.mark.parametrize("mode", [Action.SHOW_TREE, Action.SHOW_JSON])
def test_the_selection_is_the_document_on_show_after_a_reload(show, settle, mode):
    view = show([{"n": n} for n in range(60)])
    view.panes.reveal(ValuePosition(3, ("n",)))
    switch(view, mode)
    view.panes.reveal(ValuePosition(25))
    assert view.selected_documents() == [{"n": 25}]
    view.reload()
    settle(view)
    assert view.selected_documents() == [{"n": 25}]
