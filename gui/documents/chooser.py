"""The column chooser: a button, and a searchable list of ticks beneath it."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QToolButton

from mapfold.core.browsing.cells import cell_text
from mapfold.gui import theme
from mapfold.gui.documents.header import type_mark
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.widgets.buttons import link, show_label
from mapfold.gui.widgets.item_views import TICKS
from mapfold.gui.widgets.layout import GAP, row
from mapfold.gui.widgets.popup import Popup

_ROW_HEIGHT, _MOST_ROWS = 24, 14


class ColumnChooser(Popup):
    def __init__(self, table: DocumentTable, model: DocumentModel) -> None:
        super().__init__(table, 280)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._table, self._model = table, model
        self._columns = model.layout.ordered(model.styles)
        self.search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a column")
        self.list = QListWidget()
        self.list.setAccessibleName("Columns")
        self.list.setUniformItemSizes(True)
        self.list.setIconSize(QSize(14, 14))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedHeight(min(len(self._columns), _MOST_ROWS) * _ROW_HEIGHT + 4)
        show = link("Show all", lambda: self._tick_found(is_shown=True))
        hide = link("Hide all", lambda: self._tick_found(is_shown=False))
        links = row(show, hide, None, link("Reset", self._reset), gap=2 * GAP)
        self.set_parts(self.search, self.list, links)
        self.setFocusProxy(self.search)
        self._fill()
        self.search.textChanged.connect(self._narrow)
        self.list.itemChanged.connect(self._apply)
        self.list.itemClicked.connect(
            lambda item: table.scroll_to_column(self._columns[self.list.row(item)])
        )

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(n) for n in range(self.list.count())]

    def _fill(self) -> None:
        self._columns = self._model.layout.ordered(self._model.styles)
        self.list.clear()
        for column in self._columns:
            icon = theme.icon(*type_mark(self._model.styles[column].kind))
            item = QListWidgetItem(icon, cell_text(".".join(column)))
            item.setCheckState(TICKS[column not in self._model.layout.hidden])
            self.list.addItem(item)
        self._narrow()

    def _narrow(self) -> None:
        wanted = self.search.text().casefold()
        for item in self._items():
            item.setHidden(wanted not in item.text().casefold())

    def _tick_found(self, *, is_shown: bool) -> None:
        with QSignalBlocker(self.list):
            for item in self._items():
                if not item.isHidden():
                    item.setCheckState(TICKS[is_shown])
        self._apply()

    def _apply(self) -> None:
        items, layout = self._items(), self._model.layout
        ticks = [item.checkState() == TICKS[True] for item in items]
        if ticks and not any(ticks):  # One column always stays, and this comes round again.
            items[0].setCheckState(TICKS[True])
            return
        layout.hidden -= set(self._columns)
        layout.hidden |= {c for c, tick in zip(self._columns, ticks, strict=True) if not tick}
        self._model.apply_layout()

    def _reset(self) -> None:
        self._model.layout.reset()
        self._model.apply_layout()
        self._table.refit()
        self._fill()


class ColumnsButton(QToolButton):
    """The button that opens the chooser. It counts the hidden columns, so that none is missed."""

    def __init__(self, table: DocumentTable, model: DocumentModel) -> None:
        super().__init__()
        self._table, self._model = table, model
        self.setIcon(theme.icon("view-column-outline"))
        self.setAccessibleName("Choose columns")
        self.setToolTip("Choose columns")
        self.clicked.connect(self.choose)
        for signal in (model.modelReset, model.restyled):
            signal.connect(self._count_hidden)

    def choose(self) -> None:
        ColumnChooser(self._table, self._model).open_under(self)

    def _count_hidden(self) -> None:
        hidden = len(self._model.styles) - len(self._model.columns)
        self.setText(f"{hidden:,} hidden" if hidden else "Columns")
        show_label(self, bool(hidden))
