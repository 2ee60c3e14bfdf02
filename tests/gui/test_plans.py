"""The plan's stages and its offer, a server's indexes, and the schema's tree."""

from datetime import datetime

import pymongo
import pytest

from mapfold.core.watch import Watch
from tests.gui.test_connections import _no_keyring, allow_writing, connect  # noqa: F401
from tests.gui.user import click, press, retype, select

DOCUMENTS = [
    {"_id": n, "kind": n % 50, "home": {"town": f"t{n % 3}", "zip": n}} for n in range(1200)
]


def cells(table):
    def below(item):
        for child in map(item.child, range(item.childCount())):
            if not child.isHidden():
                yield [child.text(n) for n in range(table.columnCount())]
                yield from below(child) if child.isExpanded() else ()

    return list(below(table.invisibleRootItem()))


def show_page(user, title):
    pages = user.tab.pages
    pages.setCurrentIndex([pages.tabText(n) for n in range(pages.count())].index(title))
    user.wait()


def ask(user, text):
    user.tab.query_text = text
    user.wait()


@pytest.fixture
def people(user):
    user.db.command({"insert": "people", "documents": DOCUMENTS})
    user.choose("View", "Refresh")
    return user.open("people")


@pytest.fixture
def town(user, mongod):
    with pymongo.MongoClient(mongod) as client:
        client.town.people.insert_many(DOCUMENTS)
        client.town.command("create", "few", viewOn="people", pipeline=[])
        client.town.command("create", "ticks", timeseries={"timeField": "at"})
        client.town.ticks.insert_one({"at": datetime(2025, 1, 1)})
        connect(user, f"{mongod}town")
        yield client.town
        client.drop_database("town")


def open_on_server(user, name):
    user.window.browser.filter.setText(f"town.{name}")
    return user.open(name)


def test_a_plan_opens_into_stages_and_its_index_takes_one_click(user, people):
    plan = people.documents.plan
    ask(user, "kind: {$gte: 0}")
    assert not plan.offer.isVisible()
    ask(user, "kind: 7")
    click(plan.words)
    user.wait()
    assert plan.popup.cost.text().startswith("Examined 1,200 documents to return 24,")
    assert cells(plan.popup.table)[0][:5] == ["Scan the collection", "", "", "1,200", "24"]
    plan.popup.close()
    click(plan.offer)
    user.wait()
    assert (plan.text(), plan.offer.isVisible()) == ("Uses the index on kind", False)
    user.press("Ctrl+Z")
    assert plan.text() == "Checks every document, without an index"


def test_the_schema_follows_the_query_folds_and_searches(user, people):
    ask(user, "kind: {$lt: 5}")
    show_page(user, "Schema")
    page = people.schema
    assert page.summary.text() == "5 fields in 120 matching documents"
    assert cells(page.table)[1] == ["kind", "integer", "100%", "5", "0 to 4"]
    assert page.histogram.shares == ["20%"] * 5
    page.table.collapseAll()
    retype(page.search, "ZIP")
    assert ([row[0] for row in cells(page.table)], page.heading.text()) == (
        ["home", "zip"],
        "home.zip",
    )
    page.search.clear()
    assert [row[0] for row in cells(page.table)] == ["_id", "kind", "home"]
    press(page.follows, "Space")
    user.wait()
    assert page.summary.text().endswith("a random sample of 1,000 documents out of 1,200")
    press(page.follows, "Space")
    show_page(user, "Documents")
    ask(user, "kind: -1")
    show_page(user, "Schema")
    assert page.pages.placeholder.heading.text() == "No documents match"


def test_a_servers_index_is_corrected_made_counted_and_hidden(user, town):
    tab = open_on_server(user, "people")
    allow_writing(user)
    show_page(user, "Indexes")
    user.click("New index")
    retype(user.dialog.keys[0].field.lineEdit(), "kind")
    select(user.dialog.keys[0].direction, "Hashed")
    retype(user.dialog.language, "nowhere")
    user.click("Create index")
    assert "nowhere" in tab.indexes.banner.text
    user.click("New index")
    user.dialog.language.clear()
    user.click("Create index")
    town.people.find_one({"kind": 1})
    table = tab.indexes.table
    tab.indexes.reload()
    user.wait()
    assert cells(table)[1][:4] == ["kind (hashed)", "kind_hashed", "", "1"]
    table.setCurrentItem(table.topLevelItem(1))
    user.click("Hide index")
    assert cells(table)[1][2] == "hidden"
    user.click("Unhide index")
    assert "hidden" not in town.people.index_information()["kind_hashed"]

    view = open_on_server(user, "few").indexes
    assert view.read(view.state.servers.use(view.namespace), Watch()).kind == "view"
    series = open_on_server(user, "ticks").indexes
    show_page(user, "Indexes")
    assert series.summary.text().startswith("1 bucket")
