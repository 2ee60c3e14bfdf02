"""What the keys, a double click and the menu do to the value under the cursor."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from mapfold.core.browsing.cells import is_blank
from mapfold.core.browsing.copying import whole_text
from mapfold.core.browsing.places import Path, ValuePosition, field_path, is_nested
from mapfold.core.editing.value_kinds import kind_of
from mapfold.core.insight.builders.columns import has_path
from mapfold.core.values.paths import array_position, at
from mapfold.core.values.types import MISSING, Document
from mapfold.gui.actions import Action
from mapfold.gui.documents.adding import AdditionPopup
from mapfold.gui.documents.cell_editor import CellEditor
from mapfold.gui.documents.detail import DetailPane
from mapfold.gui.documents.listing import DocumentListing
from mapfold.gui.documents.panes import Pane, Panes
from mapfold.gui.documents.refinements import Refinements
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.keys import system_keys
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.popup import context_menu

_KEY = Qt.KeyboardModifier
_COMMAND_KEYS = _KEY.ControlModifier | _KEY.AltModifier | _KEY.MetaModifier
_TYPING_KEYS = (_KEY.NoModifier, _KEY.ControlModifier | _KEY.AltModifier)


class CellActions(QObject):
    """The owner says whether values may be edited. Each of `extras` adds its own menu entries."""

    open_requested = TypedSignal[int]()  # A row.
    filter_requested = TypedSignal[Path, Any]()
    delete_requested = Signal()
    removed = TypedSignal[ValuePosition]()
    added = TypedSignal[Document, Path, Any]()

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
        is_deleting = QKeySequence(event.keyCombination()).toString() in system_keys("Del")
        if action := self._keys.get(Qt.Key.Key_Delete if is_deleting else event.key()):
            action()
        return action is not None or self._type(event)

    def paste(self) -> None:
        if (text := QApplication.clipboard().text()) and self._begin_editing():
            self._editor.paste(text)

    def _type(self, event: QKeyEvent) -> bool:
        """A character starts an edit that replaces the value, as in a spreadsheet."""
        text = event.text()
        # Windows reports AltGr, which types characters, as Ctrl and Alt together.
        is_command = event.modifiers() & _COMMAND_KEYS not in _TYPING_KEYS
        if is_command or not text.strip() or not text.isprintable() or not self._begin_editing():
            return False
        self._editor.type_over(text)
        return True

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
        current, is_text = self._panes.current_value(), self._panes.pane is self._panes.listing
        if current and self._can_edit(current[0]) and is_nested(current[2]) and not is_text:
            self.open_requested.emit(current[0].row)
        else:
            self._begin_editing()

    def _begin_editing(self) -> bool:
        """Whether the editor has opened on the current value, which must be a plain one."""
        pane, current = self._panes.pane, self._panes.current_value()
        if not current or isinstance(pane, DocumentListing):
            return False
        place, document, value = current
        if not self._can_edit(place) or is_nested(value):
            return False
        cell = pane.current_rect().translated(pane.viewport().mapTo(self._editor.holder, QPoint()))
        return self._editor.begin(document, place.path, cell, self._usual_value(place))

    def _usual_value(self, place: ValuePosition) -> Any:
        """A value of the kind that most nearby documents hold there."""
        nearby = self._panes.model.documents[max(0, place.row - 25) : place.row + 25]
        values = (at(document, place.path) for document in nearby)
        filled = [value for value in values if not is_blank(value)]
        kinds = Counter(map(kind_of, filled))
        return max(filled, key=lambda value: kinds[kind_of(value)], default="")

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
            if self._is_editable() and not isinstance(pane, DocumentListing):
                self._add_structure_actions(menu, *current, pane.viewport().mapToGlobal(point))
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

    def _add_structure_actions(
        self, menu: QMenu, place: ValuePosition, document: Document, value: Any, point: QPoint
    ) -> None:
        def offer(text: str, path: Path, position: int = 0) -> None:
            def ask() -> None:
                popup = AdditionPopup(self._panes, document, path, position)
                popup.added.connect(self.added.emit)
                popup.open_at(point)

            menu.addAction(text, ask)

        def offer_removal(kind: str, path: Path) -> None:
            remove = partial(self.removed.emit, ValuePosition(place.row, path))
            menu.addAction(f"Remove this {kind}", remove)

        path = () if place.path[:1] == ("_id",) else place.path
        # How deep the innermost object and array are, among those that hold the value.
        depths = {type(at(document, path[:depth])): depth for depth in range(len(path))}
        array = depths.get(list)
        position = None if array is None else array_position(path[array])
        menu.addSeparator()
        offer("Add field…", path if type(value) is dict else path[: depths.get(dict, 0)])
        if path and type(value) is list:
            offer("Add element…", path, len(value))
        if array is not None and position is not None:
            offer("Add element &after this…", path[:array], position + 1)
            offer_removal("element", path[: array + 1])
        if path and value is not MISSING and type(at(document, path[:-1])) is dict:
            offer_removal("field", path)
