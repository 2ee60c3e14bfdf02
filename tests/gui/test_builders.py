from datetime import datetime

import pytest
from bson import Decimal128, Int64, ObjectId, Regex
from PySide6.QtWidgets import QAbstractButton, QApplication, QCalendarWidget, QToolButton

from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_document
from mapfold.core.namespace import Namespace
from mapfold.gui.query.bar import QueryBar
from mapfold.gui.widgets.values import ValueEditor
from tests.gui.user import click, pick, press, retype, select

SHOPS = [
    {"town": "<b>x</b>", "at": datetime(2025, 1, 31, 9), "g": [{"mark": "A", "score": 30}]},
    {"town": "Bronx", "g": [{"mark": "A", "score": 5}, {"mark": "B", "score": 25}]},
]


def push(parent, caption):
    buttons = parent.findChildren(QAbstractButton)
    click(next(b for b in buttons if b.isVisible() and b.text().strip() == caption))
    QApplication.processEvents()


def fill(row, field, operator, text):
    retype(row.field, field)
    select(row.operator, operator)
    retype(row.value.line, text)
    row.value.completer.popup().hide()


@pytest.fixture
def shops(user):
    user.db.command({"insert": "shops", "documents": [dict(shop) for shop in SHOPS]})
    return Namespace("test", "shops")


@pytest.fixture
def bar(user, shops, qtbot):
    bar = QueryBar(user.window.state, shops)
    qtbot.addWidget(bar)
    bar.resize(1000, 340)
    with qtbot.waitActive(bar):
        bar.show()
    click(bar.builder.toggle)
    user.wait()
    return bar


@pytest.mark.parametrize("label", ["Order No.", "to.St. No."])
def test_a_field_with_a_dot_in_its_name_is_offered_and_filters(user, bar, label):
    orders = [{"Order No.": n, "to": {"St. No.": n}} for n in range(4)]
    user.db.command({"insert": "shops", "documents": orders})
    user.window.state.contents.written.emit(Namespace("test", "shops"))
    for operator, text, matches in (("is above", "1", 2), ("is", "3", 1)):
        click(bar.builder.toggle)
        click(bar.builder.toggle)
        user.wait()
        [row] = bar.builder.root.rows
        if bar.text():
            assert (row.field.currentText(), row.operator.currentText()) == (label, "is above")
        else:
            pick(row.field, label)
        fill(row, label, operator, text)
        query = parse_document(bar.text())
        assert user.db.command({"count": "shops", "query": query})["n"] == matches


def test_conditions_on_an_array_apply_to_one_element_unless_unticked(bar):
    root = bar.builder.root
    fill(root.rows[0], "g.mark", "is", "A")
    push(root, "Add condition")
    fill(root.rows[1], "g.score", "is above", "20")
    assert bar.text() == '{g: {$elemMatch: {mark: "A", score: {$gt: 20}}}}'
    press(root.same_element, "Space")
    assert bar.text() == '{"g.mark": "A", "g.score": {$gt: 20}}'
    click(root.rows[0].remove)
    assert bar.text() == '{"g.score": {$gt: 20}}'


def test_groups_nest_and_lists_are_typed_with_commas(bar):
    push(bar, "Add group")
    first, second = bar.builder.root.rows[1].rows
    fill(first, "town", "is one of", 'Bronx, "a, b"')
    fill(second, "town", "starts with", "q")
    assert bar.text() == '{$or: [{town: {$in: ["Bronx", "a, b"]}}, {town: /^q/i}]}'


def test_typed_text_becomes_rows_and_an_edit_keeps_the_rest(bar):
    retype(bar.line, '{at: {$gt: ISODate("2025-01-01")}, url: /^http/, n: {$mod: [2, 0]}, e: ""')
    assert bar.builder.root is None
    press(bar.line, "}")
    at, url, *_ = bar.builder.root.rows
    assert (at.operator.currentText(), at.value.line.text()) == ("is above", "2025-01-01")
    retype(url.value.line, "^ftp")
    assert bar.text() == (
        '{at: {$gt: ISODate("2025-01-01T00:00:00Z")}, url: /^ftp/, n: {$mod: [2, 0]}, e: ""}'
    )


