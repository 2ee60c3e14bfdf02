"""A table model over a comparison, which reads only the pages on show."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor, QFont

from mapfold.core.browsing import cells
from mapfold.core.browsing.styles import ColumnStyle
from mapfold.core.comparing.changes import KINDS, Kind, RowChange
from mapfold.core.comparing.comparison import Comparison, FilteredChanges
from mapfold.core.comparing.grid import GridColumn
from mapfold.core.values.types import MISSING, is_number
from mapfold.core.watch import Watch
from mapfold.gui import theme
from mapfold.gui.documents.model import Role
from mapfold.gui.widgets.item_views import ROOT, Index
from mapfold.gui.widgets.text import LEFT, RIGHT, tooltip

SIGNS: dict[Kind, str] = {"changed": "≠", "added": "+", "removed": "\N{MINUS SIGN}"}
EXCERPT_LENGTH = 200

_ALIGNED_BY_ROWS = 30


class ChangesModel(QAbstractTableModel):
    """A row for each key that differs. Its header is the sign of its kind."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.columns: list[GridColumn] = []
        self.titles = {"before": "", "after": ""}
        self.changes = FilteredChanges(Comparison([], Watch()), KINDS)
        self._numeric: list[bool] = []
        self._styles: dict[cells.Column, ColumnStyle] = {}

    def show(
        self, comparison: Comparison, columns: list[GridColumn], kinds: Collection[Kind]
    ) -> None:
        self.beginResetModel()
        self.changes, self.columns = FilteredChanges(comparison, kinds), columns
        first = [self.changes[row] for row in range(min(len(self.changes), _ALIGNED_BY_ROWS))]
        self._numeric = [any(is_number(each.value(row)) for row in first) for each in columns]
        self._styles = {
            each.field: ColumnStyle.of(each.field).including(
                [value for row in first for value in each.both(row) if is_number(value)]
            )
            for each in columns
        }
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.changes)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        change, column = self.changes[index.row()], self.columns[index.column()]
        if role == Role.TextAlignmentRole:
            return RIGHT if self._numeric[index.column()] else LEFT
        if role == Role.DisplayRole:
            return _text(change, column, self._styles[column.field])
        answer = _ANSWERS.get(role)
        return answer(change, column) if answer else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return self._row_header(section, role) if section < len(self.changes) else None
        if section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == Role.DisplayRole:
            return column.heading
        if role == Role.ToolTipRole:
            title = f": {self.titles[column.side]}" if column.side else ""
            return tooltip(column.name + title)
        if role == Role.TextAlignmentRole:
            return RIGHT if self._numeric[section] else LEFT
        return None

    def _row_header(self, row: int, role: int) -> Any:
        if role == Role.DisplayRole:
            return SIGNS[self.changes[row].kind]
        if role in (Role.ToolTipRole, Role.AccessibleTextRole):
            return self.changes[row].kind.title()
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None


def _text(change: RowChange, column: GridColumn, style: ColumnStyle) -> str:
    if column.is_absent(change):
        return ""
    value = column.value(change)
    if value is not MISSING and column.differs(change):
        before, after = map(cells.cell_text, column.both(change))
        if before == after:  # Such as "3" and 3.
            return cells.excerpt(value, EXCERPT_LENGTH)
    return _rounded(change, column, style) if is_number(value) else cells.cell_text(value)


def _rounded(change: RowChange, column: GridColumn, style: ColumnStyle) -> str:
    """As the table would, unless that hides the difference, or the number is a key."""
    value, sides = column.value(change), column.both(change)
    style = style.including([each for each in sides if is_number(each)])
    is_hidden = column.differs(change) and len(set(map(style.text, sides))) == 1
    return cells.cell_text(value) if is_hidden or column.field[0] == "_id" else style.text(value)


def _tip(change: RowChange, column: GridColumn) -> str | None:
    return None if column.is_absent(change) else tooltip(cells.tip_text(column.value(change)))


def _background(change: RowChange, column: GridColumn) -> QColor | None:
    if change.kind != "changed":
        return theme.colour("success_tint" if change.kind == "added" else "error_tint")
    return theme.colour("warning_tint") if column.differs(change) else None


def _foreground(change: RowChange, column: GridColumn) -> QColor | None:
    if cells.is_blank(column.value(change)):
        return theme.colour("faint")
    is_same = column.side and change.paths and not column.differs(change)
    return theme.colour("muted") if is_same else None


def _is_new_value(change: RowChange, column: GridColumn) -> bool:
    return column.side == "after" and column.differs(change)


def _font(change: RowChange, column: GridColumn) -> QFont | None:
    if not _is_new_value(change, column):
        return None
    font = QFont()
    font.setWeight(QFont.Weight.DemiBold)
    return font


def _arrow(change: RowChange, column: GridColumn) -> Any:
    return theme.icon("arrow-right", "warning") if _is_new_value(change, column) else None


_ANSWERS: dict[int, Any] = {
    Role.ToolTipRole: _tip,
    Role.BackgroundRole: _background,
    Role.ForegroundRole: _foreground,
    Role.FontRole: _font,
    Role.DecorationRole: _arrow,
}
