"""The choices that name a summary's columns: which groups to keep, their order, and the pivot."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QIntValidator
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from mapfold.core.insight.builders.comparisons import OPERATORS
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.summaries.choices import GroupFilter, Summary
from mapfold.core.summaries.columns import Columns
from mapfold.gui.tabs.collection.summary.section import PathBox, flexible
from mapfold.gui.widgets.fields import Choice
from mapfold.gui.widgets.layout import column, row
from mapfold.gui.widgets.rows import FormRow
from mapfold.gui.widgets.text import label, without_mnemonic
from mapfold.gui.widgets.values import ValueEditor

_OPERATORS = ("$gte", "$gt", "$lte", "$lt", "$eq", "$ne", "$in", "$nin")
_TOPS = ("All", "1", "3", "5", "10", "20", "50", "100")


class ColumnChoice(Choice):
    """One of the columns. If that column is changed rather than removed, it stays chosen."""

    def __init__(self, name: str, nothing: str = "") -> None:
        super().__init__({})
        flexible(self, name)
        self._nothing = {"": nothing} if nothing else {}

    def offer(self, names: list[str], wanted: str | None = None) -> None:
        captions = self._nothing | {name: name for name in names}
        before = [self.itemData(place) for place in range(self.count())]
        if wanted is None and before == list(captions):
            return
        wanted = self.chosen if wanted is None else wanted
        if wanted not in captions and wanted in before and len(before) == len(captions):
            wanted = list(captions)[before.index(wanted)]
        with QSignalBlocker(self):
            self.set_options(captions)
            self.setCurrentIndex(max(self.findData(wanted), 0 if self._nothing else -1))


class FilterRow(FormRow[GroupFilter]):
    """`usual` has a few values of each column, which tell its type."""

    def __init__(self, usual: dict[str, list[Any]], given: GroupFilter | None) -> None:
        super().__init__("filter")
        self.column = ColumnChoice("Column to test")
        self.column.setPlaceholderText("Choose a column")
        self.operator = Choice({name: OPERATORS[name].caption for name in _OPERATORS}, "Operator")
        self.operator.setFixedWidth(124)
        self.value = ValueEditor(name="Value to keep")
        choices = row(self.column, self.operator, self.remove, grow=self.column, gap=4)
        self.setLayout(column(choices, self.value, gap=4))
        self.setFocusProxy(self.value)
        self._usual = usual
        self.column.offer(list(usual), given.column if given else next(iter(usual), ""))
        self._suit_column()
        if given:
            self.operator.choose(given.operator)
            self._suit_operator()
            self.value.set_value(parse_literal(given.value))

        self.column.changed.connect(self._suit_column)
        self.operator.changed.connect(self._suit_operator)
        for signal in (self.column.changed, self.operator.changed, self.value.edited):
            signal.connect(self.edited)

    def item(self) -> GroupFilter | None:
        if not self.column.chosen or self.value.is_blank:
            return None
        return GroupFilter(self.column.chosen, self.operator.chosen, shell_text(self.value.value()))

    def offer(self, usual: dict[str, list[Any]]) -> None:
        self._usual = usual
        self.column.offer(list(usual))

    def _suit_column(self) -> None:
        values = self._usual.get(self.column.chosen) or [0]
        self.value.expect(0 if type(values[0]) is float else values[0])
        self.value.suggest(values)
        self.operator.choose("$eq" if type(values[0]) in (str, bool) else "$gte")

    def _suit_operator(self) -> None:
        self.value.many = OPERATORS[self.operator.chosen].operand == "values"
        self.value.suggest(self._usual.get(self.column.chosen, []))


class Arrangement(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._first_measure = ""
        self.order = ColumnChoice("Sort by", "Group")
        self.direction = Choice({True: "Largest first", False: "Smallest first"}, "Direction")
        self.direction.setFixedWidth(124)
        self.top = PathBox(list(_TOPS), "Groups to keep", _TOPS[0])
        self.top.setValidator(QIntValidator(1, 1_000_000, self))
        self.top.setFixedWidth(84)
        self.top.setSizePolicy(self.direction.sizePolicy())
        self.within = QCheckBox()
        self.within.setMinimumWidth(1)
        self.pivot = ColumnChoice("Pivot", "None")
        self.pivot.setToolTip("Turn one key into columns, with totals")
        lines = {
            "Sort by": row(self.order, self.direction, grow=self.order, gap=4),
            "Keep top": row(self.top, self.within, None),
            "Pivot": row(self.pivot),
        }
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(4)
        grid.setContentsMargins(0, 4, 0, 0)
        grid.addWidget(label("Arrange", "strong"), 0, 0)
        for number, (caption, line) in enumerate(lines.items(), 1):
            grid.addWidget(label(caption, "muted"), number, 0)
            grid.addLayout(line, number, 1)
        grid.setColumnStretch(1, 1)

        self.top.chosen.connect(self._rank)
        for each in (self.order, self.direction, self.pivot):
            each.changed.connect(self.edited)
        self.within.toggled.connect(self.edited)

    def applied_to(self, summary: Summary) -> Summary:
        return replace(
            summary,
            order=self.order.chosen or "",
            is_descending=self.direction.chosen,
            top=int(self.top.path) if self.top.path.isdecimal() else 0,
            top_is_within=self.within.isChecked(),
            pivot=self.pivot.chosen or "",
        )

    def show_summary(self, summary: Summary, columns: Columns) -> None:
        with QSignalBlocker(self):
            self.pivot.offer(list(columns.keys), summary.pivot)
            self.order.offer([*columns.measures, *columns.row_keys], summary.order)
            self.direction.choose(summary.is_descending)
            self.top.offer(list(_TOPS), str(summary.top or _TOPS[0]))
            self.within.setChecked(summary.top_is_within)

    def offer(self, columns: Columns) -> None:
        self.pivot.offer(list(columns.keys))
        row_keys = [name for name in columns.keys if name != self.pivot.chosen]
        self.order.offer([*columns.measures, *row_keys])
        self._first_measure = next(iter(columns.measures), "")
        self.direction.setEnabled(bool(self.order.chosen))
        self.pivot.setEnabled(bool(columns.keys))
        self.within.setText(without_mnemonic(f"in each {' and '.join(row_keys[:-1])}"))
        self.within.setVisible(len(row_keys) > 1)

    def _rank(self) -> None:
        """The top groups are the largest, unless another order was chosen."""
        if self.top.path.isdecimal() and not self.order.chosen:
            self.order.choose(self._first_measure)
        self.edited.emit()
