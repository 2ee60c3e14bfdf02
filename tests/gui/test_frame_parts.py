"""A tab's bar and its two panes."""

from itertools import pairwise

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QToolButton, QWidget

from mapfold.gui.actions import Action
from mapfold.gui.tabs.two_panes import TwoPanes
from mapfold.gui.widgets.action_bar import ActionBar
from mapfold.gui.widgets.layout import column


def shown(qtbot, widget, width):
    qtbot.addWidget(holder := QWidget())
    holder.setLayout(column(widget))
    holder.resize(width, 400)
    with qtbot.waitExposed(holder):
        holder.show()
    return holder


def test_a_bar_drops_labels_from_the_right_and_never_clips(user, qtbot):
    actions, bar = user.window.state.actions, ActionBar()
    bar.add_primary(actions[Action.RUN], "play")
    for action in (Action.PREVIEW, Action.CHECK, Action.TRANSLATE):
        bar.add(actions[action])
    bar.add_stretch()
    export = bar.add_menu("Export", "tray-arrow-up", actions.menu([Action.EXPORT]))
    holder, buttons = shown(qtbot, bar, 800), bar.findChildren(QToolButton)
    counts = []
    for width in (*range(800, 0, -13), 800):
        holder.resize(width, 400)
        user.wait()
        labelled = [b.toolButtonStyle() != Qt.ToolButtonStyle.ToolButtonIconOnly for b in buttons]
        assert labelled == sorted(labelled, reverse=True)
        assert all(a.geometry().right() < b.x() for a, b in pairwise(buttons))
        assert all(b.width() >= b.sizeHint().width() for b in buttons)
        assert export.geometry().right() < bar.width()
        counts.append(sum(labelled))
    assert (list(dict.fromkeys(counts)), counts[-1]) == ([5, 4, 3, 2, 1], 5)
    assert not export.isEnabled()
    user.open("orders")
    assert export.isEnabled()


@pytest.fixture
def make_panes(user, qtbot):
    holders = []

    def make():
        panes = TwoPanes(user.window.state.actions, "job", user.window)
        panes.set_panes(QLineEdit(), QLabel())
        holders.append(shown(qtbot, panes, 801))
        return panes

    return make


def test_panes_keep_their_sizes_whatever_they_hold(user, make_panes):
    panes = make_panes()
    panes.widget(1).setText("wide " * 500)
    user.wait()
    assert panes.sizes() == [400, 400]
    panes.moveSplitter(200, 1)
    panes.window().resize(1601, 400)
    user.wait()
    assert (panes.sizes(), make_panes().sizes()) == ([400, 1200], [200, 600])


def test_a_pane_is_maximised_and_the_two_are_stacked(user, make_panes):
    panes = make_panes()
    handlers = panes.enabled_actions()
    handlers[Action.MAXIMISE_RESULTS]()
    assert panes.sizes()[0] == 0
    assert user.window.state.actions[Action.MAXIMISE_RESULTS].isChecked()
    panes.reveal(panes.widget(0))
    assert panes.sizes() == [400, 400]
    handlers[Action.STACK_PANES]()
    assert make_panes().orientation() == Qt.Orientation.Vertical
