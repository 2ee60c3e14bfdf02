import json

import bson
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from mapfold.gui.actions import Action
from tests.gui.user import click, retype, select


def test_export_writes_every_match_and_not_just_those_in_view(user, tmp_path):
    retype(user.open("orders").query.line, "_id: {$gt: 1100}\n")
    user.wait()
    user.choose("File", "Export as JSON Lines")
    user.pick_file(tmp_path / "out")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 500
    assert user.window.toast.text == "Exported 500 rows to out.jsonl"


def test_selected_rows_go_whole_and_in_order(user, tmp_path):
    view = user.open("student_scores").view
    assert not user.window.commands[Action.EXPORT_SELECTION].isEnabled()
    for row in (4, 1):
        cell = view.table.visualRect(view.model.index(row, 1)).center()
        keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
        QTest.mouseClick(view.table.viewport(), *keys, cell)
    user.choose("File", "Export selected rows")
    select(user.dialog.findChild(QComboBox, "fileTypeCombo"), "BSON (*.bson)")
    user.pick_file(tmp_path / "two")
    written = bson.decode_all((tmp_path / "two.bson").read_bytes())
    assert written == [view.model.documents[1], view.model.documents[4]]


def test_a_workbook_is_offered_where_excel_would_change_a_column(user, tmp_path):
    user.db.command({"insert": "zips", "documents": [{"_id": 1, "zip": "00501"}]})
    (tmp_path / "out.xlsx").write_text("precious")
    user.choose("View", "Refresh")
    user.open("zips")
    user.choose("File", "Export as CSV")
    user.pick_file(tmp_path / "out")
    assert "00501" in user.window.banner.text
    user.click("Export as .xlsx")
    assert (tmp_path / "out.xlsx").read_text() == "precious"
    user.drop(tmp_path / "out 2.xlsx")
    user.click("Import")
    assert user.stored("out 2") == [{"zip": "00501"}]


def test_only_a_query_in_view_narrows_an_export(user, tmp_path):
    def exported(name):
        title = user.dialog.windowTitle()
        user.pick_file(tmp_path / name)
        rows = json.loads((tmp_path / f"{name}.json").read_text())
        return title, len(rows), len(rows[0]) > 2

    tab = user.open("orders")
    retype(tab.query.line, "_id: {$gt: 1100}\n")
    user.wait()
    tab.query.shape.menu.aboutToShow.emit()
    next(each for each in tab.query.shape.menu.actions() if each.text() == "region").trigger()
    user.wait()
    user.choose("File", "Export as JSON")
    narrowed = "Export the rows that match the query, with only the fields shown"
    assert exported("view") == (narrowed, 500, False)

    user.open("student_scores")
    user.right_click("orders", "Export as JSON")
    assert exported("list") == ("Export all rows", 600, True)

    click(tab.page_tabs, tab.page_tabs.tabRect(2).center())
    user.choose("File", "Export as JSON")
    assert exported("indexes") == ("Export all rows", 600, True)
