import threading

import pytest
from bson import Int64
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from mapfold.core.browsing.places import ValuePosition
from mapfold.core.connections import Connection
from mapfold.core.editing.differences import same
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import Action
from mapfold.gui.state.undo import UndoStep
from tests.gui.user import click, headers, paste, retype, select, type_text

THINGS = [
    {"_id": 1, "name": "<b>x</b>", "zero": 0.0, "a.b": Int64(7), "parts": [{"n": 1}, {"n": 2}]},
    {"_id": 2, "name": "two", "zero": 0.0, "parts": [{"n": 3}]},
    {"_id": 3, "name": "three", "zero": 1.5, "parts": []},
]


@pytest.fixture
def tab(user):
    user.db.command({"insert": "things", "documents": THINGS})
    user.window.state.contents.refresh()
    user.wait()
    return user.open("things")


def stored(user):
    return list(user.db.rows(user.db.command({"find": "things"})))


def change_elsewhere(user, update):
    user.db.command({"update": "things", "updates": [{"q": {"_id": 1}, "u": update}]})


def click_cell(tab, row, field):
    table = tab.view.table
    place = table.visualRect(table.model().index(row, headers(tab.view).index(field))).center()
    click(table.viewport(), place)
    return place


def click_number(table, row):
    numbers = table.verticalHeader()
    click(numbers.viewport(), QPoint(4, numbers.sectionViewportPosition(row) + 4))
    table.setFocus()


def type_in_cell(user, row, field, text):
    table, place = user.tab.view.table, click_cell(user.tab, row, field)
    QTest.mouseDClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    retype(QApplication.focusWidget(), text + "\n")
    user.wait()


def open_editor(user, old, new):
    click_cell(user.tab, 0, "name")
    user.click("Edit")
    editor = user.dialog.editor
    paste(editor, editor.code.replace(old, new))
    return user.dialog


def answer(user, caption):
    [box] = [box for box in user.dialog.findChildren(QMessageBox) if box.isVisible()]
    click(next(button for button in box.buttons() if button.text() == caption))
    user.wait()


def previewed(user):
    dialog = user.dialog
    user.qtbot.waitUntil(lambda: dialog.apply_button.isEnabled() or bool(dialog.banner.text))
    items = map(dialog.table.topLevelItem, range(dialog.table.topLevelItemCount()))
    return [[item.text(n) for n in range(item.columnCount())] for item in items]


def test_a_cell_is_edited_and_undone(user, tab):
    type_in_cell(user, 0, "zero", "4")
    type_in_cell(user, 0, "a.b", "8")
    assert same(stored(user)[0], THINGS[0] | {"zero": 4.0, "a.b": Int64(8)})
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert same(stored(user), THINGS)


def test_a_refused_cell_keeps_what_was_typed(user, tab):
    index = {"key": {"name": 1}, "name": "name_1", "unique": True}
    user.db.command({"createIndexes": "things", "indexes": [index]})
    type_in_cell(user, 0, "name", "two")
    assert "duplicate" in user.dialog.banner.text
    assert 'name: "two"' in user.dialog.editor.code
    user.click("Cancel")
    answer(user, "Discard")
    assert same(stored(user), THINGS)


def test_the_editor_notices_a_change_and_keeps_both(user, tab):
    dialog = open_editor(user, "<b>x</b>", "one")
    change_elsewhere(user, {"$set": {"zero": "<i>"}})
    user.click("Save")
    assert 'zero is now "<i>"' in dialog.banner.text
    assert stored(user)[0]["name"] == "<b>x</b>"
    user.click("Apply my changes")
    assert same(stored(user)[0], THINGS[0] | {"name": "one", "zero": "<i>"})


@pytest.mark.parametrize(
    ("old", "new", "words"), [("0.0", "nought", "Line 4"), ("_id: 1", "_id: 9", "cannot change")]
)
def test_a_fault_is_explained_and_typing_is_kept(user, tab, old, new, words):
    dialog = open_editor(user, old, new)
    user.click("Save")
    assert words in dialog.banner.text
    user.click("Cancel")
    answer(user, "Keep editing")
    assert new in user.dialog.editor.code
    assert same(stored(user), THINGS)


