"""Documents as a table, a tree or JSON, with what can be done to the value under the cursor."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from mapfold.core.browsing.cells import Column
from mapfold.core.browsing.conditions import ColumnCondition
from mapfold.core.browsing.layout import ColumnLayout
from mapfold.core.browsing.places import Path, ValuePosition
from mapfold.core.browsing.sources import DocumentSource
from mapfold.core.values.types import Document
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.bar import MODES, ControlRow
from mapfold.gui.documents.cell_actions import CellActions
from mapfold.gui.documents.cell_editor import CellEditor
from mapfold.gui.documents.chooser import ColumnsButton
from mapfold.gui.documents.column_menu import ColumnMenu
from mapfold.gui.documents.detail import DetailPane
from mapfold.gui.documents.finder import Finder
from mapfold.gui.documents.listing import DocumentListing
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.panes import Panes
from mapfold.gui.documents.refinements import Refinements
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
    delete_requested = Signal()  # Of the selection.
    remove_requested = TypedSignal[ValuePosition]()
    selection_changed = Signal()

    def __init__(self, tasks: Tasks, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.editable = self.can_filter = self.can_open = False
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
        self._cells = cells = CellActions(
            panes, self.refinements, self.detail, self.editor, lambda: self.editable
        )
        self.menu_extras = cells.extras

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
        cells.open_requested.connect(self._open)
        cells.filter_requested.connect(self._filter_by_value)
        cells.delete_requested.connect(self.delete_requested)
        cells.added.connect(self.edited.emit)
        cells.removed.connect(self.remove_requested.emit)

    @property
    def has_selection(self) -> bool:
        return self.panes.has_selection

    @property
    def current_document(self) -> Document | None:
        """A group is none of the source's documents."""
        current = None if self.refinements.is_grouped else self.panes.current_value()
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
        can_paste = self.editable and self.window().focusWidget() is self.panes.pane
        pasting = {Action.PASTE: self._cells.paste} if can_paste else {}
        return {**handlers, **finding, **pasting}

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

    def _open(self, row: int) -> None:
        if self.editable or self.can_open:
            self.opened.emit(self.model.documents[row])
        else:
            self.detail.show_document(row, self.model.documents[row])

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

    def _show_detail(self) -> None:
        if not self.detail.isHidden() and (current := self.panes.current_value()):
            self.detail.show_document(current[0].row, current[1])
