import pytest
from PySide6.QtCore import QPoint

from mapfold.core.browsing.sources import PAGE_SIZE
from tests.gui.user import click, retype, rows


def test_the_browser_counts_and_filters(user):
    assert user.listed[:6] == [
        "Workspace",
        "test",
        "orders 600",
        "reviews 16",
        "student_scores 40",
        "visits 500",
    ]
    retype(user.window.browser.filter, "STUD")
    assert user.listed == ["Workspace", "test", "student_scores 40", "Jobs", "Students per class"]
    user.press("Return")
    assert user.titles == ["student_scores"]


def test_a_collection_is_read_as_it_is_scrolled(user):
    tab = user.open("visits")
    assert (tab.view.model.rowCount(), tab.tally.text()) == (PAGE_SIZE, "500 documents")
    for _ in range(2):
        tab.view.table.scrollToBottom()
        user.wait()
    assert [row[0] for row in rows(tab.view)] == [str(n) for n in range(1, 501)]


def test_a_header_sorts_the_whole_collection(user):
    tab = user.open("orders")
    for _ in range(2):
        click(tab.view.table.horizontalHeader().viewport(), QPoint(30, 10))
        user.wait()
    assert rows(tab.view)[0][0] == "1600"


def test_a_query_filters_and_starts_a_job(user):
    tab = user.open("student_scores")
    retype(tab.query.line, "{_id: {$gt: 38}}\n")
    user.wait()
    assert [row[0] for row in rows(tab.view)] == ["39", "40"]
    assert tab.tally.text() == "2 of 40 documents"
    user.click("New job")
    user.write_function("map", "function () { emit(null, 1); }")
    user.write_function("reduce", "(key, values) => values.length")
    assert user.run() == [["null", "2"]]


@pytest.mark.parametrize(("query", "word"), [("{a: ", "brackets"), ("{a: {$no: 1}}", "$no")])
def test_a_bad_query_is_explained_in_place(user, query, word):
    tab = user.open("student_scores")
    retype(tab.query.line, query)
    user.click("Find")
    assert word in tab.banner.text
    retype(tab.query.line, "")
    user.click("Find")
    assert (tab.banner.text, len(rows(tab.view))) == ("", 40)


def test_dropping_asks_first(user):
    user.open("student_scores")
    user.choose("Collection", "Drop collection")
    user.click("Cancel")
    assert "student_scores 40" in user.listed
    user.choose("Collection", "Drop collection")
    user.click("Drop")
    assert ("student_scores 40" in user.listed, user.titles) == (False, [])
    assert user.open("Students per class").bar.input.currentText() == "student_scores"
