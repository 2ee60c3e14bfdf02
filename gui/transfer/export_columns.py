"""The list in which an export's fields are ticked, ordered and given headings."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from mapfold.core.browsing.cells import MOST_COLUMNS, Column
from mapfold.core.transfer.export_options import ExportField
from mapfold.gui.widgets.buttons import icon_button, link
from mapfold.gui.widgets.item_views import TICKS
from mapfold.gui.widgets.layout import GAP, column, row
from mapfold.gui.widgets.text import label, tooltip

_FIELD, _HEADING = range(2)


class _List(QTreeWidget):
    dropped = Signal()

    def dropEvent(self, event: QDropEvent) -> None:
        super().dropEvent(event)
        self.dropped.emit()


class ExportColumns(QWidget):
    """It starts from a table's `shown` columns, in their order, and its `hidden` ones."""

    changed = Signal()
    all_ticked = Signal(bool)

    def __init__(self, shown: Sequence[Column], hidden: Sequence[Column]) -> None:
        super().__init__()
        self._table = {column: column in shown for column in (*shown, *hidden)}
        self._natural: list[str] = []
        self.list = tree = _List()
        tree.setRootIsDecorated(False)
        tree.setObjectName("checklist")
        tree.setAccessibleName("Columns")
        tree.setHeaderLabels(["Field", "Heading"])
        tree.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        tree.header().setSectionsMovable(False)
        tree.setDragDropMode(QTreeWidget.DragDropMode.InternalMove)
        tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.up = icon_button("Move up", "arrow-up", lambda: self._move(-1))
        self.down = icon_button("Move down", "arrow-down", lambda: self._move(1))
        self.rename = icon_button("Change the heading", "pencil-outline", self._edit)
        ticks = link("All", partial(self._tick, True)), link("None", partial(self._tick, False))
        buttons = row(self.rename, self.up, self.down, gap=0)
        top = row(label("Columns", "caption"), *ticks, None, buttons, gap=GAP)
        self.setLayout(column(top, tree, grow=tree, gap=2))

        tree.itemChanged.connect(self.changed)
        tree.dropped.connect(self.changed)
        tree.itemClicked.connect(lambda _, section: self._edit() if section == _HEADING else None)
        tree.currentItemChanged.connect(self._enable_buttons)
        self._enable_buttons()

    @property
    def items(self) -> dict[str, QTreeWidgetItem]:
        items = map(self.list.topLevelItem, range(self.list.topLevelItemCount()))
        return {item.text(_FIELD): item for item in items if item}

    @property
    def ticked(self) -> tuple[ExportField, ...]:
        return tuple(
            ExportField(path, "" if (heading := item.text(_HEADING).strip()) == path else heading)
            for path, item in self.items.items()
            if item.checkState(_FIELD) == Qt.CheckState.Checked
        )

    @property
    def omitted(self) -> tuple[str, ...]:
        """An object or array goes as a whole once none of its fields is ticked."""
        ticked = {field.path for field in self.ticked}
        needed = {outer for path in ticked for outer in _prefixes(path)}
        omitted = (
            next((outer for outer in _prefixes(path) if outer not in needed), path)
            for path in self.items
            if path not in ticked
        )
        return tuple(dict.fromkeys(omitted))

    @property
    def is_untouched(self) -> bool:
        return self.ticked == tuple(map(ExportField, self._natural)) and not self.omitted

    def add(self, found: Sequence[Column]) -> None:
        """List those that are new, and any column of the table that has none of them in it."""
        columns = list(found[:MOST_COLUMNS])
        reached = {column[:end] for column in columns for end in range(1, len(column) + 1)}
        columns += [column for column in self._table if column not in reached]
        self._natural = list(dict.fromkeys([*self._natural, *map(".".join, columns)]))
        places = {column: place for place, column in enumerate(self._table)}
        listed = set(self.items)
        for each in sorted(columns, key=lambda each: places.get(self._holder(each), len(places))):
            if (path := ".".join(each)) not in listed:
                listed.add(path)
                self.list.addTopLevelItem(_item(path, self._table.get(self._holder(each), True)))

    def _holder(self, path: Column) -> Column:
        """The table's column that shows a field."""
        outers = (path[:end] for end in range(len(path), 0, -1))
        return next((outer for outer in outers if outer in self._table), ())

    def _tick(self, is_ticked: bool) -> None:
        with QSignalBlocker(self.list):
            for item in self.items.values():
                item.setCheckState(_FIELD, TICKS[is_ticked])
        self.all_ticked.emit(is_ticked)
        self.changed.emit()

    def _edit(self) -> None:
        if item := self.list.currentItem():
            self.list.editItem(item, _HEADING)

    def _move(self, step: int) -> None:
        place = self.list.currentIndex().row()
        if item := self.list.takeTopLevelItem(place):
            self.list.insertTopLevelItem(place + step, item)
            self.list.setCurrentItem(item)
            self.changed.emit()

    def _enable_buttons(self) -> None:
        place = self.list.currentIndex().row()
        self.rename.setEnabled(place >= 0)
        self.up.setEnabled(place > 0)
        self.down.setEnabled(0 <= place < self.list.topLevelItemCount() - 1)


def _item(path: str, is_ticked: bool) -> QTreeWidgetItem:
    item = QTreeWidgetItem([path, path])
    item.setFlags((item.flags() | Qt.ItemFlag.ItemIsEditable) & ~Qt.ItemFlag.ItemIsDropEnabled)
    item.setCheckState(_FIELD, TICKS[is_ticked])
    item.setToolTip(_FIELD, tooltip(path))
    return item


def _prefixes(path: str) -> list[str]:
    names = path.split(".")
    return [".".join(names[:end]) for end in range(1, len(names) + 1)]