def test_insert_clone_and_delete(user, tab):
    user.click("Insert")
    paste(user.dialog.editor, "_id: 4, price: 2.0")
    user.click("Insert")
    assert same(stored(user)[3], {"_id": 4, "price": 2.0})
    click_cell(tab, 0, "name")
    user.click("Clone")
    user.click("Insert")
    assert same(stored(user)[4] | {"_id": 1}, THINGS[0])
    click_number(tab.view.table, 1)
    user.press("Del")
    assert [each["_id"] for each in stored(user)[:3]] == [1, 3, 4]
    assert tab.tally.text() == "4 documents"


@pytest.mark.parametrize(
    ("verb", "field", "typed", "lines"),
    [
        ("Set", "zero", "3", [["2", "zero", "0.0", "3.0"]]),
        ("Increase", "parts.n", "2", [["2", "parts.0.n", "3", "5"]]),
        ("Remove", "name", None, [["2", "name", '"two"', "(missing)"]]),
        (
            "Rename",
            "zero",
            "z",
            [["2", "zero", "0.0", "(missing)"], ["2", "z", "(missing)", "0.0"]],
        ),
    ],
)
def test_matches_are_updated_by_steps_after_a_preview(user, tab, verb, field, typed, lines):
    tab.query_text = "{_id: 2}"
    user.choose("Document", "Update all matches")
    [step] = user.dialog.form.steps
    select(step.verb, verb)
    retype(step.field, field)
    if typed:
        step.operand.setFocus()
        retype(user.dialog.focusWidget(), typed)
    assert previewed(user) == lines
    assert same(stored(user), THINGS)
    user.click("Update 1 document")
    assert [same(*pair) for pair in zip(stored(user), THINGS, strict=True)] == [True, False, True]


def test_matches_are_updated_by_text(user, tab):
    user.choose("Document", "Update all matches")
    form = user.dialog.form
    click(form.tabBar(), form.tabBar().tabRect(1).center())
    paste(form.editor, "{name: 1}")
    assert previewed(user) == []
    assert "$set" in user.dialog.banner.text
    paste(form.editor, "{$mul: {zero: 2}}")
    assert previewed(user)[1:] == [["2", "(no change)", "", ""], ["3", "zero", "1.5", "3.0"]]
    user.click("Update 3 documents")
    assert stored(user)[2]["zero"] == 3


def test_deleting_matches_stops_if_their_number_has_changed(user, tab):
    tab.query_text = "{zero: 0}"
    user.choose("Document", "Delete all matches")
    assert [line[0] for line in previewed(user)] == ["1", "2"]
    change_elsewhere(user, {"$set": {"zero": 5}})
    user.click("Delete 2 documents")
    assert "from 2 to 1" in user.dialog.banner.text
    user.click("Delete 1 document")
    assert [each["_id"] for each in stored(user)] == [1, 3]


def test_closing_the_tab_stores_what_is_being_typed(user, tab):
    click_cell(tab, 0, "name")
    user.press("F2")
    retype(QApplication.focusWidget(), "one")
    user.choose("File", "Close tab")
    assert (user.titles, stored(user)[0]["name"]) == ([], "one")


def test_a_cell_menu_filters_by_its_value(user, tab):
    tab.view.table.customContextMenuRequested.emit(click_cell(tab, 1, "name"))
    menu = QApplication.activePopupWidget()
    actions = {action.text().replace("&", ""): action for action in menu.actions()}
    assert "Clone document…" in actions
    click(menu, menu.actionGeometry(actions["Filter by this value"]).center())
    user.wait()
    assert (tab.query_text, tab.tally.text()) == ('{name: "two"}', "1 of 3 documents")


def update_by_step(user, field, typed):
    user.choose("Document", "Update all matches")
    [step] = user.dialog.form.steps
    retype(step.field, field)
    retype(step.operand.line, typed)


def crash(user):
    """Leave the drafts as the timer has written them, and start again."""

    def kept():
        return {path: path.read_text() for path in user.path.parent.glob("*-drafts/*.json")}

    user.qtbot.waitUntil(lambda: any("77" in text.split("dialogs")[1] for text in kept().values()))
    files = kept()
    user.leave()
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    user.launch()
    user.wait()


