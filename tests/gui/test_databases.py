"""Databases, kinds of collection, validators and views, in the workspace and on a server."""

from datetime import UTC, datetime

import pymongo
import pytest
from PySide6.QtWidgets import QLabel

import mapfold
from mapfold.core.connections import Connection
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import Action
from mapfold.gui.tabs.collection.definition.page import DefinitionPage
from mapfold.gui.widgets.banner import Banner
from tests.gui.user import click, paste, retype, rows, select

PEOPLE = [{"_id": 1, "name": "Ada", "age": 36}, {"_id": 2, "name": "Bo", "age": -1}]
ADULTS = [{"$match": {"age": {"$gte": 18}}}]
AGED = {"$jsonSchema": {"properties": {"age": {"minimum": 0}}}}
INDEXES = [
    {"key": {"name": 1, "age": -1}, "unique": True},
    {"key": {"seen": 1}, "expireAfterSeconds": 60},
    {"key": {"age": 1}, "partialFilterExpression": {"age": {"$gt": 1}}},
    {"key": {"name": "text"}},
    {"key": {"home": "2dsphere"}},
    {"key": {"spot": "2d"}},
    {"key": {"name": "hashed"}},
    {"key": {"extra.$**": 1}},
    {"key": {"nick": 1}, "collation": {"locale": "fr"}, "sparse": True, "hidden": True},
]


class Club:
    """The database `club`, in the workspace or on a server that allows writing."""

    def __init__(self, user, database, connection):
        self.user, self.db, self.connection = user, database.use("club"), connection
        self.db.command({"insert": "people", "documents": PEOPLE})
        self.refresh()

    def refresh(self):
        self.user.choose("View", "Refresh")

    def open(self, name, page="Documents"):
        tab = self.user.window.tabs.open(Namespace("club", name, self.connection))
        self.user.wait()
        turn_to(self.user, page)
        return tab.findChild(DefinitionPage)

    def options(self, name):
        return self.db.listing(name, None).get("options")

    def apply(self):
        self.user.click("Apply")
        if self.connection:
            self.user.click("Apply")
        self.user.wait()


def pages(tab):
    bar = tab.page_tabs
    return {bar.tabText(n): n for n in range(bar.count()) if bar.isTabVisible(n)}


def turn_to(user, page):
    bar = user.tab.page_tabs
    click(bar, bar.tabRect(pages(user.tab)[page]).center())
    user.wait()
    assert user.tab.pages.currentIndex() == pages(user.tab)[page]


def words(widget):
    return "\n".join(each.text() for each in widget.findChildren(QLabel) if each.isVisible())


def offered(user, *actions):
    return [action for action in actions if user.window.commands[action].isEnabled()]


@pytest.fixture
def on_server(user, mongod):
    with pymongo.MongoClient(mongod) as client, mapfold.open(mongod) as database:
        user.workspace.save_connection(Connection("Live", mongod, "teal", is_writable=True))
        club = Club(user, database, "Live")
        user.preview("Live")
        yield club
        for name in ("club", "fresh"):
            client.drop_database(name)


@pytest.fixture(params=["workspace", "server"])
def club(request, user):
    if request.param == "server":
        return request.getfixturevalue("on_server")
    return Club(user, user.db, "")


