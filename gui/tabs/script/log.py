"""What a run printed: lines that can be searched, and that lead to their document or key."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from bson import ObjectId
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Signal
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QWidget

from mapfold.core.browsing.cells import cell_text
from mapfold.core.insight.preview.focus import AtDocument, AtKey, Focus
from mapfold.core.log_text import LogOrigin, origin_of
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.model import Role
from mapfold.gui.state.tasks import LOG_LINES
from mapfold.gui.widgets.fields import SearchLine
from mapfold.gui.widgets.item_views import ROOT, Index, set_up_grid
from mapfold.gui.widgets.layout import BAR, column, frame, panel, row, stacked
from mapfold.gui.widgets.placeholder import Placeholder
from mapfold.gui.widgets.text import ElidedLabel, tooltip

_TEXT, _ORIGIN = range(2)
_ORIGIN_WIDTH = 150


class LogModel(QAbstractTableModel):
    """The latest of `total` printed lines. Those that mention the searched text are `shown`."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.total = 0
        self.shown: list[str] = []
        self._lines: deque[str] = deque(maxlen=LOG_LINES)
        self._wanted = ""

    def add(self, lines: list[str], total: int) -> None:
        self._lines += lines
        self.total = total
        if total > LOG_LINES:
            self.search(self._wanted)
            return
        if new := list(filter(self._matches, lines)):
            self.beginInsertRows(ROOT, len(self.shown), len(self.shown) + len(new) - 1)
            self.shown += new
            self.endInsertRows()
        self.changed.emit()

    def clear(self) -> None:
        self._lines.clear()
        self.total = 0
        self.search(self._wanted)

    def search(self, text: str) -> None:
        self.beginResetModel()
        self._wanted = text.casefold()
        self.shown = list(filter(self._matches, self._lines))
        self.endResetModel()
        self.changed.emit()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else 2

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if not index.isValid():
            return None
        line, is_text = self.shown[index.row()], index.column() == _TEXT
        origin = origin_of(line)
        if role == Role.DisplayRole:
            return line.expandtabs(2) if is_text else _subject(origin, is_short=True)
        if role == Role.ToolTipRole and (is_text or origin):
            return tooltip(line if is_text or not origin else _advice(origin))
        return theme.colour("accent") if role == Role.ForegroundRole and not is_text else None

    def _matches(self, line: str) -> bool:
        wanted = self._wanted
        return wanted in line.casefold() or wanted in _subject(origin_of(line)).casefold()


class LogPage(QWidget):
    """`preview` is given the document or key that printed a line, and its step."""

    def __init__(
        self,
        model: LogModel,
        preview: Callable[[Focus, int | None], object] | None,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._model, self._preview = model, preview
        self.summary = ElidedLabel()
        self.search = SearchLine("Search the log")
        self.table = table = QTableView(showGrid=False)
        table.setObjectName("log")
        table.setModel(model)
        table.setFont(theme.code_font())
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        set_up_grid(table, "Log", 4)
        table.horizontalHeader().hide()
        table.horizontalHeader().setSectionResizeMode(_TEXT, QHeaderView.ResizeMode.Stretch)
        table.setColumnWidth(_ORIGIN, _ORIGIN_WIDTH)
        bar = frame("views", row(self.summary, self.search, grow=self.summary), BAR)
        listing = panel(column(bar, table, grow=table))
        advice = "Call print(…) or console.log(…) in the script, and run it."
        self._pages = stacked(Placeholder("Nothing printed", advice), listing)
        self.setLayout(column(self._pages))
        self.setFocusProxy(table)

        self.search.textChanged.connect(model.search)
        table.activated.connect(self._open)
        table.clicked.connect(self._follow_link)
        model.changed.connect(self._present)
        self._present()

    def enabled_actions(self) -> Handlers:
        return {Action.FIND: self.search.begin, Action.COPY: self._copy}

    def _present(self) -> None:
        model = self._model
        part = f"{len(model.shown):,} of " if len(model.shown) < model.total else ""
        last = "The last " if part and not self.search.text() else ""
        self.summary.setText(f"{last}{part}{counted(model.total, 'line')}")
        self._pages.setCurrentIndex(int(model.total > 0))

    def _follow_link(self, index: QModelIndex) -> None:
        if index.column() == _ORIGIN:
            self._open(index)

    def _open(self, index: QModelIndex) -> None:
        if self._preview and (origin := origin_of(self._model.shown[index.row()])):
            focus = (AtDocument if origin.stage == "map" else AtKey)(origin.subject)
            self._preview(focus, origin.step)

    def _copy(self) -> None:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        QApplication.clipboard().setText("\n".join(self._model.shown[each] for each in rows))


def _subject(origin: LogOrigin | None, *, is_short: bool = False) -> str:
    if not origin:
        return ""
    text = cell_text(origin.subject)
    if is_short and type(origin.subject) is ObjectId:  # They differ at the end.
        text = f"…{text[-8:]}"
    return f"{'_id' if origin.stage == 'map' else 'key'} {text}"


def _advice(origin: LogOrigin) -> str:
    return f"Printed by {origin.stage}, for the {_subject(origin)}. Click to preview it."
