"""What the Schema and Indexes pages share: each reads its facts only while it is on show."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from mapfold.core.database import Database
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.item_views import TextTable
from mapfold.gui.widgets.text import RIGHT


class ReportPage(QWidget):
    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__()
        self.state = state
        self.namespace = namespace
        self.banner = Banner()
        self._is_stale = True
        self._reading = LatestTask(state.tasks, self)
        state.contents.written.connect(self._note_written)

    def read(self, database: Database, watch: Watch) -> Any:
        """Runs off the GUI thread."""
        raise NotImplementedError

    def present(self, facts: Any) -> None:
        raise NotImplementedError

    def reload(self) -> None:
        self._reading.abandon()
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            database = self.state.servers.use(self.namespace)
            self._reading.start(partial(self.read, database), self.present, self.banner.show_error)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._is_stale:
            self.reload()

    def _note_written(self, namespace: Namespace) -> None:
        if namespace == self.namespace:
            self.reload()


class ReportTable(TextTable):
    """Columns of text, then one of figures."""

    def __init__(self, name: str, *headings: str) -> None:
        super().__init__(name, *headings)
        self.setAllColumnsShowFocus(True)
        last = len(headings) - 1
        self.headerItem().setTextAlignment(last, RIGHT)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(last, QHeaderView.ResizeMode.Fixed)

    @property
    def current_row(self) -> int:
        return self.currentIndex().row()

    def add(self, *cells: str) -> QTreeWidgetItem:
        item = super().add(*cells)
        item.setTextAlignment(len(cells) - 1, RIGHT)
        return item
