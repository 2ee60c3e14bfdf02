"""The order of a query's documents, and which of their fields show."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.query.fields import FieldBox, SampledFields, discard
from mapfold.gui.widgets.buttons import icon_button, link
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import GAP, column, row
from mapfold.gui.widgets.text import without_mnemonic


class SortKey(QWidget):
    def __init__(self, fields: SampledFields) -> None:
        super().__init__()
        self.field = FieldBox(list(fields.known), "Sort by")
        self.field.setFixedWidth(140)
        self.direction = Choice({1: "ascending", -1: "descending"})
        self.direction.setAccessibleName("Direction")
        self.remove = icon_button("Remove sort", "close")
        self.setLayout(row(self.field, self.direction, self.remove, None))


class SortAndFields(QWidget):
    edited = Signal()
    rearranged = Signal()

    def __init__(self, fields: SampledFields) -> None:
        super().__init__()
        self.keys: list[SortKey] = []
        self._fields = fields
        self._shown: list[str] = []
        self.shown = QPushButton("Show all fields", flat=True)
        self.menu = QMenu(self)
        self.menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.menu.aboutToShow.connect(self._list_fields)
        self.shown.setMenu(self.menu)
        self._list = column(gap=4)
        links = row(link("Add sort", self._add_key), self.shown, None, gap=2 * GAP)
        self.setLayout(column(links, self._list, gap=4))

    def sort(self) -> Document:
        sort: Document = {}
        for key in self.keys:
            if path := key.field.currentText():
                sort.setdefault(path, key.direction.chosen)
        return sort

    def projection(self) -> Document:
        # MongoDB refuses a field together with one inside it.
        insides = tuple(f"{path}." for path in self._shown)
        return {path: 1 for path in self._shown if not path.startswith(insides)}

    def _add_key(self) -> None:
        key = SortKey(self._fields)
        key.field.activated.connect(self.edited)
        key.direction.changed.connect(self.edited)
        key.remove.clicked.connect(lambda: self._remove_key(key))
        self.keys.append(key)
        self._list.addWidget(key)
        key.show()
        key.field.setFocus()
        self.rearranged.emit()

    def _remove_key(self, key: SortKey) -> None:
        self.keys.remove(key)
        discard(key)
        self.rearranged.emit()
        self.edited.emit()

    def _list_fields(self) -> None:
        self.menu.clear()
        self.menu.addAction("All fields", partial(self._show, []))
        self.menu.addSeparator()
        for path in dict.fromkeys([*self._fields.known, *self._shown]):
            is_shown = path in self._shown
            toggled = [p for p in self._shown if p != path] if is_shown else [*self._shown, path]
            action = self.menu.addAction(without_mnemonic(path), partial(self._show, toggled))
            action.setCheckable(True)
            action.setChecked(is_shown)

    def _show(self, paths: list[str]) -> None:
        self._shown = paths
        self.shown.setText(f"Show {counted(len(paths), 'field') if paths else 'all fields'}")
        self.edited.emit()
