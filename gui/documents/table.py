"""The grid: sorted by its headers, and copied as cells."""

from __future__ import annotations

from collections.abc import Iterator

from bson import ObjectId
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSignalBlocker, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from mapfold.core.browsing.cells import Column, cell_text, value_at
from mapfold.core.browsing.copying import Block, selected_values, sheet_text
from mapfold.core.browsing.places import ValuePosition
from mapfold.core.browsing.sources import ColumnSort, DocumentSource
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.signals import TypedSignal

_NARROWEST, _WIDEST, _PADDING = 88, 480, 32
_ID_WIDTH = 96
_MEASURED_ROWS = 30
_CELLS_COPIED_AT_ONCE = 2000


class _Ending(QStyledItemDelegate):
    """Shows the end of a text that does not fit, which is where ObjectIds differ."""

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideLeft


class _Link(_Ending):
    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        option.palette.setColor(QPalette.ColorRole.Text, theme.colour("accent"))


class DocumentTable(QTableView):
    link_clicked = TypedSignal[Document]()

    def __init__(self, model: DocumentModel, *, sortable: bool = True) -> None:
        super().__init__()
        self._model = model
        self._widths: dict[Column, int] = {}
        self._measured: DocumentSource | None = None
        self._ending = _Ending(self)
        self._links: dict[Column, _Link] = {}
        self.setModel(model)
        self.setAccessibleName("Documents")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        # A click on a header sorts. Without this it would select the column too.
        self.setSortingEnabled(sortable)
        if sortable:
            header.sortIndicatorChanged.connect(self._sort)
        model.modelAboutToBeReset.connect(self._remember_widths)
        model.loaded.connect(self._show_loaded)
        model.columnsInserted.connect(self._fit_new_columns)
        self.clicked.connect(self._follow_link)

    def link_column(self, column: Column) -> None:
        """Show its cells as links, which report their row's document when clicked."""
        self._links[column] = _Link(self)

    def current_place(self) -> ValuePosition | None:
        index = self.currentIndex()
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

    def rows_in_use(self) -> int:
        """How many must be read again for the table to look as it does."""
        on_show = self.viewport().height() // self.verticalHeader().defaultSectionSize() + 2
        return max(self.verticalScrollBar().value() + on_show, self.currentIndex().row() + 1)

    def copy(self) -> None:
        """Put the selected cells on the clipboard, in the form that spreadsheets paste."""
        pages, columns, blocks = self._model.documents.pages, self._model.columns, self._blocks()

        def text(watch: Watch) -> str:
            return sheet_text(selected_values(pages, columns, blocks, watch))

        if sum(len(block.rows) * len(block.sections) for block in blocks) > _CELLS_COPIED_AT_ONCE:
            self._model.tasks.start(text, QApplication.clipboard().setText, owner=self)
        elif blocks:
            QApplication.clipboard().setText(text(Watch()))

    def selected_documents(self) -> list[Document]:
        """Those with a selected cell, in the table's order."""
        rows = {row for block in self._blocks() for row in block.rows}
        return [self._model.documents[row] for row in sorted(rows)]

    def selected_places(self) -> Iterator[ValuePosition]:
        """A row that is selected whole is one place, and otherwise each cell is."""
        for block in self._blocks():
            for row in block.rows:
                if len(block.sections) == len(self._model.columns):
                    yield self._model.row_place(row)
                else:
                    yield from (
                        self._model.place(self._model.index(row, n)) for n in block.sections
                    )

    def _follow_link(self, index: QModelIndex) -> None:
        if self._links and self._model.columns[index.column()] in self._links:
            self.link_clicked.emit(self._model.documents[index.row()])

    def _blocks(self) -> list[Block]:
        selection = self.selectionModel().selection()
        return [
            Block(range(span.top(), span.bottom() + 1), range(span.left(), span.right() + 1))
            for span in map(selection.at, range(selection.count()))
        ]

    def _remember_widths(self) -> None:
        """Reading the same source again leaves the columns as wide as they were."""
        columns = self._model.columns if self._model.source is self._measured else []
        self._widths = {column: self.columnWidth(n) for n, column in enumerate(columns)}
        self._measured = self._model.source

    def _sort(self, section: int, direction: Qt.SortOrder) -> None:
        if source := self._model.source:
            descending = direction == Qt.SortOrder.DescendingOrder
            order = ColumnSort(self._model.columns[section], descending) if section >= 0 else None
            self._model.load(source, order)

    def _show_loaded(self) -> None:
        order, columns = self._model.order, self._model.columns
        section = columns.index(order.column) if order and order.column in columns else -1
        descending = order is not None and order.descending
        direction = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        with QSignalBlocker(self.horizontalHeader()):
            self.horizontalHeader().setSortIndicator(section, direction)
        self._fit(range(len(columns)), self._model.documents[:_MEASURED_ROWS])
        self.scrollToTop()

    def _fit_new_columns(self, parent: QModelIndex, first: int, last: int) -> None:
        self._fit(range(first, last + 1), [])

    def _fit(self, sections: range, sample: list[Document]) -> None:
        # resizeColumnsToContents asks the model about seven roles of every cell, which is slow.
        for section in sections:
            column = self._model.columns[section]
            texts = sorted((cell_text(value_at(row, column)) for row in sample), key=len)
            # Keys are often of one length, which then says nothing of their width.
            measured = texts if column == ("_id",) else texts[-3:]
            widths = [self.fontMetrics().horizontalAdvance(text) + _PADDING for text in measured]
            widest = max(_NARROWEST, self.horizontalHeader().sectionSizeHint(section), *widths)
            is_id = column == ("_id",) and {type(row.get("_id")) for row in sample} == {ObjectId}
            usual = self._ending if is_id else self.itemDelegate()
            self.setItemDelegateForColumn(section, self._links.get(column, usual))
            width = _ID_WIDTH if is_id else min(widest, _WIDEST)
            self.setColumnWidth(section, self._widths.get(column, width))
