"""What floats over the window, and the room that the work gets."""

import sys
from pathlib import Path

import pytest

from mapfold.gui.theme import RESOURCES
from mapfold.gui.tour import tour_steps
from tests.gui.user import place_of, retype


def drop(user, name):
    user.right_click(name, "Drop collection")
    user.click("Drop")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have taller fonts")
def test_a_small_window_shows_24_rows_under_the_open_builder(user):
    user.window.resize(1280, 800)
    tab = user.open("orders")
    tab.view.table.setColumnWidth(0, 2000)
    user.until(lambda: tab.query.builder.root and tab.view.table.horizontalScrollBar().isVisible())
    assert place_of(tab).top() <= 60
    assert tab.view.table.viewport().height() >= 24 * tab.view.table.rowHeight(0)


def test_messages_move_nothing_and_do_not_cover_each_other(user):
    user.window.resize(1280, 800)
    window, tab = user.window, user.open("orders")
    user.wait()
    before = place_of(tab.view.table)
    window.state.notifications.success("Saved " * 200, button=("Undo", print))
    window.state.notifications.error("It failed.\n" * 200)
    retype(tab.query.line, "{total: {$no: 1}}\n")
    user.choose("File", "Serve this workspace")
    cards = [place_of(card) for card in (window.toast, window.banner, tab.banner)]
    assert all((window.toast.text, window.banner.text, tab.banner.text))
    assert all(window.rect().contains(card) for card in cards)
    assert not cards[0].intersects(cards[1])
    retype(tab.query.line, "\n")
    user.wait()
    assert place_of(tab.view.table) == before


def test_a_toast_undoes_its_own_change_and_no_other(user):
    drop(user, "reviews")
    user.click("Undo")
    assert "reviews 16" in user.listed
    user.click("Redo")
    assert "reviews 16" not in user.listed
    user.window.state.changes.run("create", lambda db, _: db.command({"create": "later"}))
    user.wait()
    user.click("Undo")
    assert "later 0" in user.listed
    assert "Other changes have followed" in user.window.banner.text


def test_the_first_toast_holds_its_button_and_goes_by_itself(user):
    user.window.state.notifications.success("Saved", button=("Undo", print))
    user.wait()
    assert user.window.toast.rect().contains(user.window.toast.button.geometry())
    user.window.toast.timer.setInterval(1)
    user.until(user.window.toast.isHidden)


def test_the_tour_is_the_manuals_and_is_taken_a_step_at_a_time(user):
    manual = Path(__file__).parents[2] / "docs" / "tour.md"
    assert (RESOURCES / "tour.md").read_bytes() == manual.read_bytes(), "copy it from docs/"
    user.choose("Help", "Take the tour")
    tour, seen = user.window.frame.tour, []
    for caption in [*["Next"] * (len(tour_steps()) - 1), "Done"]:
        seen.append((tour.title.text(), tour.text.text()))
        user.click(caption)
    assert (seen[1][0], tour.isVisible()) == ("Look at the data", False)
    assert all(text and "](" not in text for _, text in seen)
