"""The list of collections, saved jobs, connections and past runs, with a filter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtCore import QEvent, QMargins, QPoint, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFont, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from mapfold.core.jobs.history import Run
from mapfold.core.namespace import DEFAULT_DATABASE
from mapfold.gui import theme
from mapfold.gui.browser.entries import ButtonLine, ErrorLine, Indenter, SubjectLine, run_entry
from mapfold.gui.browser.servers import ServerLines
from mapfold.gui.connections.marks import connection_icon
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.contents import Contents, JobName, Subject
from mapfold.gui.state.servers import Servers
from mapfold.gui.widgets.layout import GAP, column
from mapfold.gui.widgets.text import label


class Browser(QWidget):
    chosen = TypedSignal[Subject | Run]()
    menu_requested = TypedSignal[Subject, QPoint]()
    connection_menu_requested = Signal(str, QPoint)

    def __init__(self, contents: Contents, servers: Servers) -> None:
        super().__init__()
        self._contents, self._servers = contents, servers
        self._current: Subject | None = None
        self._entries: list[SubjectLine] = []
        self._faults: list[ErrorLine] = []
        self._is_calling = False
        self.servers = ServerLines(servers, self)
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAcceptDrops(False)
        self.filter.setAccessibleName("Filter collections, jobs and history")
        self.filter.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setAccessibleName("Collections, jobs and history")
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(0)
        self.tree.setItemDelegate(Indenter(self.tree))
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        layout = column(self.filter, self.tree, gap=GAP // 2, inset=QMargins(GAP, GAP, GAP, 0))
        self.setLayout(layout)
        self.setMinimumWidth(180)

        contents.changed.connect(self._fill)
        self.servers.folded.connect(self._fill)
        self.filter.textChanged.connect(self._fill)
        self.filter.returnPressed.connect(self._choose_first)
        self.tree.itemClicked.connect(self._choose)
        self.tree.itemActivated.connect(self._choose)
        self.tree.customContextMenuRequested.connect(self._request_menu)

    def highlight(self, subject: Subject | None) -> None:
        self._current = subject
        for entry in self._entries:
            entry.setSelected(entry.subject == subject)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self._entries:
            self._fill()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_faults()

    def _fill(self) -> None:
        scrolled, row = self.tree.verticalScrollBar().value(), self.tree.currentIndex().row()
        is_on_control = isinstance(self.tree.currentItem(), ButtonLine)
        self._entries, self._faults = [], []
        self.tree.clear()
        counts = {n: size for n, size in self._contents.collections.items() if not n.connection}
        table = theme.icon("table")
        if not counts:
            self._add_section("COLLECTIONS", [], "Import a file to begin")
        for database, namespaces in groupby(counts, lambda namespace: namespace.database):
            entries = [SubjectLine(n, n.collection, table, f"{counts[n]:,}") for n in namespaces]
            suffix = "" if database == DEFAULT_DATABASE else f" IN {database}"
            self._add_section(f"COLLECTIONS{suffix}", entries, "")
        servers = self._servers.connections
        jobs = [
            SubjectLine(
                JobName(name), name, connection_icon("code-braces", servers.get(job.connection))
            )
            for name, job in self._contents.jobs.items()
        ]
        self._add_section("JOBS", jobs, "Save a job to keep it here")
        if lines := list(self.servers.lines(self._wanted)):
            self._add_lines("CONNECTIONS", lines)
        runs = [run_entry(run) for run in self._contents.history]
        self._add_section("HISTORY", runs, "Each run is kept here")
        if not self.tree.topLevelItemCount():
            self._add_caption("Nothing matches the filter", "faint")
        if is_on_control:  # So that the keyboard can go on from there.
            self.tree.setCurrentIndex(self.tree.model().index(row, 0))
            self.tree.clearSelection()
        self.highlight(self._current)
        self._fit_faults()
        self.tree.doItemsLayout()
        self.tree.verticalScrollBar().setValue(scrolled)

    @property
    def _wanted(self) -> str:
        return self.filter.text().strip().casefold()

    def _add_section(self, title: str, entries: list[SubjectLine], advice: str) -> None:
        matches = [entry for entry in entries if self._wanted in entry.text(0).casefold()]
        if matches or not self._wanted:
            self._add_lines(title, matches)
            if not matches:
                self._add_caption(advice, "faint")

    def _add_lines(self, title: str, lines: Sequence[QTreeWidgetItem]) -> None:
        heading = self._add_caption(title, "muted")
        font = QFont(self.font())
        font.setPixelSize(11)
        font.setBold(True)
        heading.setFont(0, font)
        heading.setSizeHint(0, QSize(0, 36))
        for line in lines:
            self.tree.addTopLevelItem(line)
            line.setFirstColumnSpanned(not line.text(1) and line.icon(1).isNull())
            if isinstance(line, SubjectLine):
                self._entries.append(line)
            elif isinstance(line, ErrorLine):
                self._faults.append(line)
                message = label(line.message, "error", wraps=True)
                self.tree.setItemWidget(line, 0, message)

    def _fit_faults(self) -> None:
        for fault in self._faults:
            message = self.tree.itemWidget(fault, 0)
            message.ensurePolished()
            fault.setSizeHint(0, QSize(0, message.heightForWidth(self.width() - 6 * GAP) + GAP))

    def _add_caption(self, text: str, tint: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.tree, [text])
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        item.setForeground(0, theme.colour(tint))
        item.setFirstColumnSpanned(True)
        return item

    def _choose(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, SubjectLine):
            self.chosen.emit(item.subject)
        elif isinstance(item, ButtonLine) and not self._is_calling:
            # Later, since the call replaces the line; and once, though a click may also activate.
            self._is_calling = True
            QTimer.singleShot(0, self, partial(self._call, item.call))

    def _call(self, call: Callable[[], object]) -> None:
        self._is_calling = False
        self.tree.clearSelection()
        self.highlight(self._current)
        call()

    def _choose_first(self) -> None:
        if self._entries:
            self._choose(self._entries[0])
            self.filter.clear()

    def _request_menu(self, position: QPoint) -> None:
        item = self.tree.itemAt(position)
        if isinstance(item, SubjectLine) and not isinstance(item.subject, Run):
            self.menu_requested.emit(item.subject, self.tree.viewport().mapToGlobal(position))
        elif isinstance(item, ButtonLine) and item.connection:
            place = self.tree.viewport().mapToGlobal(position)
            self.connection_menu_requested.emit(item.connection, place)