def test_every_page_of_every_kind_is_true(user, on_server):
    db, moment = on_server.db, datetime(2024, 1, 1, tzinfo=UTC)
    db.command({"collMod": "people", "validator": AGED, "validationLevel": "moderate"})
    indexes = [index | {"name": f"index{n}"} for n, index in enumerate(INDEXES)]
    db.command({"createIndexes": "people", "indexes": indexes})
    db.command({"create": "adults", "viewOn": "people", "pipeline": ADULTS})
    db.command({"create": "log", "capped": True, "size": 4096, "max": 5})
    db.command({"create": "pulse", "timeseries": {"timeField": "at", "metaField": "who"}})
    for name in ("log", "pulse"):
        db.command({"insert": name, "documents": [{"at": moment, "who": n} for n in range(3)]})
    on_server.refresh()

    edits = [Action.INSERT_DOCUMENT, Action.UPDATE_MATCHES, Action.RENAME_COLLECTION]
    expected = {
        "people": ("2 documents", ["Indexes", "Validator"], edits),
        "log": ("3 documents", ["Indexes", "Validator"], edits),
        "pulse": ("3 documents", ["Indexes"], edits[:1]),
        "adults": ("1 document", ["Definition"], []),
    }
    claims = {
        ("people", "Documents"): "Reads in stored order",
        ("people", "Indexes"): "2 documents  ·  73 bytes of data",
        ("log", "Validator"): "No validator",
        ("pulse", "Documents"): "Reads every bucket",
        ("pulse", "Indexes"): "3 buckets",
        ("adults", "Documents"): "A view of people: uses the index on age",
        **{(name, "Schema"): f" in {tally}" for name, (tally, *_) in expected.items()},
    }
    icons, state = set(), user.window.state
    for name, (tally, own_pages, actions) in expected.items():
        on_server.open(name)
        tab = user.tab
        icons.add(tab.icon_name)
        assert (tab.tally.text(), offered(user, *edits)) == (tally, actions)
        assert tab.view.editable == (actions == edits)
        assert list(pages(tab)) == ["Documents", "Summarise", "Schema", *own_pages]
        for page in pages(tab):
            turn_to(user, page)
            user.until(lambda: not (state.tasks.busy or "…" in words(user.tab)))
            assert [each.text for each in tab.findChildren(Banner) if each.text] == []
            assert "empty" not in words(tab)
            if claim := claims.pop((name, page), None):
                assert claim in words(tab)
        assert rows(tab.summary.results.exported_view) == [[tally.split()[0]]]
        if name == "people":
            assert tab.indexes.table.topLevelItemCount() == len(INDEXES) + 1
            assert tab.findChild(DefinitionPage).level.chosen == "moderate"
    assert (len(icons), claims) == (len(expected), {})

    user.choose("Collection", "Inspect database")
    table = user.dialog.table
    assert [[table.topLevelItem(n).text(c) for c in (0, 1, 2, 4)] for n in range(4)] == [
        ["adults", "View of people", "–", "–"],
        ["log", "Capped at 4,096 bytes or 5 documents", "3", "1"],
        ["people", "Has a validator", "2", "10"],
        ["pulse", "Time series, timed by “at”", "–", "1"],
    ]
    assert user.dialog.summary.text().startswith("3 collections  ·  1 view  ·  at least 5 doc")


def test_a_database_is_created_and_dropped(user, club):
    user.right_click(club.connection or "Workspace", "New database")
    for name, problem in (("CLUB", "already a database club"), ("a.b", "cannot name")):
        retype(user.dialog.name, name)
        assert problem in user.dialog.problem.text()
    user.wait()
    assert user.dialog.height() >= user.dialog.layout().minimumHeightForWidth(user.dialog.width())
    retype(user.dialog.name, "fresh")
    user.click("Create")
    user.until(lambda: user.tab and "untitled 0" in user.listed)
    assert user.tab.subject == Namespace("fresh", "untitled", club.connection)

    club.open("people")
    user.choose("Collection", "Drop database")
    assert "“club”" in user.dialog.text()
    assert "with its 1 collection?" in user.dialog.text()
    user.click("Drop")
    user.until(lambda: "club" not in user.listed)
    assert (club.options("people"), len(user.titles)) == (None, 1)
    if not club.connection:
        user.choose("Edit", "Undo drop database club")
        assert club.db.count("people", None) == 2


def test_a_validator_is_drafted_checked_applied_and_explained(user, club):
    page = club.open("people", "Validator")
    user.click("Draft from the schema")
    user.until(lambda: page.status.text() == "No document fails this validator.")
    assert 'required: ["_id", "name", "age"]' in page.editor.code

    paste(page.editor, "{age: {$gte: 0}}")
    club.refresh()
    user.click("Apply")
    assert rows(page.view) == [["2", "Bo", "-1"]]
    assert ("1 document fails it" in user.dialog.text(), club.options("people")) == (True, {})
    user.click("Apply")
    user.until(lambda: not user.tab.modified)
    assert club.options("people")["validator"] == {"age": {"$gte": 0}}

    turn_to(user, "Documents")
    user.click("Insert")
    paste(user.dialog.editor, "{age: -5}")
    user.click("Insert")
    assert "age must be at least 0, but is -5" in user.dialog.banner.text
    paste(user.dialog.editor, "")
    user.click("Cancel")

    turn_to(user, "Validator")
    paste(page.editor, "{age: {$nonsense: 0}}")
    user.click("Apply")
    assert "$nonsense" in page.banner.text
    retype(page.editor, "")
    select(page.level, "Off")
    club.apply()
    user.until(lambda: not user.tab.modified)
    options = club.options("people")
    assert (options.get("validator", {}), options["validationLevel"]) == ({}, "off")


