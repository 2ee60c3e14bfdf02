"""What the Schema and Indexes pages share: each reads its facts only while it is on show."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.item_views import TextTable
from mapfold.gui.widgets.text import RIGHT, tooltip


class ReportPage(QWidget):
    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__()
        self.state = state
        self.namespace = namespace
        self.banner = Banner()
        self.is_stale = True
        self._reading = LatestTask(state.tasks, self)
        state.contents.written.connect(self._note_written)

    def read(self, database: Database, watch: Watch) -> Any:
        """Runs off the GUI thread."""
        raise NotImplementedError

    def present(self, facts: Any) -> None:
        raise NotImplementedError

    def fail(self, error: Error) -> None:
        self.banner.show_error(error)

    def reload(self) -> None:
        self._reading.abandon()
        self.is_stale = not self.isVisible()
        if not self.is_stale:
            database = self.state.servers.use(self.namespace)
            self._reading.start(partial(self.read, database), self.present, self.fail)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.is_stale:
            self.reload()

    def _note_written(self, namespace: Namespace) -> None:
        if namespace == self.namespace:
            self.reload()


class ReportTable(TextTable):
    """Columns of text, which share the width, and columns of figures."""

    def __init__(self, name: str, *headings: str) -> None:
        super().__init__(name, *headings)
        self._figures: tuple[int, ...] = ()
        self.setAllColumnsShowFocus(True)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    @property
    def current_row(self) -> int:
        return self.currentIndex().row()

    def set_figures(self, *columns: int) -> None:
        self._figures = columns
        for place in columns:
            self.headerItem().setTextAlignment(place, RIGHT)
            self.fit(place)

    def set_width(self, column: int, width: int) -> None:
        """The user can change it."""
        self.header().setSectionResizeMode(column, QHeaderView.ResizeMode.Interactive)
        self.setColumnWidth(column, width)

    def fit(self, column: int) -> None:
        self.header().setSectionResizeMode(column, QHeaderView.ResizeMode.ResizeToContents)

    def add(self, *cells: str, parent: QTreeWidgetItem | None = None) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent or self.invisibleRootItem(), cells)
        for place, cell in enumerate(cells):
            if place in self._figures:
                item.setTextAlignment(place, RIGHT)
            elif cell:
                item.setToolTip(place, tooltip(cell))
        return item
