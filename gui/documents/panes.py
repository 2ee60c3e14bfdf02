"""The table, the tree and the JSON text of one model, which keep one place and one selection."""

from __future__ import annotations

from typing import Any

from msgspec import Struct
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QSignalBlocker
from PySide6.QtWidgets import QAbstractItemView, QStackedWidget, QWidget

from mapfold.core.browsing.places import ValuePosition, is_nested
from mapfold.core.values.paths import at
from mapfold.core.values.types import Document
from mapfold.gui.actions import Action
from mapfold.gui.documents.bar import Breadcrumbs, ModeSwitch, Pager
from mapfold.gui.documents.listing import DocumentListing
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.nested import NestedModel
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.documents.totals import SelectionTotals
from mapfold.gui.documents.tree import DocumentTree

# Qt lays out all of a tree or a text, so these two show a few documents at a time.
DOCUMENTS_PER_PAGE = 25

Pane = DocumentTable | DocumentTree | DocumentListing


class _Position(Struct, frozen=True):
    """Where a table was before it was read again."""

    cell: tuple[int, int]
    scroll: tuple[int, int]

    @classmethod
    def of(cls, table: DocumentTable) -> _Position:
        index = table.currentIndex()
        scroll = table.horizontalScrollBar().value(), table.verticalScrollBar().value()
        return cls((index.row(), index.column()), scroll)

    def restore(self, table: DocumentTable) -> None:
        table.doItemsLayout()
        table.setCurrentIndex(table.model().index(*self.cell))
        table.horizontalScrollBar().setValue(self.scroll[0])
        table.verticalScrollBar().setValue(self.scroll[1])


