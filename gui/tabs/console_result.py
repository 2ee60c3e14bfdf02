"""The tab that shows a result of the console as a table."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.rows import Rows
from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.tabs.tab_widget import Tabs
from mapfold.gui.widgets.layout import column
from mapfold.gui.widgets.text import label


class ResultTab(Tab):
    """Its rows are a copy, which cannot be edited."""

    icon_name = "console"
    is_transient = True
    view: DocumentView

    def __init__(
        self, state: WindowState, parent: QWidget, title: str, rows: list[Document]
    ) -> None:
        super().__init__(state, parent)
        self._title = title
        self.view = DocumentView(state.tasks, self)
        self.view.add_control(label(counted(len(rows), "row"), "caption"))
        self.setLayout(column(self.server_bar, self.view, grow=self.view))
        self.setFocusProxy(self.view)
        self.view.model.loaded.connect(self.changed)
        self.view.selection_changed.connect(self.changed)
        self.view.load(Rows(rows), ("No rows", "The result in the console was empty."))

    @property
    def title(self) -> str:
        return self._title

    @property
    def subject(self) -> None:
        return None

    @property
    def source(self) -> None:
        return None


def add_result(tabs: Tabs, title: str, rows: list[Document]) -> None:
    tabs.add(ResultTab(tabs.state, tabs.holder, title, rows))
