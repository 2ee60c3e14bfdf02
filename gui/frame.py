"""The window's layout: the sidebar, the tabs above the console, and what floats over them."""

from __future__ import annotations

from functools import cached_property

from PySide6.QtCore import QMargins, QSettings, Qt
from PySide6.QtWidgets import QWidget

from mapfold.gui.actions import Action, Handlers
from mapfold.gui.state.notifications import Notification
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tour import Tour
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.layout import column, frame, splitter
from mapfold.gui.widgets.overlay import BOTTOM_LEFT, BOTTOM_RIGHT, Overlay
from mapfold.gui.widgets.toast import Toast

_SIDEBAR_WIDTH = 224
# From the window's corner: clear of a tab's footer and scroll bars, and of each other.
_LOWER, _UPPER = QMargins(12, 12, 24, 46), QMargins(12, 12, 24, 90)


class WindowLayout(QWidget):
    """Messages and progress float in fixed places, so that nothing moves when they come."""

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self._switch = state.actions[Action.SIDEBAR]
        self._sides = splitter(Qt.Orientation.Horizontal)
        self.setLayout(column(self._sides))
        self.toast, self.banner = Toast(), Banner()
        Overlay(self.toast, self, BOTTOM_RIGHT, _LOWER)
        Overlay(self.banner, self, BOTTOM_RIGHT, _UPPER, width=520)

        self._sides.splitterMoved.connect(
            lambda width: QSettings().setValue("sidebar_width", width)
        )
        state.notifications.posted.connect(self._notify)
        state.notifications.cleared.connect(self.banner.hide)
        state.notifications.cleared.connect(self.toast.hide)

    def arrange(
        self, sidebar: QWidget, tab_row: QWidget, tabs: QWidget, console: QWidget, progress: QWidget
    ) -> None:
        self._sidebar, self._tab_parts = sidebar, (tab_row, tabs)
        work = splitter(Qt.Orientation.Vertical, (tabs, 3), (console, 2))
        self._sides.addWidget(sidebar)
        self._sides.addWidget(frame("", column(tab_row, work, grow=work), QMargins()))
        self._sides.setStretchFactor(1, 1)
        width = QSettings().value("sidebar_width", _SIDEBAR_WIDTH, int)
        assert isinstance(width, int)
        self._sides.setSizes([width, 1])
        self.show_only_console(False)
        Overlay(progress, self, BOTTOM_LEFT, _LOWER, width=340)

    @cached_property
    def tour(self) -> Tour:
        Overlay(tour := Tour(), self, BOTTOM_LEFT, _LOWER, width=340)
        return tour

    def enabled_actions(self) -> Handlers:
        return {
            Action.SIDEBAR: lambda: self.show_sidebar(self._sidebar.isHidden()),
            Action.TOUR: lambda: self.tour.begin(),
        }

    def show_sidebar(self, is_shown: bool = True) -> None:
        self._sidebar.setVisible(is_shown)
        self._switch.setChecked(is_shown)
        QSettings().setValue("sidebar_shown", is_shown)

    def show_only_console(self, is_alone: bool) -> None:
        """The sidebar comes back as the user last chose."""
        for part in self._tab_parts:
            part.setVisible(not is_alone)
        is_shown = not is_alone and bool(QSettings().value("sidebar_shown", True, bool))
        self._sidebar.setVisible(is_shown)
        self._switch.setChecked(is_shown)

    def _notify(self, notification: Notification) -> None:
        text, button = notification.text, notification.button
        if notification.kind == "error":
            self.banner.show_error(text)
        elif notification.kind == "note":
            self.banner.show_note(text, button)
        elif notification.details:  # They stay until they have been read.
            self.toast.hide()
            self.banner.show_note("\n".join([f"{text}.", *notification.details]), button)
        else:
            self.toast.say(text, button)
