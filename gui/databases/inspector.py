"""The dialog that lists a database's collections, with their counts, sizes and indexes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QHeaderView, QTreeWidgetItem, QWidget

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.browsing.overview import CollectionStatistics, overview
from mapfold.core.namespace import Namespace
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.connections.marks import KIND_ICONS
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.report import ReportTable
from mapfold.gui.widgets.banner import Banner
from mapfold.gui.widgets.dialogs import Dialog
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import RIGHT, byte_size, label, tooltip

_FIGURES: dict[str, tuple[Callable[[CollectionStatistics], int | None], Callable[[int], str]]] = {
    "Documents": (lambda each: each.count, "{:,}".format),
    "Data": (lambda each: each.size, byte_size),
    "Indexes": (lambda each: None if each.indexes is None else len(each.indexes), str),
    "Index size": (lambda each: each.index_size, byte_size),
}
_TOTALS: dict[str, Callable[[int], str]] = {
    "Documents": lambda count: counted(count, "document"),
    "Data": lambda size: f"{byte_size(size)} of data",
    "Index size": lambda size: f"{byte_size(size)} of indexes",
}
_HEADINGS = ("Name", "Notes", *_FIGURES)


class _Row(QTreeWidgetItem):
    """A collection's line, which sorts by its figures rather than by their text."""

    def __init__(self, facts: CollectionStatistics) -> None:
        words = [facts.namespace.collection, facts.listed.description]
        super().__init__(words)
        self.namespace = facts.namespace
        self._keys: list[tuple[int, str]] = [(0, word.casefold()) for word in words]
        self.setIcon(0, theme.icon(KIND_ICONS[facts.listed.kind]))
        for place, word in enumerate(words):
            self.setToolTip(place, tooltip(word) if word else "")
        for place, (read, show) in enumerate(_FIGURES.values(), len(words)):
            figure = read(facts)
            self._keys.append((-1 if figure is None else figure, ""))
            self.setText(place, "–" if figure is None else show(figure))
            self.setTextAlignment(place, RIGHT)
        if facts.indexes:
            self.setToolTip(_HEADINGS.index("Indexes"), tooltip("\n".join(facts.indexes)))

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        assert isinstance(other, _Row)
        place = self.treeWidget().sortColumn()
        return self._keys[place] < other._keys[place]


class DatabaseInspector(Dialog):
    chosen = TypedSignal[Namespace]()

    def __init__(self, state: WindowState, home: Namespace, parent: QWidget) -> None:
        super().__init__(parent, f"{home.database} – {home.connection or 'Workspace'}")
        self.banner = Banner()
        self.table = ReportTable("Collections", *_HEADINGS)
        self.table.setSortingEnabled(True)
        self.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        for place in map(_HEADINGS.index, _FIGURES):
            self.table.headerItem().setTextAlignment(place, RIGHT)
            self.table.header().setSectionResizeMode(place, QHeaderView.ResizeMode.Fixed)
            self.table.setColumnWidth(place, 112)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        self.table.setColumnWidth(0, 220)
        self.summary = label("Measuring…", "muted")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        footer = frame("footer", row(self.summary, None, buttons))
        self.setLayout(column(self.banner, self.table, footer, grow=self.table))
        self.resize(1000, 460)

        buttons.rejected.connect(self.reject)
        self.table.itemActivated.connect(self._choose)
        work = partial(overview, state.servers.database_of(home), home)
        task = state.tasks.start(work, self._present, self.banner.show_error, owner=self)
        task.failed.connect(self.summary.clear)

    def _present(self, collections: list[CollectionStatistics]) -> None:
        self.table.addTopLevelItems([_Row(each) for each in collections])
        stored = [each for each in collections if each.listed.kind is not CollectionKind.VIEW]
        parts = [counted(len(stored), "collection")]
        if views := len(collections) - len(stored):
            parts.append(counted(views, "view"))
        for heading, phrase in _TOTALS.items():
            figures = map(_FIGURES[heading][0], stored)
            if known := [figure for figure in figures if figure is not None]:
                total = phrase(sum(known))
                parts.append(total if len(known) == len(stored) else f"at least {total}")
        self.summary.setText("  ·  ".join(parts))

    def _choose(self, item: _Row) -> None:
        self.accept()
        self.chosen.emit(item.namespace)
