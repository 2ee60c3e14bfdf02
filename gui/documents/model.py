"""A table model that reads its source a page at a time, as the view scrolls."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, overload

from PySide6.QtCore import (
    QAbstractTableModel,
    QObject,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont

from mapfold.core.browsing import cells
from mapfold.core.browsing.cells import Column
from mapfold.core.browsing.layout import ColumnLayout
from mapfold.core.browsing.pages import Columns, Pages
from mapfold.core.browsing.places import ValuePosition
from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import ColumnSort, DocumentSource
from mapfold.core.errors import Error
from mapfold.core.values.types import Document, is_number
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task, Tasks
from mapfold.gui.widgets.item_views import ROOT, Index
from mapfold.gui.widgets.text import LEFT, RIGHT, tooltip

Role = Qt.ItemDataRole

# Qt asks about seven roles of every cell that it paints, and plain numbers compare fastest.
_TEXT, _ALIGNMENT = int(Role.DisplayRole), int(Role.TextAlignmentRole)
_COLOUR, _FONT, _TIP = int(Role.ForegroundRole), int(Role.FontRole), int(Role.ToolTipRole)
_ROLES = frozenset((_TEXT, _ALIGNMENT, _COLOUR, _FONT, _TIP))


class VisibleDocuments(Sequence[Document]):
    """The documents that the model has announced. A task may have read further."""

    def __init__(self, pages: Pages, size: int) -> None:
        self.pages = pages
        self._rows = range(size)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, rows: int) -> Document: ...
    @overload
    def __getitem__(self, rows: slice) -> list[Document]: ...
    def __getitem__(self, rows: int | slice) -> Document | list[Document]:
        if isinstance(rows, slice):
            return [self.pages.document(row) for row in self._rows[rows]]
        return self.pages.document(self._rows[rows])


class DocumentModel(QAbstractTableModel):
    """`styles` has every column that has been read, and `columns` those that `layout` shows."""

    restyled = Signal()  # The columns may need other widths.
    rearranged = Signal()  # A position no longer means the same column.
    layout_edited = Signal()
    loaded = Signal()  # The first page has replaced whatever was there.
    failed = TypedSignal[Error]()
    changed = Signal()  # Reading has started or ended.

    def __init__(self, tasks: Tasks, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.tasks = tasks
        self.source: DocumentSource | None = None
        self.order: ColumnSort | None = None
        self.documents = VisibleDocuments(_no_pages(), 0)
        self.columns: list[Column] = []
        self.styles: Columns = {}
        self.layout = ColumnLayout()
        self._task: Task | None = None
        self._reading: Pages | None = None
        self._watch = Watch()

    @property
    def loading(self) -> bool:
        return self._task is not None and not self._task.has_ended

    @property
    def is_sorting(self) -> bool:
        """Whether rows in the chosen order have yet to replace those on show."""
        return bool(self.order) and self.loading and self._reading is not self.documents.pages

    @property
    def has_more(self) -> bool:
        pages = self.documents.pages
        return pages is self._reading and (pages.size > self.rowCount() or not pages.is_complete)

    def load(
        self,
        source: DocumentSource,
        order: ColumnSort | None = None,
        at_least: int = 1,
        *,
        keep_columns: bool = False,
    ) -> None:
        """The old rows stay until the new ones arrive."""
        self.release()
        kept = self.styles if keep_columns else {}
        self.source, self.order, self._watch = source, order, Watch()
        pages = self._reading = Pages(source.documents(order, self._watch), kept)
        self._read(pages, at_least, lambda: self._replace(pages))

    def sort_by(self, order: ColumnSort | None) -> None:
        if self.source:
            self.load(self.source, order, keep_columns=True)

    def read_all(self, then: Callable[[], object]) -> None:
        def announce() -> None:
            self.catch_up()
            then()

        if self.documents.pages is self._reading:
            self._read(self._reading, sys.maxsize, announce)

    def clear(self) -> None:
        self.release()
        self.source = self.order = None
        self._reset(_no_pages())

    def release(self) -> None:
        """Stop reading, and close the cursor."""
        self._watch.cancel()
        if self._task:
            self._task.abandon()
        if pages := self._reading:
            self.tasks.start(lambda _: pages.close(), after=self._task)
        self._task = self._reading = None

    def catch_up(self) -> None:
        """Announce the rows and columns that have been read since the last call."""
        pages = self.documents.pages
        size, styles = pages.size, pages.columns
        if styles is not self.styles:
            self.styles = styles
            self._arrange()
        if size > len(self.documents):
            self.beginInsertRows(ROOT, len(self.documents), size - 1)
            self.documents = VisibleDocuments(pages, size)
            self.endInsertRows()

    def apply_layout(self) -> None:
        """Show the changes that have been made to `layout`."""
        self._arrange()
        self.layout_edited.emit()

    def is_numeric(self, column: Column) -> bool:
        return self.styles[column].kind == "number"

    def value(self, index: Index) -> Any:
        return cells.value_at(self.documents[index.row()], self.columns[index.column()])

    def row_place(self, row: int) -> ValuePosition:
        return ValuePosition(row)

    def place(self, index: Index) -> ValuePosition:
        return ValuePosition(index.row(), self.columns[index.column()])

    def row_name(self, row: int) -> str:
        return str(row + 1)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.documents)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def canFetchMore(self, parent: Index) -> bool:
        return not parent.isValid() and self.has_more and not self.loading

    def fetchMore(self, parent: Index) -> None:
        if self.canFetchMore(parent):
            self._read(self.documents.pages, len(self.documents) + 1, self.catch_up)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in _ROLES or not index.isValid():
            return None
        value = self.value(index)
        if role == _TEXT:
            return self.styles[self.columns[index.column()]].text(value)
        if role == _TIP:
            return tooltip(cells.tip_text(value))
        is_blank = cells.is_blank(value)
        if role == _ALIGNMENT:
            among_numbers = is_blank and self.is_numeric(self.columns[index.column()])
            return RIGHT if is_number(value) or among_numbers else LEFT
        if not is_blank:
            return None
        return theme.colour("faint") if role == _COLOUR else _italic()

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if role not in (_TEXT, _ALIGNMENT):  # Qt sizes a header by many roles of 200 sections.
            return None
        is_row = orientation == Qt.Orientation.Vertical
        if section >= len(self.documents if is_row else self.columns):
            return None
        if role == _TEXT:
            name = self.row_name(section) if is_row else ".".join(self.columns[section])
            return cells.cell_text(name)
        return RIGHT if is_row or self.is_numeric(self.columns[section]) else LEFT

    def _arrange(self) -> None:
        """Without a reset, which would lose the place in the rows."""
        old, new = self.columns, self.layout.shown(self.styles)
        if new[: len(old)] != old:
            self.rearranged.emit()
        if len(new) > len(old):
            self.beginInsertColumns(ROOT, len(old), len(new) - 1)
            self.columns = new
            self.endInsertColumns()
        elif len(new) < len(old):
            self.beginRemoveColumns(ROOT, len(new), len(old) - 1)
            self.columns = new
            self.endRemoveColumns()
        self.columns = new
        self.restyled.emit()

    def _read(self, pages: Pages, size: int, then: Callable[[], None]) -> None:
        self._task = self.tasks.start(
            lambda watch: pages.read_to(size, watch),
            lambda _: then(),
            self.fail,
            owner=self,
            watch=self._watch,
        )
        self._task.ended.connect(self.changed)
        self.changed.emit()

    def fail(self, error: Error) -> None:
        self.clear()
        self.failed.emit(error)

    def _replace(self, pages: Pages) -> None:
        self._reset(pages)
        self.loaded.emit()

    def _reset(self, pages: Pages) -> None:
        self.beginResetModel()
        self.documents = VisibleDocuments(pages, pages.size)
        self.columns, self.styles = self.layout.shown(pages.columns), pages.columns
        self.endResetModel()


def _italic() -> QFont:
    font = QFont()
    font.setItalic(True)
    return font


def _no_pages() -> Pages:
    return Pages(Rows([]).documents(None, Watch()), {})