def test_frequent_values_and_days_are_picked(bar):
    [row] = bar.builder.root.rows
    pick(row.field, "town")
    click(row.value.line.findChild(QToolButton))
    popup = row.value.completer.popup()
    texts = [popup.model().index(n, 0).data() for n in range(2)]
    spot = popup.visualRect(popup.model().index(texts.index("<b>x</b>"), 0)).center()
    click(popup.viewport(), spot)
    assert bar.filter() == {"town": "<b>x</b>"}
    pick(row.field, "at")
    click(row.value.line.findChild(QToolButton))
    press(row.findChild(QCalendarWidget).focusProxy(), "Return")
    assert bar.filter() == {"at": {"$gte": datetime(2025, 1, 31), "$lt": datetime(2025, 2, 1)}}


def test_a_row_that_cannot_be_read_stops_the_query(bar):
    fill(bar.builder.root.rows[0], "g.score", "is", "2x")
    with pytest.raises(Error, match="“2x” is not a number"):
        bar.filter()


def test_tab_goes_through_new_rows_in_order(bar):
    push(bar, "Add condition")
    first, second = bar.builder.root.rows
    first.field.setFocus()
    for expected in (first.operator, first.value.line, first.value.kind, first.remove):
        press(bar.focusWidget(), "Tab")
        assert bar.focusWidget() is expected
    press(first.remove, "Tab")
    assert bar.focusWidget() is second.field


def test_sort_and_shown_fields(bar, qtbot):
    push(bar, "Add sort")
    [key] = bar.shape.keys
    pick(key.field, "town")
    with qtbot.waitSignal(bar.submitted):
        select(key.direction, "descending")
    menu = bar.shape.menu
    for path in ("g.mark", "g"):
        menu.popup(bar.pos())
        [action] = [action for action in menu.actions() if action.text() == path]
        click(menu, menu.actionGeometry(action).center())
    assert (bar.typed().sort, bar.typed().projection) == ((("town", -1),), {"g": 1})


def test_a_condition_is_added_once_and_never_over_broken_text(bar):
    for _ in range(2):
        bar.add_condition(("town",), "Bronx")
    bar.add_condition("n", {"$lt": 3})
    assert bar.text() == '{town: "Bronx", n: {$lt: 3}}'
    retype(bar.line, "{town: ")
    bar.add_condition("n", 1)
    assert bar.text() == "{town: "


def test_complete_rows_apply_by_themselves(user, qtbot):
    tab = user.open("orders")
    everything = tab.tally.text()
    fill(tab.query.builder.root.rows[0], "total", "is above", "20")
    matches = sum(order["total"] > 20 for order in user.stored("orders"))
    qtbot.waitUntil(lambda: tab.tally.text() == f"{matches:,} of {everything}")
    click(tab.query.builder.root.rows[0].remove)
    qtbot.waitUntil(lambda: tab.tally.text() == everything)


def test_the_builder_starts_open_and_stays_as_it_is_left(user):
    builder = user.open("orders").query.builder
    assert builder.isVisible()
    click(builder.toggle)
    assert not user.open("student_scores").query.builder.isVisible()


@pytest.mark.parametrize(
    ("field", "offered"),
    [
        ("town", {"contains", "is above"}),
        ("g.score", {"is above"}),
        ("at", {"is above", "is on the day"}),
        ("g", set()),
        ("unknown", {"contains", "is above", "is on the day"}),
    ],
)
def test_operators_suit_the_field(bar, field, offered):
    [row] = bar.builder.root.rows
    retype(row.field, field)
    captions = ("contains", "is above", "is on the day")
    assert {caption for caption in captions if row.operator.findText(caption) >= 0} == offered


def test_a_typed_operator_is_kept_though_it_does_not_suit(bar):
    retype(bar.line, "{at: /^2/}")
    assert bar.builder.root.rows[0].operator.currentText() == "matches pattern"


def test_a_job_has_the_same_builder(user):
    bar = user.open("Mean order by region").bar
    user.settle()
    click(bar.order)
    user.wait()
    fill(bar.input_popup.builder.root.rows[0], "total", "is at least", "20")
    assert bar.query.text() == "{total: {$gte: 20}}"
    user.until(lambda: "query: {total: {$gte: 20}}," in user.code)


@pytest.mark.parametrize(
    "value",
    [
        *(0.0, 7, Int64(2**62 + 1), Decimal128("1.10"), "", " 1 ", "two\nlines", True, None),
        *(datetime(2025, 1, 2, 3, 4, 5, 6000), ObjectId("ab" * 12), [1, {"a": 2.0}], Regex("a")),
    ],
    ids=repr,
)
def test_an_editor_gives_back_its_value_and_type(qtbot, value):
    editor = ValueEditor(value)
    qtbot.addWidget(editor)
    assert repr(editor.value()) == repr(value)