def test_a_step_changes_the_elements_that_match(user, tab):
    tab.query_text = '{"parts.n": 1}'
    update_by_step(user, "parts.n", "9")
    assert previewed(user) == [["1", "parts.0.n", "1", "9"]]
    user.click("Update 1 document")
    assert stored(user)[0]["parts"] == [{"n": 9}, {"n": 2}]


def test_an_edit_comes_back_after_a_crash(user, tab):
    open_editor(user, "<b>x</b>", "77")
    assert user.titles == ["things •"]
    crash(user)
    user.click("Save")
    assert same(stored(user)[0], THINGS[0] | {"name": "77"})


def test_an_update_comes_back_after_a_crash(user, tab):
    tab.query_text = "{_id: 2}"
    update_by_step(user, "zero", "77")
    crash(user)
    assert previewed(user) == [["2", "zero", "0.0", "77.0"]]


def test_typing_outlives_its_collection(user, tab):
    user.click("Insert")
    paste(user.dialog.editor, "_id: 77")
    user.db.command({"drop": "things"})
    user.window.state.contents.refresh()
    user.wait()
    assert "dropped" in user.dialog.banner.text
    crash(user)
    user.click("Insert")
    assert (stored(user), user.titles) == ([{"_id": 77}], ["things"])


def test_closing_asks_about_a_dialog(user, tab):
    open_editor(user, "<b>x</b>", "one")
    assert not user.window.close()
    [box] = user.dialog.findChildren(QMessageBox)
    click(next(button for button in box.buttons() if button.text() == "Discard"))
    user.qtbot.waitUntil(lambda: not user.windows.all)


def test_a_refused_undo_can_be_skipped(user, tab):
    type_in_cell(user, 1, "zero", "4")
    type_in_cell(user, 0, "zero", "4")
    change_elsewhere(user, {"$set": {"name": "q"}})
    user.press("Ctrl+Z")
    assert "Cannot undo" in user.window.banner.text
    user.click("Skip this step")
    user.choose("Edit", "Undo edit document")
    assert [each["zero"] for each in stored(user)] == [4, 0, 1.5]


def test_undo_reaches_back_past_a_hundred_steps(user):
    state = user.window.state
    for number in range(101):
        change = UndoStep("insert", user.db)
        change.recording.command({"insert": "things", "documents": [{"_id": number}]})
        state.changes.undo.push(change)
    while undo := state.changes.undo.enabled_actions().get(Action.UNDO):
        undo()
        user.wait()
    assert stored(user) == []


def test_closing_asks_before_it_cancels_work(user):
    release = threading.Event()
    user.window.state.changes.run("import", lambda database, watch: release.wait(20))
    assert not user.window.close()
    assert "has not finished" in user.dialog.text()
    release.set()
    user.click("Stop and close", wait=False)
    user.qtbot.waitUntil(lambda: not user.windows.all)


def test_a_draft_that_failed_is_written_again(user):
    obstacle = user.path.with_name(f"{user.path.name}-drafts")
    obstacle.touch()
    user.open("orders")
    user.qtbot.waitUntil(lambda: "cannot be kept" in user.window.banner.text)
    obstacle.unlink()
    user.qtbot.waitUntil(lambda: any(obstacle.glob("*.json")))


def test_a_duplicate_opens_in_a_tab(user, tab):
    tab.enabled_actions()[Action.DUPLICATE_COLLECTION]()
    user.click("Duplicate")
    assert user.titles == ["things", "things_copy"]


def test_on_a_mac_command_and_backspace_deletes(user, tab, monkeypatch):
    monkeypatch.setattr("mapfold.gui.keys.IS_MAC", True)
    click_number(tab.view.table, 1)
    user.press("Backspace")
    assert same(stored(user), THINGS)
    user.press("Ctrl+Backspace")
    assert [each["_id"] for each in stored(user)] == [1, 3]


