import pytest
from PySide6.QtCore import QPoint

from mapfold.gui.documents.sources import PAGE_SIZE
from tests.gui.user import click, retype, rows


def test_the_browser_counts_and_filters(user):
    assert user.listed[:5] == [
        "COLLECTIONS",
        "orders 600",
        "reviews 16",
        "students 40",
        "visits 500",
    ]
    retype(user.window.browser.filter, "STUD")
    assert user.listed == ["COLLECTIONS", "students 40", "JOBS", "Students per class"]
    user.press("Return")
    assert user.titles == ["students"]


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
    tab = user.open("students")
    retype(tab.query, "{_id: {$gt: 38}}\n")
    user.wait()
    assert [row[0] for row in rows(tab.view)] == ["39", "40"]
    assert tab.tally.text() == "2 of 40 documents"
    user.click("New job")
    assert user.run() == [["null", "2"]]


@pytest.mark.parametrize(("query", "word"), [("{a: ", "brackets"), ("{a: {$no: 1}}", "$no")])
def test_a_bad_query_is_explained_in_place(user, query, word):
    tab = user.open("students")
    retype(tab.query, query)
    user.click("Find")
    assert word in tab.banner.text
    retype(tab.query, "")
    user.click("Find")
    assert (tab.banner.text, len(rows(tab.view))) == ("", 40)


def test_dropping_asks_first(user):
    user.open("students")
    user.choose("Collection", "Drop collection")
    user.click("Cancel")
    assert "students 40" in user.listed
    user.choose("Collection", "Drop collection")
    user.click("Drop")
    assert ("students 40" in user.listed, user.titles) == (False, [])
    assert user.open("Students per class").form.input.currentText() == "students"


@pytest.mark.parametrize(
    ("answer", "listed"),
    [("Keep both", "students_2 1"), ("Add to it", "students 41"), ("Replace it", "students 1")],
)
def test_importing_onto_a_name_asks(user, tmp_path, answer, listed):
    (path := tmp_path / "students.csv").write_text("class,score\nMusic,90\n")
    user.click("Import")
    user.pick_file(path)
    user.click(answer)
    assert listed in user.listed
    assert "Music" in rows(user.tab.view)[-1]


def test_a_broken_file_imports_nothing(user, tmp_path):
    (path := tmp_path / "broken.jsonl").write_text('{"a": 1}\n{"a": \n')
    before = user.listed
    user.click("Import")
    user.pick_file(path)
    assert "broken.jsonl" in user.window.banner.text
    user.choose("View", "Refresh")
    assert user.listed == before


def test_export_writes_every_match_and_not_just_those_in_view(user, tmp_path):
    retype(user.open("orders").query, "_id: {$gt: 1100}\n")
    user.wait()
    user.choose("File", "Export as JSON Lines")
    user.pick_file(tmp_path / "out")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 500
    assert user.window.statusBar().currentMessage() == "Exported 500 rows to out.jsonl"
