"""A column's menu, and the panel that asks for a condition on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from bson import Int64, ObjectId
from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from mapfold.core.browsing.cells import Column, cell_text, is_blank, value_at
from mapfold.core.browsing.conditions import ColumnCondition
from mapfold.core.browsing.sources import PAGE_SIZE, ColumnSort
from mapfold.core.editing.value_kinds import kind_of
from mapfold.core.errors import Error
from mapfold.core.insight.builders.comparisons import OPERATORS
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.documents.model import DocumentModel
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.signals import TypedSignal
from mapfold.gui.widgets.buttons import primary_button
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.operators import OperatorBox
from mapfold.gui.widgets.popup import Popup, context_menu
from mapfold.gui.widgets.text import label
from mapfold.gui.widgets.values import ValueEditor

_SUGGESTIONS = 30
_SUGGESTED = (str, int, Int64, float, bool, datetime, ObjectId)


class FilterPopup(Popup):
    """`values` are some of the column's. They set the type, and are suggested."""

    chosen = TypedSignal[ColumnCondition]()

    def __init__(self, column: Column, kinds: set[str], values: list[Any], parent: QWidget) -> None:
        super().__init__(parent, 340)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._column = column
        items = [item for value in values for item in (value if type(value) is list else [value])]
        plain = Counter(
            v for v in items if kind_of(v) != "other" and v.__hash__ and not is_blank(v)
        )
        frequent = [value for value, _ in plain.most_common(_SUGGESTIONS)]
        like = next(iter(frequent), 0 if "number" in kinds else "")
        self._like = 0 if type(like) is float else like  # A whole number stays as it is typed.
        first = "day" if kinds == {"date"} else "$eq"
        self.operator = OperatorBox(set() if "array" in kinds else kinds, first)
        self.value = ValueEditor()
        self.value.suggest(frequent)
        self.error_label = label(role="error", wraps=True)
        self.error_label.hide()
        apply = primary_button("Filter")
        name = label(cell_text(".".join(column)), "strong", shrinks=True)
        name.setMaximumWidth(200)
        self.set_parts(
            row(name, None, self.operator), self.value, self.error_label, row(None, apply)
        )
        self.setFocusProxy(self.value)
        self.value.expect(self._like)
        self.operator.changed.connect(self._suit_operator)
        self.value.submitted.connect(self._submit)
        apply.clicked.connect(self._submit)

    def _suit_operator(self) -> None:
        operand = OPERATORS[self.operator.chosen].operand
        self.value.suit(operand)
        self.value.expect("" if operand == "text" else self._like)
        self.value.setFocus()

    def _submit(self) -> None:
        try:
            value = None if self.value.isHidden() else self.value.value()
            condition = ColumnCondition(self._column, self.operator.chosen, value)
            condition.parsed(Watch())
        except Error as error:
            self.error_label.setText(str(error))
            self.error_label.show()
        else:
            self.close()
            self.chosen.emit(condition)


class ColumnMenu(QObject):
    """Each of `extras` adds its own entries, at the end."""

    filtered = TypedSignal[ColumnCondition]()
    grouped = TypedSignal[Column]()

    def __init__(self, table: DocumentTable, model: DocumentModel, choose: Callable[[], object]):
        super().__init__(table)
        self.extras: list[Callable[[QMenu, Column], None]] = []
        self._table, self._model, self._choose = table, model, choose
        table.header.menu_requested.connect(self._show)
        table.header.dragged.connect(lambda old, new: self._move(model.columns[old], new))

    def _show(self, section: int, point: QPoint) -> None:
        model, menu = self._model, context_menu(self._table)
        column, last = model.columns[section], len(model.columns) - 1

        def add(icon: str, text: str, then: Callable[[], object], *, enabled: bool = True) -> None:
            menu.addAction(theme.icon(icon), text, then).setEnabled(enabled)

        for descending, arrow, word in ((False, "up", "&ascending"), (True, "down", "&descending")):
            order = ColumnSort(column, descending)
            sort = partial(model.sort_by, order)
            add(f"arrow-{arrow}", f"Sort {word}", sort, enabled=order != model.order)
        if model.order:
            add("close", "Clea&r the sort", lambda: model.sort_by(None))
        menu.addSeparator()
        add("filter-outline", "&Filter…", lambda: self._ask_condition(column, point))
        add("sigma", "&Group by this column", lambda: self.grouped.emit(column))
        add("table-column", "&Select the column", lambda: self._table.select_column(column))
        menu.addSeparator()
        is_pinned = model.layout.is_pinned(column)
        add("pin-outline", "Un&pin" if is_pinned else "&Pin", lambda: self._pin(column))
        add("eye-off-outline", "&Hide", lambda: self._hide(column), enabled=last > 0)
        for side, place in (("left", section - 1), ("right", section + 1)):
            move = partial(self._move, column, place)
            add(f"arrow-{side}", f"Move {side}", move, enabled=0 <= place <= last)
        add("view-column-outline", "&Choose columns…", self._choose)
        for extend in self.extras:
            menu.addSeparator()
            extend(menu, column)
        menu.popup(point)

    def _ask_condition(self, column: Column, point: QPoint) -> None:
        values = [value_at(document, column) for document in self._model.documents[:PAGE_SIZE]]
        popup = FilterPopup(column, set(self._model.styles[column].kinds), values, self._table)
        popup.chosen.connect(self.filtered)
        popup.open_at(point)

    def _pin(self, column: Column) -> None:
        self._model.layout.pins[column] = not self._model.layout.is_pinned(column)
        self._model.apply_layout()

    def _hide(self, column: Column) -> None:
        self._model.layout.hidden.add(column)
        self._model.apply_layout()

    def _move(self, column: Column, section: int) -> None:
        self._model.layout.move(column, self._model.columns[section], list(self._model.styles))
        self._model.apply_layout()