def test_typing_is_not_lost_by_closing(user):
    page = Club(user, user.db, "").open("people", "Validator")
    paste(page.editor, "{age: 1}")
    user.choose("File", "Close tab")
    assert "not applied" in user.dialog.text()
    user.click("Discard")
    user.until(lambda: not user.titles)


def test_a_pipeline_becomes_a_view_that_follows_its_source(user, club):
    club.open("people")
    user.click("New pipeline")
    source = 'db.getSiblingDB("club").people'
    user.write(source + '.aggregate([{$out: "other"}])')
    user.choose("Pipeline", "Save as a view")
    user.until(lambda: "cannot have an $out" in user.footer)
    user.write(source + ".aggregate([{$match: {age: {$gte: 18}}}])")
    user.choose("Pipeline", "Save as a view")
    user.click("Save as a view")
    user.until(lambda: user.tab.icon_name == "eye-outline")
    assert club.options("people_view") == {"viewOn": "people", "pipeline": ADULTS}

    page = club.open("people_view", "Definition")
    assert (page.source.chosen, page.editor.code) == (
        "people",
        "[\n  {$match: {age: {$gte: 18}}}\n]",
    )
    paste(page.editor, "[{$project: {name: 1}}]")
    user.click("Preview")
    assert rows(page.view) == [["1", "Ada"], ["2", "Bo"]]
    club.apply()
    view = user.tab.view
    user.until(lambda: rows(view) == [["1", "Ada"], ["2", "Bo"]])

    club.open("people")
    user.click("Insert")
    paste(user.dialog.editor, '{_id: 3, name: "Cy"}')
    user.click("Insert")
    user.until(lambda: len(rows(view)) == 3)


def test_a_view_is_duplicated_inspected_and_dropped(user, club):
    club.db.command({"create": "adults", "viewOn": "people", "pipeline": ADULTS})
    club.refresh()
    club.open("adults")
    user.choose("Collection", "Duplicate collection")
    user.click("Duplicate")
    user.until(lambda: len(user.titles) == 2 and user.tab.icon_name == "eye-outline")
    assert club.options("adults_copy") == club.options("adults")
    user.choose("Collection", "Drop collection")
    assert "The documents of its source stay" in user.dialog.text()
    user.click("Drop")
    user.until(lambda: "adults_copy" not in user.listed)
    statistics = club.db.command({"dbStats": 1})
    internal = 1 if club.connection else 0  # A server keeps its views in system.views.
    assert (statistics["collections"] - internal, statistics["views"]) == (1, 1)
    user.right_click("club", "Inspect database")
    assert user.dialog.summary.text().startswith("1 collection  ·  1 view  ·  2 documents")


def test_a_time_series_takes_the_edits_that_it_offers(user, on_server):
    on_server.db.command({"create": "pulse", "timeseries": {"timeField": "at"}})
    on_server.refresh()
    on_server.open("pulse")
    user.click("Insert")
    paste(user.dialog.editor, '{at: ISODate("2024-01-01"), rate: 60}')
    user.click("Insert")
    user.until(lambda: user.tab.tally.text() == "1 document")
    user.tab.query_text = "{rate: 60}"
    user.choose("Document", "Delete all matches")
    user.until(user.dialog.apply_button.isEnabled)
    click(user.dialog.apply_button)
    user.until(lambda: not on_server.db.count("pulse", None))


def test_a_validator_is_undone(user):
    club = Club(user, user.db, "")
    page = club.open("people", "Validator")
    paste(page.editor, "{age: {$type: 'number'}}")
    club.apply()
    user.until(lambda: not user.tab.modified)
    page.reload()
    user.wait()
    assert "This validator is applied" in [each.text() for each in page.view.findChildren(QLabel)]
    click(user.window.toast.button)
    user.until(lambda: not page.editor.code)
    assert "validator" not in club.options("people")


def test_a_new_server_comes_into_view(user, on_server, mongod):
    for number in range(40):
        user.db.command({"create": f"c{number}"})
    on_server.refresh()
    tree = user.window.browser.tree
    user.click("New connection")
    paste(user.dialog.address.uri, mongod)
    retype(user.dialog.name, "New")
    user.click("Connect")
    user.until(lambda: tree.currentItem().childCount() and not user.window.state.tasks.busy)
    server = tree.currentItem()
    assert server.node.text == "New"
    for item in (server, server.child(0)):
        assert tree.viewport().rect().contains(tree.visualItemRect(item))
