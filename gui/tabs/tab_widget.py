"""The window's row of tabs, which opens and restores each through its kind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from mapfold.core.wording import shortened
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers, combined
from mapfold.gui.connections.marks import colour_of
from mapfold.gui.state.contents import Subject
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.tab import Draft, Tab
from mapfold.gui.widgets.text import tooltip, without_mnemonic

S = TypeVar("S", bound=Subject)
D = TypeVar("D", bound=Draft)

_TITLE_LENGTH = 40


@dataclass(frozen=True)
class TabKind(Generic[S, D]):
    """How to add a tab for one type of subject, and for one type of draft.

    `restore` gives None if there is nothing left to show, or if the tab comes later.
    """

    subject: type[S]
    open: Callable[[Tabs, S], Tab]
    draft: type[D]
    restore: Callable[[Tabs, D], Tab | None]


class Tabs(QTabWidget):
    """The open tabs, at most one for each subject."""

    changed = Signal()

    def __init__(self, state: WindowState, kinds: Sequence[TabKind[Any, Any]]) -> None:
        super().__init__(tabsClosable=True, movable=True, usesScrollButtons=True)
        self.state = state
        self._openers = {kind.subject: kind.open for kind in kinds}
        self._restorers = {kind.draft: kind.restore for kind in kinds}
        self.tabBar().setAccessibleName("Open collections and jobs")
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self.currentChanged.connect(self.changed)
        self.tabCloseRequested.connect(lambda index: self.close_tab(self.all[index]))

    @property
    def holder(self) -> QWidget:
        holder = self.findChild(QStackedWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        assert holder
        return holder

    @property
    def all(self) -> list[Tab]:
        return [tab for tab in map(self.widget, range(self.count())) if isinstance(tab, Tab)]

    @property
    def current(self) -> Tab | None:
        tab = self.currentWidget()
        return tab if isinstance(tab, Tab) else None

    def enabled_actions(self) -> Handlers:
        if not (tab := self.current):
            return {}
        handlers = {Action.CLOSE_TAB: partial(self.close_tab, tab)}
        if self.count() > 1:
            handlers[Action.NEXT_TAB] = partial(self._step, 1)
            handlers[Action.PREVIOUS_TAB] = partial(self._step, -1)
        return combined(handlers, tab.enabled_actions())

    def find_subject(self, subject: Subject) -> Tab | None:
        return next((tab for tab in self.all if tab.subject == subject), None)

    def open(self, subject: Subject) -> Tab:
        """Show the tab that has the subject, or a new one."""
        tab = self.find_subject(subject) or self._openers[type(subject)](self, subject)
        self.setCurrentWidget(tab)
        return tab

    def restore(self, draft: Draft) -> Tab | None:
        return self._restorers[type(draft)](self, draft)

    def drafts(self) -> list[Draft]:
        return [tab.draft(tab is self.current) for tab in self.all]

    def rename_connection(self, old: str, new: str) -> None:
        for tab in self.all:
            tab.rename_connection(old, new)

    def add(self, tab: Tab) -> None:
        self.addTab(tab, "")
        tab.changed.connect(self._retitle)
        tab.removed.connect(lambda: self.discard(tab))
        tab.replaced.connect(partial(self._replace, tab))
        self.setCurrentWidget(tab)
        tab.server_bar.set_connection(tab.connection)
        self._retitle()
        tab.setFocus()

    def close_tab(self, tab: Tab, then: Callable[[], object] = lambda: None) -> None:
        def close() -> None:
            self.discard(tab)
            then()

        if tab.modified:
            self.setCurrentWidget(tab)
        tab.confirm_close(close)

    def discard(self, tab: Tab) -> None:
        if tab in self.all:
            self.removeTab(self.indexOf(tab))
            tab.release()
            tab.deleteLater()

    def _replace(self, tab: Tab, draft: Draft) -> None:
        place, current = self.indexOf(tab), self.current
        self.discard(tab)
        if restored := self.restore(draft):
            self.tabBar().moveTab(self.indexOf(restored), place)
        if current and current is not tab:
            self.setCurrentWidget(current)

    def _step(self, distance: int) -> None:
        self.setCurrentIndex((self.currentIndex() + distance) % self.count())

    def _retitle(self) -> None:
        for index, tab in enumerate(self.all):
            title = without_mnemonic(shortened(tab.title, _TITLE_LENGTH))
            self.setTabText(index, title + (" •" if tab.modified else ""))
            self.setTabToolTip(index, tooltip(tab.title))
            colour = colour_of(self.state.servers.connections.get(tab.connection))
            if tab.property("colour") != colour:
                tab.setProperty("colour", colour)
                self.setTabIcon(index, theme.icon(tab.icon_name, colour))
        self.changed.emit()