class Panes(QStackedWidget):
    """The stack of table, tree and JSON. The main table holds the selection for all three."""

    def __init__(self, model: DocumentModel, parent: QWidget) -> None:
        super().__init__(parent)
        self.model = model
        self._nested_model = NestedModel(model.tasks, self)
        self.table = DocumentTable(model)
        self.nested = DocumentTable(self._nested_model, sortable=False)
        self.nested.setAccessibleName("Nested values")
        self.tree = DocumentTree()
        self.listing = DocumentListing("Documents as JSON")
        self.totals = SelectionTotals(self.table, model)
        SelectionTotals(self.nested, self._nested_model)
        self.switch, self.breadcrumbs, self.pager = ModeSwitch(), Breadcrumbs(), Pager()
        self._by_mode: dict[Action, Pane] = {
            Action.SHOW_TABLE: self.table,
            Action.SHOW_TREE: self.tree,
            Action.SHOW_JSON: self.listing,
        }
        self._first = 0
        self._inside: ValuePosition | None = None
        self._is_reloading = False
        self._kept: dict[DocumentTable, _Position] = {}
        self._kept_id: object = None
        for pane in (*self._by_mode.values(), self.nested):
            self.addWidget(pane)
        self.set_mode(Action.SHOW_TABLE)

        self.switch.chosen.connect(self.set_mode)
        self.breadcrumbs.chosen.connect(self.step_to)
        self.pager.turned.connect(self._turn)
        self.tree.itemSelectionChanged.connect(lambda: self._select(self.tree.selected_rows()))
        self.listing.cursorPositionChanged.connect(
            lambda: self._select({self.listing.current_place().row})
        )
        model.modelAboutToBeReset.connect(self._note_position)
        model.loaded.connect(self._show_loaded)
        model.rowsInserted.connect(self._show_range)
        self._nested_model.loaded.connect(self._show_nested)

    @property
    def pane(self) -> Pane:
        pane = self.currentWidget()
        assert isinstance(pane, Pane)
        return pane

    @property
    def has_selection(self) -> bool:
        return self.table.selectionModel().hasSelection()

    def current_value(self) -> tuple[ValuePosition, Document, Any] | None:
        place = self.pane.current_place()
        if place is None or place.row >= len(self.model.documents):
            return None
        document = self.model.documents[place.row]
        return place, document, at(document, place.path)

    def set_mode(self, mode: Action) -> None:
        place = self.pane.current_place() if self.has_selection else None
        self._leave_nested()
        self.switch.buttons[mode].setChecked(True)
        self.pager.setVisible(mode is not Action.SHOW_TABLE)
        self._raise(self._by_mode[mode])
        self._show_page(place.row if place else max(0, self.table.rowAt(0)))
        if place:
            self.reveal(place)

    def reveal(self, place: ValuePosition) -> None:
        self._leave_nested()
        if place.row not in self._page_rows():
            self._show_page(place.row)
        self.pane.reveal(place)
        if self.pane is self.listing:  # Its cursor may have been there already, and said nothing.
            self._select({place.row})

    def step_to(self, place: ValuePosition | None) -> None:
        """Show what the place holds as a table of its own; or, for None, all the rows again."""
        value: Any = place and at(self.model.documents[place.row], place.path)
        if place and is_nested(value):
            self._inside = place
            rows = self.nested.rows_in_use() if self.nested in self._kept else 1
            self._nested_model.load_value(place, value, rows)
        else:
            self._leave_nested()

    def step_out(self) -> None:
        if place := self._inside:
            self.step_to(ValuePosition(place.row, place.path[:-1]) if len(place.path) > 1 else None)

    def reload(self) -> None:
        if source := self.model.source:
            self._is_reloading = True
            rows = max(self.table.rows_in_use(), self._first + DOCUMENTS_PER_PAGE)
            self.model.load(source, self.model.order, rows)

    def forget_position(self) -> None:
        self._is_reloading = False

    def _note_position(self) -> None:
        tables = [self.table, self.nested] if self._inside else [self.table]
        self._kept = {table: _Position.of(table) for table in tables if self._is_reloading}
        self._kept_id = self._id_inside()
        self._is_reloading = False

    def _id_inside(self) -> object:
        rows = self.model.documents[self._inside.row : self._inside.row + 1] if self._inside else []
        return [document.get("_id") for document in rows]

    def _show_loaded(self) -> None:
        position = self._kept.pop(self.table, None)
        if position and self._inside and self._id_inside() == self._kept_id:
            self.step_to(self._inside)
        else:
            self._leave_nested()
        if position is None:
            self._show_page(0)
            return
        position.restore(self.table)
        if self.pane in (self.tree, self.listing):
            self.table.clearSelection()
            pane, bar = self.pane, self.pane.verticalScrollBar()
            place, scroll = pane.current_place(), bar.value()
            self._show_page(min(self._first, len(self.model.documents) - 1), afresh=False)
            if place and place.row in self._page_rows():
                self.reveal(place)
            if isinstance(pane, QAbstractItemView):
                pane.doItemsLayout()
            bar.setValue(scroll)

    def _show_nested(self) -> None:
        assert self._inside is not None
        self.breadcrumbs.show_place(self._inside)
        self._raise(self.nested)
        self._kept.pop(self.nested, _Position((0, 0), (0, 0))).restore(self.nested)

    def _leave_nested(self) -> None:
        self._inside = None
        self._kept.pop(self.nested, None)
        self.breadcrumbs.hide()
        if self.pane is self.nested:
            self._raise(self.table)
        self._nested_model.clear()

    def _raise(self, pane: Pane) -> None:
        had_focus = self.pane.hasFocus()
        self.setCurrentWidget(pane)
        self.setFocusProxy(pane)
        if had_focus:
            pane.setFocus()

    def _page_rows(self) -> range:
        return range(self._first, min(self._first + DOCUMENTS_PER_PAGE, len(self.model.documents)))

    def _turn(self, step: int) -> None:
        self.table.clearSelection()
        self._show_page(self._first + step * DOCUMENTS_PER_PAGE)

    def _show_page(self, row: int, *, afresh: bool = True) -> None:
        self._first = first = max(0, row - row % DOCUMENTS_PER_PAGE)
        documents = self.model.documents[first : first + DOCUMENTS_PER_PAGE]
        if self.pane is self.tree:
            self.tree.show_documents(first, documents, afresh=afresh)
        elif self.pane is self.listing:
            with QSignalBlocker(self.listing):
                self.listing.show_documents(first, documents)
        self._show_range()
        if not self.pager.isHidden() and not self.pager.next.isEnabled():
            self.model.fetchMore(QModelIndex())

    def _show_range(self) -> None:
        sheet = self._page_rows()
        self.pager.show_rows(sheet, has_more=sheet.stop < len(self.model.documents))

    def _select(self, rows: set[int]) -> None:
        selection, last = QItemSelection(), len(self.model.columns) - 1
        for row in rows if self.model.documents else ():
            selection.select(self.model.index(row, 0), self.model.index(row, last))
        self.table.pick_rows()
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.table.selectionModel().select(selection, flag)
