from datetime import datetime

import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtWidgets import QApplication, QLineEdit

import mapfold
from mapfold.core.connections import Connection
from mapfold.core.editing.pasting import copied_cell
from mapfold.core.editing.revision import Revision
from mapfold.core.editing.target import EditedCollection
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.transfer.export_dialog import ExportDialog
from tests.gui.test_changing import THINGS, answer, change_elsewhere, click_cell, stored, tab
from tests.gui.user import click, headers, press, retype, select, type_text

__all__ = ["tab"]

MESSY = """Order No.,Customer,Total,Ordered
A-1, ada ,"$1,200.50",01/02/2024
A-2,Bo,tbd,03/04/2024
A-1, ada ,"$1,200.50",01/02/2024
A-3,Cy,$7,05/06/2024
"""


def pick(user, *captions):
    """Click through a menu and its submenus."""
    for caption in captions[:-1]:
        menu = QApplication.activePopupWidget()
        [action] = [each for each in menu.actions() if each.text().replace("&", "") == caption]
        click(menu, menu.actionGeometry(action).center())
        user.until(action.menu().isVisible)
    user.pick_from_popup(captions[-1])


def open_column_menu(user, name):
    header = user.tab.view.table.header
    click(header.viewport(), header.mark_rect(headers(user.tab.view).index(name)).center())


def clean(user, name, *entries):
    open_column_menu(user, name)
    pick(user, "Clean", *entries)
    return settled(user)


def settled(user):
    user.until(lambda: user.dialog.is_settled)
    return user.dialog


def lines(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(n) for n in range(table.columnCount())] for item in items]


def cell_menu(user, pane, point, caption):
    pane.customContextMenuRequested.emit(point)
    menu = QApplication.activePopupWidget()
    [action] = [
        each for each in menu.actions() if each.text().replace("&", "").strip("…") == caption
    ]
    menu.hide()  # Offscreen, the window's return to the front would close the next popup.
    user.regain_focus()
    action.trigger()
    user.wait()
    return QApplication.activePopupWidget()


def test_a_messy_spreadsheet_is_cleaned_by_mouse_and_each_step_undone(user, tmp_path):
    (path := tmp_path / "messy.csv").write_text(MESSY)
    user.drop(path)
    user.click("Import")
    steps = [user.stored("messy")]
    assert [each["Total"] for each in steps[0]] == ["$1,200.50", "tbd", "$1,200.50", "$7"]

    dialog = clean(user, "Total", "Convert type")
    assert dialog.tally.text() == "3 values will change  ·  1 failure"
    assert "the whole collection: 4 documents" in dialog.scope.text()
    assert lines(dialog.changes)[0] == ['"$1,200.50"', "1200.5", "2"]
    assert lines(dialog.failures) == [['"tbd"', "not a number", "1"]]
    user.click("Convert 3 values")
    steps.append(user.stored("messy"))

    dialog = clean(user, "Ordered", "Convert type")
    assert "could be 1 February 2024 or 2 January 2024" in dialog.banner.text
    assert not dialog.apply_button.isEnabled()
    select(dialog.form.convention, "Day first (31/12)")
    settled(user)
    user.click("Convert 4 values")
    steps.append(user.stored("messy"))

    dialog = clean(user, "Order No.", "Remove duplicates")
    assert [line[0] for line in lines(dialog.table)] == ["Keep", "Remove"]
    user.click("Remove 1 duplicate")
    assert [(each["Total"], each["Ordered"]) for each in user.stored("messy")] == [
        (1200.5, datetime(2024, 2, 1)),
        ("tbd", datetime(2024, 4, 3)),
        (7, datetime(2024, 6, 5)),
    ]

    bar = user.window.menuBar()
    [edit] = [action for action in bar.actions() if action.text() == "&Edit"]
    for step in reversed(steps):
        click(bar, bar.actionGeometry(edit).center())
        [undo] = [each for each in edit.menu().actions() if "Undo" in each.text().replace("&", "")]
        click(edit.menu(), edit.menu().actionGeometry(undo).center())
        user.wait()
        assert user.stored("messy") == step


