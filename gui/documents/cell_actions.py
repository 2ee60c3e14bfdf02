"""What the keys, a double click and the menu do to the value under the cursor."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QMenu

from mapfold.core.browsing.cells import is_blank
from mapfold.core.browsing.conditions import has_path
from mapfold.core.browsing.copying import whole_text
from mapfold.core.browsing.places import Path, ValuePosition, field_path, is_nested
from mapfold.core.values.paths import at
from mapfold.core.values.types import MISSING, Document
from mapfold.gui.actions import Action
from mapfold.gui.documents.cell_editor import CellEditor
from mapfold.gui.documents.detail import DetailPane
from mapfold.gui.documents.listing import DocumentListing
from mapfold.gui.documents.panes import Pane, Panes
from mapfold.gui.documents.refinements import Refinements
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.popup import context_menu


class CellActions(QObject):
    """The owner says whether values may be edited. Each of `extras` adds its own menu entries."""

    open_requested = TypedSignal[int]()  # A row.
    filter_requested = TypedSignal[Path, Any]()
    delete_requested = Signal()

    def __init__(
        self,
        panes: Panes,
        refinements: Refinements,
        detail: DetailPane,
        editor: CellEditor,
        is_editable: Callable[[], bool],
    ) -> None:
        super().__init__(panes)
        self.extras: list[Callable[[QMenu], None]] = []
        self._panes, self._refinements, self._detail = panes, refinements, detail
        self._editor, self._is_editable = editor, is_editable
        self._keys: dict[int, Callable[[], object]] = {
            Qt.Key.Key_Return: self._activate,
            Qt.Key.Key_Enter: self._activate,
            Qt.Key.Key_F2: self._edit,
            Qt.Key.Key_Delete: self._delete,
            Qt.Key.Key_Backspace: panes.step_out,
            Qt.Key.Key_Escape: panes.step_out,
        }
        panes.table.verticalHeader().sectionDoubleClicked.connect(self.open_requested.emit)
        for grid in (panes.table, panes.nested, panes.tree):
            grid.doubleClicked.connect(self._activate)
        for pane in (panes.table, panes.nested, panes.tree, panes.listing):
            pane.installEventFilter(self)
            pane.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            pane.customContextMenuRequested.connect(partial(self._show_menu, pane))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if action := self._keys.get(event.key()):
            action()
        return action is not None

    def _can_edit(self, place: ValuePosition) -> bool:
        return self._is_editable() and place.path[:1] not in ((), ("_id",))

    def _activate(self) -> None:
        if current := self._panes.current_value():
            place, document, value = current
            if is_nested(value) and self._panes.pane is self._panes.tree:
                self._panes.tree.toggle_current()
            elif is_nested(value) and place.path:
                self._panes.step_to(place)
            elif self._refinements.is_grouped:
                self._refinements.open_group(document)
            elif self._can_edit(place):
                self._edit()
            else:
                self.open_requested.emit(place.row)

    def _edit(self) -> None:
        pane, current = self._panes.pane, self._panes.current_value()
        if current and self._can_edit(current[0]) and not isinstance(pane, DocumentListing):
            place, document, value = current
            if is_nested(value):
                self.open_requested.emit(place.row)
            else:
                corner = pane.viewport().mapTo(self._editor.holder, QPoint())
                cell = pane.current_rect().translated(corner)
                self._editor.begin(document, place.path, cell, self._usual_value(place))

    def _usual_value(self, place: ValuePosition) -> Any:
        """What nearby documents hold there, to give an empty cell its type."""
        nearby = self._panes.model.documents[max(0, place.row - 25) : place.row + 25]
        values = (at(document, place.path) for document in nearby)
        return next((value for value in values if not is_blank(value)), "")

    def _delete(self) -> None:
        is_text = self._panes.pane is self._panes.listing  # The key would seem aimed at characters.
        if self._is_editable() and self._panes.has_selection and not is_text:
            self.delete_requested.emit()

    def _show_menu(self, pane: Pane, point: QPoint) -> None:
        if isinstance(pane, DocumentListing) and not pane.textCursor().hasSelection():
            pane.setTextCursor(pane.cursorForPosition(point))
        menu = context_menu(self._panes)
        menu.addAction("&Copy", pane.copy)
        if isinstance(pane, DocumentTable):
            menu.addAction(Action.COPY_WITH_HEADERS.value.text, pane.copy_with_headers)
        if current := self._panes.current_value():
            self._add_value_actions(menu, *current)
        for extend in () if self._refinements.is_grouped else self.extras:
            menu.addSeparator()
            extend(menu)
        menu.popup(pane.viewport().mapToGlobal(point))

    def _add_value_actions(
        self, menu: QMenu, place: ValuePosition, document: Document, value: Any
    ) -> None:
        if place.path and value is not MISSING:
            clipboard = QApplication.clipboard()
            menu.addAction("Copy e&xact value", lambda: clipboard.setText(whole_text(value)))
        menu.addSeparator()
        path = field_path(document, place.path)
        # Only a dotted path reaches all of an array's elements, and it cannot spell every name.
        if path:
            action = menu.addAction("&Filter by this value")
            action.triggered.connect(lambda: self.filter_requested.emit(path, value))
            action.setEnabled(has_path(path) or path == place.path)
        if is_nested(value) and place.path and self._panes.pane is not self._panes.tree:
            menu.addAction("&Step into", lambda: self._panes.step_to(place))
        if self._can_edit(place) and not is_nested(value):
            menu.addAction("Edit &value\tF2", self._edit)
        menu.addAction(
            "Show &whole document", lambda: self._detail.show_document(place.row, document)
        )
