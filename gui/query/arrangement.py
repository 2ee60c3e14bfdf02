"""The order of a query's documents, how many show, and which of their fields."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QMenu, QPushButton, QSpinBox, QWidget

from mapfold.core.jobs.queries import MOST_ROWS, TypedQuery
from mapfold.core.wording import counted
from mapfold.gui.query.fields import FieldBox, SampledFields
from mapfold.gui.widgets.buttons import icon_button, link
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import GAP, column, row
from mapfold.gui.widgets.rows import FormRow, RowList
from mapfold.gui.widgets.text import label, without_mnemonic

_FIRST_LIMIT = 100


class SortKeyRow(FormRow[None]):
    def __init__(self, fields: SampledFields, path: str, direction: int) -> None:
        super().__init__("sort")
        self._fields = fields
        self.field = FieldBox(list(fields.known), "Sort by", path)
        self.field.setFixedWidth(140)
        self.direction = Choice({1: "ascending", -1: "descending"}, "Direction")
        self.direction.choose(direction)
        self.setLayout(row(self.field, self.direction, self.remove, None))
        fields.loaded.connect(self._offer_fields)
        for signal in (self.field.activated, self.direction.changed):
            signal.connect(self.edited)

    def _offer_fields(self) -> None:
        """A restored key is there before the fields are known."""
        if not self.field.count():
            self.field.offer(list(self._fields.known), self.field.currentText())


class SortAndFields(QWidget):
    edited = Signal()
    rearranged = Signal()

    def __init__(self, fields: SampledFields) -> None:
        super().__init__()
        self._fields = fields
        self._shown: list[str] = []
        self.shown = QPushButton("Show all fields", flat=True)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._list_fields)
        self.shown.setMenu(self.menu)
        self.skip, self.limit = self._count("Skip"), self._count("Limit")
        remove = icon_button(
            "Remove skip and limit", "close", lambda: self._set_bounds(0, 0, False)
        )
        self._bounds = QWidget(self, visible=False)
        counts = label("Skip", "muted"), self.skip, label("Limit", "muted"), self.limit
        self._bounds.setLayout(row(*counts, remove, None))
        self._add_limit = link("Add limit", self._ask_for_limit)
        self._list = RowList[SortKeyRow]()
        self.keys = self._list.rows
        self._list.removed.connect(self.rearranged)
        self._list.edited.connect(self.edited)
        links = row(
            link("Add sort", self._ask_for_key), self._add_limit, self.shown, None, gap=2 * GAP
        )
        self.setLayout(column(links, self._list, self._bounds, gap=4))

    def typed(self, filter: str) -> TypedQuery:
        sort: dict[str, int] = {}
        for key in self.keys:
            if path := key.field.currentText():
                sort.setdefault(path, key.direction.chosen)
        bounds = self.skip.value(), self.limit.value()
        return TypedQuery(filter, tuple(self._shown), tuple(sort.items()), *bounds)

    def show_query(self, query: TypedQuery) -> None:
        """This is no edit."""
        with QSignalBlocker(self):
            self._list.clear()
            for path, direction in query.sort:
                self._list.add(SortKeyRow(self._fields, path, direction))
            self._show(list(query.fields))
            self._set_bounds(query.skip, query.limit, bool(query.skip or query.limit))
        self.rearranged.emit()

    def _count(self, name: str) -> QSpinBox:
        count = QSpinBox(maximum=MOST_ROWS)
        count.setKeyboardTracking(False)
        count.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        count.setAccessibleName(name)
        count.setFixedWidth(80)
        count.valueChanged.connect(self.edited)
        return count

    def _ask_for_limit(self) -> None:
        self._set_bounds(0, _FIRST_LIMIT, True)
        self.limit.setFocus()
        self.limit.selectAll()

    def _set_bounds(self, skip: int, limit: int, is_shown: bool) -> None:
        with QSignalBlocker(self):
            self.skip.setValue(skip)
            self.limit.setValue(limit)
        self._bounds.setVisible(is_shown)
        self._add_limit.setHidden(is_shown)
        self.rearranged.emit()
        self.edited.emit()

    def _ask_for_key(self) -> None:
        self._list.add(SortKeyRow(self._fields, "", 1)).field.setFocus()
        self.rearranged.emit()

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
