import json

import bson
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from mapfold.gui.actions import Action
from tests.gui.user import click, retype, select


def test_export_writes_every_match_and_not_just_those_in_view(user, tmp_path):
    retype(user.open("orders").query.line, "_id: {$gt: 1100}\n")
    user.wait()
    user.choose("File", "Export")
    assert user.dialog.tally.text().startswith("500 documents")
    user.export(tmp_path / "out", "JSON Lines")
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
    assert user.dialog.rows.currentText() == "2 selected rows"
    user.export(tmp_path / "two", "BSON")
    written = bson.decode_all((tmp_path / "two.bson").read_bytes())
    assert written == [view.model.documents[1], view.model.documents[4]]


def test_a_workbook_is_offered_where_excel_would_change_a_column(user, tmp_path):
    user.db.command({"insert": "zips", "documents": [{"_id": 1, "zip": "00501"}]})
    (tmp_path / "out.xlsx").write_text("precious")
    user.choose("View", "Refresh")
    user.open("zips")
    user.choose("File", "Export")
    user.export(tmp_path / "out")
    assert "00501" in user.window.banner.text
    user.click("Export as .xlsx")
    assert (tmp_path / "out.xlsx").read_text() == "precious"
    user.drop(tmp_path / "out 2.xlsx")
    user.click("Import")
    assert user.stored("out 2") == [{"zip": "00501"}]


def test_only_a_query_in_view_narrows_an_export(user, tmp_path):
    def exported(name):
        title = user.dialog.rows.currentText()
        user.export(tmp_path / name, "JSON")
        rows = json.loads((tmp_path / f"{name}.json").read_text())
        return title, len(rows), len(rows[0]) > 2

    tab = user.open("orders")
    retype(tab.query.line, "_id: {$gt: 1100}\n")
    user.wait()
    tab.query.shape.menu.aboutToShow.emit()
    next(each for each in tab.query.shape.menu.actions() if each.text() == "region").trigger()
    user.wait()
    user.choose("File", "Export")
    assert exported("view") == ("All that the query finds", 500, False)
    user.choose("File", "Export")
    select(user.dialog.rows, "The whole collection")
    user.wait()
    assert exported("widened") == ("The whole collection", 600, True)

    user.open("student_scores")
    user.right_click("orders", "Export")
    assert exported("list") == ("The whole collection", 600, True)

    click(tab.page_tabs, tab.page_tabs.tabRect(3).center())
    user.choose("File", "Export")
    assert exported("indexes") == ("The whole collection", 600, True)


def places(user, *later):
    grades = [{"grade": "A", "score": 2}, {"grade": "B", "score": 9}]
    first = [{"_id": n, "name": "=Roma", "town": "Bronx", "grades": grades} for n in range(1000)]
    user.db.command({"insert": "places", "documents": [*first, *later]})
    user.choose("View", "Refresh")
    return user.open("places")


def previewed(dialog):
    grid = dialog.preview.grid
    columns = range(grid.columnCount())
    return [
        ",".join(grid.horizontalHeaderItem(n).text() for n in columns),
        ",".join(grid.item(0, n).text() for n in columns),
    ]


def lines(path):
    return path.read_text("utf-8-sig").replace('"', "").splitlines()


def test_the_dialog_starts_from_the_table_and_loses_no_later_field(user, tmp_path):
    model = places(user, {"_id": 1000, "town": "Queens", "late": True}).view.model
    model.layout.hidden.add(("town",))
    model.layout.move(("grades",), ("name",), model.columns)
    model.apply_layout()
    user.choose("File", "Export")
    assert previewed(user.dialog) == ["_id,grades.grade,grades.score,name", "0,A; B,2; 9,'=Roma"]
    user.export(tmp_path / "out")
    written = lines(tmp_path / "out.csv")
    assert written[:2] == ["_id,grades.grade,grades.score,name,late", "0,A; B,2; 9,'=Roma,"]
    assert written[-1] == "1000,,,,true"


def test_columns_are_ticked_moved_and_renamed_with_a_row_for_each_element(user, tmp_path):
    places(user, {"_id": 1000, "late": True})
    user.choose("File", "Export")
    dialog = user.dialog
    tree, items = dialog.columns.list, dialog.columns.items
    user.click("None")
    assert not dialog.export_button.isEnabled()
    for path in ("town", "grades.score"):
        place = tree.visualItemRect(items[path])
        click(tree.viewport(), QPoint(12, place.center().y()))
    click(tree.viewport(), QPoint(place.right() - 20, place.center().y()))
    retype(tree.findChild(QLineEdit), "town\n")
    user.wait()
    assert not dialog.export_button.isEnabled()  # Two columns have one heading.
    click(dialog.columns.rename)
    retype(tree.focusWidget(), "Score\n")
    user.wait()
    for _ in range(2):
        click(dialog.columns.up)
    select(dialog.unwind, "grades")
    user.wait()
    assert previewed(dialog) == ["Score,town", "2,Bronx"]
    user.export(tmp_path / "out")
    written = lines(tmp_path / "out.csv")
    assert (written[:3], len(written)) == (["Score,town", "2,Bronx", "9,Bronx"], 2002)


def test_an_array_whose_fields_are_all_unticked_is_left_out_whole(user, tmp_path):
    places(user, {"_id": 1000, "grades": [{"inspector": "Ada"}]})
    user.choose("File", "Export")
    for path in ("grades.grade", "grades.score"):
        user.dialog.columns.items[path].setCheckState(0, Qt.CheckState.Unchecked)
    user.export(tmp_path / "out", "JSON Lines")
    assert "grades" not in (tmp_path / "out.jsonl").read_text()
