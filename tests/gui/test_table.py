"""The table's header, its columns' layout, and filters and groups of a result."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from mapfold.core.transfer.importing import import_file
from tests.gui.user import click, headers, press, retype, rows, select

LEFT = Qt.MouseButton.LeftButton
JOB = """db.orders.mapReduce(
  function () { emit({id: this._id, region: this.region}, {third: this.total / 3, one: 1}); },
  function (key, values) { return values[0]; }, {out: {inline: 1}});"""


@pytest.fixture
def result(user):
    user.window.resize(1280, 800)
    view = user.open_script(JOB).view
    user.run()
    return view


def choose(user, name, entry):
    table, section = user.tab.view.table, headers(user.tab.view).index(name)
    table.scroll_to_column(user.tab.view.model.columns[section])
    click(table.header.viewport(), table.header.mark_rect(section).center())
    menu = QApplication.activePopupWidget()
    [action] = [each for each in menu.actions() if each.text().replace("&", "") == entry]
    assert action.isEnabled()
    # Offscreen, the focus that returns from a menu would close the panel that the menu opens.
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
    menu.close()
    user.wait()
    user.regain_focus()
    action.trigger()
    user.wait()


def narrow(user, name, operator, typed):
    choose(user, name, "Filter…")
    popup = QApplication.activePopupWidget()
    select(popup.operator, operator)
    popup.value.line.setText(typed)
    press(popup.value.line, "Return")
    user.wait()


def drag(widget, start, end):
    QTest.mousePress(widget, LEFT, pos=start)
    for point in ((start + end) / 2, end):
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, LEFT, pos=end)


def cell(view, row, column):
    return view.table.visualRect(view.model.index(row, column)).center()


def wide(user, columns=40):
    documents = [{"_id": n, **{f"f{k}": n * k for k in range(columns)}} for n in range(60)]
    user.db.command({"delete": "orders", "deletes": [{"q": {}, "limit": 0}]})
    user.db.command({"insert": "orders", "documents": documents})
    return user.open("orders").view


def test_a_filter_narrows_all_of_a_result_and_outlasts_a_run(user, result):
    wanted = [order for order in user.stored("orders") if order["total"] / 3 > 30]
    narrow(user, "value.third", "is above", "30")
    for _ in range(2):
        assert len(rows(result)) == len(wanted)
        assert result.refinements.tally.text() == f"{len(wanted)} of 600 rows"
        user.run()
    narrow(user, "_id.region", "is", "Nowhere")
    assert (rows(result), result.table.isVisible()) == ([], True)
    assert [c.text() for c in result.refinements.chips] == [
        "third is above 30",
        "region is Nowhere",
    ]
    while result.refinements.chips:
        click(result.refinements.chips[0])
        user.wait()
    assert result.model.has_more
    assert not result.refinements.isVisible()


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        (("value.third", "is above", "many"), "is not a number"),
        (("_id.region", "matches pattern", "(W"), "egular expression"),
    ],
)
def test_a_value_that_cannot_be_read_keeps_the_filter_open(user, result, condition, reason):
    narrow(user, *condition)
    popup = QApplication.activePopupWidget()
    assert reason in popup.error_label.text()
    assert rows(result)
    popup.close()


def test_a_result_is_grouped_and_a_group_opens(user, result):
    west = [order["total"] / 3 for order in user.stored("orders") if order["region"] == "West"]
    choose(user, "value.one", "Hide")
    choose(user, "_id.region", "Group by this column")
    assert headers(result) == ["_id.region", "count", "sum.third"]
    assert rows(result)[-1] == ["West", str(len(west)), f"{sum(west):,.2f}"]
    result.table.setCurrentIndex(result.model.index(len(rows(result)) - 1, 1))
    assert result.current_document is None
    press(result.table, "Return")
    user.wait()
    assert headers(result) == ["_id.id", "_id.region", "value.third"]
    assert len(rows(result)) == len(west)


def test_a_results_layout_survives_runs_and_paging(user, result):
    choose(user, "_id.id", "Hide")
    choose(user, "value.one", "Move left")
    result.table.setColumnWidth(1, 150)
    user.run()
    result.table.scrollToBottom()
    user.wait()
    assert result.model.rowCount() > 200
    assert result.shown_columns == [("_id", "region"), ("value", "one"), ("value", "third")]
    assert (result.table.columnWidth(1), result.columns_button.text()) == (150, "1 hidden")


def test_a_collection_remembers_its_layout(user):
    user.window.resize(1280, 800)
    view = user.open("orders").view
    header = view.table.header
    choose(user, "status", "Pin")
    choose(user, "coupon", "Hide")
    total, at = (header.section_rect(headers(view).index(name)) for name in ("total", "at"))
    drag(header.viewport(), total.center(), at.topLeft() + QPoint(12, 8))
    edge = header.section_rect(0).topRight() + QPoint(-1, 8)
    drag(header.viewport(), edge, edge + QPoint(40, 0))
    before = headers(view), view.table.columnWidth(0)
    assert before[0][:4] == ["_id", "status", "total", "at"]
    assert view.model.order is None
    user.restart()
    view = user.open("orders").view
    assert (headers(view), view.table.columnWidth(0)) == before
    assert view.model.layout.widths == {("_id",): before[1]}
    assert not user.open("visits").view.model.layout.hidden


def test_a_collections_filter_edits_its_query(user):
    tab = user.open("orders")
    narrow(user, "item.price", "is at least", "30")
    assert tab.query_text == '{"item.price": {$gte: 30}}'
    choose(user, "total", "Sort descending")
    assert rows(tab.view)[0][headers(tab.view).index("item.price")] == "39.5"


def test_the_chooser_acts_on_the_columns_that_it_finds(user):
    view = user.open("orders").view
    every = headers(view)
    click(view.columns_button)
    chooser = QApplication.activePopupWidget()
    links = {each.text(): each for each in chooser.findChildren(QPushButton)}
    click(links["Hide all"])
    assert headers(view) == ["_id"]
    retype(chooser.search, "ITEM")
    click(links["Show all"])
    assert headers(view) == ["_id", "item.name", "item.price", "item.quantity"]
    click(links["Reset"])
    assert headers(view) == every
    chooser.close()


def test_a_lone_visible_cell_is_not_its_whole_document(user):
    view = user.open("orders").view
    view.model.layout.hidden |= set(view.model.columns) - {("status",)}
    view.model.apply_layout()
    click(view.table.viewport(), cell(view, 0, 0))
    assert [place.path for place in view.selected_places()] == [("status",)]
    click(view.table.verticalHeader().viewport(), QPoint(10, 30))
    assert [place.path for place in view.selected_places()] == [()]


def test_the_key_stays_in_view_and_takes_clicks(user):
    view = wide(user)
    table, key = view.table, cell(view, 2, 0)
    table.horizontalScrollBar().setValue(500)
    click(table.viewport(), key)
    assert (table.current_place().path, table.horizontalOffset()) == (("_id",), 500)
    drag(table.viewport(), cell(view, 1, 0), cell(view, 2, 12))
    assert len(table.selectedIndexes()) == 2 * 13
    for _ in range(11):
        press(table, "Left")
    assert table.current_rect().left() == table.columnWidth(0)
    table.horizontalScrollBar().setValue(500)
    click(table.header.viewport(), table.header.section_rect(0).center())
    user.wait()
    assert view.model.order.column == ("_id",)


def test_a_column_is_summed_and_copied_exactly(user, result):
    thirds = [order["total"] / 3 for order in user.stored("orders")]
    choose(user, "value.third", "Select the column")
    figures = f"Sum {sum(thirds):,.2f}  ·  Mean {sum(thirds) / 600:.2f}  ·  600 numbers"
    assert result.panes.totals.text() == figures
    result.table.setFocus()
    result.table.selectAll()
    user.press("Ctrl+Shift+C")
    first, *lines = (line.split("\t") for line in QApplication.clipboard().text().split("\n"))
    assert first == headers(result)
    assert [float(line[2]) for line in lines] == thirds
    click(result.table.viewport(), cell(result, 0, 2))
    assert not result.panes.totals.isVisible()


def test_an_owner_adds_to_a_columns_menu(user, result):
    met = []
    result.column_menu.extras.append(lambda menu, c: menu.addAction("Trim", lambda: met.append(c)))
    choose(user, "_id.region", "Trim")
    assert met == [("_id", "region")]


def test_a_small_window_shows_enough_rows(user, result):
    def shown(table):
        return table.viewport().height() // table.rowHeight(0)

    assert shown(result.table) >= 22
    table = user.open("orders").view.table
    table.setColumnWidth(1, 2000)
    user.until(table.horizontalScrollBar().isVisible)
    assert shown(table) >= 24


def test_a_narrow_pane_shows_a_key_and_four_numbers(user, shared):
    user.window.resize(1280, 800)
    import_file(user.db, shared / "data" / "restaurants.json.gz", "restaurants")
    view = user.open_script((shared / "scripts" / "inspections.js").read_text()).view
    user.run()
    user.settle()
    risk = view.table.visualRect(view.model.index(0, headers(view).index("value.risk")))
    assert view.width() <= 500
    assert view.table.viewport().rect().contains(risk)
