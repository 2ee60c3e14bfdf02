from datetime import UTC, datetime

import pytest

from mapfold.core.jobs.history import Run
from mapfold.gui import theme
from mapfold.gui.tabs.collection.indexes import IndexesPage
from mapfold.gui.tabs.collection.plan import PlanLine
from mapfold.gui.tabs.collection.schema import SchemaPage
from tests.gui.user import click, press, retype, select


def turn_to(user, name, kind):
    tab = user.open(name)
    bar = tab.pages.tabBar()
    click(bar, bar.tabRect({SchemaPage: 2, IndexesPage: 3}[kind]).center())
    user.wait()
    return tab.findChild(kind)


def lines(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(n) for n in range(3)] for item in items]


def click_row(view, row):
    click(view.viewport(), view.visualRect(view.model().index(row, 0)).center())


def index_names(user, name):
    return [index["name"] for index in user.db.rows(user.db.command({"listIndexes": name}))]


def answer(user, caption, name):
    user.choose("Collection", f"{caption} collection")
    user.enter_name(name)
    user.click("Create" if caption == "New" else caption)
    user.wait()


@pytest.fixture
def odd(user):
    documents = [{"_id": 1, "<b>x</b>": "<b>x</b>"}, {"_id": 2, "<b>x</b>": 5, "tags": ["a"]}]
    user.db.command({"insert": "odd", "documents": documents})
    user.choose("View", "Refresh")
    return "odd"


def test_a_bar_of_the_schema_filters(user, odd):
    page = turn_to(user, odd, SchemaPage)
    assert lines(page.table) == [
        ["_id", "integer", "100%"],
        ["<b>x</b>", "text 50%, integer 50%", "100%"],
        ["tags", "array of text", "50%"],
    ]
    assert "&lt;b&gt;x" in page.histogram.item(1).toolTip()
    click_row(page.histogram, 1)
    user.wait()
    assert user.tab.query_text == '{"<b>x</b>": "<b>x</b>"}'


def test_the_schema_works_by_keyboard(user, odd):
    page = turn_to(user, odd, SchemaPage)
    press(page.table, "Down")
    for key in ("Down", "Return"):
        press(page.histogram, key)
    user.wait()
    assert user.tab.query_text == '{tags: "a"}'


def test_an_index_is_created_used_and_dropped(user):
    page = turn_to(user, "orders", IndexesPage)
    assert page.summary.text().startswith("600 documents")
    user.click("New index")
    retype(user.dialog.keys[0].field.lineEdit(), "region")
    user.click("Add a field")
    retype(user.dialog.keys[1].field.lineEdit(), "total")
    select(user.dialog.keys[1].direction, "Descending")
    user.click("Create index")
    assert lines(page.table)[1] == ["region, total (descending)", "region_1_total_-1", ""]

    plan = user.tab.findChild(PlanLine)
    user.tab.query_text = '{region: "North"}'
    user.wait()
    assert plan.text() == "Uses the index on region, total"

    click_row(page.table, 0)
    assert not page.drop_button.isEnabled()
    click_row(page.table, 1)
    user.click("Drop index")
    assert index_names(user, "orders") == ["_id_"]
    user.press("Ctrl+Z")
    assert len(lines(page.table)) == 2


def test_a_unique_index_names_the_value_in_its_way(user):
    page = turn_to(user, "orders", IndexesPage)
    user.click("New index")
    retype(user.dialog.keys[0].field.lineEdit(), "region")
    press(user.dialog.unique, "Space")
    user.click("Create index")
    assert "region" in page.banner.text
    assert (index_names(user, "orders"), page.add_button.isEnabled()) == (["_id_"], True)


def test_collections_are_created_duplicated_and_renamed(user):
    answer(user, "New", "fresh")
    assert "fresh 0" in user.listed
    user.db.command({"createIndexes": "orders", "indexes": [{"key": {"region": 1}}]})
    user.open("orders")
    answer(user, "Duplicate", "twin")
    answer(user, "Rename", "other")
    assert user.titles == ["fresh", "orders", "other"]
    assert user.stored("other") == user.stored("orders")
    assert index_names(user, "other") == ["_id_", "region_1"]


def test_history_is_listed_and_chosen(user, qtbot):
    job = user.window.state.contents.jobs["Word count"]
    counts = {"input": 9, "emit": 2000, "reduce": 1234, "output": 1234}
    run = Run(job.name, job.id, job.text, {}, datetime(2020, 3, 15, 12, tzinfo=UTC), counts=counts)
    user.workspace.history.record(run)
    user.choose("View", "Refresh")
    assert user.listed[-1] == "History"
    user.preview("History")
    tree = user.window.browser.tree
    *_, item = tree.lines()
    assert (user.listed[-1], "1,234 output" in item.toolTip(0)) == ("Word count 15 Mar", True)
    tree.scrollToItem(item)
    with qtbot.waitSignal(user.window.browser.chosen) as chosen:
        click(tree.viewport(), tree.visualItemRect(item).center())
    assert chosen.args == [run, False]


def test_a_report_s_selected_row_is_coloured(user):
    table = turn_to(user, "orders", IndexesPage).table
    table.setCurrentItem(item := table.topLevelItem(0))
    shown = table.viewport().grab().toImage()
    assert shown.pixelColor(3, table.visualItemRect(item).center().y()) == theme.colour("selection")
