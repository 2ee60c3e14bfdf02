"""What map emitted, as a table that can be sorted and filtered."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QMenu, QWidget

from mapfold.core.browsing.cells import plain_text
from mapfold.core.browsing.places import is_nested
from mapfold.core.browsing.rows import Rows
from mapfold.core.values.paths import values_within
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.tasks import Tasks
from mapfold.gui.widgets.fields import SearchLine
from mapfold.gui.widgets.layout import BAR, column, frame, row
from mapfold.gui.widgets.text import ElidedLabel, label

_SEARCHED_CHARACTERS = 10_000


class EmitTable(QWidget):
    """With `open_document`, each row has the `_id` of its document, and leads to it."""

    def __init__(
        self, tasks: Tasks, parent: QWidget, open_document: Callable[[Any], object] | None = None
    ) -> None:
        super().__init__(parent)
        self._rows: list[Document] = []
        self._text = self._if_empty = ""
        self.summary = ElidedLabel()
        self.filter = SearchLine("Filter emits")
        self.view = view = DocumentView(tasks, self)
        view.bar.hide()
        view.table.setAccessibleName("Emits")
        head = row(
            label("map", "map"),
            self.summary,
            view.panes.breadcrumbs,
            self.filter,
            grow=self.summary,
        )
        self.setLayout(column(frame("views", head, BAR), view, grow=view))
        self.filter.textChanged.connect(self._load)
        if open_document:
            view.can_open = True
            view.opened.connect(lambda emit: open_document(emit["_id"]))
            view.menu_extras.append(self._extend_menu)
            view.table.link_column(("_id",))
            view.table.link_clicked.connect(view.opened)

    def enabled_actions(self) -> Handlers:
        return {Action.FIND: self.filter.begin}

    def show_emits(self, rows: list[Document], summary: str, if_empty: str) -> None:
        """The same rows again keep their selection."""
        self.summary.setText(summary)
        text = encode(rows)
        if (text, if_empty) != (self._text, self._if_empty):
            self._rows, self._text, self._if_empty = rows, text, if_empty
            self._load()

    def _load(self) -> None:
        wanted, rows = self.filter.text().casefold(), self._rows
        matches = (each for each in rows if not wanted or _mentions(each, wanted))
        advice = "No emit matches the filter." if rows else self._if_empty
        self.view.load(Rows(matches), ("", advice), is_rerun=True)

    def _extend_menu(self, menu: QMenu) -> None:
        if emit := self.view.current_document:
            menu.addAction("&Preview this document", lambda: self.view.opened.emit(emit))


def _mentions(emit: Document, wanted: str) -> bool:
    values = (value for value in values_within(emit) if not is_nested(value))
    return any(wanted in plain_text(value, _SEARCHED_CHARACTERS).casefold() for value in values)
