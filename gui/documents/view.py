"""Documents as a table, a tree or JSON, with what can be done to the value under the cursor."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QMenu, QStackedWidget, QWidget

from mapfold.core.browsing.cells import Column, is_blank
from mapfold.core.browsing.conditions import ColumnCondition, has_path
from mapfold.core.browsing.copying import whole_text
from mapfold.core.browsing.layout import ColumnLayout
from mapfold.core.browsing.places import Path, ValuePosition, field_path, is_nested, value_within
from mapfold.core.browsing.sources import DocumentSource
from mapfold.core.values.types import MISSING, Document
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.bar import MODES, ControlRow
from mapfold.gui.documents.cell_editor import CellEditor
from mapfold.gui.documents.chooser import ColumnsButton
from mapfold.gui.documents.column_menu import ColumnMenu
from mapfold.gui.documents.detail import DetailPane
from mapfold.gui.documents.finder import Finder
from mapfold.gui.documents.listing import DocumentListing
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.panes import Pane, Panes
from mapfold.gui.documents.refinements import Refinements
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Tasks
from mapfold.gui.widgets.layout import column, row, splitter
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.text import label


class DocumentView(QStackedWidget):
    """A source's documents. In its signals, only the path of `edited` has array positions.

    An owner that sets `can_filter` is asked to filter and to group. Otherwise the view does so.
    """

    edited = TypedSignal[Document, Path, Any]()  # The document as it was shown, and a new value.
    filter_requested = TypedSignal[Path, Any]()  # The value may be MISSING.
    clause_requested = TypedSignal[Document]()
    group_requested = TypedSignal[Column]()
    opened = TypedSignal[Document]()
    delete_requested = Signal()
    selection_changed = Signal()

    def __init__(self, tasks: Tasks, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.editable = self.can_filter = self.can_open = False
        self.menu_extras: list[Callable[[QMenu], None]] = []
        self.model = DocumentModel(tasks, self)
        sides = splitter(Qt.Orientation.Horizontal)
        self.panes = panes = Panes(self.model, sides)
        self.table = panes.table
        self.columns_button = ColumnsButton(self.table, self.model)
        self.column_menu = ColumnMenu(self.table, self.model, self.columns_button.choose)
        self.refinements = Refinements(self.model)
        self.finder = Finder(self.model)
        self.finding = label(role="caption")
        self.sorting = label("Sorting…", "caption")
        self.sorting.hide()
        self.detail = DetailPane()
        self.placeholder = Placeholder()
        self._if_empty = ("", "")
        self._keys: dict[int, Callable[[], object]] = {
            Qt.Key.Key_Return: self._activate,
            Qt.Key.Key_Enter: self._activate,
            Qt.Key.Key_F2: self._edit,
            Qt.Key.Key_Delete: self._delete,
            Qt.Key.Key_Backspace: panes.step_out,
            Qt.Key.Key_Escape: panes.step_out,
        }

        controls = row(
            panes.switch,
            panes.breadcrumbs,
            panes.pager,
            None,
            self.sorting,
            self.finding,
            self.columns_button,
            self.finder,
        )
        controls.setStretchFactor(self.finder, 1000)
        self._controls = controls
        sides.addWidget(self.detail)
        sides.setSizes([3000, 2000])
        self.detail.hide()
        self._content = QWidget()
        self.addWidget(self.placeholder)
        self.addWidget(self._content)
        self.bar = bar = ControlRow(panes.switch, controls)
        self._content.setLayout(column(bar, self.refinements, sides, grow=sides))
        self.setFocusProxy(panes)
        self.editor = CellEditor(self)

        self.model.loaded.connect(self._show_loaded)
        self.model.changed.connect(self._show_sorting)
        self.column_menu.filtered.connect(self._filter)
        self.column_menu.grouped.connect(self._group)
        panes.currentChanged.connect(
            lambda: self.columns_button.setVisible(panes.pane is self.table)
        )
        self.editor.committed.connect(self.edited)
        self.editor.closed.connect(panes.setFocus)
        self.finder.found.connect(self._show_match)
        self.finder.reported.connect(self.finding.setText)
        self.finder.left.connect(panes.setFocus)
        self.table.selectionModel().selectionChanged.connect(self.selection_changed)
        self.selection_changed.connect(self._show_detail)
        self.table.selectionModel().currentRowChanged.connect(self._show_detail)
        self.table.verticalHeader().sectionDoubleClicked.connect(self._open)
        for grid in (panes.table, panes.nested, panes.tree):
            grid.doubleClicked.connect(self._activate)
        for pane in (panes.table, panes.nested, panes.tree, panes.listing):
            pane.installEventFilter(self)
            pane.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            pane.customContextMenuRequested.connect(partial(self._show_menu, pane))

    @property
    def has_selection(self) -> bool:
        return self.table.selectionModel().hasSelection()

    @property
    def current_document(self) -> Document | None:
        """A group is none of the source's documents."""
        current = None if self.refinements.is_grouped else self._current()
        return current[1] if current else None

    @property
    def source(self) -> DocumentSource | None:
        """As it was loaded. The model's is what the view's filters and groups make of it."""
        return self.refinements.source

    @property
    def shown_columns(self) -> list[Column]:
        """In the table's order. Rows that have not been read yet may have more."""
        return list(self.model.columns)

    @property
    def hidden_columns(self) -> list[Column]:
        """Also those that the rows read so far lack."""
        return sorted(self.model.layout.hidden.difference(self.model.columns))

    def set_column_layout(self, layout: ColumnLayout) -> None:
        """For the sources that are loaded from now on. The view edits it in place."""
        self.refinements.set_columns(layout)

    def select_first(self) -> None:
        self.panes.reveal(ValuePosition(0))

    def add_control(self, control: QWidget) -> None:
        """Beside the switch between table, tree and JSON."""
        self._controls.insertWidget(1, control)

    def selected_documents(self) -> list[Document]:
        return self.table.selected_documents()

    def selected_places(self) -> Iterator[ValuePosition]:
        """In the pane on show. A place with no path is a whole document."""
        pane = self.panes.pane
        return (self.table if isinstance(pane, DocumentListing) else pane).selected_places()

    def enabled_actions(self) -> Handlers:
        handlers: Handlers = {mode: partial(self.panes.set_mode, mode) for mode in MODES}
        finding = {Action.FIND: self.finder.begin, Action.FIND_NEXT: self.finder.find_next}
        return {**handlers, **finding}

    def load(
        self, source: DocumentSource, if_empty: tuple[str, str], *, is_rerun: bool = False
    ) -> None:
        """`if_empty` is the heading and advice for a source with no documents.

        The layout of the columns stays. A rerun also keeps the sort, the filters and the groups.
        """
        self._if_empty = if_empty
        self.placeholder.say("Loading…")
        self.panes.forget_position()
        self.refinements.load(source, self.model.order if is_rerun else None, keep=is_rerun)

    def reload(self) -> None:
        """Read the same source again, and stay in the same place."""
        self.panes.reload()
        self.refinements.count()

    def clear(self, heading: str, advice: str = "") -> None:
        self.model.clear()
        self.refinements.clear()
        self.placeholder.say(heading, advice)
        self._show_page(self.placeholder)

    def _show_sorting(self) -> None:
        self.sorting.setVisible(self.model.is_sorting)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if action := self._keys.get(event.key()):
            action()
        return action is not None

    def _show_loaded(self) -> None:
        self.detail.hide()
        self.placeholder.say(*self._if_empty)
        has_content = self.model.documents or self.refinements.steps
        self._show_page(self._content if has_content else self.placeholder)

    def _filter(self, condition: ColumnCondition) -> None:
        if self.can_filter:
            self.clause_requested.emit(condition.clause())
        else:
            self.refinements.add(condition)

    def _filter_by_value(self, path: Path, value: Any) -> None:
        if self.can_filter:
            self.filter_requested.emit(path, value)
        else:
            self.refinements.add(ColumnCondition.equal_to(path, value))

    def _group(self, column: Column) -> None:
        if self.can_filter:
            self.group_requested.emit(column)
        else:
            self.refinements.group_by(column)

    def _show_match(self, place: ValuePosition) -> None:
        self.panes.reveal(place)
        if self.panes.pane is self.panes.listing:
            self.panes.listing.mark(self.finder.text())

    def _show_page(self, page: QWidget) -> None:
        self.setCurrentWidget(page)
        page.lower()  # Beneath the cell editor, and whatever else floats over the view.

    def _current(self) -> tuple[ValuePosition, Document, Any] | None:
        place = self.panes.pane.current_place()
        if place is None or place.row >= len(self.model.documents):
            return None
        document = self.model.documents[place.row]
        return place, document, value_within(document, place.path)

    def _can_edit(self, place: ValuePosition) -> bool:
        return self.editable and place.path[:1] not in ((), ("_id",))

    def _activate(self) -> None:
        if current := self._current():
            place, document, value = current
            if is_nested(value) and self.panes.pane is self.panes.tree:
                self.panes.tree.toggle_current()
            elif is_nested(value) and place.path:
                self.panes.step_to(place)
            elif self.refinements.is_grouped:
                self.refinements.open_group(document)
            elif self._can_edit(place):
                self._edit()
            else:
                self._open(place.row)

    def _edit(self) -> None:
        pane, current = self.panes.pane, self._current()
        if current and self._can_edit(current[0]) and not isinstance(pane, DocumentListing):
            place, document, value = current
            if is_nested(value):
                self._open(place.row)
            else:
                cell = pane.current_rect().translated(pane.viewport().mapTo(self, QPoint()))
                self.editor.begin(document, place.path, cell, self._usual_value(place))

    def _usual_value(self, place: ValuePosition) -> Any:
        """What nearby documents hold there, to give an empty cell its type."""
        nearby = self.model.documents[max(0, place.row - 25) : place.row + 25]
        values = (value_within(document, place.path) for document in nearby)
        return next((value for value in values if not is_blank(value)), "")

    def _open(self, row: int) -> None:
        if self.editable or self.can_open:
            self.opened.emit(self.model.documents[row])
        else:
            self.detail.show_document(row, self.model.documents[row])

    def _show_detail(self) -> None:
        if not self.detail.isHidden() and (current := self._current()):
            self.detail.show_document(current[0].row, current[1])

    def _delete(self) -> None:
        # In text, the key would seem to be aimed at characters.
        if self.editable and self.has_selection and self.panes.pane is not self.panes.listing:
            self.delete_requested.emit()

    def _show_menu(self, pane: Pane, point: QPoint) -> None:
        if isinstance(pane, DocumentListing) and not pane.textCursor().hasSelection():
            pane.setTextCursor(pane.cursorForPosition(point))
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("&Copy", pane.copy)
        if isinstance(pane, DocumentTable):
            menu.addAction(Action.COPY_WITH_HEADERS.value.text, pane.copy_with_headers)
        if current := self._current():
            self._add_value_actions(menu, *current)
        for extend in () if self.refinements.is_grouped else self.menu_extras:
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
            action.triggered.connect(lambda: self._filter_by_value(path, value))
            action.setEnabled(has_path(path) or path == place.path)
        if is_nested(value) and place.path and self.panes.pane is not self.panes.tree:
            menu.addAction("&Step into", lambda: self.panes.step_to(place))
        if self._can_edit(place) and not is_nested(value):
            menu.addAction("Edit &value\tF2", self._edit)
        menu.addAction(
            "Show &whole document", lambda: self.detail.show_document(place.row, document)
        )
