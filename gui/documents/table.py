"""The grid: sorted by its headers, and copied as cells."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QItemSelectionModel, QRect, Qt
from PySide6.QtWidgets import QApplication, QHeaderView

from mapfold.core.browsing.cells import Column
from mapfold.core.browsing.copying import CellRange, selected_values, sheet_text
from mapfold.core.browsing.places import ValuePosition
from mapfold.core.browsing.sources import ColumnSort, DocumentSource
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.delegates import EndingDelegate, LinkDelegate
from mapfold.gui.documents.frozen import FrozenTableView
from mapfold.gui.documents.header import ColumnHeader
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.widgets.item_views import Index, set_up_grid

T = TypeVar("T")

_NARROWEST, _WIDEST, _PADDING = 56, 360, 18
_ID_WIDTH = 84
_CELLS_READ_AT_ONCE = 2000


class DocumentTable(FrozenTableView):
    link_clicked = TypedSignal[Document]()

    def __init__(self, model: DocumentModel, *, sortable: bool = True) -> None:
        super().__init__()
        self._model = model
        self.least_width: Callable[[int], int] = lambda section: 0  # For what else a column shows.
        self._fitted: dict[Column, int] = {}
        self._measured: DocumentSource | None = None
        self._is_fitting = self._picks_cells = False
        self._ending = EndingDelegate(self)
        self._links: dict[Column, LinkDelegate] = {}
        self._copying = LatestTask(model.tasks, self)
        self.header = ColumnHeader(self, model, has_menu=sortable)
        self.setHorizontalHeader(self.header)
        self.setModel(model)
        set_up_grid(self, "Documents", 7)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        # A click on a header sorts. Without this it would select the column too.
        self.setSortingEnabled(sortable)
        if sortable:
            self.header.sortIndicatorChanged.connect(self._sort)
        self.header.sectionResized.connect(self._note_width)
        self.verticalHeader().sectionPressed.connect(self.pick_rows)
        model.modelReset.connect(self._fit_new_rows)
        model.loaded.connect(self.scrollToTop)
        model.restyled.connect(self.fit_columns)
        model.rearranged.connect(self.selectionModel().clear)
        self.clicked.connect(self._follow_link)

    def link_column(self, column: Column) -> None:
        """Show its cells as links, which report their row's document when clicked."""
        self._links[column] = LinkDelegate(self)

    def enabled_actions(self) -> Handlers:
        has_menu = self.isSortingEnabled() and self._model.columns
        menu = {Action.COLUMN_MENU: self._open_column_menu} if has_menu else {}
        return {Action.COPY_WITH_HEADERS: self.copy_with_headers, **menu}

    def current_place(self) -> ValuePosition | None:
        return self.place_at(self.currentIndex())

    def place_at(self, index: Index) -> ValuePosition | None:
        return self._model.place(index) if index.isValid() else None

    def current_rect(self) -> QRect:
        return self.visualRect(self.currentIndex())

    def reveal(self, place: ValuePosition) -> None:
        """Go to the narrowest column that holds the place."""
        columns = self._model.columns
        depths = [len(path) * (path == place.path[: len(path)]) for path in columns]
        index = self._model.index(place.row, depths.index(max(depths)) if depths else 0)
        self.setCurrentIndex(index)
        self.scrollTo(index)

    def scroll_to_column(self, column: Column) -> None:
        if column in self._model.columns:
            self.scrollTo(self._model.index(self.rowAt(0), self._model.columns.index(column)))

    def select_column(self, column: Column) -> None:
        """Down to the last row, which may first have to be read."""

        def select() -> None:
            if column in self._model.columns:
                self.selectColumn(self._model.columns.index(column))
                self._picks_cells = True

        self._model.read_all(select)

    def rows_in_use(self) -> int:
        """How many must be read again for the table to look as it does."""
        on_show = self.viewport().height() // self.verticalHeader().defaultSectionSize() + 2
        return max(self.verticalScrollBar().value() + on_show, self.currentIndex().row() + 1)

    def copy(self) -> None:
        """Put the selected cells on the clipboard, in the form that spreadsheets paste."""
        self._copy_under([])

    def copy_with_headers(self) -> None:
        sections = sorted({section for block in self.blocks() for section in block.sections})
        self._copy_under([[".".join(self._model.columns[section]) for section in sections]])

    def read_selection(
        self,
        tasks: LatestTask,
        work: Callable[[Iterable[list[Any]]], T],
        done: Callable[[T], object],
    ) -> None:
        """Give the selected values, row by row, to `work`: at once if they are few."""
        pages, columns, blocks = self._model.documents.pages, self._model.columns, self.blocks()

        def read(watch: Watch) -> T:
            return work(selected_values(pages, columns, blocks, watch))

        tasks.abandon()
        if sum(len(block.rows) * len(block.sections) for block in blocks) > _CELLS_READ_AT_ONCE:
            tasks.start(read, done)
        else:
            done(read(Watch()))

    def selected_documents(self) -> list[Document]:
        """Those with a selected cell, in the table's order."""
        rows = {row for block in self.blocks() for row in block.rows}
        return [self._model.documents[row] for row in sorted(rows)]

    def selected_places(self) -> Iterator[ValuePosition]:
        """A row that is selected whole is one place, and otherwise each cell is."""
        # With columns hidden, a few cells can fill a row without being all of its document.
        is_partial = self._picks_cells and len(self._model.columns) < len(self._model.styles)
        for block in self.blocks():
            for row in block.rows:
                if len(block.sections) == len(self._model.columns) and not is_partial:
                    yield self._model.row_place(row)
                else:
                    yield from (
                        self._model.place(self._model.index(row, n)) for n in block.sections
                    )

    def pick_rows(self) -> None:
        """Take the selection as one of rows, until a cell is chosen."""
        self._picks_cells = False

    def selectAll(self) -> None:
        self.pick_rows()
        super().selectAll()

    def selectionCommand(
        self, index: Index, event: QEvent | None = None
    ) -> QItemSelectionModel.SelectionFlag:
        command = super().selectionCommand(index, event)
        if event and command:  # The row numbers ask without an event.
            self._picks_cells = True
        return command

    def refit(self) -> None:
        self._fitted = {}
        self.fit_columns()

    def _open_column_menu(self) -> None:
        section = max(self.currentIndex().column(), 0)
        self.scroll_to_column(self._model.columns[section])
        self.header.open_menu(section)

    def _copy_under(self, headers: list[list[str]]) -> None:
        if self.selectionModel().hasSelection():
            self.read_selection(
                self._copying,
                lambda rows: sheet_text(chain(headers, rows)),
                # Given Qt's own method, a task's signal would not pass its argument as text.
                lambda text: QApplication.clipboard().setText(text),
            )

    def _follow_link(self, index: Index) -> None:
        if self._links and self._model.columns[index.column()] in self._links:
            self.link_clicked.emit(self._model.documents[index.row()])

    def blocks(self) -> list[CellRange]:
        selection = self.selectionModel().selection()
        return [
            CellRange(range(span.top(), span.bottom() + 1), range(span.left(), span.right() + 1))
            for span in map(selection.at, range(selection.count()))
        ]

    def _sort(self, section: int, direction: Qt.SortOrder) -> None:
        descending = direction == Qt.SortOrder.DescendingOrder
        columns = self._model.columns
        self._model.sort_by(ColumnSort(columns[section], descending) if section >= 0 else None)

    def _note_width(self, section: int, before: int, width: int) -> None:
        if not self._is_fitting:
            self._model.layout.widths[self._model.columns[section]] = width
            self._model.layout_edited.emit()
            self.header.viewport().update()
            self.viewport().update()

    def _fit_new_rows(self) -> None:
        """The model has its new source earlier, while the old rows are still on show."""
        if self._model.source is not self._measured:
            self._fitted, self._measured = {}, self._model.source
        self.fit_columns()

    def fit_columns(self) -> None:
        model = self._model
        self.pinned = len(list(takewhile(model.layout.is_pinned, model.columns)))
        self._is_fitting = True
        for section, column in enumerate(model.columns):
            is_id = column == ("_id",) and model.styles[column].kind == "objectId"
            delegate = self._links.get(column, self._ending if is_id else None)
            if delegate or self.itemDelegateForColumn(section):
                self.setItemDelegateForColumn(section, delegate or self.itemDelegate())
            self._fitted[column] = _ID_WIDTH if is_id else self._width_for(section, column)
            width = max(self._fitted[column], self.least_width(section))
            self.setColumnWidth(section, model.layout.widths.get(column, width))
        self._is_fitting = False
        self.header.follow_columns()
        self.viewport().update()

    def _width_for(self, section: int, column: Column) -> int:
        """Once fitted, a column grows only for numbers and dates, which must not be cut short."""
        style, before = self._model.styles[column], self._fitted.get(column, 0)
        if before and not style.kinds & {"number", "date"}:
            return before
        # resizeColumnsToContents asks the model about seven roles of every cell, which is slow.
        advance = self.fontMetrics().horizontalAdvance
        widths = (advance(text) + _PADDING for text in set(map(style.text, style.widest)))
        return min(max(_NARROWEST, before or self.header.name_width(section), *widths), _WIDEST)