@pytest.mark.parametrize(
    ("entry", "typed", "second"),
    [
        ("Change case", {}, None),
        ("Trim spaces", {}, None),
        ("Fill in missing values", {"value": "x"}, None),
        ("Find and replace", {"old": "t", "new": "T"}, {"name": "Two"}),
        ("Split", {}, {"name 1": "two"}),
    ],
)
def test_cleaning_keeps_to_the_query(user, tab, entry, typed, second):
    tab.query_text = "{_id: 2}"
    user.wait()
    dialog = clean(user, "name", entry)
    for name, text in typed.items():
        control = getattr(dialog.form, name)
        retype(getattr(control, "line", control), text)
    assert settled(user).scope.text() == "Applies to the 1 document that matches {_id: 2}"
    assert dialog.apply_button.isEnabled() == bool(second)
    click(dialog.apply_button if second else dialog.cancel_button)
    user.wait()
    assert stored(user) == [THINGS[0], THINGS[1] | (second or {}), THINGS[2]]


def test_a_field_of_an_array_s_objects_is_chosen_in_the_menu(user, tab):
    clean(user, "parts", "parts.n", "Convert type")
    user.click("Convert 3 values")
    assert [each["parts"] for each in stored(user)] == [[{"n": "1"}, {"n": "2"}], [{"n": "3"}], []]


def test_a_refused_write_is_explained_and_the_preview_made_again(user, tab):
    index = {"key": {"name": 1}, "name": "name", "unique": True}
    user.db.command({"createIndexes": "things", "indexes": [index]})
    change_elsewhere(user, {"$set": {"name": "two "}})
    dialog = clean(user, "name", "Trim spaces")
    user.click("Trim 1 value")
    assert "duplicate key" in settled(user).banner.text
    assert (dialog.cancel_button.text(), stored(user)[0]["name"]) == ("Cancel", "two ")
    change_elsewhere(user, {"$set": {"name": "newer "}})
    user.click("Trim 1 value")
    assert stored(user)[0]["name"] == "newer "


def test_a_server_is_asked_first(user, mongod):
    with mapfold.open(mongod) as server:
        shop = server.use("cleaning")
        shop.command({"insert": "names", "documents": [{"_id": 1, "name": " a"}]})
        user.workspace.save_connection(Connection("Shop", mongod, "purple", is_writable=True))
        user.choose("View", "Refresh")
        user.window.tabs.open(Namespace("cleaning", "names", "Shop"))
        user.wait()
        dialog = clean(user, "name", "Trim spaces")
        for reply, name in (("Cancel", " a"), ("Trim", "a")):
            click(dialog.apply_button)
            answer(user, reply)
            user.wait()
            assert next(shop.fetch({"find": "names"}, None))["name"] == name
        shop.command({"dropDatabase": 1})


def test_typing_or_pasting_on_a_cell_edits_it(user, tab):
    click_cell(tab, 1, "name")
    type_text(tab.view.table, "n")
    type_text(QApplication.focusWidget(), "ew\n")
    user.wait()
    assert stored(user)[1]["name"] == "new"
    for text, is_kept_open in (("2.5\r\n", False), ("many", True), ("1\t2", True)):
        click_cell(tab, 1, "zero")
        QApplication.clipboard().setText(text)
        user.press("Ctrl+V")
        assert (stored(user)[1]["zero"], tab.view.editor.isVisible()) == (2.5, is_kept_open)
        tab.view.editor.cancel()
    click_cell(tab, 1, "_id")
    type_text(tab.view.table, "9")
    assert not tab.view.editor.isVisible()