def test_delete_takes_only_the_selected_cell(user, tab):
    click_cell(tab, 1, "_id")
    user.press("Del")
    assert "_id cannot be removed" in tab.banner.text
    click_cell(tab, 1, "a.b")
    user.press("Del")
    user.choose("Document", "Delete selected documents")
    assert "1 whole document" in user.dialog.text()
    user.click("Cancel")
    assert same(stored(user), THINGS)
    click_cell(tab, 1, "name")
    user.press("Del")
    click_cell(tab, 1, "zero")
    user.click("Delete")
    assert same(stored(user), [THINGS[0], {"_id": 2, "parts": [{"n": 3}]}, THINGS[2]])
    assert user.window.toast.text == "Removed zero from 1 document"
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert same(stored(user), THINGS)


def test_delete_takes_only_the_selected_element(user, tab):
    click_cell(tab, 0, "parts")
    user.press("Return")
    click_number(tab.view.panes.nested, 0)
    user.click("Delete")
    assert same(stored(user), [THINGS[0] | {"parts": [{"n": 2}]}, *THINGS[1:]])
    user.press("Ctrl+3")
    user.press("Del")
    user.press("Ctrl+2")
    tab.view.panes.reveal(ValuePosition(0, ("parts", "0", "n")))
    user.press("Del")
    assert same(stored(user), [THINGS[0] | {"parts": [{}]}, *THINGS[1:]])
    tab.view.panes.reveal(ValuePosition(0))
    user.press("Del")
    assert same(stored(user), THINGS[1:])


def test_delete_takes_a_group_of_elements_in_the_tree(user, tab):
    change_elsewhere(user, {"$set": {"parts": list(range(103))}})
    user.press("Ctrl+R")
    user.press("Ctrl+2")
    tab.view.panes.reveal(ValuePosition(0, ("parts", "5")))
    tab.view.panes.tree.setFocus()
    user.press("Left")
    user.press("Del")
    assert stored(user)[0]["parts"] == [100, 101, 102]


def test_renaming_a_field_asks_before_it_replaces_another(user, tab):
    user.choose("Document", "Update all matches")
    [step] = user.dialog.form.steps
    select(step.verb, "Rename")
    retype(step.field, "zero")
    retype(step.operand, "z")
    previewed(user)
    change_elsewhere(user, {"$set": {"z": "precious"}})
    user.click("Update 3 documents")
    assert "Look again" in user.dialog.banner.text
    user.click("Update 3 documents")
    assert "“z” in 1 document" in user.dialog.findChild(QMessageBox).text()
    answer(user, "Cancel")
    assert stored(user)[0]["z"] == "precious"
    user.click("Update 3 documents")
    answer(user, "Replace")
    assert [each["z"] for each in stored(user)] == [0, 0, 1.5]


def test_undo_in_the_query_takes_back_what_was_done_last(user, tab):
    retype(tab.query.line, "zero: 0\n")
    user.wait()
    user.click("Delete all")
    user.click("Delete 2 documents")
    assert (user.window.focusWidget(), len(stored(user))) == (tab.query.line, 1)
    for keys, count in (("Ctrl+Z", 3), ("Ctrl+Z", 3), ("Ctrl+Shift+Z", 1)):
        user.press(keys)
        assert (tab.query_text, len(stored(user))) == ("zero: 0", count)
    user.press("Home")
    type_text(tab.query.line, "x")
    user.press("Ctrl+Z")
    assert (tab.query_text, len(stored(user))) == ("zero: 0", 1)


def test_undo_shows_its_collection_and_rests_in_a_server_tab(user, tab, mongod):
    type_in_cell(user, 0, "zero", "4")
    user.workspace.save_connection(Connection("Shop", mongod, "purple"))
    user.choose("View", "Refresh")
    user.window.tabs.open(Namespace("admin", "system.version", "Shop"))
    user.wait()
    user.tab.view.table.setFocus()
    user.press("Ctrl+Z")
    assert not user.window.commands[Action.UNDO].isEnabled()
    assert stored(user)[0]["zero"] == 4
    user.open("orders")
    user.press("Ctrl+Z")
    assert (user.tab, stored(user)[0]["zero"]) == (tab, 0)
