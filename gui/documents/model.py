"""A table model that reads its source a page at a time, as the view scrolls."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont

from mapfold.core.errors import Error
from mapfold.core.values.types import MISSING, Document, is_number, type_name
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.documents import cells
from mapfold.gui.documents.cells import Column
from mapfold.gui.documents.sources import PAGE_SIZE, Documents, Order, Source
from mapfold.gui.tasks import Task, Tasks
from mapfold.gui.widgets.text import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class _Page:
    documents: list[Document]
    columns: dict[Column, bool]  # Whether the column holds numbers.


def _read_page(cursor: Documents) -> _Page:
    documents = list(islice(cursor, PAGE_SIZE))

    def numeric(column: Column) -> bool:
        values = (cells.value_at(document, column) for document in documents)
        return is_number(next((value for value in values if not cells.is_blank(value)), None))

    return _Page(documents, {column: numeric(column) for column in cells.columns_of(documents)})


class DocumentModel(QAbstractTableModel):
    loaded = Signal()  # The first page has replaced whatever was there.
    failed = Signal(object)
    changed = Signal()  # Reading has started or ended.

    def __init__(self, tasks: Tasks, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.source: Source | None = None
        self.order: Order | None = None
        self.documents: list[Document] = []
        self.columns: list[Column] = []
        self._numeric: dict[Column, bool] = {}
        self._tasks = tasks
        self._task: Task | None = None
        self._cursor: Documents | None = None
        self._watch = Watch()

    @property
    def loading(self) -> bool:
        return self._task is not None and not self._task.has_ended

    def load(self, source: Source, order: Order | None = None) -> None:
        """The old rows stay until the new ones arrive, and a new order keeps their columns."""
        self.release()
        kept = self._numeric if source is self.source else {}
        self.source, self.order, self._watch = source, order, Watch()
        self._cursor = source.documents(order, self._watch)
        self._read(lambda page: self._replace(page, kept))

    def clear(self) -> None:
        self.release()
        self.source = self.order = None
        self._reset(_Page([], {}))

    def release(self) -> None:
        """Stop reading, and close the cursor."""
        if self._task:
            self._task.abandon()
        if cursor := self._cursor:
            self._tasks.start(lambda _: cursor.close(), after=self._task)
        self._task = self._cursor = None

    def value(self, index: Index) -> Any:
        return cells.value_at(self.documents[index.row()], self.columns[index.column()])

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.documents)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def canFetchMore(self, parent: Index) -> bool:
        return not parent.isValid() and self._cursor is not None and not self.loading

    def fetchMore(self, parent: Index) -> None:
        if self.canFetchMore(parent):
            self._read(self._append)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        value = self.value(index)
        match role:
            case Role.DisplayRole:
                return cells.cell_text(value)
            case Role.TextAlignmentRole:
                among_numbers = (
                    cells.is_blank(value) and self._numeric[self.columns[index.column()]]
                )
                return _RIGHT if is_number(value) or among_numbers else _LEFT
            case Role.ForegroundRole if cells.is_blank(value):
                return theme.colour("faint")
            case Role.FontRole if cells.is_blank(value):
                font = QFont()
                font.setItalic(True)
                return font
            case Role.ToolTipRole if value is MISSING:
                return "This document has no such field"
            case Role.ToolTipRole:
                return tooltip(f"{type_name(value)}: {cells.excerpt(value, 1000)}")
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return {Role.DisplayRole: section + 1, Role.TextAlignmentRole: _RIGHT}.get(Role(role))
        if section >= len(self.columns):
            return None
        column = self.columns[section]
        match role:
            case Role.DisplayRole:
                return cells.cell_text(".".join(column))
            case Role.TextAlignmentRole:
                return _RIGHT if self._numeric[column] else _LEFT
        return None

    def _read(self, then: Callable[[_Page], None]) -> None:
        cursor = self._cursor
        assert cursor is not None

        def arrived(page: _Page) -> None:
            if len(page.documents) < PAGE_SIZE:
                self._cursor = None
            then(page)

        self._task = self._tasks.start(
            lambda _: _read_page(cursor), arrived, self._fail, owner=self, watch=self._watch
        )
        self._task.ended.connect(self.changed)
        self.changed.emit()

    def _fail(self, error: Error) -> None:
        self.clear()
        self.failed.emit(error)

    def _replace(self, page: _Page, kept: dict[Column, bool]) -> None:
        self._reset(_Page(page.documents, kept | page.columns))
        self.loaded.emit()

    def _reset(self, page: _Page) -> None:
        self.beginResetModel()
        self.documents, self._numeric = page.documents, dict(page.columns)
        self.columns = list(page.columns)[: cells.MOST_COLUMNS]
        self.endResetModel()

    def _append(self, page: _Page) -> None:
        fresh = [column for column in page.columns if column not in self._numeric]
        if fresh := fresh[: cells.MOST_COLUMNS - len(self.columns)]:
            self.beginInsertColumns(_ROOT, len(self.columns), len(self.columns) + len(fresh) - 1)
            self.columns += fresh
            self._numeric |= {column: page.columns[column] for column in fresh}
            self.endInsertColumns()
        if page.documents:
            first = len(self.documents)
            self.beginInsertRows(_ROOT, first, first + len(page.documents) - 1)
            self.documents += page.documents
            self.endInsertRows()