@pytest.mark.parametrize(
    ("usual", "before", "typed", "after"),
    [
        (1.5, "tbc", "15", 15.0),
        (1.5, "tbc", "15 or so", "15 or so"),
        (1.5, "007", "008", "008"),
        (1.5, None, "15", 15.0),
        (False, "?", "true", True),
        (datetime(2024, 3, 5), "soon", "2024-01-05", datetime(2024, 1, 5)),
        ("a", "b", "15", "15"),
    ],
)
def test_a_stray_cell_takes_its_column_s_type(user, tab, usual, before, typed, after):
    for number, value in enumerate((before, usual, usual), 1):
        update = {"q": {"_id": number}, "u": {"$set": {"zero": value}}}
        user.db.command({"update": "things", "updates": [update]})
    user.press("F5")
    click_cell(tab, 0, "zero")
    type_text(tab.view.table, typed[0])
    type_text(QApplication.focusWidget(), typed[1:] + "\n")
    user.wait()
    assert repr(stored(user)[0]["zero"]) == repr(after)


def test_a_type_chosen_for_a_stray_cell_is_kept(user, tab):
    change_elsewhere(user, {"$set": {"zero": "tbc"}})
    user.press("F5")
    click_cell(tab, 0, "zero")
    type_text(tab.view.table, "1")
    field = tab.view.editor.field
    assert field.kind.chosen == "number"
    press(field.kind, "Up")
    type_text(field.line, "5\n")
    user.wait()
    assert stored(user)[0]["zero"] == "15"


def test_undoing_an_import_takes_its_report_away(user, tmp_path):
    (path := tmp_path / "messy.csv").write_text(MESSY)
    user.drop(path)
    user.click("Import")
    layout = user.window.frame
    assert layout.banner.text.startswith("Imported 4 documents")
    user.press("Ctrl+Z")
    assert (layout.banner.text, layout.toast.text) == ("", "Undid “import messy.csv”")


def test_a_box_leaves_the_key_for_export_to_the_window(user, tab):
    """Only X11 gives that key a meaning in a box, so this one is taught to want it."""

    class EagerLine(QLineEdit):
        def event(self, event):
            if event.type() == QEvent.Type.ShortcutOverride:
                event.accept()
                return True
            return super().event(event)

    line = EagerLine(tab)
    line.show()
    line.setFocus()
    user.press("Ctrl+E")
    assert isinstance(user.dialog, ExportDialog)


def test_a_copied_cell_loses_only_what_copying_added():
    texts = ['"a\n""b"""\n', '"a"', "'=1+1", "'tis", "a\nb"]
    assert list(map(copied_cell, texts)) == ['a\n"b"', '"a"', "=1+1", "'tis", None]


def test_fields_and_elements_are_added_and_removed_in_place(user, tab):
    table = tab.view.table
    popup = cell_menu(user, table, click_cell(tab, 1, "name"), "Add field")
    retype(popup.name, "name")
    retype(popup.value.line, "x\n")
    assert popup.error_label.text() == "That name is taken."
    retype(popup.name, "No.")
    retype(popup.value.line, "x\n")
    user.wait()
    popup = cell_menu(user, table, click_cell(tab, 1, "parts"), "Add element")
    retype(popup.value.line, "{n: 4}\n")
    user.wait()
    user.regain_focus()
    cell_menu(user, table, click_cell(tab, 1, "zero"), "Remove this field")
    assert stored(user)[1] == {"_id": 2, "name": "two", "parts": [{"n": 3}, {"n": 4}], "No.": "x"}

    click_cell(tab, 1, "parts")
    user.press("Return")
    nested = tab.view.panes.nested
    click(nested.viewport(), QPoint(10, 10))
    popup = cell_menu(user, nested, QPoint(10, 10), "Add element after this")
    retype(popup.value.line, "{n: 0}\n")
    user.wait()
    assert stored(user)[1]["parts"] == [{"n": 3}, {"n": 0}, {"n": 4}]
    user.regain_focus()
    cell_menu(user, nested, QPoint(10, 10), "Remove this element")
    assert stored(user)[1]["parts"] == [{"n": 0}, {"n": 4}]


def test_adding_a_field_never_replaces_a_hidden_one(db):
    target = EditedCollection(db, Namespace("test", "c"), Watch())
    target.command("insert", documents=[{"_id": 1, "secret": 1}])
    with pytest.raises(mapfold.Error, match="hidden"):
        Revision({"_id": 1}, {"_id": 1, "secret": 2}, {"secret": 0}).save(target)
