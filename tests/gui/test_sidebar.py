"""The sidebar's tree: folding, keys, folders of jobs and folders on disk."""

import os
import shutil

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDropEvent

from mapfold.gui.browser import folders
from mapfold.gui.state.contents import Contents
from tests.gui.user import retype

SCRIPT = "db.orders.mapReduce(function () { emit(1, 1); }, function (k, v) { return 0; });\n"


@pytest.fixture
def moves(user, monkeypatch):
    """The moves that are requested, with two jobs in folders."""
    places = {"Word count": "Text/Daily", "Visits per page": "Web"}
    in_folders = property(lambda self: {name: places.get(name, "") for name in self.jobs})
    monkeypatch.setattr(Contents, "job_folders", in_folders)
    user.press("Ctrl+R")
    user.window.browser.move_requested.connect((requested := []).append)
    return requested


@pytest.fixture
def scripts(user, tmp_path):
    folder = tmp_path / "scripts"
    for name in ("a.js", "b.js", "notes.txt", "old/deep/c.js", ".git/d.js", "node_modules/e.js"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(SCRIPT)
    user.choose("File", "Open folder")
    user.pick_file(folder)
    return folder


def below(user, first):
    return user.listed[user.listed.index(first) :]


def drag(user, source, target):
    tree = user.window.browser.tree
    tree.setCurrentItem(tree.itemAt(user.line(source)))
    if data := tree.begin_drag():
        buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        place = QPointF(user.line(target))
        tree.dropEvent(QDropEvent(place, Qt.DropAction.MoveAction, data, *buttons))


def test_folding_and_hiding_are_remembered_and_the_filter_looks_inside(user):
    user.preview("test")
    user.preview("Jobs")
    user.press("Ctrl+B")
    user.restart()
    folded = ["Workspace", "test", "Add a connection…", "Jobs", "History"]
    assert (user.listed, user.window.browser.isVisible()) == (folded, False)
    user.press("Ctrl+P")
    retype(user.window.focusWidget(), "visits")
    assert user.listed == ["Workspace", "test", "visits 500", "Jobs", "Visits per page"]
    user.press("Esc")
    assert (user.listed, user.window.browser.isVisible()) == (folded, True)


def test_the_tree_works_by_keys_and_keeps_its_place_when_it_changes(user):
    user.press("Ctrl+P")
    for keys in ("Down", "Down", "Space"):
        user.press(keys)
    assert user.window.tabs.preview.title == "reviews"
    user.db.command({"create": "added"})
    for keys in ("Ctrl+R", "Down", "Space", "Left", "Left"):
        user.press(keys)
    assert (user.titles[-1], "orders 600" in user.listed) == ("student_scores", False)
    for keys in ("Right", "Right", "Return"):
        user.press(keys)
    assert (user.tab.title, user.window.tabs.preview.title) == ("added", "student_scores")
    assert user.tab.query.line.hasFocus()


def test_jobs_and_their_folders_are_dragged(user, moves):
    assert below(user, "Jobs")[1:6] == ["Text", "Daily", "Word count", "Web", "Visits per page"]
    for source, target in [("Text", "Daily"), ("Word count", "Daily"), ("orders", "Web")]:
        drag(user, source, target)
    drag(user, "Word count", "orders")
    assert moves == []
    for source, target in [("Word count", "Jobs"), ("Text", "Visits per page")]:
        drag(user, source, target)
    assert moves == [{"Word count": ""}, {"Word count": "Web/Text/Daily"}]


def test_jobs_are_moved_and_folders_renamed_from_menus(user, moves):
    user.right_click("Word count", "Move to folder")
    user.enter_name(" New // One/")
    user.click("Move")
    user.right_click("Text", "Rename folder")
    user.enter_name("Words")
    user.click("Rename folder")
    user.right_click("Daily", "Remove the folder, keep its jobs")
    assert [each["Word count"] for each in moves] == ["New/One", "Words/Daily", "Text"]


def test_a_tab_is_revealed_inside_folded_branches(user, moves):
    user.open("Word count")
    for name in ("Daily", "Jobs"):
        user.preview(name)
    user.choose("Tabs", "Reveal in the sidebar")
    assert user.window.browser.tree.currentItem().text(0) == "Word count"


def test_a_folder_follows_the_disk_and_is_remembered_until_closed(user, scripts):
    user.until(lambda: below(user, "scripts") == ["scripts", "old", "a.js", "b.js", "History"])
    (scripts / "a.js").rename(scripts / "Z.JS")
    user.until(lambda: below(user, "scripts")[2:4] == ["b.js", "Z.JS"])
    user.preview("old")
    user.restart()
    user.until(lambda: below(user, "scripts")[:3] == ["scripts", "old", "deep"])
    if os.name != "nt":  # Wine keeps a deleted folder for as long as it is watched.
        shutil.rmtree(scripts)
        user.until(lambda: below(user, "scripts")[1].startswith("Cannot be read"))
    user.right_click("scripts", "Close folder")
    user.restart()
    assert "scripts" not in user.listed


def test_a_file_is_previewed_kept_and_never_opened_twice(user, scripts):
    user.until(lambda: "a.js" in user.listed)
    user.preview("a.js")
    assert user.preview("b.js") is user.window.tabs.preview
    user.open("a.js")
    user.restart()
    user.until(lambda: "a.js" in user.listed)
    user.open("b.js")
    assert (user.titles, user.tab.path) == (["b.js", "a.js"], scripts / "b.js")


def test_the_filter_searches_folders_that_were_never_unfolded(user, scripts, monkeypatch):
    retype(user.window.browser.filter, "c.js")
    user.until(lambda: user.listed == ["scripts", "old", "deep", "c.js"])
    user.press("Return")
    user.choose("Tabs", "Reveal in the sidebar")
    assert user.window.browser.tree.currentItem().text(0) == "c.js"
    monkeypatch.setattr(folders, "_MOST_SEARCHED", 3)
    (scripts / "more").mkdir()
    retype(user.window.browser.filter, "c.js")
    user.until(lambda: user.listed[-1] == "Only 3 folders were searched")
