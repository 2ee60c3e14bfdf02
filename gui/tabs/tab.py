"""Collections and jobs open as tabs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from mapfold.core.connections import Connection
from mapfold.core.namespace import Namespace
from mapfold.gui import theme
from mapfold.gui.actions import Action, Offers
from mapfold.gui.connections.bar import ServerBar
from mapfold.gui.connections.marks import colour_of
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.widgets.text import tooltip, without_mnemonic

# What the browser lists: a collection, or the name of a saved job.
Subject = Namespace | str

_TITLE_LENGTH = 40


class Tab(QWidget):
    changed = Signal()  # Its title, subject or offers.
    removed = Signal()  # What it shows is gone.

    icon_name = ""
    has_draft = False  # Whether its changes come back after a restart.
    view: DocumentView

    def __init__(self, catalog: Catalog, parent: QWidget) -> None:
        """With `Tabs.holder` as its parent, a tab is styled once, not again when it is added."""
        super().__init__(parent)
        self.catalog = catalog
        self.server_bar = ServerBar(catalog, self)
        catalog.changed.connect(self._follow_connection)
        self.changed.connect(self._stand_for_connection)
        self._settings: Connection | None = None

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def subject(self) -> Subject | None:
        raise NotImplementedError

    @property
    def connection(self) -> str:
        """The one that it works on, or nothing for the workspace."""
        raise NotImplementedError

    @property
    def modified(self) -> bool:
        return False

    def offers(self) -> Offers:
        return {}

    def settle(self, then: Callable[[], object]) -> None:
        """Call `then` once closing would lose nothing that the user wants."""
        then()

    def _stand_for_connection(self) -> None:
        self.server_bar.stand_for(self.connection)

    def _follow_connection(self) -> None:
        if (settings := self.catalog.connections.get(self.connection)) != self._settings:
            self._settings = settings
            self.changed.emit()


class Tabs(QTabWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(tabsClosable=True, movable=True, usesScrollButtons=True)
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

    def offers(self) -> Offers:
        if not (tab := self.current):
            return {}
        offers = {Action.CLOSE_TAB: partial(self.close_tab, tab)}
        if self.count() > 1:
            offers[Action.NEXT_TAB] = partial(self._step, 1)
            offers[Action.PREVIOUS_TAB] = partial(self._step, -1)
        return {**offers, **(tab.view.offers() if tab.view.isVisible() else {}), **tab.offers()}

    def find_subject(self, subject: Subject) -> Tab | None:
        return next((tab for tab in self.all if tab.subject == subject), None)

    def add(self, tab: Tab) -> None:
        self.addTab(tab, "")
        tab.changed.connect(self._retitle)
        tab.view.table.selectionModel().selectionChanged.connect(self.changed)
        tab.removed.connect(lambda: self.discard(tab))
        self.setCurrentWidget(tab)
        tab.changed.emit()
        tab.setFocus()

    def close_tab(self, tab: Tab, then: Callable[[], object] = lambda: None) -> None:
        def close() -> None:
            self.discard(tab)
            then()

        if tab.modified:
            self.setCurrentWidget(tab)
        tab.settle(close)

    def discard(self, tab: Tab) -> None:
        if tab in self.all:
            self.removeTab(self.indexOf(tab))
            tab.view.model.release()
            tab.deleteLater()

    def _step(self, distance: int) -> None:
        self.setCurrentIndex((self.currentIndex() + distance) % self.count())

    def _retitle(self) -> None:
        for index, tab in enumerate(self.all):
            title = (
                tab.title if len(tab.title) <= _TITLE_LENGTH else tab.title[:_TITLE_LENGTH] + "…"
            )
            self.setTabText(index, without_mnemonic(title) + (" •" if tab.modified else ""))
            self.setTabToolTip(index, tooltip(tab.title))
            connection = tab.catalog.connections.get(tab.connection)
            if tab.property("colour") != (colour := colour_of(connection)):
                tab.setProperty("colour", colour)
                self.setTabIcon(index, theme.icon(tab.icon_name, colour))
        self.changed.emit()
