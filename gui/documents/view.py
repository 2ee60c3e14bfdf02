"""A table of documents, with the whole of one document beside it on request."""

from __future__ import annotations

from PySide6.QtCore import QMargins, QModelIndex, Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from mapfold.gui.documents.cells import excerpt
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.sources import Source
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.tasks import Tasks
from mapfold.gui.widgets.fields import close_button
from mapfold.gui.widgets.layout import column, frame, row, splitter
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.text import label

_DETAIL_LENGTH = 20_000


class DocumentView(QStackedWidget):
    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self.model = DocumentModel(tasks, self)
        self.table = DocumentTable(self.model)
        self.placeholder = Placeholder()
        self.detail = CodeEditor("Document")
        self.detail.setReadOnly(True)
        self.detail.setLineWrapMode(CodeEditor.LineWrapMode.WidgetWidth)
        self._if_empty = ("", "")

        self._detail_title = label(role="muted")
        self._detail_pane = QWidget()
        close = close_button(self._detail_pane)
        header = frame("part", row(self._detail_title, None, close), QMargins(12, 3, 4, 3))
        self._detail_pane.setLayout(column(header, self.detail))
        self._panes = splitter(Qt.Orientation.Horizontal, (self.table, 3), (self._detail_pane, 2))
        self._detail_pane.hide()
        self.addWidget(self.placeholder)
        self.addWidget(self._panes)

        self.model.loaded.connect(self._show_loaded)
        self.table.doubleClicked.connect(self._open_detail)
        self.table.activated.connect(self._open_detail)
        self.table.selectionModel().currentRowChanged.connect(self._show_detail)

    def load(self, source: Source, if_empty: tuple[str, str]) -> None:
        """`if_empty` is the heading and advice for a source with no documents."""
        self._if_empty = if_empty
        self.placeholder.say("Loading…")
        self.model.load(source)

    def clear(self, heading: str, advice: str = "") -> None:
        self.model.clear()
        self.placeholder.say(heading, advice)
        self.setCurrentWidget(self.placeholder)

    def _show_loaded(self) -> None:
        self._detail_pane.hide()
        self.placeholder.say(*self._if_empty)
        self.setCurrentWidget(self._panes if self.model.documents else self.placeholder)

    def _open_detail(self, index: QModelIndex) -> None:
        self._detail_pane.show()
        self._show_detail(index)

    def _show_detail(self, index: QModelIndex) -> None:
        if index.isValid() and not self._detail_pane.isHidden():
            self._detail_title.setText(f"Row {index.row() + 1:,}")
            self.detail.setPlainText(excerpt(self.model.documents[index.row()], _DETAIL_LENGTH, ""))
