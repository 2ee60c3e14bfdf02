"""The entries that clean a column, in its menu and in that of a cell."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import islice

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from mapfold.core.browsing.cells import Column, cell_text, value_at
from mapfold.core.browsing.places import field_path
from mapfold.core.browsing.sources import PAGE_SIZE, Query
from mapfold.core.cleaning.planning import inner_columns
from mapfold.core.values.types import Document
from mapfold.gui import theme
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.cleaning.duplicates import DuplicatesDialog
from mapfold.gui.tabs.collection.cleaning.forms import FORMS, CleanerForm
from mapfold.gui.tabs.collection.cleaning.values import ValuesDialog
from mapfold.gui.widgets.text import without_mnemonic

_MOST_FIELDS = 30


class CleaningMenu(QObject):
    """It cleans the matches of the query whose rows are on show, whatever has been typed since."""

    def __init__(self, state: WindowState, view: DocumentView) -> None:
        super().__init__(view)
        self._state, self._view = state, view
        view.column_menu.extras.append(self._extend_for_column)
        view.menu_extras.append(self._extend_for_cell)

    @property
    def _sample(self) -> list[Document]:
        return self._view.model.documents[:PAGE_SIZE]

    def _extend_for_column(self, menu: QMenu, column: Column) -> None:
        found = (c for row in self._sample for c in inner_columns(value_at(row, column), column))
        self._extend(menu, column, list(islice(dict.fromkeys(found), _MOST_FIELDS)) or [column])

    def _extend_for_cell(self, menu: QMenu) -> None:
        if (current := self._view.panes.current_value()) and current[0].path:
            place, document, value = current
            column = field_path(document, place.path)
            found = islice(dict.fromkeys(inner_columns(value, column)), _MOST_FIELDS)
            self._extend(menu, column, list(found) or [column])

    def _extend(self, menu: QMenu, column: Column, fields: list[Column]) -> None:
        """A column of objects, or of arrays of them, has several `fields` to choose from."""
        query = self._view.model.source
        if not self._view.editable or not isinstance(query, Query):
            return
        cleaning = menu.addMenu(theme.icon("broom"), "Clea&n")
        if query.bounds:  # It would reach documents that are not on show.
            cleaning.addAction("Take the skip and the limit off the query first").setEnabled(False)
            return
        for field in fields if column[0] != "_id" else ():
            name = without_mnemonic(cell_text(".".join(field)))
            holder = cleaning if fields == [column] else cleaning.addMenu(name)
            for kind in FORMS:
                _add(holder, kind.icon, kind.title, partial(self._clean, query, field, kind))
        cleaning.addSeparator()
        remove = partial(self._remove_duplicates, query, column)
        _add(cleaning, "content-duplicate", "Remove duplicates", remove)

    def _clean(self, query: Query, field: Column, kind: type[CleanerForm]) -> None:
        place = self._state, query.namespace, self._view
        ValuesDialog(*place, query.filter, field, kind, self._sample).open()

    def _remove_duplicates(self, query: Query, column: Column) -> None:
        place = self._state, query.namespace, self._view
        DuplicatesDialog(*place, query.filter, column, list(self._view.model.styles)).open()


def _add(menu: QMenu, icon: str, title: str, then: Callable[[], object]) -> None:
    menu.addAction(theme.icon(icon), f"{title}…", then)
