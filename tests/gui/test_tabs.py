"""The row of tabs: previews, closing, and restoring on demand."""

import random

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from mapfold.core.connections import Connection
from mapfold.core.namespace import Namespace
from mapfold.gui.actions import Action
from mapfold.gui.tabs.dormant import DormantTab
from tests.gui.user import click, retype, rows

NAMES = ["orders", "reviews", "student_scores", "visits"]


def previewed(user):
    strip = user.window.tabs.strip
    return [c.title for c in map(strip.caption, range(strip.count())) if c.is_preview]


def made(user):
    return [tab.title for tab in user.window.tabs.all if not isinstance(tab, DormantTab)]


def tab_menu(user, index, caption):
    strip = user.window.tabs.strip
    strip.customContextMenuRequested.emit(strip.tabRect(index).center())
    user.pick_from_popup(caption)


def test_a_click_reuses_the_preview_in_its_place(user):
    user.preview("orders")
    user.window.tabs.open(Namespace("test", "visits"))
    user.preview("Word count")
    assert (user.titles, previewed(user)) == (["Word count", "visits"], ["Word count"])
    user.preview("visits")
    assert (user.tab.title, previewed(user)) == ("visits", ["Word count"])
    assert user.window.browser.tree.hasFocus()


def test_a_double_click_an_edit_or_a_run_keeps_the_preview(user):
    user.preview("orders")
    user.open("orders")
    retype(user.preview("reviews").query.line, "{")
    user.preview("Word count")
    user.press("F5")
    user.preview("visits")
    tab_menu(user, 3, "Keep open")
    user.preview("student_scores")
    assert user.titles == ["orders", "reviews", "Word count", "visits", "student_scores"]
    assert previewed(user) == ["student_scores"]


def test_tabs_close_from_their_menu_and_by_a_middle_click(user):
    for name in NAMES:
        user.open(name)
    strip = user.window.tabs.strip
    strip.moveTab(0, 1)
    QTest.mouseClick(strip, Qt.MouseButton.MiddleButton, pos=strip.tabRect(0).center())
    assert (user.titles, user.tab.title) == (["orders", "student_scores", "visits"], "visits")
    tab_menu(user, 1, "Close tabs to the right")
    tab_menu(user, 0, "Close other tabs")
    assert (user.titles, user.tab.title) == (["orders"], "orders")
    click(strip.tabButton(0, strip.ButtonPosition.RightSide))
    assert user.window.tabs.holder.currentWidget().heading.text() == "Nothing is open"


def test_the_list_of_tabs_leads_to_one_that_is_out_of_sight(user):
    for name in NAMES:
        user.open(name)
    user.window.tab_row.overflow.menu().popup(QPoint())
    user.pick_from_popup("reviews")
    assert user.tab.title == "reviews"


def test_the_current_tab_stays_in_view_and_the_row_stays_full(user):
    def check():
        user.wait()
        strip = user.window.tabs.strip
        end = min(b.x() for b in strip.findChildren(QToolButton) if b.isVisible())
        current, last = strip.tabRect(strip.currentIndex()), strip.tabRect(strip.count() - 1)
        assert 0 <= current.left() < current.right() <= end
        assert last.right() >= end - 1

    names = [f"a collection with a long name {n}" for n in range(10)]
    for name in names:
        user.db.command({"create": name})
    user.restart()
    for name in names:
        user.window.tabs.open(Namespace("test", name))
    check()
    for index in (9, 8, 2):
        user.window.tabs.strip.setCurrentIndex(index)
        user.restart()
        check()
        for width in (1500, 900, 1280):
            user.window.resize(width, 800)
            check()


def test_a_restored_tab_is_made_when_it_is_first_shown(user):
    for name in NAMES:
        user.open(name).query_text = "{_id: 3}"
    user.restart()
    user.restart()
    assert (user.titles, made(user)) == (NAMES, ["visits"])
    strip = user.window.tabs.strip
    click(strip, strip.tabRect(2).center())
    user.wait()
    assert (user.titles, made(user), len(rows(user.tab.view))) == (NAMES, NAMES[2:], 1)
    user.db.command({"drop": "orders"})
    user.press("Ctrl+R")
    assert (user.titles, user.tab.title) == (NAMES[1:], "student_scores")


def test_closing_all_asks_about_unsaved_code_that_was_never_shown(user):
    user.open("Word count").editor.replace_text("function half")
    user.open("orders")
    user.restart()
    user.press("Ctrl+Shift+W")
    user.click("Cancel")
    assert (user.titles[0], user.tab.editor.text) == ("Word count •", "function half")


def test_a_tab_that_was_never_shown_follows_a_renamed_connection(user):
    user.workspace.save_connection(Connection("Shop", "mongodb://127.0.0.1:bad", "teal"))
    user.press("Ctrl+R")
    user.window.tabs.open(Namespace("till", "sales", "Shop"))
    user.open("orders")
    user.restart()
    user.right_click("Shop", "Remove")
    user.click("Remove")
    user.window.connection_actions.renamed.emit("Shop", "Till")
    assert (user.titles, user.tab.title) == (["Till: till.sales", "orders"], "orders")


def test_the_row_and_the_pages_stay_in_step(user):
    rng, tabs = random.Random(1), None
    for step in range(60):
        if step % 20 == 0:
            titles = user.titles
            user.restart()
            tabs = user.window.tabs
            assert user.titles == titles
        choice, index = rng.randrange(6), rng.randrange(len(tabs.all) or 1)
        if choice < 3 or not tabs.all:
            user.window.browser.chosen.emit(Namespace("test", rng.choice(NAMES)), choice > 0)
        elif choice == 3:
            tabs.strip.moveTab(index, 0)
        elif choice == 4:
            tabs.strip.setCurrentIndex(index)
        else:
            tabs.strip.tabCloseRequested.emit(index)
        QApplication.processEvents()
        assert user.titles == [tab.title for tab in tabs.all] == list(dict.fromkeys(user.titles))
        if tabs.all:
            assert tabs.all[tabs.strip.currentIndex()] is user.tab is tabs.holder.currentWidget()
        assert user.window.commands[Action.RUN].isEnabled() == bool(tabs.all)
